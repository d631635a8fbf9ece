/*
 * Where a recording goes. A file is private to its owner, and takes its name only once the job is
 * sure to run: a mistake on the command line must not push an earlier recording out. It is locked
 * while it is written, so that no other recorder pushes it out either. An output_file owns its
 * descriptors, borrows the path that it is given, and belongs to one thread at a time.
 */
#pragma once

#include "base/error.h"
#include "base/notes.h"

/* A zeroed one is closed. */
struct output_file {
	int fd;
	const char *path; /* NULL while closed; for "-", "standard output" */
	const char *wanted_path; /* NULL, or the path given if the file could not keep that */
	char *other_path; /* then this holds `path` */
	bool is_stream; /* a pipe or a device, or standard output: it needs the pipe form */
	char *temporary;
	bool nameless; /* it has no name at all until it is published */
	bool borrowed; /* it was found empty, and is not published yet */
	bool on_trial; /* it has pushed a file out, which it can still bring back */
	int older_fd; /* on trial: the NAME.old that was removed for that, or -1 */
};

/* An error if another process is writing to `path`, or to what would be removed for it. */
MUST_USE struct error *output_check_free(const char *path);
/* `path` outlives *out. Regular files are open for reading too. */
MUST_USE struct error *output_file_create(struct output_file *out, const char *path);
/* For one that is published only when it is whole: an interrupt or a kill leaves nothing behind. */
MUST_USE struct error *output_file_create_draft(struct output_file *out, const char *path);
/* A file in the temporary folder that is never published, and is read back by its `path`. */
MUST_USE struct error *output_file_create_scratch(struct output_file *out);
/*
 * Gives the file its name. One that had that name, unless it is empty, becomes NAME.old. If that
 * is still being written it stays, and this file takes another name.
 */
MUST_USE struct error *output_file_publish(struct output_file *file);
/* The same, for a job that may yet fail to get going. It ends with one of the next two. */
MUST_USE struct error *output_file_publish_on_trial(struct output_file *file);
void output_file_confirm(struct output_file *file);
/* Puts NAME and NAME.old back as they were. False if there is nothing to put back. */
bool output_file_withdraw(struct output_file *file);
/*
 * For a published file that is complete: makes `path` true. The file may have been moved meanwhile,
 * or removed, and then it is written again. The descriptor keeps its number.
 */
MUST_USE struct error *output_file_settle(struct output_file *file);
/* A note, if the file is not where it was wanted. */
void output_file_explain(const struct output_file *file, struct notes *notes);
/* Nothing more will be written, so the next recording may take its name. */
void output_file_unlock(const struct output_file *file);
/* Closes it. A file that was never published is removed, or left empty as it was found. */
void output_file_release(struct output_file *file);

/* Whether creating it can take any time, as it does for a FIFO that has no reader yet. */
bool output_may_wait(const char *path);
bool descriptor_is_pipe(int fd);
/* Whether `fd` is open on the file, pipe or socket that `path` names. */
bool output_is_descriptor(const char *path, int fd);
/* Whether `path` is "-", or another name for standard output. */
bool output_is_stdout(const char *path);
/* Whether a new recording at `path` would replace `input`, itself or by way of PATH.old. */
bool output_would_displace(const char *path, const char *input);
/* Whether the two are spellings of one name in one folder. The file need not exist yet. */
bool output_is_also(const char *path, const char *other);
