#include "analysis/report/call_tree.h"

#include "analysis/report/rows.h"
#include "base/sort.h"
#include "base/text.h"

static size_t find_code_key(const struct query *query, enum key_aspect aspect)
{
	size_t key = 0;

	while (key < query->keys.count &&
	       (query->keys.of[key].subject != OF_CODE || query->keys.of[key].aspect != aspect))
		key++;
	return key;
}

size_t query_function_key(const struct query *query)
{
	return find_code_key(query, KEY_SYMBOL);
}

size_t query_dso_key(const struct query *query)
{
	size_t dso = find_code_key(query, KEY_DSO), function = query_function_key(query);

	return MIN(dso, function);
}

const char *row_dso(const struct report *report, const struct report_row *row)
{
	const struct query *query = report->query;
	size_t key = query_dso_key(query);

	if (key == query->keys.count)
		return NULL;

	const struct cell *cell = report_cell(report, row, key);
	return query->keys.of[key].aspect == KEY_DSO ? cell->text : cell->dso;
}

/* Takes the leaf off the stack. False if there is none left. */
static inline bool pop_frame(const struct report *report, struct split_stack *stack,
			     struct named_frame *out)
{
	uint32_t *part = stack->inner != STACK_ROOT ? &stack->inner : &stack->outer;

	if (*part == STACK_ROOT)
		return false;
	*out = named_pop(&report->named, part);
	return true;
}

bool row_holds_tally(const struct report *report, const struct report_row *row,
		     const struct named_tally *tally)
{
	struct split_stack stack = tally->stack;

	if (report->query->hierarchy) {
		struct report_row own = { .context = tally->context, .code = tally->code };

		for (size_t key = 0; key <= row->level; key++)
			if (report_cell(report, row, key) != report_cell(report, &own, key))
				return false;
		return true;
	}
	if (tally->context != row->context || tally->code == row->code)
		return tally->context == row->context;
	for (struct named_frame frame;
	     report->query->children && pop_frame(report, &stack, &frame);)
		if (frame.code == row->code)
			return true;
	return false;
}

static bool code_lies_in(const struct report *report, uint32_t code, const char *dso)
{
	const char *own = row_dso(report, &(struct report_row){ .code = code });

	return own && text_equal(own, dso);
}

static bool passes_through(const struct report *report, const struct named_tally *tally,
			   const char *dso)
{
	struct split_stack stack = tally->stack;

	for (struct named_frame frame; pop_frame(report, &stack, &frame);)
		if (text_equal(report_label(report, frame.label)->dso, dso))
			return true;
	return code_lies_in(report, tally->code, dso);
}

struct weight report_weight_in_dso(const struct report *report, uint32_t event, const char *dso)
{
	struct weight sum = { 0 };

	vec_for_each(tally, &report->named.tallies)
		if (tally->event == event &&
		    (report->query->children ? passes_through(report, tally, dso)
					     : code_lies_in(report, tally->code, dso)))
			weight_add(&sum, tally->weight);
	return sum;
}

struct error *call_tree_init(struct call_tree *tree, const struct report *heaviest_first,
			     bool inverted)
{
	*tree = (struct call_tree){ .heaviest_first = heaviest_first, .inverted = inverted };
	TRY_ALLOC(vec_add(&tree->nodes));
	return NULL;
}

/* Gives the node the stack that follows its last. */
static inline void take_stack(struct tree_node *node, const struct tree_stack *stack)
{
	weight_add(stack->is_base ? &node->base : &node->total, *stack->weight);
	node->has_children |= stack->length > node->depth;
	node->end++;
}

struct error *call_tree_end_stack(struct call_tree *tree, const struct weight *weight, bool is_base)
{
	size_t start = tree->stacks.count
			       ? vec_last(&tree->stacks).start + vec_last(&tree->stacks).length
			       : 0;
	struct tree_stack stack = { .weight = weight,
				    .start = start,
				    .length = (uint32_t)(tree->labels.count - start),
				    .is_base = is_base };

	assert(tree->nodes.count == 1);
	TRY_ALLOC(vec_push(&tree->stacks, stack));
	take_stack(tree->nodes.items, &stack);
	return NULL;
}

static int heaviest_node_first(const void *first, const void *second, void *report)
{
	const struct tree_node *a = first, *b = second;

	return COMPARE(b->total.period, a->total.period)
		       ?: cell_compare(report_label(report, a->label),
				       report_label(report, b->label));
}

struct error *call_tree_divide(struct call_tree *tree, uint32_t node)
{
	struct tree_node own = tree->nodes.items[node];
	struct tree_stack *stacks = tree->stacks.items;
	size_t first = tree->nodes.count;

