/*
 * A call graph for each row. Stacks are divided frame by frame from the top, and a share below the
 * threshold is dropped at once, so the work follows what is shown and not what was recorded.
 */
#pragma once

#include "analysis/rows.h"

/* Gives the rows their graphs, whose memory belongs to rows->report->graphs. */
struct error *call_graphs_make(struct rows *rows, struct pool *pool);
void call_graphs_free(struct call_graphs *graphs);
