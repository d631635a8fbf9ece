#include "tracefmt/formats.h"

#include <inttypes.h>

#include "base/map.h"
#include "base/text.h"
#include "tracefmt/fallback.h"
#include "tracefmt/layout.h"
#include "tracefmt/program.h"

enum { MAX_FORMAT_BYTES = 256 * 1024, MAX_FALLBACKS = 64 };

struct format_slot {
	const char *system, *text;
	struct trace_format *format; /* NULL until asked for */
};

struct trace_formats {
	struct traced_kernel kernel;
	MAP(struct format_slot) entries; /* by id */
	unsigned fallbacks_tried; /* each takes a process */
	struct arena arena;
};

static const char *copy_text(struct trace_formats *formats, struct cursor *in, uint64_t size)
{
	struct cursor text = cursor_split(in, size);

	return arena_copy(&formats->arena, text.at, cursor_left(&text));
}

static MUST_USE struct error *index_format(struct trace_formats *formats, const char *system,
					   struct cursor *in)
{
	static const char label[] = "\nID: ";
	const char *text = copy_text(formats, in, cursor_u64(in));
	uint64_t id;

	TRY_ALLOC(text);

	const char *line = strstr(text, label);
	if (!line || !text_scan_scaled(line + strlen(label), 1, &id))
		return NULL; /* an event that needs it will find it missing */

	TRY_ALLOC(map_find_or_put(&formats->entries, MAP_KEY(id),
				  (struct format_slot){ .system = system, .text = text }));
	return NULL;
}

static MUST_USE struct error *index_system(struct trace_formats *formats, const char *name,
					   struct cursor *in)
{
	const char *system = arena_text(&formats->arena, name);

	TRY_ALLOC(system);
	for (uint32_t left = cursor_u32(in); left && !in->overrun; left--)
		TRY(index_format(formats, system, in));
	return NULL;
}

static MUST_USE struct error *read_opening(struct cursor *in, struct traced_kernel *kernel,
					   bool *has_command_names)
{
	const uint8_t *magic = cursor_take(in, strlen(TRACING_MAGIC));

	if (!magic || memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)) != 0)
		return error_new(ERROR_DAMAGED, "the tracing data does not start as it should");
	*has_command_names = strverscmp(cursor_text(in), TRACING_VERSION) >= 0;
	kernel->big_endian = cursor_u8(in);
	kernel->swapped = kernel->big_endian != HOST_IS_BIG_ENDIAN;
	kernel->long_size = cursor_u8(in) == 4 ? 4 : 8;
	in->swapped = kernel->swapped;
	cursor_u32(in); /* the page size */
	return NULL;
}

/*
 * The data opens with the size of the recorder's `long`, but the kernel's may be wider. The
 * `commit` field in header_page is one of the kernel's.
 */
static MUST_USE struct error *read_headers(struct trace_formats *formats, struct cursor *in)
{
	cursor_text(in);

	const char *page = copy_text(formats, in, cursor_u64(in));
	TRY_ALLOC(page);

	const char *commit = strstr(page, " commit;");
	const char *size = commit ? strstr(commit, "size:") : NULL;
	if (size)
		formats->kernel.long_size = text_starts(size, "size:4") ? 4 : 8;
	cursor_text(in);
	cursor_skip(in, cursor_u64(in));
	return NULL;
}

struct error *trace_formats_read(struct bytes in, size_t *used, struct trace_formats **out)
{
	AUTO(trace_formats) *formats = calloc(1, sizeof(*formats));
	struct cursor data = cursor_over(in.data, in.size, false);
	bool has_command_names = false;

	TRY_ALLOC(formats);
	TRY(read_opening(&data, &formats->kernel, &has_command_names));
	TRY(read_headers(formats, &data));
	TRY(index_system(formats, TRACING_OWN_SYSTEM, &data));
	for (uint32_t left = cursor_u32(&data); left && !data.overrun; left--)
		TRY(index_system(formats, cursor_text(&data), &data));
	cursor_skip(&data, cursor_u32(&data)); /* kallsyms */

	const char *strings = copy_text(formats, &data, cursor_u32(&data));
	TRY_ALLOC(strings && kernel_strings_parse(&formats->kernel.strings, strings));
	if (has_command_names)
		cursor_skip(&data, cursor_u64(&data));
	if (data.overrun)
		return error_new(ERROR_DAMAGED, "the tracing data is cut short");
	if (used)
		*used = in.size - cursor_left(&data);
	*out = TAKE(formats);
	return NULL;
}

void trace_formats_free(struct trace_formats *formats)
{
	if (!formats)
		return;
	vec_for_each(entry, &formats->entries)
		if (entry->format)
			fallback_free(entry->format->fallback);
	kernel_strings_release(&formats->kernel.strings);
	map_release(&formats->entries);
	arena_release(&formats->arena);
	free(formats);
}

static MUST_USE struct error *compile(struct trace_formats *formats, struct format_slot *entry)
{
	struct trace_format *format = arena_new(&formats->arena, struct trace_format);

	TRY_ALLOC(format);
	if (strlen(entry->text) > MAX_FORMAT_BYTES)
		return error_new(ERROR_LIMIT, "it is longer than %d bytes", MAX_FORMAT_BYTES);
	*format = (struct trace_format){ .system = entry->system,
					 .text = entry->text,
					 .kernel = &formats->kernel };
	TRY(format_parse(format, &formats->arena));

	enum trace_verdict verdict = program_compile(format, &formats->arena, &format->program);
	TRY_ALLOC(verdict != VERDICT_NO_MEMORY);
	if (verdict == VERDICT_UNFAMILIAR && formats->fallbacks_tried++ < MAX_FALLBACKS)
		format->fallback = fallback_new(format);
	format->lacks_library =
		verdict == VERDICT_UNFAMILIAR && !format->fallback && !fallback_is_available();
	entry->format = format;
	return NULL;
}

struct error *trace_formats_find(struct trace_formats *formats, uint64_t id,
				 const struct trace_format **out)
{
	struct format_slot *entry = map_find(&formats->entries, MAP_KEY(id));

	if (!entry)
		return error_new(ERROR_NOT_FOUND,
				 "the recording has no format for tracepoint %" PRIu64, id);

	struct error *error = entry->format ? NULL : compile(formats, entry);
	if (error)
		return error_context(error, "cannot read the format of tracepoint %" PRIu64, id);
	*out = entry->format;
	return NULL;
}
