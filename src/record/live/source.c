#include "record/live/source.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "capture/probe_heirs.h"
#include "os/priority.h"
#include "record/session/rounds.h"

/* Beyond this the rings are left to fill, and the kernel counts what they drop. */
#define LARGEST_BACKLOG (256 * MIB)

/* The stream holds a round back until another follows, so each batch has two. */
enum { ROUNDS = 2, BACKLOG_PAUSE_MS = 50, MOST_DUPLICATES = 16384 };

static size_t ring_count(const struct live_source *source)
{
	return source->session->rings.all.count;
}

static struct buffer *round_chunks(const struct live_source *source, size_t round)
{
	return source->parts + 1 + round * (ring_count(source) + 1);
}

static MUST_USE struct error *describe(struct record_feed *feed, struct recording *recording)
{
	struct live_source *source = (struct live_source *)feed;
	const struct session *session = source->session;
	struct written_events events = { session->written.items, session->written.count };
	struct payloads *payloads = &source->payloads;

	for (size_t i = 0; i < events.count; i++)
		TRY(recording_add_event(recording, &events.items[i].attr,
					cursor_over(events.items[i].ids,
						    events.items[i].id_count * sizeof(uint64_t),
						    false)));
	TRY(session_describe(session, payloads));
	describe_events(events, 1, payloads_set(payloads, FEATURE_EVENT_DESC));
	describe_groups(events, payloads);
	for (size_t i = 0; i < FEATURE_LIMIT; i++) {
		struct buffer *payload = &payloads->of[i];

		if (payloads->has[i])
			recording->features[i] =
				(struct bytes){ (const uint8_t *)buffer_as_text(payload),
						payload->size };
		TRY_ALLOC(!payload->failed);
	}
	return NULL;
}

static struct bytes next_part(struct record_feed *feed)
{
	struct live_source *source = (struct live_source *)feed;

	while (source->next_part < source->part_count) {
		const struct buffer *part = &source->parts[source->next_part++];

		if (part->size)
			return (struct bytes){ (const uint8_t *)part->data, part->size };
	}
	return (struct bytes){ 0 };
}

/* Returns false if too much is waiting already. A failed allocation is marked in the buffer. */
static bool drain_ahead(struct live_source *source)
{
	size_t backlog = 0;

	HOLD_LOCK(&source->lock);
	for (size_t i = 0; i < ring_count(source); i++)
		backlog += source->filling[i].size;
	if (backlog < LARGEST_BACKLOG)
		error_free(rings_drain(&source->session->rings, source->filling, false, NULL));
	return backlog < LARGEST_BACKLOG;
}

static void *run_drainer(void *argument)
{
	struct live_source *source = argument;
	struct rings *rings = &source->session->rings;
	struct pollfd *stop = &rings->polls[rings->all.count];

	*stop = (struct pollfd){ .fd = source->stop, .events = POLLIN };
	while (!stop->revents) {
		poll(rings->polls, rings->all.count + 1, -1);
		source->hung_up = !rings_note_hangups(rings);
		while (!drain_ahead(source) && poll(stop, 1, BACKLOG_PAUSE_MS) <= 0)
			continue;
	}
	return NULL;
}

static MUST_USE struct error *make_buffers(struct live_source *source)
{
	size_t count = 1 + ROUNDS * (ring_count(source) + 1);

	TRY_ALLOC(source->parts = calloc(count + ring_count(source), sizeof(*source->parts)));
	source->filling = source->parts + count;
	source->part_count = source->next_part = count;
	for (size_t round = 0; round < ROUNDS; round++) {
		struct buffer *marker = &round_chunks(source, round)[ring_count(source)];

		record_end(marker, record_begin(marker, RECORD_FINISHED_ROUND, 0));
		TRY_ALLOC(!marker->failed);
	}
	return NULL;
}

