/* Opens a recording in whichever form it has, and closes it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/text.h"
#include "perfdata/file_header.h"
#include "perfdata/pipe_input.h"
#include "perfdata/reader.h"
#include "perfdata/unpacker.h"

static MUST_USE struct error *explain_open(int code, const char *path)
{
	struct error *error = error_system(code, "cannot open %s", path);

	if (code == ENOENT)
		return error_explain(
			error,
			"Make a recording with 'tacho record -- PROGRAM', or name one with -i FILE.");
	if (code == EACCES)
		return error_explain(
			error,
			"A recording is private to the user who made it. Run as that user, or have it handed over with chown.");
	return error;
}

static MUST_USE struct error *map_file(struct reader *reader, int fd)
{
	struct stat status;
	void *mapping = NULL;

	TRY_ALLOC(vec_reserve(&reader->files, 1));
	if (fstat(fd, &status) < 0)
		return error_system(errno, "cannot read %s", reader->recording.path);
	if (status.st_size)
		mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (mapping == MAP_FAILED)
		return error_system(errno, "cannot map %s", reader->recording.path);

	struct reader_file *file = &reader->files.items[reader->files.count++];
	*file = (struct reader_file){ .all = { mapping, (size_t)status.st_size } };
	reader_file_set_records(file, file->all);
	return NULL;
}

static MUST_USE struct error *absorb_preface(struct recording *recording, struct bytes preface)
{
	struct cursor records = cursor_from(preface, 0, recording->swapped);
	struct framed_record framed;
	uint64_t needed;

	while (framing_take(&records, &framed, &needed) == FRAMING_TAKEN) {
		struct record record = record_at(framed.at, recording->swapped);

		if (framed.type == RECORD_FEATURE || framed.type == RECORD_TRACING_DATA)
			TRY(recording_absorb(recording, &record, framed.payload));
	}
	return NULL;
}

static MUST_USE struct error *open_mapped(struct reader *reader, int fd)
{
	struct recording *recording = &reader->recording;

	TRY(map_file(reader, fd));

	struct reader_file *file = &reader->files.items[0];
	TRY(file_header_identify(file->all, recording));
	if (recording->pipe_form) {
		reader_file_set_records(file, (struct bytes){ file->all.data + PIPE_HEADER_SIZE,
							      file->all.size - PIPE_HEADER_SIZE });
	} else {
		struct file_header_parts parts;

		TRY(file_header_read(file->all, recording, reader->notes, &parts));
		TRY(absorb_preface(recording, parts.preface));
		recording_apply_features(recording);
		reader_file_set_records(file, parts.records);
	}
	reader->stored = cursor_from(file->records, 0, recording->swapped);
	return NULL;
}

static void close_pipe(struct reader *reader)
{
	if (!reader->pipe)
		return;
	close(reader->pipe->fd);
	buffer_release(&reader->pipe->bytes);
	free(TAKE(reader->pipe));
}

static MUST_USE struct error *open_pipe(struct reader *reader, int *fd)
{
	struct recording *recording = &reader->recording;
	struct cursor *records = &reader->stored;

	reader->pipe = calloc(1, sizeof(*reader->pipe));
	TRY_ALLOC(reader->pipe);
	reader->pipe->fd = take_descriptor(fd);
	TRY(pipe_input_fill(reader->pipe, records, PIPE_HEADER_SIZE, recording->path));
	TRY(file_header_identify(cursor_rest(records), recording));
	if (recording->pipe_form) {
		records->at += PIPE_HEADER_SIZE;
		records->swapped = recording->swapped;
		return NULL;
	}

	AUTO_CLOSE int copy = -1;
	TRY(pipe_input_spool(reader->pipe, recording->path, &copy));
	close_pipe(reader);
	return open_mapped(reader, copy);
}

static int is_thread_file(const struct dirent *entry)
{
	uint64_t number;

	return text_starts(entry->d_name, "data.") &&
	       text_to_u64(entry->d_name + strlen("data."), &number);
}

static MUST_USE struct error *map_thread_file(struct reader *reader, int folder, const char *name)
{
	AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return error_system(errno, "cannot open %s/%s", reader->recording.path, name);
	reader->several_files = true;
	return map_file(reader, fd);
}

static MUST_USE struct error *open_directory(struct reader *reader, int folder)
{
	const char *path = reader->recording.path;
	AUTO_CLOSE int fd = openat(folder, "data", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	AUTO_FREE struct dirent **entries = NULL;
	struct error *error = NULL;

	if (fd < 0 && errno == ENOENT)
		return error_explain(
			error_new(ERROR_NOT_FOUND, "%s is a directory, not a recording", path),
			"Name the file itself.");
	if (fd < 0)
		return explain_open(errno, path);
	TRY(open_mapped(reader, fd));

	int count = scandirat(folder, ".", &entries, is_thread_file, versionsort);
	if (count < 0)
		return error_system(errno, "cannot list %s", path);
	for (int i = 0; i < count; i++) {
		if (!error)
			error = map_thread_file(reader, folder, entries[i]->d_name);
		free(entries[i]);
	}
	return error;
}

struct error *reader_open(struct reader *reader, const char *path, bool force, struct notes *notes)
{
	bool standard_input = text_equal(path, "-");
	AUTO_CLOSE int fd = standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					   : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (standard_input)
		path = "standard input";
	*reader = (struct reader){ .recording.path = path, .notes = notes };
	if (fd < 0 || fstat(fd, &status) < 0)
		return explain_open(errno, path);
	if (isatty(fd))
		return error_explain(
			error_new(ERROR_NOT_FOUND, "%s is a terminal, not a recording", path),
			"Pipe a recording in, or name a file with -i.");
	if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
		return open_pipe(reader, &fd);
	if (!force && !standard_input && status.st_uid && status.st_uid != geteuid())
		return error_explain(
			error_new(ERROR_UNSUPPORTED, "%s belongs to another user", path),
			"A recording names files for tacho to open. If you trust it, use -f.");
	reader->recording.modified = status.st_mtim;
	return S_ISDIR(status.st_mode) ? open_directory(reader, fd) : open_mapped(reader, fd);
}

struct error *reader_open_feed(struct reader *reader, struct record_feed *feed, struct notes *notes)
{
	*reader = (struct reader){ .recording.path = "the live source",
				   .notes = notes,
				   .feed = feed };
	return feed->describe(feed, &reader->recording);
}

void reader_release(struct reader *reader)
{
	vec_for_each(file, &reader->files)
		if (file->all.size)
			munmap((void *)file->all.data, file->all.size);
	vec_release(&reader->files);
	close_pipe(reader);
	unpacker_free(TAKE(reader->unpacker));
	recording_release(&reader->recording);
}
