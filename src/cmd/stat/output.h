/*
 * Where counts are printed: standard error, a descriptor or a file. The caller owns the struct, and
 * the settings must outlive it. It is for one thread.
 */
#pragma once

#include "cmd/stat/options.h"

struct stat_output {
	const struct stat_output_settings *settings;
	struct stat_view view; /* the caller sets its counts and metrics */
	int fd;
	bool keeps_contents, owns_fd, started;
	bool left_to_reader; /* the counts go down a pipe, and are not printed here too */
	const char *name;
	char thousands[8];
	uint64_t intervals;
	time_t opened_at;
};

/* A file is not emptied until there is something to put in it. */
MUST_USE struct error *stat_output_open(struct stat_output *output,
					const struct stat_output_settings *settings);
MUST_USE struct error *stat_output_interval(struct stat_output *output, uint64_t time);
MUST_USE struct error *stat_output_totals(struct stat_output *output, const char *subject);

void stat_output_release(struct stat_output *output);
