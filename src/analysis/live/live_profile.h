/*
 * A profile that stays in memory, to be looked at from several sides. It tells threads apart and
 * keeps whole stacks and sampled addresses, whatever the query shows. A live one fades as it grows.
 * It owns its profiles, and views borrow from it. All calls are for the pipeline's thread.
 */
#pragma once

#include "analysis/annotate/hot_addresses.h"
#include "analysis/live/profile_merge.h"
#include "analysis/report/report.h"

struct live_profile {
	struct pipeline *pipeline;
	const struct query *query; /* as asked */
	bool has_stacks;

	struct merged_profile shown, incoming;
	struct hot_addresses addresses, incoming_addresses;
	struct decay *decays; /* by event, and one for the addresses */
	struct query collecting; /* borrows the keys, and has `comm` and `tid` too */
	size_t comm_word, tid_word; /* in a context */
};

/* The arguments outlive the live profile. */
MUST_USE struct error *live_profile_begin(struct live_profile *live_profile,
					  struct pipeline *pipeline, const struct query *query);
void live_profile_release(struct live_profile *live_profile);

/* Runs the pipeline. What comes from a feed stays out of sight until live_profile_advance. */
MUST_USE struct error *live_profile_collect(struct live_profile *live_profile, struct notes *notes);

enum live_profile_past { PAST_FADES, PAST_ENDS, PAST_STAYS_ALONE };

/* Takes in what has come since the last call. Unless the past stays, all views are void. */
MUST_USE struct error *live_profile_advance(struct live_profile *live_profile,
					    enum live_profile_past past);

/* Which samples count. A zeroed one takes all. */
struct thread_zoom {
	char comm[sizeof(struct comm_text)];
	bool by_comm, by_tid;
	int32_t tid;
};

/* A report that borrows most of its profile from the live profile. */
struct profile_view {
	struct report report;
	struct query query;
	uint32_t *context_of; /* by the live profile's context; KEY_NONE if the zoom hides it */
};

/* With `graphs` the rows get the query's call graphs. *out must not move. */
MUST_USE struct error *profile_view_make(const struct live_profile *live_profile,
					 const struct thread_zoom *zoom, bool graphs,
					 struct profile_view *out);
/* Leaves it zeroed. */
void profile_view_release(struct profile_view *profile_view);

struct thread_share {
	int32_t tid;
	const struct cell *comm;
	uint64_t period;
};

struct thread_shares {
	VEC(struct thread_share) list;
};

/* The threads that make up a row of the view, or with NULL all of it; heaviest first. */
MUST_USE struct error *live_profile_threads_of(const struct live_profile *live_profile,
					       const struct profile_view *profile_view,
					       const struct report_row *row, uint32_t event,
					       struct thread_shares *out);

DEFINE_RELEASE(thread_shares, vec, list)
