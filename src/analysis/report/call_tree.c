#include "analysis/report/call_tree.h"

#include "analysis/report/rows.h"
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

/* Moves *node to its child of that label, and adds the weight there. */
static inline MUST_USE struct error *descend(struct call_tree *tree, uint32_t *node, uint32_t label,
					     struct weight weight)
{
	uint64_t key = pack_pair(*node, label);
	uint32_t number = keyset_add(&tree->keys, &key, 1), child = number + 1;

	TRY_ALLOC(number != KEY_NONE);
	if (child == tree->nodes.count) {
		struct tree_node fresh = { .label = label,
					   .next_sibling = tree->nodes.items[*node].first_child };

		TRY_ALLOC(vec_push(&tree->nodes, fresh));
		tree->nodes.items[*node].first_child = child;
	}
	weight_add(&tree->nodes.items[child].total, weight);
	*node = child;
	return NULL;
}

/* Leaf first. `frames` has room for MAX_GRAPH_DEPTH. */
static size_t list_frames(const struct report *report, struct split_stack stack,
			  struct named_frame *frames)
{
	size_t count = 0;

	while (count < MAX_GRAPH_DEPTH && pop_frame(report, &stack, &frames[count]))
		count++;
	return count;
}

/* In a recursion, the callers are those of the innermost call, and the callees the outermost's. */
static MUST_USE struct error *add_around(const struct report_row *row,
					 const struct named_frame *frames, size_t count,
					 size_t own_frames, struct weight weight,
					 struct call_tree *callers, struct call_tree *callees)
{
	size_t innermost = 0, outermost = count;
	uint32_t caller = 0, callee = 0;

	while (innermost < count && frames[innermost].code != row->code)
		innermost++;
	while (outermost && frames[outermost - 1].code != row->code)
		outermost--;
	weight_add(&callers->nodes.items->total, weight);
	weight_add(&callees->nodes.items->total, weight);
	for (size_t i = outermost ? innermost + own_frames : 0; i < count; i++)
		TRY(descend(callers, &caller, frames[i].label, weight));
	for (size_t i = outermost ? outermost - own_frames : 0; i--;)
		TRY(descend(callees, &callee, frames[i].label, weight));
	return NULL;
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

	TRY_ALLOC(frames && vec_add(&callers->nodes) && vec_add(&callees->nodes));
	vec_for_each(tally, &report->named.tallies)
		if (tally->context == row->context && tally->event == event &&
		    row_holds_tally(report, row, tally))
			TRY(add_around(row, frames, list_frames(report, tally->stack, frames),
				       own_frames, tally->weight, callers, callees));
	return NULL;
}

static MUST_USE struct error *descend_keys(struct call_tree *tree, uint32_t *node,
					   const struct report *report,
					   const struct named_tally *tally, bool of_code)
{
	const struct sort_keys *keys = &report->query->keys;
	struct report_row row = { .context = tally->context, .code = tally->code };

	for (size_t key = 0; key < keys->count; key++)
		if ((keys->of[key].subject == OF_CODE) == of_code)
			TRY(descend(tree, node,
				    (uint32_t)(report_cell(report, &row, key) -
					       report_label(report, 0)),
				    tally->weight));
	return NULL;
}

struct error *call_tree_of_all(const struct report *report, uint32_t event, const char *dso,
			       struct call_tree *out)
{
	AUTO_FREE struct named_frame *frames = reallocarray(NULL, MAX_GRAPH_DEPTH, sizeof(*frames));

	TRY_ALLOC(frames && vec_add(&out->nodes));
	vec_for_each(tally, &report->named.tallies) {
		if (tally->event != event || (dso && !passes_through(report, tally, dso)))
			continue;

		size_t count = list_frames(report, tally->stack, frames);
		uint32_t node = 0;
		weight_add(&out->nodes.items->total, tally->weight);
		TRY(descend_keys(out, &node, report, tally, false));
		if (!count)
			TRY(descend_keys(out, &node, report, tally, true));
		while (count--)
			TRY(descend(out, &node, frames[count].label, tally->weight));
	}
	return NULL;
}

struct call_tree_ordering {
	const struct tree_node *nodes;
	const struct report *report;
};

static int heaviest_node_first(const void *first, const void *second, void *context)
{
	const struct call_tree_ordering *ordering = context;
	const struct tree_node *a = &ordering->nodes[*(const uint32_t *)first],
			       *b = &ordering->nodes[*(const uint32_t *)second];

	return COMPARE(b->total.period, a->total.period)
		       ?: cell_compare(report_label(ordering->report, a->label),
				       report_label(ordering->report, b->label));
}

struct error *call_tree_children(const struct call_tree *tree, const struct report *report,
				 uint32_t node, struct node_list *out)
{
	const struct tree_node *nodes = tree->nodes.items;

	out->of.count = 0;
	for (uint32_t child = nodes[node].first_child; child; child = nodes[child].next_sibling)
		TRY_ALLOC(vec_push(&out->of, child));
	if (out->of.count)
		qsort_r(out->of.items, out->of.count, sizeof(*out->of.items), heaviest_node_first,
			&(struct call_tree_ordering){ nodes, report });
	return NULL;
}

void call_tree_release(struct call_tree *tree)
{
	vec_release(&tree->nodes);
	keyset_release(&tree->keys);
}
