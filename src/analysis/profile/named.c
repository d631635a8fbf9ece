#include "analysis/profile/named.h"

#include "analysis/profile/broken_chains.h"
#include "analysis/profile/frame_labels.h"
#include "analysis/profile/namesakes.h"
#include "analysis/profile/node_batch.h"
#include "analysis/profile/parents.h"
#include "resolve/data_types.h"

struct merger {
	struct named_profile *out;
	struct pipeline *pipeline;
	const struct query *query;
	struct resolved_frames resolved_frames;
	struct frame_labels labels;
	struct parents parents;
	struct node_batch batch;
	struct keyset tallies;
	struct data_types types;

	/* For the part being merged. */
	const uint32_t *resolved_of;
	VEC(uint32_t) stack_of, context_of;
};

static void merger_release(struct merger *merger)
{
	resolved_frames_release(&merger->resolved_frames);
	frame_labels_release(&merger->labels);
	parents_release(&merger->parents);
	node_batch_release(&merger->batch);
	keyset_release(&merger->tallies);
	data_types_release(&merger->types);
	merger->out->cells.types = NULL;
	vec_release(&merger->stack_of);
	vec_release(&merger->context_of);
}

uint32_t query_table_of(const struct query *query, const struct recording *recording,
			uint32_t event)
{
	return query->join_all	    ? 0
	       : query->join_groups ? recording->events.items[event].leader
				    : event;
}

static inline const struct frame_label *label_of(const struct merger *merger, uint32_t frame)
{
	return &merger->labels.of_resolved[merger->resolved_of[frame]];
}

static MUST_USE struct error *push_frame(struct merger *merger, uint32_t frame, uint32_t *stack)
{
	uint64_t key = pack_pair(*stack, frame);
	uint32_t number = keyset_add(&merger->out->nodes, &key, 1);

	TRY_ALLOC(number != KEY_NONE);
	*stack = FIRST_NODE + number;
	return NULL;
}

static MUST_USE struct error *merge_nodes(struct merger *merger, const struct profile_part *part,
					  uint32_t first, uint32_t end)
{
	uint32_t *stack_of = merger->stack_of.items;
	struct node_batch *batch = &merger->batch;

	for (uint32_t i = first; i < end; i++)
		__builtin_prefetch(
			label_of(merger, profile_node_at(&part->nodes, FIRST_NODE + i).frame));
	for (uint32_t i = first; i < end; i++) {
		struct profile_node node = profile_node_at(&part->nodes, FIRST_NODE + i);
		const struct frame_label *label = label_of(merger, node.frame);
		uint32_t stack = stack_of[node.caller];

		TRY_ALLOC(node_batch_reserve(batch, label->count));
		for (uint32_t at = 0; at < label->count; at++)
			stack = node_batch_add(batch, stack,
					       merger->labels.frames.items[label->first + at]);
		stack_of[FIRST_NODE + i] = stack;
	}
	TRY_ALLOC(node_batch_settle(batch, &merger->out->nodes));
	for (uint32_t i = first; i < end; i++)
		stack_of[FIRST_NODE + i] = node_batch_stack(batch, stack_of[FIRST_NODE + i]);
	node_batch_clear(batch);
	return NULL;
}

/* A caller's node always comes before its callees'. */
static MUST_USE struct error *merge_stacks(struct merger *merger, const struct profile_part *part)
{
	enum { BATCH = 256 };

	merger->stack_of.count = 0;
	TRY_ALLOC(vec_reserve(&merger->stack_of, FIRST_NODE + (size_t)part->nodes.count));
	merger->stack_of.items[STACK_ROOT] = STACK_ROOT;
	merger->stack_of.items[STACK_CUT_ROOT] = STACK_ROOT;
	TRY(push_frame(merger, merger->labels.cut_frame, &merger->stack_of.items[STACK_CUT_ROOT]));
	for (uint32_t first = 0; first < part->nodes.count; first += BATCH)
		TRY(merge_nodes(merger, part, first, MIN(first + BATCH, part->nodes.count)));
	return NULL;
}

static uint32_t context_cell(const struct merger *merger, const struct sort_key *key,
			     uint64_t value)
{
	struct cells *cells = &merger->out->cells;

	if (key->cell)
		return key->cell(
			cells,
			(struct call){ .resolved = &merger->resolved_frames.list
							    .items[merger->resolved_of[value]] });
	if (key->spell)
		key->spell(value, &cells->scratch);
	else
		key->spell_from(merger->pipeline, value, &cells->scratch);
	return cell_of_scratch(cells, key->rank ? key->rank(value) : 0);
}

