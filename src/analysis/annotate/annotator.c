#include "analysis/annotate/annotator.h"

#include "object/common/demangle.h"
#include "resolve/dso/code.h"

const char *annotator_readable(struct annotator *annotator, const char *name)
{
	struct textset *names = &annotator->names;

	if (annotator->no_demangle || name[0] != '_' || !vec_reserve(&annotator->readable, 1))
		return name;

	uint32_t number = textset_add(names, name, strlen(name));
	if (number == KEY_NONE)
		return name;
	if (number == annotator->readable.count)
		annotator->readable.items[annotator->readable.count++] = demangle(name);
	return annotator->readable.items[number] ?: name;
}

struct source_line annotator_locate(struct annotator *annotator, struct dso *dso, uint64_t offset)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t count = dso_source(dso, offset, SOURCE_CALLS, frames);
	const struct source_frame *frame = &frames[annotator->no_inline && count ? count - 1 : 0];

	if (!count || !frame->file || !frame->line)
		return (struct source_line){ 0 };

	bool inlined = frame < &frames[count - 1] && frame->function;
	return (struct source_line){
		.file = frame->file,
		.number = frame->line,
		.inlined = inlined ? annotator_readable(annotator, frame->function) : NULL
	};
}

struct error *annotator_read_source(struct annotator *annotator, struct dso *dso,
				    struct source_line *line)
{
	if (!line->file || annotator->no_source)
		return NULL;
	if (annotator->dated != dso)
		annotator->built = dso_built_by(dso);
	annotator->dated = dso;

	struct source_request request = { .root = dso_source_root(dso),
					  .path = line->file,
					  .line = line->number,
					  .built = annotator->built };
	struct source_text found;
	TRY(source_files_find(&annotator->sources, &request, &found));
	line->text = found.text;
	line->stale = found.stale;
	return NULL;
}

uint32_t source_line_number(struct keyset *spots, const struct source_line *line, uint64_t address)
{
	uint64_t key[] = { line->file ? hash_bytes(line->file, strlen(line->file)) : address,
			   line->number };

	return keyset_add(spots, key, COUNT_OF(key));
}

void annotator_release(struct annotator *annotator)
{
	vec_for_each(name, &annotator->readable)
		free(*name);
	vec_release(&annotator->readable);
	textset_release(&annotator->names);
	source_files_release(&annotator->sources);
	annotator->dated = NULL;
}
