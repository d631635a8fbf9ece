#include "analysis/annotate/annotator.h"

#include "resolve/dso/code.h"

const char *annotator_readable(struct annotator *annotator, const char *name)
{
	return annotator->no_demangle ? name : name_cache_readable(&annotator->names, name) ?: name;
}

struct source_line annotator_locate(struct annotator *annotator, struct dso *dso, uint64_t offset)
{
	struct symbolized found;

	symbolize((struct dso_offset){ dso, offset }, false, SYMBOLIZE_CALLS_ONLY, &found);

	/* Without the symbol, only an inlined call has a function. */
	const struct source_frame *frame =
		&found.frames[annotator->no_inline ? found.count - 1 : 0];
	if (!frame->file || !frame->line)
		return (struct source_line){ 0 };
	return (struct source_line){
		.file = frame->file,
		.number = frame->line,
		.inlined = frame->function ? annotator_readable(annotator, frame->function) : NULL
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
	name_cache_release(&annotator->names);
	source_files_release(&annotator->sources);
	annotator->dated = NULL;
}
