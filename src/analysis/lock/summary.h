/*
 * Waits for locks, summed into rows. kernel.h and user.h fill a summary, and the views show it.
 *
 * The holder releases it, before it frees the pipeline that it was read from. It owns its rows and
 * their texts, which are untrusted. One thread at a time may use it.
 */
#pragma once

#include "analysis/lock/stacks.h"
#include "base/histogram.h"

enum lock_figure {
	LOCK_ACQUIRED, /* only waits are recorded, so this is the next one under another name */
	LOCK_CONTENDED,
	LOCK_MEAN,
	LOCK_TOTAL,
	LOCK_MOST,
	LOCK_LEAST,
	LOCK_FIGURES,
};

enum lock_grouping {
	LOCKS_BY_CALLER,
	LOCKS_BY_ADDRESS,
	LOCKS_BY_NAME,
	LOCKS_BY_THREAD,
	LOCKS_BY_CGROUP
};

struct lock_query {
	enum lock_grouping grouping;
	enum lock_figure order;
	bool by_stack; /* callers are told apart by their whole stacks */
	uint64_t stack_skip; /* frames at the leaf that are no caller */
	uint64_t depth; /* frames of a kernel stack, or functions that name a waiter or a holder */
	/* Each selects waits, unless it is empty. */
	struct textset types, locks, functions, cgroups;
	struct ranges cpus; /* on which a wait began */
};

void lock_query_release(struct lock_query *query);
/* These apply the lists. A type's name stands for its variants too: rwsem for rwsem:R. */
bool lock_query_takes_type(const struct lock_query *query, const char *type);
bool lock_query_takes_lock(const struct lock_query *query, const char *name, uint64_t address);
/* A cgroup's name stands for those below it too. `path` may be NULL. */
bool lock_query_takes_cgroup(const struct lock_query *query, const char *path);
bool lock_query_takes_stack(const struct lock_query *query, const struct lock_stack *stack);

/* In the order in which they are shown. */
enum lock_section {
	SECTION_CONTENDED,
	SECTION_IDLE, /* the thread waited for work or for an event */
	SECTION_UNEXPLAINED, /* sleeps without a stack */
	LOCK_SECTIONS,
};

/* What a part of a row tells of. */
enum lock_side { SIDE_WAITER, SIDE_HOLDER, LOCK_SIDES };

struct lock_row {
	const char *name; /* of the caller, lock, thread or cgroup; may be NULL for a lock */
	struct histogram waits;
	const char *type;
	const char *caller; /* of a kernel lock's first wait */
	uint64_t address; /* 0 if unknown, or not the same for all */
	int32_t id; /* of the thread, or of a lock's process; 0 for a lock in shared memory */
	bool is_variable; /* its name is a symbol's */
	enum lock_section section;
	const struct lock_stack *stack; /* NULL unless the query is by_stack */
	size_t first_frame; /* the caller's */
	struct lock_parts {
		const struct lock_row *items;
		size_t count;
	} parts[LOCK_SIDES]; /* once it is finished; only their waits and names count */

	uint32_t number; /* in order of arrival */
	uint32_t whole; /* of a part: its row's number */
	enum lock_side side; /* of a part */
	uint64_t rank;
};

/* The user sets `query`. */
struct lock_summary {
	const struct lock_query *query;
	MAP(struct lock_row) rows, parts;
	struct lock_stacks stacks;
	struct textset texts;
	uint64_t left_out; /* waits that lack their start or their end */
	uint64_t unsearched; /* waits whose stacks are cut before any of the query's functions */
};

enum { LOCK_KEY_WORDS = 4 };

struct lock_key {
	uint64_t words[LOCK_KEY_WORDS];
};

/* Counts a wait under `key`. *row is where, until the next call; a new one starts as `blank`. */
MUST_USE struct error *lock_summary_add(struct lock_summary *summary, struct lock_key key,
					const struct lock_row *blank, uint64_t duration,
					struct lock_row **row);
/* Counts it for one of the row's waiters or holders too. `name` is one of the summary's texts. */
MUST_USE struct error *lock_summary_add_part(struct lock_summary *summary,
					     const struct lock_row *row, enum lock_side side,
					     const char *name, uint64_t duration);
/* Moves what `text` holds into the summary's texts, where equal ones have one address. */
MUST_USE struct error *lock_summary_keep(struct lock_summary *summary, struct buffer *text,
					 const char **out);
/* Sorts by section and by the query's order. Nothing can be added afterwards. */
void lock_summary_finish(struct lock_summary *summary);
void lock_summary_release(struct lock_summary *summary);

uint64_t lock_figure_of(const struct histogram *waits, enum lock_figure figure);
