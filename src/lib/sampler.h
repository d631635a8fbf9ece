/*
 * A sampler is a recorder's session on the calling program. Its drain may run on any thread, and in
 * a signal handler, so it only writes and calls back; `drain.holder` admits one at a time. Whatever
 * allocates is done at the opening, or when a name is asked for. The handle owns all its parts.
 * tacho.h says which calls may overlap.
 */
#pragma once

#include "lib/boundary.h"
#include "lib/frames.h"
#include "lib/leaf_callers.h"
#include "record/output/file_series.h"
#include "record/output/outcome.h"
#include "record/sideband/tracker.h"

/* What tells the program that samples wait. */
struct wakeups {
	int poll_fd, quit_fd;
	VEC(int) signallers; /* events that exist only to send the signal */
	struct thread_handle thread;
};

/* How far a ring has been seen. */
struct ring_positions {
	uint64_t due; /* its head when the round began */
	uint64_t journalled;
};

struct drain {
	_Atomic pthread_t holder; /* the thread that is draining, or 0 */
	atomic_bool wanted;
	struct ring_positions *positions;
	uint8_t *joined; /* a record that wraps around its ring's end */
	struct stack stack;
	struct leaf_callers leaf_callers;
	uint64_t *addresses;
	uint32_t branch_depth; /* a stack that fills so many branch records is cut */
	_Atomic uint64_t delivered;
	struct outcome losses;
	bool saving;
	int save_failure; /* an errno value */
};

/* The records of mappings and names, kept in a file in memory until they are needed. */
struct journal {
	int fd;
	_Atomic uint64_t size;
	_Atomic uint64_t dropped;
};

struct tacho_sampler {
	struct opener opener;
	struct tacho_sampler_options options;
	struct system system;
	struct record_settings settings;
	struct event_list list;
	struct session session;
	struct file_series series;
	bool saved;

	struct wakeups wakeups;
	struct drain drain;
	struct journal journal;
	struct sideband_tracker mappings; /* for naming samples */
	uint64_t mappings_read; /* of the journal, in bytes */
	struct frame_namer namer;
	struct notes notes;
	struct buffer notes_text;
};

/* Whether the event at `index` is one whose samples the caller wants. */
bool sampler_delivers(const struct tacho_sampler *sampler, size_t index);
/* From the options to an open session, which is stopped. */
MUST_USE struct error *sampler_open_session(struct tacho_sampler *sampler, const char *events);

MUST_USE struct error *wakeups_open(struct tacho_sampler *sampler);
/* Fails if the signal would end the program, or go unheard. */
MUST_USE struct error *wakeups_start(const struct tacho_sampler *sampler);
void wakeups_stop(const struct tacho_sampler *sampler);
/* Makes the descriptor wait for the next filling. Async-signal-safe. */
void wakeups_clear(const struct wakeups *wakeups);
void wakeups_release(struct wakeups *wakeups, bool in_child);

MUST_USE struct error *drain_prepare(struct tacho_sampler *sampler);
/* Waits for a drain that is under way, then drains. After the `last`, nothing more is saved. */
MUST_USE struct error *drain_to_end(struct tacho_sampler *sampler, bool last);
void drain_release(struct drain *drain);

MUST_USE struct error *journal_open(struct journal *journal);
/* Async-signal-safe. One caller at a time. */
void journal_add(struct journal *journal, struct bytes records);
/* Gives the tracker, which starts zeroed, the journal from *position on. */
MUST_USE struct error *journal_catch_up(const struct tacho_sampler *sampler,
					struct sideband_tracker *sideband, uint64_t *position);
