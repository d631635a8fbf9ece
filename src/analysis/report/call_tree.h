/* Stacks merged into a tree on demand: those around one row, or all of them for a flame graph. */
#pragma once

#include "analysis/report/report.h"

/* Node 0 is the root, which has no label. So 0 also stands for "no such node". */
struct tree_node {
	uint32_t label, first_child, next_sibling;
	struct weight total;
};

/* A zeroed one is empty. */
struct call_tree {
	VEC(struct tree_node) nodes;
	struct keyset keys; /* parent and label */
};

struct node_list {
	VEC(uint32_t) of;
};

/* The functions that the row's code was called from, and those that it called. */
MUST_USE struct error *call_trees_of_row(const struct report *report, const struct report_row *row,
					 uint32_t event, struct call_tree *callers,
					 struct call_tree *callees);
/*
 * From the cells that are not of code down to the sampled function. With `dso`, only the stacks
 * that pass through the program or library of that name.
 */
MUST_USE struct error *call_tree_of_all(const struct report *report, uint32_t event,
					const char *dso, struct call_tree *out);
/* Heaviest first. Replaces *out. */
MUST_USE struct error *call_tree_children(const struct call_tree *tree, const struct report *report,
					  uint32_t node, struct node_list *out);
void call_tree_release(struct call_tree *tree);

static inline void node_list_release(struct node_list *list)
{
	vec_release(&list->of);
}

/* The index of the key that names the sampled function, or the number of keys. */
size_t query_function_key(const struct query *query);
/* The same for the first key that tells programs and libraries apart. */
size_t query_dso_key(const struct query *query);
/* The name of the program or library that a row's code lies in; NULL if its keys do not tell. */
const char *row_dso(const struct report *report, const struct report_row *row);
/* Whether the tally adds to the row: with children, through any of its frames. */
bool row_holds_tally(const struct report *report, const struct report_row *row,
		     const struct named_tally *tally);
/* The weight of the event's tallies that add to any row of that program or library. */
struct weight report_weight_in_dso(const struct report *report, uint32_t event, const char *dso);