	if (own.child_count || !own.has_children)
		return NULL;
	for (struct tree_stack *at = stacks + own.first; at < stacks + own.end; at++) {
		size_t place =
			at->start + (tree->inverted ? own.depth : at->length - 1 - own.depth);

		at->key = own.depth < at->length ? tree->labels.items[place] + UINT64_C(1) : 0;
	}
	TRY_ALLOC(sort_by_first_word(stacks + own.first, own.end - own.first, sizeof(*stacks)));
	for (size_t i = own.first; i < own.end;) {
		uint64_t key = stacks[i].key;
		struct tree_node child = { .label = (uint32_t)key - 1,
					   .parent = node,
					   .depth = own.depth + 1,
					   .first = i,
					   .end = i };

		for (; i < own.end && stacks[i].key == key; i++)
			take_stack(&child, &stacks[i]);
		TRY_ALLOC(!key || vec_push(&tree->nodes, child));
	}
	if (tree->heaviest_first)
		qsort_r(tree->nodes.items + first, tree->nodes.count - first, sizeof(own),
			heaviest_node_first, (void *)tree->heaviest_first);
	tree->nodes.items[node].first_child = (uint32_t)first;
	tree->nodes.items[node].child_count = (uint32_t)(tree->nodes.count - first);
	return NULL;
}

uint32_t call_tree_ancestor(const struct call_tree *tree, uint32_t node, uint32_t depth)
{
	while (tree->nodes.items[node].depth > depth)
		node = tree->nodes.items[node].parent;
	return node;
}

/* In a recursion, the callers are those of the innermost call, and the callees the outermost's. */
static MUST_USE struct error *add_around(const struct report_row *row,
					 const struct named_frame *frames, size_t count,
					 size_t own_frames, const struct weight *weight,
					 struct call_tree *callers, struct call_tree *callees)
{
	size_t innermost = 0, outermost = count;

	while (innermost < count && frames[innermost].code != row->code)
		innermost++;
	while (outermost && frames[outermost - 1].code != row->code)
		outermost--;
	for (size_t i = outermost ? innermost + own_frames : 0; i < count; i++)
		TRY_ALLOC(vec_push(&callers->labels, frames[i].label));
	for (size_t i = 0; i + own_frames < outermost; i++)
		TRY_ALLOC(vec_push(&callees->labels, frames[i].label));
	TRY(call_tree_end_stack(callers, weight, false));
	return call_tree_end_stack(callees, weight, false);
}

struct error *call_trees_of_row(const struct report *report, const struct report_row *row,
				uint32_t event, struct call_tree *callers,
				struct call_tree *callees)
{
	const struct query *query = report->query;
	AUTO_FREE struct named_frame *frames = reallocarray(NULL, MAX_GRAPH_DEPTH, sizeof(*frames));
	/* A frame that would only repeat the row is left out. */
	size_t own_frames = query_function_key(query) < query->keys.count &&
			    query->graph.unit == GRAPH_BY_FUNCTION;

	TRY_ALLOC(frames);
	TRY(call_tree_init(callers, report, true));
	TRY(call_tree_init(callees, report, false));
	vec_for_each(tally, &report->named.tallies)
		if (tally->context == row->context && tally->event == event &&
		    row_holds_tally(report, row, tally))
			TRY(add_around(row, frames,
				       named_list_frames(&report->named, tally->stack, frames,
							 MAX_GRAPH_DEPTH),
				       own_frames, &tally->weight, callers, callees));
	return NULL;
}

/* The last key first, as a stack has its leaf first. */
static MUST_USE struct error *push_keys(struct call_tree *tree, const struct report *report,
					const struct named_tally *tally, bool of_code)
{
	const struct sort_keys *keys = &report->query->keys;
	struct report_row row = { .context = tally->context, .code = tally->code };

	for (size_t key = keys->count; key--;)
		if ((keys->of[key].subject == OF_CODE) == of_code)
			TRY_ALLOC(
				vec_push(&tree->labels, (uint32_t)(report_cell(report, &row, key) -
								   report_label(report, 0))));
	return NULL;
}

struct error *call_tree_of_all(const struct report *report, uint32_t event, const char *dso,
			       struct call_tree *out)
{
	TRY(call_tree_init(out, report, false));
	vec_for_each(tally, &report->named.tallies) {
		struct split_stack stack = tally->stack;
		size_t count = 0;

		if (tally->event != event || (dso && !passes_through(report, tally, dso)))
			continue;
		for (struct named_frame frame;
		     count < MAX_GRAPH_DEPTH && pop_frame(report, &stack, &frame); count++)
			TRY_ALLOC(vec_push(&out->labels, frame.label));
		if (!count)
			TRY(push_keys(out, report, tally, true));
		TRY(push_keys(out, report, tally, false));
		TRY(call_tree_end_stack(out, &tally->weight, false));
	}
	return NULL;
}

void call_tree_release(struct call_tree *tree)
{
	vec_release(&tree->labels);
	vec_release(&tree->stacks);
	vec_release(&tree->nodes);
}