static MUST_USE struct error *merge_contexts(struct merger *merger, const struct profile_part *part)
{
	const struct sort_keys *keys = &merger->query->keys;
	struct named_profile *out = merger->out;

	merger->context_of.count = 0;
	for (uint32_t i = 0; i < part->contexts.count; i++) {
		const uint64_t *values = keyset_key(&part->contexts, i, out->context_words);
		uint64_t words[1 + MAX_KEYS] = { query_table_of(
			merger->query, pipeline_recording(merger->pipeline), (uint32_t)values[0]) };

		for (const struct sort_key *key = keys->of; key < keys->of + keys->count; key++)
			if (key->subject != OF_CODE)
				words[key->word] = context_cell(merger, key, values[key->word]);

		uint32_t context = keyset_add(&out->contexts, words, out->context_words);
		TRY_ALLOC(context != KEY_NONE && !out->cells.failed &&
			  vec_push(&merger->context_of, context));
	}
	return NULL;
}

static MUST_USE struct error *name_tally(struct merger *merger, const struct profile_part *part,
					 uint32_t number, struct named_tally *out)
{
	struct profile_tally tally = profile_tally(part, number);

	*out = (struct named_tally){
		.context = merger->context_of.items[tally.context],
		.code = merger->query->keys.code_count ? label_of(merger, tally.frame)->code
						       : merger->labels.no_code,
		.event = tally.event,
		.stack = { merger->stack_of.items[tally.stack.outer],
			   merger->stack_of.items[tally.stack.inner] },
	};
	if (merger->query->keys.has_parent)
		TRY(parents_assign(&merger->parents, tally.stack, out));
	if (merger->query->by_mode)
		out->mode = profile_frame(part, tally.frame).mode;
	if (!merger->query->always_stacks || tally.stack.outer != STACK_ROOT ||
	    tally.stack.inner != STACK_ROOT)
		return NULL;

	const struct frame_label *label = label_of(merger, tally.frame);
	for (uint32_t at = 0; at < label->count; at++)
		TRY(push_frame(merger, merger->labels.frames.items[label->first + at],
			       &out->stack.inner));
	return NULL;
}

static MUST_USE struct error *merge_tallies(struct merger *merger, const struct profile_part *part,
					    uint32_t first, uint32_t count)
{
	enum { WORDS = 3 };
	struct named_profile *out = merger->out;
	struct named_tally tallies[KEYSET_BATCH];
	uint64_t keys[KEYSET_BATCH][WORDS];
	uint32_t numbers[KEYSET_BATCH];
	size_t each = merger->query->accumulator_count;

	for (uint32_t i = 0; i < count; i++) {
		TRY(name_tally(merger, part, first + i, &tallies[i]));
		keys[i][0] = pack_pair(tallies[i].context, tallies[i].code);
		keys[i][1] = pack_pair(tallies[i].stack.outer, tallies[i].stack.inner);
		keys[i][2] = pack_pair(tallies[i].mode, tallies[i].event);
	}
	TRY_ALLOC(keyset_add_batch(&merger->tallies, keys[0], count, WORDS, numbers));
	for (uint32_t i = 0; i < count; i++) {
		tallies[i].number = numbers[i];
		TRY_ALLOC(numbers[i] < out->tallies.count || vec_push(&out->tallies, tallies[i]));
		weight_add(&out->tallies.items[numbers[i]].weight, part->weights.items[first + i]);
		if (each)
			TRY_ALLOC(histograms_merge(&out->histograms, numbers[i] * each,
						   &part->histograms, (first + i) * each, each));
		if (merger->query->keep_times)
			TRY_ALLOC(vec_push(&vec_last(&out->logs).named_tally, numbers[i]));
	}
	return NULL;
}

/* Whole numbers are summed first, so that the shares do not depend on how the work was divided. */
static MUST_USE struct error *note_unnamed(const struct merger *merger,
					   const struct profile *profile)
{
	struct dsos *dsos = pipeline_dsos(merger->pipeline);
	AUTO_FREE uint64_t *unnamed = calloc(dsos_count(dsos) + 1, sizeof(*unnamed));
	uint64_t all = 0;

	TRY_ALLOC(unnamed);
	for (unsigned number = 0; number < profile->part_count; number++) {
		const struct profile_part *part = &profile->parts[number];

		for (uint32_t i = 0; i < part->tallies.count; i++) {
			uint32_t frame = profile_tally(part, i).frame;
			const struct resolved_frame *resolved =
				&merger->resolved_frames.list
					 .items[merger->resolved_frames.of_frame[number][frame]];

			all += part->weights.items[i].samples;
			if (resolved->frame.location.dso && !resolved->symbol.name)
				unnamed[dso_number(resolved->frame.location.dso)] +=
					part->weights.items[i].samples;
		}
	}
	for (size_t i = 0; all && i < dsos_count(dsos); i++)
		dsos_note_unnamed(dsos, dsos_at(dsos, i), (double)unnamed[i] / (double)all);
	return NULL;
}

