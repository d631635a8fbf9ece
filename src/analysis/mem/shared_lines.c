#include "analysis/mem/shared_lines.h"

#include <inttypes.h>

#include "analysis/mem/line_rows.h"

/* A line is shown if it has at least one in so many of the contended loads. */
enum { LEAST_SHARE = 1000 };

struct candidate {
	uint64_t address, contended;
	int32_t owner;
	uint32_t number; /* in the map */
};

struct sharing_search {
	struct shared_lines *out;
	MAP(struct candidate) candidates; /* the lines with any contended load */
	VEC(uint32_t) shown_as; /* by candidate; KEY_NONE if it is not */
	VEC(struct line_access) accesses; /* of the shown lines */
};

static void sharing_search_release(struct sharing_search *search)
{
	map_release(&search->candidates);
	vec_release(&search->shown_as);
	vec_release(&search->accesses);
}

struct line_key {
	uint64_t words[2];
};

static struct line_key key_of(const struct shared_lines *lines, const struct sampled_access *access)
{
	const struct shared_mapping *shared =
		shared_memory_find(&lines->memory, access->task.pid, access->mapping_start);
	uint64_t address =
		shared ? access->address - access->mapping_start + shared->offset : access->address;

	return (struct line_key){ { shared ? shared->object << 32 : (uint32_t)access->owner,
				    address / lines->query->line_size } };
}

static MUST_USE struct error *find_candidates(struct sharing_search *search)
{
	struct shared_lines *out = search->out;

	vec_for_each(tally, &out->profile.named.tallies) {
		struct sampled_access access = access_profile_read(&out->profile, tally);

		coherence_add(&out->all, access.counters, access.samples);
		if (!(access.counters & COUNTED_CONTENDED))
			continue;

		struct line_key key = key_of(out, &access);
		uint64_t address = access.address - access.address % out->query->line_size;
		bool is_new;
		struct candidate *line = map_add(&search->candidates, key.words, &is_new);

		TRY_ALLOC(line);
		if (is_new ||
		    (COMPARE(access.owner, line->owner) ?: COMPARE(address, line->address)) < 0) {
			line->owner = access.owner;
			line->address = address;
		}
		line->number = (uint32_t)(line - search->candidates.items);
		line->contended += access.counters & out->query->contended ? access.samples : 0;
	}
	out->shared_count = search->candidates.count;
	return NULL;
}

static int most_contended_first(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;

	return COMPARE(b->contended, a->contended) ?: COMPARE(a->address, b->address) ?: COMPARE(a->owner, b->owner);
}

static MUST_USE struct error *choose_lines(struct sharing_search *search)
{
	struct shared_lines *out = search->out;
	uint64_t total = coherence_sum(&out->all, out->query->contended);
	AUTO_VEC(struct candidate) chosen = { 0 };

	vec_for_each(line, &search->candidates) {
		TRY_ALLOC(vec_push(&search->shown_as, KEY_NONE));
		if (out->query->show_all ||
		    (line->contended && line->contended * LEAST_SHARE >= total))
			TRY_ALLOC(vec_push(&chosen, *line));
	}
	vec_sort(&chosen, most_contended_first);
	vec_for_each(line, &chosen) {
		struct shared_line shown = { .index = out->shown.count,
					     .address = line->address,
					     .contended = line->contended,
					     .owner = line->owner };

		search->shown_as.items[line->number] = (uint32_t)shown.index;
		TRY_ALLOC(vec_push(&out->shown, shown));
	}
	return NULL;
}

static int by_line(const void *first, const void *second)
{
	const struct line_access *a = first, *b = second;

	return COMPARE(a->line, b->line);
}

static MUST_USE struct error *gather_accesses(struct sharing_search *search)
{
	struct shared_lines *out = search->out;

	vec_for_each(tally, &out->profile.named.tallies) {
		struct line_access access = { .sampled =
						      access_profile_read(&out->profile, tally) };
		struct line_key key = key_of(out, &access.sampled);
		const struct candidate *line = map_find(&search->candidates, key.words);

		if (!line || !access.sampled.address || access.sampled.counters & COUNTED(UNPARSED))
			continue;
		coherence_add(&out->shared, access.sampled.counters, access.sampled.samples);
		access.line = search->shown_as.items[line->number];
		if (access.line != KEY_NONE)
			TRY_ALLOC(vec_push(&search->accesses, access));
	}
	vec_sort(&search->accesses, by_line);
	return NULL;
}

