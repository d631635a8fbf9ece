/*
 * What the views that give each sample to another program share: a JSON writer for each worker,
 * which symbolises each place in the code once. The thread that owns the pipeline makes and
 * releases a sample_writers; a writer is only its worker's.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "resolve/symbolize.h"
#include "view/format/json.h"

struct place {
	struct dso_offset location;
	const char *symbol; /* readable; NULL if there is none */
	uint64_t samples; /* that fell right here; the writer's user counts them */
};

struct sample_writer {
	struct buffer out; /* of the present slice */
	struct json json;
	MAP(struct place) places;
	struct name_cache names;
	struct buffer scratch;
	uint64_t samples;
	bool demangles;
};

struct sample_writers {
	struct pipeline *pipeline;
	VEC(struct sample_writer) all; /* by worker */
	VEC(const struct trace_format *) formats; /* by event; NULL where there is none */
};

MUST_USE struct error *sample_writers_init(struct sample_writers *writers,
					   struct pipeline *pipeline, struct notes *notes);
/* After the run: how many samples were written. It readies the notes on what had no name. */
uint64_t sample_writers_finish(const struct sample_writers *writers, struct notes *notes);
void sample_writers_release(struct sample_writers *writers);

/* Lasts until the next call. NULL without memory. `is_new` may be NULL. */
struct place *sample_writer_place(struct sample_writer *writer, const struct sample_ctx *ctx,
				  struct stack_entry code, bool *is_new);
/* A function's name as the options want it. NULL stays NULL; lack of memory shows in `out`. */
const char *sample_writer_name(struct sample_writer *writer, const char *name);
/* Writes what `scratch` holds as a string, and empties it. */
void sample_writer_add_scratch(struct sample_writer *writer, const char *key);
