#include "dynevent/source.h"

#include <ctype.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/text.h"

static MUST_USE struct error *find_extent(struct subject *subject, const struct source_point *first,
					  struct source_extent *out)
{
	SCOPED(subject_places) places = { 0 };
	struct source_point start = { .function = first->function, .file = first->file };

	TRY(subject_read_dwarf(subject));
	if (!first->function)
		return source_extent_of_file(subject->dw, first->file, out);

	/* Nothing is set at these places, so their number has no limit. */
	uint64_t limit = subject->choice.most_places;
	subject->choice.most_places = UINT64_MAX;

	struct error *error = subject_find(subject, &start, &places);
	subject->choice.most_places = limit;
	TRY(error);
	return subject_extent(subject, places.all.items->function, places.all.items, out);
}

/* Under `folder`, it tries ever shorter endings of the path. */
static const char *source_path(const struct source_extent *extent, const char *folder,
			       struct arena *arena)
{
	const char *path =
		*extent->path == '/' || !extent->folder || text_starts(extent->path, extent->folder)
			? extent->path
			: arena_format(arena, "%s/%s", extent->folder, extent->path);

	for (const char *ending = path; folder && ending; ending = strchr(ending + 1, '/')) {
		const char *moved = arena_format(arena, "%s/%s", folder, ending + (*ending == '/'));

		if (!moved || access(moved, R_OK) == 0)
			return moved;
	}
	return path;
}

static int by_number(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

struct error *probed_source_open(struct subject *subject, const struct source_point *point,
				 struct probed_source *out)
{
	struct stat built;

	TRY(find_extent(subject, point, &out->extent));
	vec_sort(&out->extent.with_code, by_number);
	TRY_ALLOC(out->request.path = source_path(&out->extent, subject->choice.source_folder,
						  &subject->arena));
	if (stat(subject->file.path, &built) == 0)
		out->request.built = built.st_mtim;
	return NULL;
}

struct error *probed_source_line(struct probed_source *source, uint32_t line, const char **text)
{
	struct source_text found;

	source->request.line = line;
	TRY(source_files_find(&source->files, &source->request, &found));
	*text = found.text;
	return NULL;
}

bool probed_source_has_code(const struct probed_source *source, uint32_t line)
{
	const struct source_extent *extent = &source->extent;

	return extent->with_code.count && bsearch(&line, extent->with_code.items,
						  extent->with_code.count, sizeof(line), by_number);
}

void probed_source_release(struct probed_source *source)
{
	source_extent_release(&source->extent);
	source_files_release(&source->files);
}

static const char *without_spaces(const char *text, struct buffer *out)
{
	for (out->size = 0; *text; text++)
		if (!isspace((unsigned char)*text))
			buffer_char(out, *text);
	return buffer_as_text(out);
}

struct error *source_points_expand(struct subject *subject, const struct source_point *point,
				   struct source_points *out)
{
	SCOPED(probed_source) source = { 0 };
	SCOPED(buffer) squeezed = { 0 };
	struct source_point found = { .function = point->function, .file = point->file };
	const char *text = "";

	if (!point->pattern) {
		TRY_ALLOC(vec_push(&out->all, *point));
		return NULL;
	}
	TRY(probed_source_open(subject, point, &source));
	for (uint32_t line = (uint32_t)source.extent.first; text && line <= source.extent.last;
	     line++) {
		TRY(probed_source_line(&source, line, &text));
		found.line = line - (point->function ? source.extent.first : 0);
		if (text && probed_source_has_code(&source, line) &&
		    fnmatch(point->pattern, without_spaces(text, &squeezed), 0) == 0)
			TRY_ALLOC(vec_push(&out->all, found));
	}
	TRY_ALLOC(!squeezed.failed);
	source_files_explain(&source.files, subject->notes);
	return out->all.count
		       ? NULL
		       : error_new(
				 ERROR_NOT_FOUND,
				 "no line with code in %s matches\nThe pattern must match a whole line, without its spaces. -L shows the lines.",
				 source.request.path);
}
