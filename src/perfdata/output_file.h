/*
 * Where a recording goes. A file is private to its owner, and takes its name only once the job is
 * sure to run: a mistake on the command line must not push an earlier recording out. An output_file
 * owns its descriptor, borrows its path, and belongs to one thread at a time.
 */
#pragma once

#include "base/error.h"

/* A zeroed one is closed. */
struct output_file {
	int fd;
	const char *path; /* NULL while closed; for "-", "standard output" */
	bool is_stream; /* a pipe or a device, or standard output: it needs the pipe form */
	char *temporary;
	bool nameless; /* it has no name at all until it is published */
	bool borrowed; /* it was found empty, and is not published yet */
};

/* `path` outlives *out. Regular files are open for reading too. */
MUST_USE struct error *output_file_create(struct output_file *out, const char *path);
/* For one that is published only when it is whole: an interrupt or a kill leaves nothing behind. */
MUST_USE struct error *output_file_create_draft(struct output_file *out, const char *path);
/* Gives the file its name. One that had that name, unless it is empty, becomes NAME.old. */
MUST_USE struct error *output_file_publish(struct output_file *file);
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