static MUST_USE struct error *make_graphs(struct sharing_search *search, struct pipeline *pipeline,
					  struct graph_index *out)
{
	struct access_profile *profile = &search->out->profile;
	size_t count = profile->named.contexts.count + 1;
	AUTO_FREE uint32_t *context_of = calloc(count, sizeof(*context_of));

	TRY_ALLOC(context_of);
	for (size_t i = 0; i < count; i++)
		context_of[i] = KEY_NONE;
	vec_for_each(access, &search->accesses)
		context_of[access->sampled.tally->context] = 0;
	TRY(access_profile_narrow(profile, pipeline, context_of));
	vec_for_each(access, &search->accesses)
		access->graph_context = context_of[access->sampled.tally->context];
	vec_for_each(table, &profile->graphs.tables)
		vec_for_each(row, &table->rows)
			if (row->graph)
				TRY_ALLOC(map_put(&out->rows, MAP_KEY(row->context, row->code),
						  (struct row_graph){ table, row }));
	return NULL;
}

static MUST_USE struct error *fill_lines(struct sharing_search *search, struct pipeline *pipeline)
{
	struct shared_lines *out = search->out;
	SCOPED(graph_index) graphs = { 0 };

	if (out->query->accesses.graph.form != GRAPH_NONE)
		TRY(make_graphs(search, pipeline, &graphs));
	for (size_t first = 0, end = 0; first < search->accesses.count; first = end) {
		struct line_access *accesses = search->accesses.items;

		while (end < search->accesses.count && accesses[end].line == accesses[first].line)
			end++;
		TRY(line_rows_make(out, pipeline, &graphs, accesses + first, end - first,
				   &out->shown.items[accesses[first].line]));
	}
	return NULL;
}

static void explain(const struct shared_lines *lines, struct notes *notes)
{
	const uint64_t *all = lines->all.of;

	if (all[COHERENCE_RECORDS] && all[COHERENCE_UNPARSED] == all[COHERENCE_RECORDS])
		notes_add(notes,
			  "no sample says whether it loads or stores, so sharing cannot be seen\n"
			  "Page faults and timers never say. Record with 'tacho c2c record'.");
	else if (lines->shared_count && !coherence_sum(&lines->all, lines->query->contended))
		notes_add(notes,
			  "the shared lines have no loads of the kind that --display selects\n"
			  "Give -d %s.",
			  coherence_sum(&lines->all, COUNTED_HITM) ? "tot" : "peer");
	else if (lines->shown.count && !all[COHERENCE_STORES])
		notes_add(
			notes,
			"no stores were sampled, so only locked loads tell false sharing from true\n"
			"'tacho c2c record' samples both, unless -e chooses.");
	if (all[COHERENCE_COUNTED_TWICE])
		notes_add(
			notes,
			"loads from a remote cache that count as remote DRAM too, as in perf: %" PRIu64
			"\nSubtract them from the remote DRAM and the LLC misses.",
			all[COHERENCE_COUNTED_TWICE]);
	data_types_explain(&lines->types, notes);
}

struct error *shared_lines_find(struct pipeline *pipeline, const struct sharing_query *query,
				struct notes *notes, struct shared_lines *out)
{
	SCOPED(sharing_search) search = { .out = out };

	assert(query->line_size <= LONGEST_LINE);
	out->query = query;
	out->recording = pipeline_recording(pipeline);
	out->types.no_demangle = pipeline_options(pipeline)->no_demangle;
	shared_memory_listen(&out->memory, pipeline);
	TRY(access_profile_make(pipeline, &query->accesses, notes, &out->profile));
	TRY(numa_nodes_read(out->recording, &out->nodes));
	TRY(find_candidates(&search));
	TRY(choose_lines(&search));
	TRY(gather_accesses(&search));
	TRY(fill_lines(&search, pipeline));
	explain(out, notes);
	return NULL;
}

void shared_lines_release(struct shared_lines *lines)
{
	vec_for_each(line, &lines->shown)
		line_rows_release(line);
	vec_release(&lines->shown);
	access_profile_release(&lines->profile);
	shared_memory_release(&lines->memory);
	numa_nodes_release(&lines->nodes);
	data_types_release(&lines->types);
	arena_release(&lines->arena);
}

const char *sharing_verdict(const struct line_figures *figures)
{
	const uint64_t *loads = figures->sharing;

	if (loads[SHARING_FALSE])
		return loads[SHARING_TRUE] ? "both" : "false";
	if (loads[SHARING_TRUE])
		return "true";
	return loads[SHARING_UNKNOWN] ? "unknown" : NULL;
}
