/* The file of a recording or, with --switch-output, its series of files. */
#pragma once

#include "perfdata/output_file.h"
#include "perfdata/writer.h"
#include "record/output/cpu_meter.h"

struct file_series {
	const struct session *session;
	struct output_file file;
	struct writer writer;
	struct payloads payloads;
	struct cpu_meter meter;
	uint64_t first_sample, last_sample; /* times in the current file */
	uint64_t earlier_bytes, earlier_plain_bytes, earlier_hurried_bytes, count;
	VEC(char *) dated; /* the paths of finished files, oldest first */
};

struct finished_file {
	struct output_file file;
	struct writer writer;
	char *path;
};

/* Creates the first file and writes its start. It has no name until file_series_publish. */
MUST_USE struct error *file_series_open(struct file_series *series, const struct session *session);
MUST_USE struct error *file_series_publish(struct file_series *series);
/* Makes the current file whole. Features may still be added, with writer_finish. */
MUST_USE struct error *file_series_finish(struct file_series *series);
/* Goes on in a new file. The current one has been finished: *out is that or NULL, even on error. */
MUST_USE struct error *file_series_next(struct file_series *series, struct finished_file **out);
void finished_file_free(struct finished_file *finished);
/* Where the finished file is. */
const char *file_series_path(const struct file_series *series);
void file_series_release(struct file_series *series);
