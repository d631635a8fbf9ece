/*
 * Writes counts into a perf.data file, as `perf stat record` does; replay.h reads them back. The
 * caller owns and releases the struct, and uses it on the thread that counts.
 */
#pragma once

#include "count/counting.h"
#include "perfdata/output_file.h"
#include "perfdata/writer.h"

/* The tags of a STAT_CONFIG record, and the kinds of STAT_ROUND. */
enum { CONFIG_GROUPING, CONFIG_INTERVAL, CONFIG_SCALE, CONFIG_CACHE_LEVEL };
enum { ROUND_INTERVAL, ROUND_FINAL };

/* The groupings that every perf numbers alike. */
enum { STORED_BY_CPU, STORED_BY_NOTHING, STORED_BY_SOCKET, STORED_BY_DIE };

enum { THREAD_NAME_BYTES = 16 };

/* A zeroed one is closed. */
struct stat_file {
	struct output_file file;
	struct writer writer;
	struct payloads payloads;
	struct keyset threads;
};

/* An earlier file of that name stays until the first counts are written. */
MUST_USE struct error *stat_file_create(struct stat_file *out, const char *path,
					char **command_line);
/* Call it once the events are open, while the threads still have names. */
MUST_USE struct error *stat_file_begin(struct stat_file *file, const struct counting *counting);
/* Stores the totals so far, as an interval or as the end. */
MUST_USE struct error *stat_file_add_round(struct stat_file *file, const struct counting *counting,
					   uint64_t time);
MUST_USE struct error *stat_file_finish(struct stat_file *file, struct notes *notes);
void stat_file_release(struct stat_file *file);
