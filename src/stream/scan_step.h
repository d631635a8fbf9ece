/*
 * Half of a scan's time goes to the kernel, which maps the file's pages, takes them back, and finds
 * new ones for the list of records. While a long first round keeps the other workers idle, they can
 * do that beside it. One thread makes the call, and only it may use the reader and the list.
 */
#pragma once

#include "base/pool.h"
#include "perfdata/reader.h"
#include "stream/stream.h"

/* A step of a scan, which is expected to be like the one before. */
struct scan_step {
	struct reader *reader;
	struct record_refs *held;
	size_t bytes, refs; /* that it will read, and add to `held` */
	size_t kept_bytes; /* these stay mapped behind the reader */
	void *context;
	MUST_USE struct error *(*scan)(void *context);
};

/* Runs `scan`, and meanwhile prepares for the step after it. */
MUST_USE struct error *scan_step_run(const struct scan_step *step, struct pool *pool);
