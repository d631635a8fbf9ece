#include "analysis/live/live_profile.h"

#include "analysis/report/call_tree.h"
#include "base/text.h"

/* These come after the query's own, so they are the last words of each context. */
static const struct sort_key thread_keys[] = {
	{ "comm", "", OF_SAMPLE, KEY_COMM },
	{ "tid", "", OF_SAMPLE, KEY_THREAD },
};

static size_t event_count(const struct survey *survey)
{
	return pipeline_recording(survey->pipeline)->events.count;
}

static bool is_live(const struct survey *survey)
{
	return pipeline_options(survey->pipeline)->stream.feed;
}

static struct error *collect_addresses(void *context, const struct profile *profile)
{
	struct survey *survey = context;

	return hot_addresses_collect(
		is_live(survey) ? &survey->incoming_addresses : &survey->addresses, profile);
}

struct error *survey_begin(struct survey *survey, struct pipeline *pipeline,
			   const struct query *query)
{
	struct query *collecting = &survey->collecting;
	struct sort_keys *keys = &collecting->keys;

	*survey = (struct survey){ pipeline, query, query_needs_stacks(query),
				   query->keys.count + COUNT_OF(thread_keys) <= MAX_KEYS,
				   .collecting = *query };
	if (query_function_key(query) < keys->count) {
		collecting->collected = collect_addresses;
		collecting->collected_context = survey;
	}
	for (size_t i = 0; survey->has_threads && i < COUNT_OF(thread_keys); i++)
		keys->of[keys->count++] = thread_keys[i];
	/* Then each frame has its label, and says which row it belongs to. */
	if (survey->has_stacks) {
		collecting->children = true;
		collecting->graph.form = GRAPH_ABSOLUTE;
	}
	survey->fadings = calloc(event_count(survey) + 1, sizeof(*survey->fadings));
	TRY_ALLOC(survey->fadings);
	return NULL;
}

void survey_release(struct survey *survey)
{
	blend_release(&survey->shown);
	blend_release(&survey->incoming);
	hot_addresses_release(&survey->addresses);
	hot_addresses_release(&survey->incoming_addresses);
	free(TAKE(survey->fadings));
}

struct error *survey_collect(struct survey *survey, struct notes *notes)
{
	SCOPED(named_profile) batch = { 0 };

	if (!is_live(survey))
		return named_profile_make(survey->pipeline, &survey->collecting, notes,
					  &survey->shown.named);
	TRY(named_profile_make(survey->pipeline, &survey->collecting, notes, &batch));
	return blend_add(&survey->incoming, &batch, &survey->collecting, event_count(survey), NULL);
}

struct error *survey_advance(struct survey *survey, enum survey_past past)
{
	size_t events = event_count(survey);

	if (past == PAST_FADES) {
		TRY(blend_add(&survey->incoming, &survey->shown.named, &survey->collecting, events,
			      survey->fadings));
		TRY(hot_addresses_add(&survey->incoming_addresses, &survey->addresses,
				      &survey->fadings[events]));
	}

	bool stays = past == PAST_STAYS_ALONE;
	blend_release(stays ? &survey->incoming : &survey->shown);
	hot_addresses_release(stays ? &survey->incoming_addresses : &survey->addresses);
	if (stays)
		return NULL;
	survey->shown = survey->incoming;
	survey->addresses = survey->incoming_addresses;
	survey->incoming = (struct blend){ 0 };
	survey->incoming_addresses = (struct hot_addresses){ 0 };
	keyset_release(&survey->shown.tally_keys);
	return NULL;
}

static struct thread_share thread_of(const struct named_profile *named, uint32_t context)
{
	const uint64_t *end = keyset_key(&named->contexts, context + 1, named->context_words);

	return (struct thread_share){ (int32_t)named->cells.list.items[end[-1]].number,
				      &named->cells.list.items[end[-2]] };
}

static bool is_in_sight(const struct named_profile *named, uint32_t context,
			const struct thread_zoom *zoom)
{
	if (zoom->by_tid)
		return thread_of(named, context).tid == zoom->tid;
	return !zoom->by_comm || text_equal(thread_of(named, context).comm->text, zoom->comm);
}

