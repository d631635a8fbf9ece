#include "analysis/report/call_graphs.h"

/* What is left of one stack: labels from `at` up to `end`. */
struct graph_chain {
	uint32_t at, end, tally;
};

struct wanted_graph {
	struct call_node *root;
	uint64_t least;
	VEC(struct graph_chain) chains;
};

struct bucket {
	struct weight weight;
	uint32_t size, next;
};

struct graph_builder {
	struct arena arena;
	struct bucket *buckets; /* by label; all zero between divisions */
	VEC(uint32_t) labels_seen;
	VEC(struct graph_chain) spare;
};

struct call_graphs {
	VEC(uint32_t) labels;
	VEC(struct wanted_graph) wanted;
	uint32_t *wanted_of_row; /* plus one */
	unsigned builder_count;
	struct graph_builder builders[];
};

struct build {
	const struct report *report;
	struct graph_builder *builder;
	const uint32_t *labels;
	uint64_t least; /* for a form that measures against the total */
};

static struct weight weight_of(const struct build *build, const struct graph_chain *chain)
{
	return build->report->named.tallies.items[chain->tally].weight;
}

/* Moves all chains past the frames that they share, which become the node's. */
static void take_shared(const struct build *build, struct graph_chain *chains, size_t count,
			struct call_node *node)
{
	uint32_t length = chains[0].end - chains[0].at;

	node->labels = build->labels + chains[0].at;
	for (size_t i = 1; i < count && length > 1; i++) {
		const uint32_t *other = build->labels + chains[i].at;
		uint32_t limit = MIN(length, chains[i].end - chains[i].at);

		for (length = 1; length < limit && other[length] == node->labels[length];)
			length++;
	}
	node->length = length;
	for (size_t i = 0; i < count; i++)
		chains[i].at += length;
}

static void weigh_next_frames(const struct build *build, const struct graph_chain *chains,
			      size_t count, struct call_node *node)
{
	struct graph_builder *builder = build->builder;

	builder->labels_seen.count = 0;
	for (const struct graph_chain *chain = chains; chain < chains + count; chain++) {
		if (chain->at == chain->end) {
			weight_add(&node->self, weight_of(build, chain));
			continue;
		}

		uint32_t label = build->labels[chain->at];
		if (!builder->buckets[label].size++)
			builder->labels_seen.items[builder->labels_seen.count++] = label;
		weight_add(&builder->buckets[label].weight, weight_of(build, chain));
	}
}

static uint64_t least_for_branch(const struct build *build, const struct call_node *node)
{
	const struct graph_query *graph = &build->report->query->graph;

	if (graph->form != GRAPH_RELATIVE)
		return build->least;

	double exact = (double)(node->total.period - node->self.period) * graph->threshold / 100;
	return exact >= (double)UINT64_MAX ? UINT64_MAX
					   : (uint64_t)exact + ((double)(uint64_t)exact < exact);
}

/* Makes the node's branches, and puts the chains of each side by side. `length` says how many. */
static MUST_USE struct error *divide(const struct build *build, struct graph_chain *chains,
				     size_t count, struct call_node *node)
{
	struct graph_builder *builder = build->builder;
	uint32_t kept = 0;

	weigh_next_frames(build, chains, count, node);

	uint64_t least = least_for_branch(build, node);
	vec_for_each(label, &builder->labels_seen)
		node->branch_count += builder->buckets[*label].weight.period >= least;

	struct call_node *branch = node->branches =
		arena_array(&builder->arena, node->branch_count, sizeof(*branch));
	vec_for_each(label, &builder->labels_seen) {
		struct bucket *bucket = &builder->buckets[*label];

		if (bucket->weight.period < least || !branch) {
			bucket->size = 0;
			continue;
		}
		*branch++ = (struct call_node){ .total = bucket->weight, .length = bucket->size };
		bucket->next = kept;
		kept += bucket->size;
	}
	for (const struct graph_chain *chain = chains; kept && chain < chains + count; chain++)
		if (chain->at < chain->end && builder->buckets[build->labels[chain->at]].size)
			builder->spare.items[builder->buckets[build->labels[chain->at]].next++] =
				*chain;
	memcpy(chains, builder->spare.items, kept * sizeof(*chains));
	vec_for_each(label, &builder->labels_seen)
		builder->buckets[*label] = (struct bucket){ 0 };
	TRY_ALLOC(node->branches);
	return NULL;
}

static int heaviest_first(const void *first, const void *second, void *report)
{
	const struct call_node *a = first, *b = second;

	if (a->total.period != b->total.period)
		return COMPARE(b->total.period, a->total.period);
	return cell_compare(report_label(report, a->labels[0]), report_label(report, b->labels[0]));
}

static MUST_USE struct error *grow(const struct build *build, struct graph_chain *chains,
				   size_t count, struct call_node *node)
{
	TRY(divide(build, chains, count, node));
	for (struct call_node *branch = node->branches;
	     branch < node->branches + node->branch_count; branch++) {
		size_t size = branch->length;

		take_shared(build, chains, size, branch);
		TRY(grow(build, chains, size, branch));
		chains += size;
	}
	qsort_r(node->branches, node->branch_count, sizeof(*node), heaviest_first,
		(void *)build->report);
	return NULL;
}

static uint64_t least_of_total(const struct row_sums *rows, const struct report_row *row)
{
	const struct report *report = rows->report;

	return graph_least_period(
		report->query,
		report_total(report, rows_table(rows, row->context)->first_event).period);
}

