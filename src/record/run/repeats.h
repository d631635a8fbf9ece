/*
 * --repeat: the command runs several times, one run after another, into one recording. Every run is
 * forked and held at the start, so each gets the events just as a single command does. The recorder
 * owns the struct, and only the main thread uses it.
 */
#pragma once

#include "base/notes.h"
#include "capture/workload.h"
#include "perfdata/runs.h"
#include "record/session/settings.h"

enum { MAX_REPEATS = 100 };

/* A zeroed one stands for a recording without --repeat. */
struct repeats {
	struct workload waiting[MAX_REPEATS]; /* the last is next */
	struct command_run ended[MAX_REPEATS];
	size_t wanted, waiting_count, ended_count;
	clockid_t clock;
	uint64_t started;
	int status; /* of the first run that failed */
};

/* Forks all runs but the first, which workload_prepare has made, and adds them to the target. */
MUST_USE struct error *repeats_prepare(struct repeats *repeats,
				       const struct record_settings *settings,
				       const struct workload_setup *setup, struct target *target);
/* Just before the first run starts. */
void repeats_begin(struct repeats *repeats);
/* *current has ended. Starts the next run in its place; false if there is none. */
bool repeats_advance(struct repeats *repeats, struct workload *current, struct notes *notes);
/* Lists the runs for the file, and says if some are missing. */
void repeats_describe(const struct repeats *repeats, struct payloads *payloads,
		      struct notes *notes);
void repeats_release(struct repeats *repeats);