static struct error *choose_contexts(const struct named_profile *all,
				     const struct thread_zoom *zoom, struct excerpt *out)
{
	struct named_profile *part = &out->report.named;

	for (uint32_t i = 0; i < all->contexts.count; i++) {
		uint32_t context = KEY_NONE;

		if (is_in_sight(all, i, zoom)) {
			context = keyset_add(&part->contexts,
					     keyset_key(&all->contexts, i, all->context_words),
					     part->context_words);
			TRY_ALLOC(context != KEY_NONE);
		}
		TRY_ALLOC(vec_push(&out->context_of, context));
	}
	return NULL;
}

static struct error *choose_tallies(const struct named_profile *all, size_t events,
				    struct excerpt *out)
{
	struct named_profile *part = &out->report.named;

	part->totals = calloc(events, sizeof(*part->totals));
	TRY_ALLOC(part->totals && vec_reserve(&part->tallies, all->tallies.count));
	for (size_t event = 0; event < events && all->totals; event++)
		part->totals[event].all = all->totals[event].all;
	vec_for_each(tally, &all->tallies) {
		uint32_t context = out->context_of.items[tally->context];

		if (context == KEY_NONE)
			continue;
		part->tallies.items[part->tallies.count++] = *tally;
		vec_last(&part->tallies).context = context;
		weight_add(&part->totals[tally->event].selected, tally->weight);
	}
	return NULL;
}

struct error *survey_excerpt(const struct survey *survey, const struct thread_zoom *zoom,
			     bool graphs, struct excerpt *out)
{
	const struct named_profile *all = &survey->shown.named;

	out->query = *survey->query;
	if (!graphs)
		out->query.graph.form = GRAPH_NONE;
	out->report = (struct report){
		.query = &out->query,
		.recording = pipeline_recording(survey->pipeline),
		.named = { .cells = all->cells,
			   .codes = all->codes,
			   .steps = all->steps,
			   .nodes = all->nodes,
			   .context_words = all->context_words -
					    (survey->has_threads ? COUNT_OF(thread_keys) : 0),
			   .code_words = all->code_words },
	};
	TRY(choose_contexts(all, zoom, out));
	TRY(choose_tallies(all, event_count(survey), out));
	return report_tabulate(survey->pipeline, &out->report);
}

void excerpt_release(struct excerpt *excerpt)
{
	struct named_profile *named = &excerpt->report.named;

	named->cells = (struct cells){ 0 };
	named->codes = named->steps = named->nodes = (struct keyset){ 0 };
	report_release(&excerpt->report);
	vec_release(&excerpt->context_of);
	*excerpt = (struct excerpt){ 0 };
}

static int heaviest_thread_first(const void *first, const void *second)
{
	const struct thread_share *a = first, *b = second;

	return COMPARE(b->period, a->period) ?: COMPARE(a->tid, b->tid) ?: cell_compare(a->comm, b->comm);
}

struct error *survey_threads_of(const struct survey *survey, const struct excerpt *excerpt,
				const struct row *row, uint32_t event, struct thread_shares *out)
{
	const struct named_profile *all = &survey->shown.named;
	SCOPED(keyset) seen = { 0 };

	vec_for_each(each, &all->tallies) {
		struct named_tally tally = *each;

		tally.context = excerpt->context_of.items[tally.context];
		if (tally.context == KEY_NONE || tally.event != event ||
		    (row && !row_holds_tally(&excerpt->report, row, &tally)))
			continue;

		struct thread_share thread = thread_of(all, each->context);
		uint64_t key[] = { (uint32_t)thread.tid, (uintptr_t)thread.comm };
		uint32_t number = keyset_add(&seen, key, COUNT_OF(key));
		TRY_ALLOC(number != KEY_NONE &&
			  (number < out->list.count || vec_push(&out->list, thread)));
		out->list.items[number].period += tally.weight.period;
	}
	vec_sort(&out->list, heaviest_thread_first);
	return NULL;
}
