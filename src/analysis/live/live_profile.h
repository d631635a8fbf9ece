/*
 * A profile that stays in memory, to be looked at from several sides. It tells threads apart and
 * keeps whole stacks and sampled addresses, whatever the query shows. A live one fades as it grows.
 */
#pragma once

#include "analysis/live/hot_addresses.h"
#include "analysis/report/report.h"

struct survey {
	struct pipeline *pipeline;
	const struct query *query; /* as asked */
	bool has_stacks, has_threads;

	struct blend shown, incoming;
	struct hot_addresses addresses, incoming_addresses;
	struct fading *fadings; /* by event, and one for the addresses */
	struct query collecting; /* borrows the keys */
};

/* The arguments outlive the survey, which must not move. */
struct error *survey_begin(struct survey *survey, struct pipeline *pipeline,
			   const struct query *query);
void survey_release(struct survey *survey);

/* Runs the pipeline. What comes from a feed stays out of sight until survey_advance. */
struct error *survey_collect(struct survey *survey, struct notes *notes);

enum survey_past { PAST_FADES, PAST_ENDS, PAST_STAYS_ALONE };

/* Takes in what has come since the last call. Unless the past stays, all excerpts are void. */
struct error *survey_advance(struct survey *survey, enum survey_past past);

/* Which samples count. A zeroed one takes all. */
struct thread_zoom {
	char comm[sizeof(struct comm_text)];
	bool by_comm, by_tid;
	int32_t tid;
};

/* A report that borrows most of its profile from the survey. */
struct excerpt {
	struct report report;
	struct query query;
	VEC(uint32_t)
	context_of; /* by the survey's context; KEY_NONE if it is zoomed out of sight */
};

/* With `graphs` the rows get the query's call graphs. *out must not move. */
struct error *survey_excerpt(const struct survey *survey, const struct thread_zoom *zoom,
			     bool graphs, struct excerpt *out);
/* Leaves it zeroed. */
void excerpt_release(struct excerpt *excerpt);

struct thread_share {
	int32_t tid;
	const struct cell *comm;
	uint64_t period;
};

struct thread_shares {
	VEC(struct thread_share) list;
};

/* The threads that make up a row of the excerpt, or with NULL all of it; heaviest first. */
struct error *survey_threads_of(const struct survey *survey, const struct excerpt *excerpt,
				const struct row *row, uint32_t event, struct thread_shares *out);

static inline void thread_shares_release(struct thread_shares *shares)
{
	vec_release(&shares->list);
}
