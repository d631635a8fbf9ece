#include "record/run/call_trigger.h"

#include <inttypes.h>

#include "base/sort.h"
#include "base/text.h"
#include "record/session/calls.h"
#include "record/session/rounds.h"

/* Threads and frames that a pairer may know. A call is missed only if it outlasts so many. */
enum { GENERATION_SIZE = 32768 };

static MUST_USE struct error *judge(void *context, struct timed_call *call,
				    enum call_outcome outcome)
{
	struct call_trigger *trigger = context;

	if (outcome == CALL_TIMED && call->duration > MAX(trigger->session->settings->snapshot_over,
							  trigger->slowest.duration))
		trigger->slowest = *call;
	return NULL;
}

static void begin_pairer(struct call_trigger *trigger, size_t index)
{
	call_pairer_release(&trigger->pairers[index]);
	trigger->pairers[index] = (struct call_pairer){ .context = trigger, .call_ended = judge };
	call_pairer_init(&trigger->pairers[index]);
	trigger->newer = index;
}

struct error *call_trigger_init(struct call_trigger *trigger, const struct session *session)
{
	trigger->session = session;
	trigger->probes.arch = arch_of_host();
	for (size_t i = 0; i < COUNT_OF(trigger->pairers); i++)
		begin_pairer(trigger, i);
	vec_for_each(event, &session->list->events)
		TRY(call_probes_add_event(&trigger->probes, event->name, &event->attr));
	return NULL;
}

void call_trigger_release(struct call_trigger *trigger)
{
	for (size_t i = 0; i < COUNT_OF(trigger->pairers); i++)
		call_pairer_release(&trigger->pairers[i]);
	call_probes_release(&trigger->probes);
	buffer_release(&trigger->records);
	vec_release(&trigger->seen);
}

/* False unless it is a hit, a switch or a loss. */
static bool read_event(const struct call_trigger *trigger, const struct record *record,
		       struct seen_event *out)
{
	size_t event = session_event_of(trigger->session, record);
	const struct sample_layout *layout = &trigger->session->layouts.items[event];
	struct sample_tail tail;
	struct sample where;

	if (record->type != RECORD_SAMPLE)
		return sample_read_trailer(layout, record, &where) &&
		       thread_event_read(record, &where, &out->event);
	return trigger->probes.of_event.items[event].roles && sample_read(layout, record, &where) &&
	       sample_read_tail(layout, record, &tail) &&
	       call_hit_read(&trigger->probes, event, &tail, &out->hit) &&
	       thread_event_read(record, &where, &out->event);
}

static MUST_USE struct error *look_into(struct call_trigger *trigger, const struct rings *rings,
					struct ring *ring)
{
	trigger->records.size = 0;
	TRY(ring_peek(rings, ring, &trigger->records));
	calls_mark_gap(trigger->session, ring, trigger->last_poll, &trigger->records);
	TRY_ALLOC(!trigger->records.failed);
	chunk_for_each(record, &trigger->records) {
		struct seen_event seen = { 0 };

		if (read_event(trigger, &record, &seen))
			TRY_ALLOC(vec_push(&trigger->seen, seen));
	}
	return NULL;
}

static MUST_USE struct error *pair_event(struct call_trigger *trigger,
					 const struct seen_event *seen)
{
	const struct call_pairer *newer = &trigger->pairers[trigger->newer];

	for (size_t i = 0; i < COUNT_OF(trigger->pairers); i++) {
		struct call_pairer *pairer = &trigger->pairers[i];

		TRY(seen->hit.roles ? call_pairer_take_hit(pairer, &seen->event, &seen->hit)
				    : call_pairer_take(pairer, &seen->event, 0));
		if (seen->event.kind == THREAD_EVENTS_LOST)
			losses_forget(&pairer->tracker.losses);
	}
	if (newer->tracker.threads.count + newer->open.count + newer->open_count > GENERATION_SIZE)
		begin_pairer(trigger, !trigger->newer);
	return NULL;
}

struct error *call_trigger_poll(struct call_trigger *trigger, struct rings *rings)
{
	if (!trigger->session)
		return NULL;

	uint64_t now = session_now(trigger->session);
	size_t done = 0;

	vec_for_each(ring, &rings->all)
		if (ring->backward)
			TRY(look_into(trigger, rings, ring));

	struct seen_event *seen = trigger->seen.items;
	TRY_ALLOC(sort_by_first_word(seen, trigger->seen.count, sizeof(*seen)));
	for (; done < trigger->seen.count && seen[done].event.time <= now; done++)
		TRY(pair_event(trigger, &seen[done]));
	trigger->last_poll = now;
	trigger->seen.count -= done;
	if (done)
		memmove(seen, seen + done, trigger->seen.count * sizeof(*seen));
	return NULL;
}

void call_trigger_note_snapshot(struct call_trigger *trigger, uint64_t whole_since)
{
	uint64_t previous = trigger->last_snapshot;

	trigger->last_snapshot = trigger->last_poll;
	if (!call_trigger_fires(trigger))
		return;

	const struct record_settings *settings = trigger->session->settings;
	const struct timed_call *call = &trigger->slowest;
	AUTO_FREE char *line = text_format("snapshot: a call of %s took %.3f ms",
					   textset_text(&trigger->probes.targets, call->target),
					   (double)call->duration / (double)NS_PER_MS);

	if (line && settings->tell)
		settings->tell(line);
	trigger->snapshots++;
	trigger->cut_snapshots += whole_since > call->start;
	trigger->split_snapshots += settings->rotation.on_signal && previous > call->start;
	trigger->slowest.duration = 0;
}

void call_trigger_explain(const struct call_trigger *trigger, struct notes *notes)
{
	if (trigger->session && !trigger->snapshots)
		notes_add(notes, "no call set off --snapshot-over, so only the end is recorded");
	if (trigger->cut_snapshots)
		notes_add(notes,
			  "in %" PRIu64 " of %" PRIu64
			  " snapshots, the start of the slow call had been overwritten\n"
			  "Record with a larger -m.",
			  trigger->cut_snapshots, trigger->snapshots);
	if (trigger->split_snapshots)
		notes_add(
			notes,
			"in %" PRIu64 " of %" PRIu64
			" snapshots, the slow call began in the file before, so no report can time it\n"
			"Slow calls overlapped. Record without --switch-output.",
			trigger->split_snapshots, trigger->snapshots);
}
