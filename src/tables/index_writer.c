#include "tables/index_writer.h"

#include "tables/patterns.h"

static MUST_USE struct error *keep_text(struct tables_draft *draft, const char **text)
{
	TRY_ALLOC(*text = textset_intern(&draft->texts, *text ?: "", *text ? strlen(*text) : 0));
	return NULL;
}

struct error *draft_add_folder(struct tables_draft *draft, const char *name)
{
	TRY(keep_text(draft, &name));
	TRY_ALLOC(vec_push(&draft->folders, (struct draft_folder){ .name = name }));
	return NULL;
}

struct error *draft_add_model(struct tables_draft *draft, struct draft_model model)
{
	if (draft->models.count == MOST_MODELS)
		return error_new(ERROR_LIMIT, "there may be at most %d processors", MOST_MODELS);
	TRY(keep_text(draft, &model.pattern));
	TRY(keep_text(draft, &model.version));
	TRY_ALLOC(vec_push(&draft->models, model));
	return NULL;
}

struct error *draft_add_entry(struct tables_draft *draft, enum tables_kind kind,
			      struct tables_entry entry)
{
#define KEEP_TEXT(member) TRY(keep_text(draft, &entry.member));
	EACH_ENTRY_TEXT(KEEP_TEXT)
#undef KEEP_TEXT
	TRY_ALLOC(vec_push(&vec_last(&draft->folders).entries[kind], entry));
	return NULL;
}

static int compare_entries(const void *left, const void *right)
{
	const struct tables_entry *a = left, *b = right;

	return tables_compare_names(a->name, b->name)
		       ?: strcmp(a->pmu, b->pmu)
		       ?: strcmp(a->identifier, b->identifier)
				  ?: strcmp(a->definition, b->definition);
}

struct index_writer {
	const struct tables_draft *draft;
	struct buffer *out;
	struct buffer texts;
	uint32_t *offsets; /* of each text, plus one, once it is placed */
	uint32_t *starts; /* of each folder's entries */
};

static void index_writer_release(struct index_writer *writer)
{
	buffer_release(&writer->texts);
	free(writer->offsets);
	free(writer->starts);
}

static uint32_t place_text(struct index_writer *writer, const char *text)
{
	uint32_t *offset =
		&writer->offsets[textset_find(&writer->draft->texts, text, strlen(text))];

	if (!*offset) {
		*offset = (uint32_t)writer->texts.size + 1;
		buffer_terminated_text(&writer->texts, text);
	}
	return *offset - 1;
}

static void write_model(struct index_writer *writer, const struct draft_model *model)
{
	const struct draft_folder *folder = &writer->draft->folders.items[model->folder];
	size_t start = writer->starts[model->folder];

	buffer_u32(writer->out, place_text(writer, model->pattern));
	buffer_u32(writer->out, place_text(writer, model->version));
	buffer_u32(writer->out, place_text(writer, folder->name));
	for (enum tables_kind kind = 0; kind < TABLES_KINDS; kind++) {
		buffer_u32(writer->out, (uint32_t)start);
		buffer_u32(writer->out, (uint32_t)folder->entries[kind].count);
		start += folder->entries[kind].count * TABLES_ENTRY_SIZE;
	}
}

static void write_entry(struct index_writer *writer, const struct tables_entry *entry)
{
#define WRITE_TEXT(member) buffer_u32(writer->out, place_text(writer, entry->member));
	EACH_ENTRY_TEXT(WRITE_TEXT)
#undef WRITE_TEXT
	buffer_u32(writer->out, entry->flags);
}

/* Returns where the entries end. Names go first among the texts, so a search touches few pages. */
static size_t lay_out(struct index_writer *writer, struct tables_draft *draft)
{
	size_t end = TABLES_HEADER_SIZE + draft->models.count * TABLES_MODEL_SIZE;

	vec_for_each(folder, &draft->folders) {
		writer->starts[folder - draft->folders.items] = (uint32_t)end;
		for (enum tables_kind kind = 0; kind < TABLES_KINDS; kind++) {
			vec_sort(&folder->entries[kind], compare_entries);
			end += folder->entries[kind].count * TABLES_ENTRY_SIZE;
			vec_for_each(entry, &folder->entries[kind])
				place_text(writer, entry->name);
		}
	}
	return end;
}

struct error *draft_write(struct tables_draft *draft, const char *source, struct buffer *out)
{
	SCOPED(index_writer) writer = { .draft = draft, .out = out };

	TRY(keep_text(draft, &source));
	TRY_ALLOC(writer.offsets = calloc(draft->texts.texts.count, sizeof(*writer.offsets)));
	TRY_ALLOC(writer.starts = calloc(draft->folders.count + 1, sizeof(*writer.starts)));

	size_t texts_start = lay_out(&writer, draft), size = texts_start;
	vec_for_each(text, &draft->texts.texts) {
		place_text(&writer, text->text);
		size += text->length + 1;
	}
	if (size > UINT32_MAX)
		return error_new(ERROR_LIMIT, "the index would be larger than 4 GiB");
	buffer_text(out, TABLES_MAGIC);
	buffer_u32(out, TABLES_VERSION);
	buffer_u32(out, (uint32_t)size);
	buffer_u32(out, place_text(&writer, source));
	buffer_u32(out, (uint32_t)draft->models.count);
	buffer_u32(out, (uint32_t)texts_start);
	vec_for_each(model, &draft->models)
		write_model(&writer, model);
	vec_for_each(folder, &draft->folders)
		for (enum tables_kind kind = 0; kind < TABLES_KINDS; kind++)
			vec_for_each(entry, &folder->entries[kind])
				write_entry(&writer, entry);
	buffer_add(out, writer.texts.data, writer.texts.size);
	TRY_ALLOC(!out->failed && !writer.texts.failed);
	return NULL;
}

void tables_draft_release(struct tables_draft *draft)
{
	vec_for_each(folder, &draft->folders)
		for (enum tables_kind kind = 0; kind < TABLES_KINDS; kind++)
			vec_release(&folder->entries[kind]);
	vec_release(&draft->folders);
	vec_release(&draft->models);
	textset_release(&draft->texts);
}
