#include "record/sideband/tracker.h"

#include "base/clock.h"

#define POLL_INTERVAL (100 * NS_PER_MS)

struct error *sideband_tracker_init(struct sideband_tracker *sideband,
				    const struct session *session)
{
	const struct record_settings *settings = session->settings;
	struct recording_origin origin = {
		.arch = arch_of_host(),
		.monotonic_clock = settings->sampling.clock == CLOCK_MONOTONIC,
		.live = true,
		.embedded = session->list->system->embedded,
	};

	sideband->session = session;
	sideband->builds_maps = session->plan.unwinds || embeds_symbols(settings);
	sideband->symbols = (struct symbol_options){ .vmlinux = settings->vmlinux,
						     .guest = settings->guest,
						     .buildid_dir = settings->buildid_dir,
						     .progress = settings->tell };
	return tracker_init(&sideband->tracker, &sideband->symbols, &origin);
}

void sideband_tracker_release(struct sideband_tracker *sideband)
{
	tracker_release(&sideband->tracker);
	lives_release(&sideband->lives);
	buffer_release(&sideband->applied);
	buffer_release(&sideband->history);
	buffer_release(&sideband->ahead);
	vec_release(&sideband->waiting);
}

bool sideband_tracker_follows(const struct record *record)
{
	return record->type == RECORD_MMAP2 || record->type == RECORD_MMAP ||
	       record->type == RECORD_COMM || record->type == RECORD_FORK ||
	       record->type == RECORD_EXIT || record->type == RECORD_KSYMBOL ||
	       record->type == RECORD_NAMESPACES || record->type == RECORD_CGROUP;
}

/* Every event's samples begin with the same fields, up to the time. */
static uint64_t time_of(const struct session *session, const struct record *record)
{
	const struct sample_layout *layout = &session->layouts.items[session->plan.sideband_event];
	struct cursor body = record->body;
	struct sample where;

	if (record->type == RECORD_SAMPLE) {
		cursor_skip(&body, layout->time);
		return cursor_u64(&body);
	}
	return sideband_tracker_follows(record) && sample_read_trailer(layout, record, &where)
		       ? where.time
		       : 0;
}

static MUST_USE struct error *apply(struct sideband_tracker *sideband, const struct record *record,
				    uint64_t time)
{
	if (sideband->keeps_history)
		copy_record(&sideband->applied, record);
	return sideband->builds_maps ? tracker_apply(&sideband->tracker, record, time) : NULL;
}

struct error *sideband_tracker_apply(struct sideband_tracker *sideband,
				     const struct buffer *records)
{
	chunk_for_each(record, records)
		TRY(apply(sideband, &record, time_of(sideband->session, &record)));
	if (sideband->keeps_history)
		buffer_add(&sideband->history, records->data, records->size);
	return NULL;
}

bool sideband_tracker_poll(struct sideband_tracker *sideband, bool at_once)
{
	uint64_t now = monotonic_now();

	if (now < sideband->next_poll && !at_once)
		return false;
	dsos_poll(sideband->tracker.dsos);
	sideband->next_poll = now + POLL_INTERVAL;
	return true;
}

static MUST_USE struct error *collect(struct sideband_tracker *sideband, const struct buffer *chunk)
{
	chunk_for_each(record, chunk) {
		uint64_t time = time_of(sideband->session, &record);

		sideband->newest = MAX(sideband->newest, time);
		if (sideband_tracker_follows(&record))
			TRY_ALLOC(vec_push(&sideband->waiting,
					   (struct waiting_record){ .time = time,
								    .arrival = sideband->arrivals++,
								    .record = record }));
	}
	return NULL;
}

static int compare_waiting(const void *left, const void *right)
{
	const struct waiting_record *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->arrival, b->arrival);
}

struct error *sideband_tracker_take_round(struct sideband_tracker *sideband,
					  const struct buffer *chunks, size_t count)
{
	uint64_t settled = sideband->newest, first_arrival = sideband->arrivals;
	size_t still_waiting = 0;

	for (size_t i = 0; i < count; i++)
		TRY(collect(sideband, &chunks[i]));
	vec_sort(&sideband->waiting, compare_waiting);
	buffer_add(&sideband->history, sideband->ahead.data, sideband->ahead.size);
	sideband->ahead.size = 0;
	sideband->settled_history = sideband->history.size;
	vec_for_each(entry, &sideband->waiting) {
		if (entry->time > settled) {
			sideband->waiting.items[still_waiting++] = *entry;
			continue;
		}
		TRY(apply(sideband, &entry->record, entry->time));
		if (sideband->session->target.kind != TARGET_CPUS)
			TRY(lives_apply(&sideband->lives, &entry->record));
		if (sideband->keeps_history)
			copy_record(entry->arrival < first_arrival ? &sideband->history
								   : &sideband->ahead,
				    &entry->record);
	}
	sideband->waiting.count = still_waiting;
	map_history_seal(sideband->tracker.maps);
	return NULL;
}
