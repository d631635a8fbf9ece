#include "tables/index.h"

#include <math.h>
#include <strings.h>

#include "base/real.h"
#include "tables/patterns.h"

static MUST_USE struct error *damaged(void)
{
	return error_new(ERROR_DAMAGED, "the index of the vendors' tables is damaged");
}

/* The texts end with a NUL, so any offset inside them starts one. */
static const char *take_text(struct cursor *in, struct bytes texts)
{
	uint32_t offset = cursor_u32(in);

	if (offset < texts.size)
		return (const char *)texts.data + offset;
	cursor_fail(in);
	return "";
}

struct error *tables_index_read(struct bytes bytes, struct tables_index *out)
{
	struct cursor in = cursor_from(bytes, 0, false);
	const uint8_t *magic = cursor_take(&in, strlen(TABLES_MAGIC));

	if (!magic || memcmp(magic, TABLES_MAGIC, strlen(TABLES_MAGIC)) != 0)
		return error_new(ERROR_DAMAGED, "this is no index of the vendors' tables");
	if (cursor_u32(&in) != TABLES_VERSION)
		return error_new(ERROR_UNSUPPORTED, "another version of tacho made this index");

	uint32_t size = cursor_u32(&in);
	struct cursor source = cursor_split(&in, sizeof(uint32_t));
	*out = (struct tables_index){ .model_count = cursor_u32(&in), .all = bytes };

	struct cursor texts = cursor_from(bytes, cursor_u32(&in), false);
	out->texts = cursor_rest(&texts);
	out->source = take_text(&source, out->texts);
	cursor_split_array(&in, out->model_count, TABLES_MODEL_SIZE);
	if (in.overrun || source.overrun || size != bytes.size || bytes.data[size - 1] ||
	    out->model_count > MOST_MODELS)
		return damaged();
	return NULL;
}

static struct tables_entry take_entry(struct cursor *in, struct bytes texts)
{
	struct tables_entry entry;

#define TAKE_TEXT(member) entry.member = take_text(in, texts);
	EACH_ENTRY_TEXT(TAKE_TEXT)
#undef TAKE_TEXT
	entry.flags = cursor_u32(in);
	return entry;
}

static MUST_USE struct error *take_model(const struct tables_index *index, struct cursor *in,
					 struct tables_model *out)
{
	struct tables_model model = { .texts = index->texts };

	model.version = take_text(in, index->texts);
	model.folder = take_text(in, index->texts);
	for (enum tables_kind kind = 0; kind < TABLES_KINDS; kind++) {
		struct cursor rest = cursor_from(index->all, cursor_u32(in), false);
		struct cursor entries =
			cursor_split_array(&rest, cursor_u32(in), TABLES_ENTRY_SIZE);

		model.entries[kind] = cursor_rest(&entries);
		while (cursor_left(&entries))
			take_entry(&entries, index->texts);
		if (entries.overrun || rest.overrun || in->overrun)
			return damaged();
	}
	*out = model;
	return NULL;
}

struct error *tables_index_model(const struct tables_index *index, const char *cpuid,
				 struct tables_model *out)
{
	struct cursor all = cursor_from(index->all, TABLES_HEADER_SIZE, false);

	*out = (struct tables_model){ 0 };
	for (uint32_t i = 0; i < index->model_count; i++) {
		struct cursor in = cursor_split(&all, TABLES_MODEL_SIZE);
		const char *pattern = take_text(&in, index->texts);
		bool fits;

		if (in.overrun)
			return damaged();
		TRY(pattern_fits_processor(pattern, cpuid, &fits));
		if (fits)
			return take_model(index, &in, out);
	}
	return NULL;
}

static struct cursor entry_cursor(const struct tables_model *model, enum tables_kind kind,
				  size_t number)
{
	return cursor_from(model->entries[kind], number * TABLES_ENTRY_SIZE, false);
}

struct tables_entry tables_entry_at(const struct tables_model *model, enum tables_kind kind,
				    size_t number)
{
	struct cursor in = entry_cursor(model, kind, number);

	return take_entry(&in, model->texts);
}

static int compare_name(const struct tables_model *model, enum tables_kind kind, size_t number,
			const char *name)
{
	struct cursor in = entry_cursor(model, kind, number);

	return tables_compare_names(take_text(&in, model->texts), name);
}

struct tables_range tables_named(const struct tables_model *model, enum tables_kind kind,
				 const char *name)
{
	size_t count = tables_count(model, kind), low = 0;

	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (compare_name(model, kind, middle, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}

	struct tables_range range = { low, low };
	while (range.end < count && compare_name(model, kind, range.end, name) == 0)
		range.end++;
	return range;
}

bool tables_entry_has_topic(const struct tables_entry *entry, const char *topic)
{
	size_t wanted = strlen(topic);

	for (const char *at = entry->topics; *at; at += *at == ';') {
		size_t length = strcspn(at, ";");

		if (length == wanted && strncasecmp(at, topic, length) == 0)
			return true;
		at += length;
	}
	return false;
}

struct error *tables_entry_scale(const struct tables_entry *entry, double *factor,
				 const char **unit)
{
	TRY_ALLOC(*unit = scan_real(entry->scale, factor));
	if (*unit == entry->scale)
		*factor = 1;
	if (!isnormal(*factor))
		return error_new(ERROR_DAMAGED, "%s has the scale '%s'", entry->name, entry->scale);
	return NULL;
}
