/* The file of a recording or, with --switch-output, its series of files. */
#pragma once

#include "perfdata/output_file.h"
#include "perfdata/writer.h"
#include "record/output/cpu_meter.h"

struct volumes {
	const struct session *session;
	struct output_file file;
	struct writer writer;
	struct payloads payloads;
	struct cpu_meter meter;
	uint64_t first_sample, last_sample; /* times in the current file */
	uint64_t earlier_bytes, earlier_plain_bytes, earlier_hurried_bytes, count;
	VEC(char *) dated; /* the paths of finished files, oldest first */
};

struct finished_volume {
	struct output_file file;
	struct writer writer;
	char *path;
};

/* Creates the first file and writes its start. It has no name until volumes_publish. */
struct error *volumes_open(struct volumes *volumes, const struct session *session);
struct error *volumes_publish(struct volumes *volumes);
/* Makes the current file whole. Features may still be added, with writer_finish. */
struct error *volumes_finish(struct volumes *volumes);
/* Goes on in a new file. The current one has been finished: *out is that or NULL, even on error. */
struct error *volumes_next(struct volumes *volumes, struct finished_volume **out);
void finished_volume_free(struct finished_volume *finished);
/* Where the finished file is. */
const char *volumes_path(const struct volumes *volumes);
void volumes_release(struct volumes *volumes);
