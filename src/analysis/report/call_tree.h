/*
 * Stacks merged into a tree, for flame graphs and the browser's callers and callees. A node's
 * children are found only when they are asked for, so a tree costs what is seen of it. A tree owns
 * its arrays and borrows the stacks' weights. Even looking at it changes it, so it is for one
 * thread at a time.
 */
#pragma once

#include "analysis/report/report.h"

struct tree_stack {
	uint64_t key; /* while a node is divided: the next label plus one, or 0 at the end */
	const struct weight *weight;
	size_t start; /* in the tree's labels */
	uint32_t length;
	bool is_base; /* of the profile that the other is compared with */
};

/* Node 0 is the root, which has no label. */
struct tree_node {
	uint32_t label, parent, depth;
	uint32_t first_child,
		child_count; /* 0 until it is divided; the children lie side by side */
	bool has_children;
	struct weight total, base;
	size_t first, end; /* its stacks */
};

/* Start it with call_tree_init. For each stack, push its labels and call call_tree_end_stack. */
struct call_tree {
	const struct report
		*heaviest_first; /* and its cells break ties; if NULL, lowest label first */
	bool inverted; /* the stacks' leaves are next to the root */
	VEC(uint32_t) labels; /* of each stack, from its leaf on */
	VEC(struct tree_stack) stacks;
	VEC(struct tree_node) nodes;
};

MUST_USE struct error *call_tree_init(struct call_tree *tree, const struct report *heaviest_first,
				      bool inverted);
MUST_USE struct error *call_tree_end_stack(struct call_tree *tree, const struct weight *weight,
					   bool is_base);
/* Finds the node's children, unless that has been done. It may move the nodes. */
MUST_USE struct error *call_tree_divide(struct call_tree *tree, uint32_t node);
/* The node itself if it is no deeper than `depth`. */
uint32_t call_tree_ancestor(const struct call_tree *tree, uint32_t node, uint32_t depth);
void call_tree_release(struct call_tree *tree);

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