static MUST_USE struct error *build_graph(void *context, size_t item, unsigned worker)
{
	const struct report *report = context;
	struct wanted_graph *graph = &report->graphs->wanted.items[item];
	struct graph_builder *builder = &report->graphs->builders[worker];
	struct build build = { .report = report,
			       .builder = builder,
			       .labels = report->graphs->labels.items,
			       .least = graph->least };
	size_t count = graph->chains.count;
	AUTO_FREE struct graph_chain *chains = TAKE(graph->chains.items);

	if (!count) {
		graph->root->total = (struct weight){ 0 };
		return NULL;
	}
	if (!builder->buckets)
		builder->buckets =
			calloc(report->named.cells.list.count, sizeof(*builder->buckets));
	builder->labels_seen.count = 0;
	TRY_ALLOC(builder->buckets && vec_reserve(&builder->labels_seen, count) &&
		  vec_reserve(&builder->spare, count));
	return grow(&build, chains, count, graph->root);
}

static MUST_USE struct error *add_chains(struct row_sums *rows, size_t index)
{
	struct call_graphs *graphs = rows->report->graphs;
	const uint32_t *wanted = graphs->wanted_of_row;
	const struct named_tally *tally = &rows->report->named.tallies.items[index];
	uint32_t own_row = rows_find(rows, tally->context, tally->code),
		 start = (uint32_t)graphs->labels.count;
	bool children = rows->report->query->children, used = false;

	if ((tally->stack.outer == STACK_ROOT && tally->stack.inner == STACK_ROOT) ||
	    tally->event != rows_table(rows, tally->context)->first_event ||
	    (!children && !wanted[own_row]))
		return NULL;
	TRY_ALLOC(rows_walk(rows, index));

	uint32_t length = (uint32_t)rows->frames.count;
	if (start > UINT32_MAX - length)
		return error_explain(
			error_new(ERROR_LIMIT,
				  "the distinct stacks have over four billion frames in all"),
			"Use --max-stack, or -g none.");
	for (uint32_t i = 0; i <= (children ? length : 0); i++) {
		uint32_t row = i ? rows_find(rows, tally->context, rows->frames.items[i - 1].code)
				 : own_row;

		if (!wanted[row] || !rows_first_meeting(rows, row, index))
			continue;
		TRY_ALLOC(vec_push(&graphs->wanted.items[wanted[row] - 1].chains,
				   (struct graph_chain){ .at = start + (i ? i - 1 : 0),
							 .end = start + length,
							 .tally = (uint32_t)index }));
		used = true;
	}
	TRY_ALLOC(vec_reserve(&graphs->labels, length));
	for (uint32_t i = 0; used && i < length; i++)
		graphs->labels.items[graphs->labels.count++] = rows->frames.items[i].label;
	return NULL;
}

struct error *call_graphs_plan(struct row_sums *rows, struct pool *pool)
{
	struct report *report = rows->report;

	if (report->query->graph.form == GRAPH_NONE)
		return NULL;

	struct call_graphs *graphs = report->graphs =
		calloc(1, sizeof(*graphs) + pool_workers(pool) * sizeof(struct graph_builder));
	TRY_ALLOC(graphs);
	graphs->builder_count = pool_workers(pool);
	graphs->wanted_of_row = calloc(rows->list.count + 1, sizeof(*graphs->wanted_of_row));
	TRY_ALLOC(graphs->wanted_of_row);
	for (uint32_t i = 0; i < rows->list.count; i++) {
		struct report_row *row = &rows->list.items[i];
		uint64_t least = least_of_total(rows, row);

		rows->last_tally.items[i] = 0;
		if ((report->query->graph.form != GRAPH_RELATIVE &&
		     row->children[0].period < least) ||
		    !report_shows(report, rows_table(rows, row->context), row))
			continue;
		row->graph = arena_new(&report->arena, struct call_node);
		TRY_ALLOC(row->graph &&
			  vec_push(&graphs->wanted,
				   (struct wanted_graph){ .root = row->graph, .least = least }));
		row->graph->total = row->children[0];
		graphs->wanted_of_row[i] = (uint32_t)graphs->wanted.count;
	}
	return NULL;
}

struct error *call_graphs_gather(struct row_sums *rows)
{
	for (size_t i = 0; rows->report->graphs && i < rows->report->named.tallies.count; i++)
		TRY(add_chains(rows, i));
	return NULL;
}

struct error *call_graphs_build(struct report *report, struct pool *pool)
{
	if (!report->graphs)
		return NULL;
	TRY(pool_run(pool, report->graphs->wanted.count, build_graph, report));
	vec_for_each(table, &report->tables)
		vec_for_each(row, &table->rows)
			if (row->graph && !row->graph->total.samples)
				row->graph = NULL;
	return NULL;
}

void call_graphs_free(struct call_graphs *graphs)
{
	if (!graphs)
		return;
	for (unsigned i = 0; i < graphs->builder_count; i++) {
		struct graph_builder *builder = &graphs->builders[i];

		arena_release(&builder->arena);
		free(builder->buckets);
		vec_release(&builder->labels_seen);
		vec_release(&builder->spare);
	}
	vec_for_each(graph, &graphs->wanted)
		vec_release(&graph->chains);
	vec_release(&graphs->wanted);
	free(graphs->wanted_of_row);
	vec_release(&graphs->labels);
	free(graphs);
}
