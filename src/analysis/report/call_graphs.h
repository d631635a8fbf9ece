/*
 * A call graph for each row. Stacks are divided frame by frame from the top, and a share below the
 * threshold is dropped at once, so the work follows what is shown and not what was recorded. The
 * report owns the graphs. The pool's workers build them, each row's on one worker.
 */
#pragma once

#include "analysis/report/rows.h"

/*
 * In this order. The first gives the rows their graphs, still empty, whose memory belongs to
 * rows->report->graphs. The second changes no row, so they can be sorted meanwhile.
 */
MUST_USE struct error *call_graphs_plan(struct row_sums *rows, struct pool *pool);
MUST_USE struct error *call_graphs_gather(struct row_sums *rows);
MUST_USE struct error *call_graphs_build(struct report *report, struct pool *pool);

void call_graphs_free(struct call_graphs *graphs);
