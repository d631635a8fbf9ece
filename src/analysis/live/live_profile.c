#include "analysis/live/live_profile.h"

#include "analysis/report/call_tree.h"
#include "base/text.h"

/* These come after the query's own, so they are the last words of each context. */
static const struct sort_key thread_keys[] = {
	{ "comm", "", OF_SAMPLE, KEY_COMM },
	{ "tid", "", OF_SAMPLE, KEY_THREAD },
};

static size_t event_count(const struct live_profile *live_profile)
{
	return pipeline_recording(live_profile->pipeline)->events.count;
}

static bool is_live(const struct live_profile *live_profile)
{
	return pipeline_options(live_profile->pipeline)->stream.feed;
}

static MUST_USE struct error *collect_addresses(void *context, const struct profile *profile)
{
	struct live_profile *live_profile = context;

	return hot_addresses_collect(is_live(live_profile) ? &live_profile->incoming_addresses
							   : &live_profile->addresses,
				     profile);
}

struct error *live_profile_begin(struct live_profile *live_profile, struct pipeline *pipeline,
				 const struct query *query)
{
	struct query *collecting = &live_profile->collecting;
	struct sort_keys *keys = &collecting->keys;

	*live_profile =
		(struct live_profile){ .pipeline = pipeline,
				       .query = query,
				       .has_stacks = query_needs_stacks(query),
				       .has_threads = query->keys.count + COUNT_OF(thread_keys) <=
						      MAX_KEYS,
				       .collecting = *query };
	if (query_function_key(query) < keys->count) {
		collecting->collected = collect_addresses;
		collecting->collected_context = live_profile;
	}
	for (size_t i = 0; live_profile->has_threads && i < COUNT_OF(thread_keys); i++)
		keys->of[keys->count++] = thread_keys[i];
	/* Then each frame has its label, and says which row it belongs to. */
	if (live_profile->has_stacks) {
		collecting->children = true;
		collecting->graph.form = GRAPH_ABSOLUTE;
	}
	live_profile->decays = calloc(event_count(live_profile) + 1, sizeof(*live_profile->decays));
	TRY_ALLOC(live_profile->decays);
	return NULL;
}

void live_profile_release(struct live_profile *live_profile)
{
	merged_profile_release(&live_profile->shown);
	merged_profile_release(&live_profile->incoming);
	hot_addresses_release(&live_profile->addresses);
	hot_addresses_release(&live_profile->incoming_addresses);
	free(TAKE(live_profile->decays));
}

struct error *live_profile_collect(struct live_profile *live_profile, struct notes *notes)
{
	SCOPED(named_profile) batch = { 0 };

	if (!is_live(live_profile))
		return named_profile_make(live_profile->pipeline, &live_profile->collecting, notes,
					  &live_profile->shown.named);
	TRY(named_profile_make(live_profile->pipeline, &live_profile->collecting, notes, &batch));
	return profile_merge(&live_profile->incoming, &batch, &live_profile->collecting,
			     event_count(live_profile), NULL);
}

struct error *live_profile_advance(struct live_profile *live_profile, enum live_profile_past past)
{
	size_t events = event_count(live_profile);

	if (past == PAST_FADES) {
		TRY(profile_merge(&live_profile->incoming, &live_profile->shown.named,
				  &live_profile->collecting, events, live_profile->decays));
		TRY(hot_addresses_add(&live_profile->incoming_addresses, &live_profile->addresses,
				      &live_profile->decays[events]));
	}

	bool stays = past == PAST_STAYS_ALONE;
	merged_profile_release(stays ? &live_profile->incoming : &live_profile->shown);
	hot_addresses_release(stays ? &live_profile->incoming_addresses : &live_profile->addresses);
	if (stays)
		return NULL;
	live_profile->shown = live_profile->incoming;
	live_profile->addresses = live_profile->incoming_addresses;
	live_profile->incoming = (struct merged_profile){ 0 };
	live_profile->incoming_addresses = (struct hot_addresses){ 0 };
	keyset_release(&live_profile->shown.tally_keys);
	return NULL;
}

static struct thread_share thread_of(const struct named_profile *named, uint32_t context)
{
	const uint64_t *end = keyset_key(&named->contexts, context + 1, named->context_words);

	return (struct thread_share){ .tid = (int32_t)named->cells.list.items[end[-1]].number,
				      .comm = &named->cells.list.items[end[-2]] };
}

static bool is_in_sight(const struct named_profile *named, uint32_t context,
			const struct thread_zoom *zoom)
{
	if (zoom->by_tid)
		return thread_of(named, context).tid == zoom->tid;
	return !zoom->by_comm || text_equal(thread_of(named, context).comm->text, zoom->comm);
}

static MUST_USE struct error *choose_contexts(const struct named_profile *all,
					      const struct thread_zoom *zoom,
					      struct profile_view *out)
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

static MUST_USE struct error *choose_tallies(const struct named_profile *all, size_t events,
					     struct profile_view *out)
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

struct error *profile_view_make(const struct live_profile *live_profile,
				const struct thread_zoom *zoom, bool graphs,
				struct profile_view *out)
{
	const struct named_profile *all = &live_profile->shown.named;

	out->query = *live_profile->query;
	if (!graphs)
		out->query.graph.form = GRAPH_NONE;
	out->report = (struct report){
		.query = &out->query,
		.recording = pipeline_recording(live_profile->pipeline),
		.named = { .cells = all->cells,
			   .codes = all->codes,
			   .frames = all->frames,
			   .nodes = all->nodes,
			   .context_words = all->context_words -
					    (live_profile->has_threads ? COUNT_OF(thread_keys) : 0),
			   .code_words = all->code_words },
	};
	TRY(choose_contexts(all, zoom, out));
	TRY(choose_tallies(all, event_count(live_profile), out));
	return report_tabulate(live_profile->pipeline, &out->report);
}

void profile_view_release(struct profile_view *profile_view)
{
	struct named_profile *named = &profile_view->report.named;

	named->cells = (struct cells){ 0 };
	named->codes = named->frames = named->nodes = (struct keyset){ 0 };
	report_release(&profile_view->report);
	vec_release(&profile_view->context_of);
	*profile_view = (struct profile_view){ 0 };
}

static int heaviest_thread_first(const void *first, const void *second)
{
	const struct thread_share *a = first, *b = second;

	return COMPARE(b->period, a->period) ?: COMPARE(a->tid, b->tid) ?: cell_compare(a->comm, b->comm);
}

struct error *live_profile_threads_of(const struct live_profile *live_profile,
				      const struct profile_view *profile_view,
				      const struct report_row *row, uint32_t event,
				      struct thread_shares *out)
{
	const struct named_profile *all = &live_profile->shown.named;
	SCOPED(keyset) seen = { 0 };

	vec_for_each(each, &all->tallies) {
		struct named_tally tally = *each;

		tally.context = profile_view->context_of.items[tally.context];
		if (tally.context == KEY_NONE || tally.event != event ||
		    (row && !row_holds_tally(&profile_view->report, row, &tally)))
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
