/*
 * The lines of `sched timehist`, as text or JSON, written as the steps come. The holder releases
 * the view, which must not move once begun. The thread whose turn it is gathers
 * rows, and then spells their text beside the other workers.
 */
#pragma once

#include "analysis/sched/history.h"
#include "view/format/table.h"

struct timehist_options {
	bool cpu_visual, next, state, priority, pre_migration, json;
};

enum { TIMEHIST_MOST_COLUMNS = 24 };

/* The user sets the members above the blank line. */
struct timehist_view {
	const struct timehist_options *options;
	int fd;

	const struct sched_timeline *timeline;
	struct buffer out;
	struct json json;
	/* A switch has other columns than a wake-up or a migration. */
	struct table switches, others;
	struct table_column switch_columns[TIMEHIST_MOST_COLUMNS],
		other_columns[TIMEHIST_MOST_COLUMNS];
	struct slice_output output;
	struct timehist_batch *batches; /* by worker */
	unsigned workers;
	VEC(const struct timehist_label *) labels; /* by thread */
	struct buffer scratch;
	struct arena arena;
};

/* `lists`: steps follow, and not only a summary. */
MUST_USE struct error *timehist_view_begin(struct timehist_view *view,
					   struct sched_timeline *timeline, bool lists);
/* A history's `show`. */
MUST_USE struct error *timehist_view_step(void *view, const struct sched_step *step);
/* Adds the summary, if the history has sums, and writes what is left. JSON holds the notes. */
MUST_USE struct error *timehist_view_end(struct timehist_view *view,
					 const struct sched_history *history,
					 const struct notes *notes);
void timehist_view_release(struct timehist_view *view);