static MUST_USE struct error *merge_parts(struct merger *merger, struct profile *profile)
{
	size_t events = pipeline_recording(merger->pipeline)->events.count;
	struct named_profile *out = merger->out;

	out->totals = calloc(events, sizeof(*out->totals));
	TRY_ALLOC(out->totals);
	for (unsigned i = 0; i < profile->part_count; i++) {
		struct profile_part *part = &profile->parts[i];

		TRY_ALLOC(vec_push(&out->logs, part->log));
		part->log = (struct sample_log){ 0 };
		merger->resolved_of = merger->resolved_frames.of_frame[i];
		TRY(merge_stacks(merger, part));
		TRY(merge_contexts(merger, part));
		if (merger->query->keys.has_parent)
			TRY(parents_enter_part(&merger->parents, part, merger->resolved_of));
		for (uint32_t first = 0; first < part->tallies.count; first += KEYSET_BATCH)
			TRY(merge_tallies(merger, part, first,
					  MIN(KEYSET_BATCH, part->tallies.count - first)));
		for (size_t event = 0; event < events; event++) {
			weight_add(&out->totals[event].all, part->totals[event].all);
			weight_add(&out->totals[event].selected, part->totals[event].selected);
			out->totals[event].second_all += part->totals[event].second_all;
			out->totals[event].without_operation +=
				part->totals[event].without_operation;
			event_stats_add(&out->totals[event].stats, &part->totals[event].stats);
		}
	}
	return NULL;
}

struct error *profile_name(struct profile *profile, struct pipeline *pipeline,
			   const struct query *query, struct notes *notes,
			   struct named_profile *out)
{
	const struct pipeline_options *options = pipeline_options(pipeline);
	SCOPED(merger) merger = { .out = out, .pipeline = pipeline, .query = query };
	SCOPED(progress_stage) stage = progress_enter(options->progress, "naming code");
	size_t code_keys = query->keys.code_count;

	*out = (struct named_profile){ .cells.no_demangle = options->no_demangle,
				       .cells.verbose = query->verbose,
				       .cells.types = &merger.types,
				       .cells.full_source_paths = query->full_source_paths,
				       .context_words = context_words_of(&query->keys),
				       .code_words = MAX(code_keys, 1) };

	enum symbolize_depth depth = frame_labels_depth(query, options);
	TRY(resolved_frames_make(profile, depth, pipeline_pool(pipeline), &merger.resolved_frames));
	if (depth != SYMBOLIZE_DSOS && code_keys)
		TRY(note_unnamed(&merger, profile));
	if (query_needs_stacks(query))
		TRY(explain_broken_chains(pipeline, profile, &merger.resolved_frames, notes));
	TRY(frame_labels_make(&merger.resolved_frames, query, options, out, &merger.labels));
	if (query->keys.has_parent)
		TRY(parents_begin(&merger.parents, query, &merger.resolved_frames, out));
	TRY(merge_parts(&merger, profile));
	data_types_explain(&merger.types, notes);
	if (query->keys.has_parent)
		parents_finish(&merger.parents, notes);
	if (query->keep_calls) {
		out->resolved_frames = merger.resolved_frames;
		merger.resolved_frames = (struct resolved_frames){ 0 };
	}
	return NULL;
}

struct error *named_profile_make(struct pipeline *pipeline, const struct query *query,
				 struct notes *notes, struct named_profile *out)
{
	SCOPED(profile) profile = { 0 };

	TRY(profile_collect(pipeline, query, &profile));
	TRY(profile_name(&profile, pipeline, query, notes, out));
	return cells_tell_apart(&out->cells);
}

void named_profile_release(struct named_profile *named)
{
	keyset_release(&named->contexts);
	vec_release(&named->tallies);
	free(named->totals);
	if (named->borrows)
		return;
	cells_release(&named->cells);
	keyset_release(&named->codes);
	keyset_release(&named->frames);
	keyset_release(&named->nodes);
	histograms_release(&named->histograms);
	vec_release(&named->calls);
	resolved_frames_release(&named->resolved_frames);
	vec_for_each(log, &named->logs)
		sample_log_release(log);
	vec_release(&named->logs);
}
