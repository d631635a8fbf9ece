#include "object/source/files.h"

#include <sys/stat.h>

#include "base/buffer.h"
#include "base/text.h"
#include "object/common/regular_file.h"

#define LARGEST_SOURCE (64 * MIB)

enum { TAB_STOP = 8, MOST_NAMED = 3 };

static void expand_tabs(const char *line, size_t length, struct buffer *out)
{
	out->size = 0;
	for (const char *tab; (tab = memchr(line, '\t', length)); line = tab + 1) {
		buffer_add(out, line, (size_t)(tab - line));
		buffer_repeat(out, ' ', TAB_STOP - out->size % TAB_STOP);
		length -= (size_t)(tab + 1 - line);
	}
	buffer_add(out, line, length);
}

/* Lines end as compilers end them: in LF, CRLF or CR. */
static bool split_lines(struct source_file *file, const char *text, struct arena *arena)
{
	SCOPED(buffer) expanded = { 0 };

	if (text_starts(text, "\xef\xbb\xbf"))
		text += 3;
	while (*text) {
		size_t length = strcspn(text, "\r\n");

		expand_tabs(text, length, &expanded);

		const char *line = arena_text(arena, buffer_as_text(&expanded));
		if (!line || expanded.failed || !vec_push(&file->lines, line))
			return false;
		text += length;
		text += text_starts(text, "\r\n") ? 2 : !!*text;
	}
	return true;
}

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Leaves the file missing if there is none at `path`. */
static MUST_USE struct error *load(struct source_files *sources, struct source_file *file,
				   const char *path)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	TRY_ALLOC(path);
	error_free(regular_file_open(path, &fd));
	if (fd < 0 || fstat(fd, &status) != 0 || (size_t)status.st_size > LARGEST_SOURCE)
		return NULL;

	AUTO_FREE char *text = calloc((size_t)status.st_size + 1, 1);
	TRY_ALLOC(text);
	if (pread(fd, text, (size_t)status.st_size, 0) <= 0)
		return NULL;
	file->path = path;
	file->missing = false;
	file->modified = status.st_mtim;
	TRY_ALLOC(split_lines(file, text, &sources->arena));
	return NULL;
}

static const char *moved_path(struct source_files *sources, const char *path)
{
	if (!sources->prefix)
		return path;
	path += strspn(path, "/");
	for (uint64_t i = 0; i < sources->strip && strchr(path, '/'); i++) {
		path = strchr(path, '/');
		path += strspn(path, "/");
	}
	return arena_format(&sources->arena, "%s/%s", sources->prefix, path);
}

static MUST_USE struct error *add_file(struct source_files *sources, const char *path,
				       const struct source_request *request)
{
	struct source_file *file = vec_add(&sources->files);

	TRY_ALLOC(file);
	*file = (struct source_file){ .path = moved_path(sources, path), .missing = true };
	if (request->root && !sources->prefix)
		TRY(load(sources, file,
			 arena_format(&sources->arena, "%s/%s", request->root, path)));
	return file->missing ? load(sources, file, file->path) : NULL;
}

struct error *source_files_find(struct source_files *sources, const struct source_request *request,
				struct source_text *out)
{
	TRY_ALLOC(vec_reserve(&sources->files, 1));

	uint32_t number = textset_add(&sources->paths, request->path, strlen(request->path));
	TRY_ALLOC(number != KEY_NONE);
	if (number == sources->files.count)
		TRY(add_file(sources, textset_text(&sources->paths, number), request));

	struct source_file *file = &sources->files.items[number];
	bool has_line = request->line && request->line <= file->lines.count;
	/* A header can be newer than one of the programs that were built from it. */
	bool stale = request->built.tv_sec && is_later(file->modified, request->built);
	*out = (struct source_text){ has_line ? file->lines.items[request->line - 1] : NULL,
				     stale };
	file->stale |= stale;
	return NULL;
}

/* "a.c, b.c, c.c and 4 more". Returns how many there are. */
static size_t list_files(const struct source_files *sources, bool missing, struct buffer *out)
{
	size_t count = 0;

	vec_for_each(file, &sources->files)
		if ((missing ? file->missing : file->stale) && count++ < MOST_NAMED)
			buffer_printf(out, "%s%s", count > 1 ? ", " : "", file->path);
	if (count > MOST_NAMED)
		buffer_printf(out, " and %zu more", count - MOST_NAMED);
	return count;
}

void source_files_explain(const struct source_files *sources, struct notes *notes)
{
	SCOPED(buffer) stale = { 0 };
	SCOPED(buffer) missing = { 0 };

	if (list_files(sources, false, &stale))
		notes_add(
			notes,
			"source is newer than the recorded code: %s\n"
			"Line numbers are the code's, so the text beside them may be another line's. Build and record again.",
			buffer_as_text(&stale));
	if (list_files(sources, true, &missing))
		notes_add(
			notes,
			"source is missing: %s\n"
			"Only line numbers are shown. If it has moved, give --prefix FOLDER and --prefix-strip N.",
			buffer_as_text(&missing));
}

void source_files_release(struct source_files *sources)
{
	vec_for_each(file, &sources->files)
		vec_release(&file->lines);
	vec_release(&sources->files);
	textset_release(&sources->paths);
	arena_release(&sources->arena);
}