struct error *live_source_start(struct live_source *source, struct session *session,
				struct notes *notes)
{
	*source = (struct live_source){ .feed = { .describe = describe, .next = next_part },
					.session = session,
					.notes = notes,
					.stop = eventfd(0, EFD_CLOEXEC),
					.lock = PTHREAD_MUTEX_INITIALIZER };
	if (source->stop < 0)
		return error_system(errno, "cannot start a thread");
	TRY(make_buffers(source));
	if (session->plan.unwinds)
		TRY(live_unwinding_init(&source->unwinding, session));
	session_start(session);
	TRY(thread_spawn(&source->drainer, run_drainer, source));
	TRY(priority_take_realtime(source->drainer.id, session->settings->realtime_priority));
	return lazy_synthesis_begin(&source->synthesis, session, notes);
}

void live_source_release(struct live_source *source)
{
	if (!source->session)
		return;
	if (!eventfd_write(source->stop, 1))
		error_free(thread_join(&source->drainer));
	cleanup_descriptor(&source->stop);
	for (size_t i = 0; source->parts && i < source->part_count + ring_count(source); i++)
		buffer_release(&source->parts[i]);
	free(source->parts);
	lazy_synthesis_release(&source->synthesis);
	live_unwinding_release(&source->unwinding);
	dedup_release(&source->dedup);
	payloads_release(&source->payloads);
}

/* The room that one backlog needed is not kept for good. */
static void empty_chunk(struct buffer *chunk)
{
	if (chunk->capacity > 4 * chunk->size + MIB)
		buffer_release(chunk);
	chunk->size = 0;
}

static MUST_USE struct error *take_rounds(struct live_source *source)
{
	struct buffer *first = round_chunks(source, 0), *second = round_chunks(source, 1);

	HOLD_LOCK(&source->lock);
	for (size_t i = 0; i < ring_count(source); i++) {
		empty_chunk(&first[i]);
		empty_chunk(&second[i]);

		struct buffer emptied = first[i];
		first[i] = source->filling[i];
		source->filling[i] = emptied;
	}

	TRY(rings_drain(&source->session->rings, first, false, NULL));
	return rings_drain(&source->session->rings, second, false, NULL);
}

/* A note with counts in it would be there once for each batch, so it waits for the last. */
static void explain_python(const struct live_source *source)
{
	struct python_tally tally = { 0 };

	round_unwinder_count_python(&source->unwinding.unwinder, &tally);
	if (!source->feed.closed)
		tally.unread = 0;
	python_tally_explain(&tally, source->notes);
}

struct error *live_source_gather(struct live_source *source)
{
	TRY(take_rounds(source));
	source->next_part = 0;
	TRY(lazy_synthesis_run(&source->synthesis, source->parts + 1, source->part_count - 1,
			       source->parts));
	if (source->session->plan.unwinds)
		TRY(live_unwinding_run(&source->unwinding, source->parts, round_chunks(source, 0),
				       round_chunks(source, 1)));
	explain_python(source);
	for (size_t round = 0; round < ROUNDS && source->session->has_late_threads; round++) {
		/* Bounds the memory. A thread that still runs may then have its other copy kept. */
		if (source->dedup.births.count > MOST_DUPLICATES)
			dedup_release(&source->dedup);
		TRY(dedup_note_forks(&source->dedup, round_chunks(source, round),
				     ring_count(source)));
		TRY(dedup_remove(&source->dedup, source->session, round_chunks(source, round)));
	}
	return NULL;
}

struct error *live_source_stop(struct live_source *source)
{
	const struct session *session = source->session;

	opened_events_enable(&session->opened, NULL, false);
	source->feed.closed = true;
	target_explain_missed(session->list->system, &session->target, source->notes);
	probe_heirs_explain(session->opened.heirs, source->notes);
	TRY(live_source_gather(source));
	session_compose_losses(session, source->parts);
	return source->parts->failed ? error_no_memory() : NULL;
}
