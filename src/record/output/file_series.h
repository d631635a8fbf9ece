/*
 * The file of a recording or, with --switch-output, its series of files. The caller owns the
 * struct, and the session outlives it. One thread at a time uses it.
 */
#pragma once

#include "perfdata/output_file.h"
#include "perfdata/writer.h"
#include "record/session/session.h"

struct file_series {
	const struct session *session;
	struct output_file file;
	struct writer writer;
	struct payloads payloads;

	uint64_t tables_hash; /* of the current file, to notice if it is overwritten */
	uint64_t first_sample, last_sample; /* times in the current file */

	VEC(char *) dated; /* the paths of finished files, oldest first */
};

/* Taken out of the series, to get its symbols on another thread. */
struct finished_file {
	struct output_file file;
	struct writer writer;
	char *path;
};

/* Creates the first file and writes its start. It has no name until output_file_publish. */
MUST_USE struct error *file_series_open(struct file_series *series, const struct session *session);

/* Widens the current file's range of times. */
static inline void file_series_note_time(struct file_series *series, uint64_t time)
{
	series->first_sample = MIN(series->first_sample, time);
	series->last_sample = MAX(series->last_sample, time);
}

/* The last losses never get a LOST record, but the descriptors count them. *lost is their sum. */
MUST_USE struct error *file_series_add_losses(struct file_series *series, uint64_t *lost);
/* Makes the current file whole. Features may still be added, with writer_finish. */
MUST_USE struct error *file_series_finish(struct file_series *series);
/* Goes on in a new file. The current one has been finished: *out is that or NULL, even on error. */
MUST_USE struct error *file_series_next(struct file_series *series, struct finished_file **out);
void finished_file_free(struct finished_file *finished);
/* After the last features: frees the file's name for others, and says if it got another one. */
void file_series_close(const struct file_series *series, struct notes *notes);
/* Where the finished file is. */
const char *file_series_path(const struct file_series *series);
void file_series_release(struct file_series *series);

struct date_stamp {
	char text[32];
};

/* perf's form for names: the local time down to hundredths of a second. */
struct date_stamp date_stamp_now(void);
