/* The lines under an open row: its callers and its callees, as far as they are open. */
#include "view/tui/browser_state.h"

struct branch_lister {
	const struct browser *browser;
	struct call_tree *tree;
	struct listed_row *row;
	uint64_t least_period; /* lighter frames are gathered in one line */
};

enum browser_fold fold_of(const struct table_view *view, uint64_t id, enum browser_fold otherwise)
{
	const enum browser_fold *fold = map_find(&view->folds, MAP_KEY(id));

	return fold ? *fold : otherwise;
}

static struct branch_line line_of(const struct branch_lister *lister,
				  const struct branch_line *parent, uint32_t node)
{
	const struct tree_node *own = &lister->tree->nodes.items[node];

	return (struct branch_line){ .id = cell_id(parent->id,
						   report_label(browser_report(lister->browser),
								own->label)),
				     .kind = BRANCH_FRAME,
				     .label = own->label,
				     .depth = parent->depth + 1,
				     .mark = ' ',
				     .total = own->total,
				     .parent_period = parent->total.period };
}

/* *fold is what the line has unless the user chose otherwise, and becomes what it does have. */
static MUST_USE struct error *add_foldable(const struct branch_lister *lister,
					   struct branch_line line, enum browser_fold *fold)
{
	*fold = fold_of(&lister->browser->rows, line.id, *fold);
	line.mark = *fold == FOLD_CLOSED ? '+' : '-';
	TRY_ALLOC(vec_push(&lister->row->branches, line));
	return NULL;
}

/* Frames that every stack passes through stand one below the other. Moves *node to the last. */
static MUST_USE struct error *add_sole_frames(const struct branch_lister *lister,
					      const struct branch_line *parent, uint32_t *node)
{
	for (struct branch_line above = *parent;;) {
		TRY(call_tree_divide(lister->tree, *node));

		const struct tree_node *nodes = lister->tree->nodes.items;
		uint32_t child = nodes[*node].first_child;
		if (!child || nodes[child].total.samples != nodes[*node].total.samples)
			return NULL;

		struct branch_line line = line_of(lister, &above, *node = child);
		line.kind = BRANCH_SOLE_FRAME;
		above.id = line.id;
		TRY_ALLOC(vec_push(&lister->row->branches, line));
	}
}

static MUST_USE struct error *add_node(const struct branch_lister *lister, struct branch_line line,
				       uint32_t node, enum browser_fold fold);

static MUST_USE struct error *add_light_frames(const struct branch_lister *lister,
					       const struct branch_line *parent, uint32_t first,
					       uint32_t count)
{
	struct branch_line rest = { .id = hash_u64(parent->id) | 1,
				    .kind = BRANCH_REST,
				    .label = count,
				    .depth = parent->depth + 1,
				    .parent_period = parent->total.period };
	enum browser_fold fold = FOLD_CLOSED;

	for (uint32_t i = 0; i < count; i++)
		weight_add(&rest.total, lister->tree->nodes.items[first + i].total);
	if (count > 1)
		TRY(add_foldable(lister, rest, &fold));
	for (uint32_t i = 0; i < count && (count == 1 || fold != FOLD_CLOSED); i++) {
		struct branch_line line = line_of(lister, parent, first + i);

		line.depth += count > 1;
		TRY(add_node(lister, line, first + i, FOLD_CLOSED));
	}
	return NULL;
}

static MUST_USE struct error *add_node(const struct branch_lister *lister, struct branch_line line,
				       uint32_t node, enum browser_fold fold)
{
	uint64_t limit = lister->browser->setup.style->graph_limit;

	if (!lister->tree->nodes.items[node].has_children) {
		TRY_ALLOC(vec_push(&lister->row->branches, line));
		return NULL;
	}
	TRY(add_foldable(lister, line, &fold));
	if (fold == FOLD_CLOSED)
		return NULL;

	uint32_t start = node;
	TRY(add_sole_frames(lister, &line, &node));
	line.depth += node != start;

	/* Whoever opens something light wants to see what is in it. */
	uint64_t least = line.total.period < 2 * lister->least_period ? line.total.period / 20
								      : lister->least_period;
	uint32_t first = lister->tree->nodes.items[node].first_child, child = first,
		 end = first + lister->tree->nodes.items[node].child_count;
	for (; child < end && (!limit || child - first < limit) &&
	       lister->tree->nodes.items[child].total.period >= least;
	     child++)
		TRY(add_node(lister, line_of(lister, &line, child), child,
			     fold == FOLD_DEEP ? FOLD_DEEP : FOLD_CLOSED));
	return add_light_frames(lister, &line, child, end - child);
}

struct error *branches_list(struct browser *browser, struct listed_row *row, uint64_t id,
			    enum browser_fold fold)
{
	const struct query *query = browser->live_profile->query;
	SCOPED(call_tree) callers = { 0 };
	SCOPED(call_tree) callees = { 0 };
	double whole = (double)browser_whole(browser).period;

	TRY(call_trees_of_row(browser_report(browser), row->row, browser_event(browser), &callers,
			      &callees));
	for (int turn = 0; turn < 2; turn++) {
		/* perf's order "caller" starts from the row and goes down to what it calls. */
		bool down = !turn == query->graph.callers_first;
		struct branch_lister lister = { .browser = browser,
						.tree = down ? &callees : &callers,
						.row = row,
						.least_period =
							(uint64_t)(whole *
								   MAX(query->graph.threshold,
								       browser->percent_limit) /
								   100) };
		const struct tree_node *root = lister.tree->nodes.items;
		struct branch_line heading = { .id = hash_pair(id, down) | 1,
					       .kind = down ? BRANCH_CALLEES : BRANCH_CALLERS,
					       .mark = ' ',
					       .total = root->total };

		if (root->has_children || !down)
			TRY(add_node(&lister, heading, 0, fold));
	}
	return NULL;
}
