#include "record/sideband/tracker.h"

#include <time.h>

#include "capture/watch.h"

#define POLL_INTERVAL (100 * NS_PER_MS)

struct error *ledger_init(struct ledger *ledger, const struct session *session)
{
	const struct record_settings *settings = session->settings;
	struct recording_origin origin = {
		.arch = arch_of_host(),
		.monotonic_clock = settings->sampling.clock == CLOCK_MONOTONIC,
		.live = true,
		.embedded = session->list->system->embedded,
	};

	ledger->session = session;
	ledger->tracks = plan_unwinds(&session->plan) || wants_annex(settings);
	ledger->sources = (struct name_sources){ .vmlinux = settings->vmlinux,
						 .guest = settings->guest,
						 .buildid_dir = settings->buildid_dir,
						 .progress = settings->tell };
	return tracker_init(&ledger->tracker, &ledger->sources, &origin);
}

void ledger_release(struct ledger *ledger)
{
	tracker_release(&ledger->tracker);
	buffer_release(&ledger->applied);
	buffer_release(&ledger->history);
	buffer_release(&ledger->early);
	vec_release(&ledger->waiting);
}

bool ledger_follows(const struct record *record)
{
	return record->type == RECORD_MMAP2 || record->type == RECORD_MMAP ||
	       record->type == RECORD_COMM || record->type == RECORD_FORK ||
	       record->type == RECORD_EXIT || record->type == RECORD_KSYMBOL;
}

/* Every event's samples begin with the same fields, up to the time. */
static uint64_t time_of(const struct session *session, const struct record *record)
{
	const struct sample_layout *layout = &session->layouts.items[session->plan.tracking];
	struct cursor body = record->body;
	struct sample where;

	if (record->type == RECORD_SAMPLE) {
		cursor_skip(&body, layout->time);
		return cursor_u64(&body);
	}
	return ledger_follows(record) && sample_read_trailer(layout, record, &where) ? where.time
										     : 0;
}

static struct error *apply(struct ledger *ledger, const struct record *record, uint64_t time)
{
	if (ledger->keeps_history)
		copy_record(&ledger->applied, record);
	return ledger->tracks ? tracker_apply(&ledger->tracker, record, time) : NULL;
}

struct error *ledger_take_existing(struct ledger *ledger, const struct buffer *records)
{
	struct cursor in = records_in(records);

	for (struct record record; next_record(&in, &record);)
		TRY(apply(ledger, &record, 0));
	if (ledger->keeps_history)
		buffer_add(&ledger->history, records->data, records->size);
	return NULL;
}

struct error *ledger_take_applied(struct ledger *ledger, const struct buffer *records)
{
	struct cursor in = records_in(records);

	for (struct record record; next_record(&in, &record);)
		TRY(apply(ledger, &record, time_of(ledger->session, &record)));
	timeline_seal(ledger->tracker.timeline);
	return NULL;
}

bool ledger_poll(struct ledger *ledger, bool at_once)
{
	uint64_t now = monotonic_now();

	if (now < ledger->next_poll && !at_once)
		return false;
	objects_poll(ledger->tracker.objects);
	ledger->next_poll = now + POLL_INTERVAL;
	return true;
}

static struct error *collect(struct ledger *ledger, const struct buffer *chunk)
{
	struct cursor in = records_in(chunk);

	for (struct record record; next_record(&in, &record);) {
		uint64_t time = time_of(ledger->session, &record);

		ledger->newest = MAX(ledger->newest, time);
		if (ledger_follows(&record))
			TRY_ALLOC(vec_push(
				&ledger->waiting,
				(struct waiting_record){ time, ledger->arrivals++, record }));
	}
	return NULL;
}

static int compare_waiting(const void *left, const void *right)
{
	const struct waiting_record *a = left, *b = right;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->arrival, b->arrival);
}

struct error *ledger_take_round(struct ledger *ledger, const struct round *round)
{
	uint64_t settled = ledger->newest, first_arrival = ledger->arrivals;
	size_t still_waiting = 0;

	for (size_t i = 0; round && i < round->chunk_count; i++)
		TRY(collect(ledger, &round->chunks[i]));
	vec_sort(&ledger->waiting, compare_waiting);
	buffer_add(&ledger->history, ledger->early.data, ledger->early.size);
	ledger->early.size = 0;
	ledger->settled_history = ledger->history.size;
	vec_for_each(entry, &ledger->waiting) {
		if (entry->time > settled) {
			ledger->waiting.items[still_waiting++] = *entry;
			continue;
		}
		TRY(apply(ledger, &entry->record, entry->time));
		if (ledger->keeps_history)
			copy_record(entry->arrival < first_arrival ? &ledger->history
								   : &ledger->early,
				    &entry->record);
	}
	ledger->waiting.count = still_waiting;
	timeline_seal(ledger->tracker.timeline);
	return NULL;
}
