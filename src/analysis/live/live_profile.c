#include "analysis/live/live_profile.h"

#include "analysis/profile/namesakes.h"
#include "analysis/report/call_tree.h"
#include "base/text.h"

static size_t event_count(const struct live_profile *live_profile)
{
	return pipeline_recording(live_profile->pipeline)->events.count;
}

static bool is_live(const struct live_profile *live_profile)
{
	return pipeline_options(live_profile->pipeline)->stream.feed;
}

struct error *live_profile_begin(struct live_profile *live_profile, struct pipeline *pipeline,
				 const struct query *query)
{
	struct query *collecting = &live_profile->collecting;

	*live_profile = (struct live_profile){ .pipeline = pipeline,
					       .query = query,
					       .has_stacks = query_needs_stacks(query),

					       .collecting = *query };
	live_profile->comm_word =
		sort_keys_include(&collecting->keys, sort_key_named("comm"))->word;
	live_profile->tid_word = sort_keys_include(&collecting->keys, sort_key_named("tid"))->word;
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
	const struct query *query = &live_profile->collecting;
	bool live = is_live(live_profile);
	SCOPED(profile) profile = { 0 };
	SCOPED(named_profile) batch = { 0 };

	TRY(profile_collect(live_profile->pipeline, query, &profile));
	if (query_function_key(query) < query->keys.count)
		TRY(hot_addresses_collect(live ? &live_profile->incoming_addresses
					       : &live_profile->addresses,
					  &profile));
	TRY(profile_name(&profile, live_profile->pipeline, query, notes,
			 live ? &batch : &live_profile->shown.named));
	return live ? profile_merge(&live_profile->incoming, &batch, query,
				    event_count(live_profile), NULL)
		    : cells_tell_apart(&live_profile->shown.named.cells);
}

struct error *live_profile_advance(struct live_profile *live_profile, enum live_profile_past past)
{
	size_t events = event_count(live_profile);

	if (past == PAST_FADES) {
		TRY(profile_merge(&live_profile->incoming, &live_profile->shown.named,
				  &live_profile->collecting, events, live_profile->decays));
		vec_for_each(address, &live_profile->addresses.list) {
			struct hot_address faded = *address;

			faded.weight = decay_apply(&live_profile->decays[events], faded.weight);
			if (faded.weight.samples)
				TRY(hot_addresses_add(&live_profile->incoming_addresses, faded));
		}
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
	return cells_tell_apart(&live_profile->shown.named.cells);
}

static struct thread_share thread_of(const struct live_profile *live_profile, uint32_t context)
{
	const struct named_profile *named = &live_profile->shown.named;
	const uint64_t *words = keyset_key(&named->contexts, context, named->context_words);
	const struct cell *cells = named->cells.list.items;

	return (struct thread_share){ .tid = (int32_t)cells[words[live_profile->tid_word]].number,
				      .comm = &cells[words[live_profile->comm_word]] };
}

static bool is_in_sight(struct thread_share thread, const struct thread_zoom *zoom)
{
	if (zoom->by_tid)
		return thread.tid == zoom->tid;
	return !zoom->by_comm || text_equal(thread.comm->text, zoom->comm);
}

struct error *profile_view_make(const struct live_profile *live_profile,
				const struct thread_zoom *zoom, bool graphs,
				struct profile_view *out)
{
	const struct named_profile *all = &live_profile->shown.named;

	out->query = *live_profile->query;
	if (!graphs)
		out->query.graph.form = GRAPH_NONE;
	TRY_ALLOC(out->context_of = calloc(all->contexts.count + 1, sizeof(*out->context_of)));
	for (uint32_t i = 0; i < all->contexts.count; i++)
		out->context_of[i] = is_in_sight(thread_of(live_profile, i), zoom) ? 0 : KEY_NONE;
	return report_narrow(live_profile->pipeline, all, &live_profile->collecting.keys,
			     &out->query, out->context_of, &out->report);
}

void profile_view_release(struct profile_view *profile_view)
{

	report_release(&profile_view->report);
	free(profile_view->context_of);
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

		tally.context = profile_view->context_of[tally.context];
		if (tally.context == KEY_NONE || tally.event != event ||
		    (row && !row_holds_tally(&profile_view->report, row, &tally)))
			continue;

		struct thread_share thread = thread_of(live_profile, each->context);
		uint64_t key[] = { (uint32_t)thread.tid, (uintptr_t)thread.comm };
		uint32_t number = keyset_add(&seen, key, COUNT_OF(key));
		TRY_ALLOC(number != KEY_NONE &&
			  (number < out->list.count || vec_push(&out->list, thread)));
		out->list.items[number].period += tally.weight.period;
	}
	vec_sort(&out->list, heaviest_thread_first);
	return NULL;
}
