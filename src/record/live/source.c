#include "record/live/source.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "record/session/dedup.h"
#include "record/session/describe.h"
#include "record/session/rounds.h"
#include "record/sideband/synthesize_lazy.h"

/* Beyond this the rings are left to fill, and the kernel counts what they drop. */
#define LARGEST_BACKLOG (256 * MIB)

/* A round is complete once another has followed it, so each gathering takes two. */
enum { ROUNDS = 2, BACKLOG_PAUSE_MS = 50, MOST_DUPLICATES = 16384 };

struct live_source {
	struct feed feed; /* first: its calls find the rest by it */
	struct session session;
	struct payloads payloads;
	struct lazy_synthesis lazy_synthesis;
	struct dedup dedup;

	pthread_t drainer;
	bool drains;
	int stop; /* an eventfd for the drainer */
	atomic_bool hung_up;
	pthread_mutex_t lock; /* for the rings' contents and `filling` */
	struct buffer *filling; /* one for each ring, as in each round */

	/* What the feed hands out: made-up records, then each round's chunks and its marker. */
	struct buffer *parts;
	size_t part_count, next_part;
};

static size_t ring_count(const struct live_source *live)
{
	return live->session.rings.all.count;
}

static struct buffer *round_chunks(const struct live_source *live, size_t round)
{
	return live->parts + 1 + round * (ring_count(live) + 1);
}

static MUST_USE struct error *describe(struct feed *feed, struct recording *recording)
{
	struct live_source *live = (struct live_source *)feed;
	const struct session *session = &live->session;
	struct written_events events = { session->written.items, session->written.count };
	struct payloads *payloads = &live->payloads;

	/* The attributes as opened: the pipeline unwinds stack copies by itself. */
	for (size_t i = 0; i < events.count; i++)
		TRY(recording_add_event(recording, &session->list->events.items[i].attr,
					cursor_over(events.items[i].ids,
						    events.items[i].id_count * sizeof(uint64_t),
						    false)));
	TRY(describe_recording(session, payloads));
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

static struct bytes next_part(struct feed *feed)
{
	struct live_source *live = (struct live_source *)feed;

	while (live->next_part < live->part_count) {
		const struct buffer *part = &live->parts[live->next_part++];

		if (part->size)
			return (struct bytes){ (const uint8_t *)part->data, part->size };
	}
	return (struct bytes){ 0 };
}

/* False if too much is waiting already. Lack of memory shows in the chunks. */
static bool drain_ahead(struct live_source *live)
{
	size_t backlog = 0;

	pthread_mutex_lock(&live->lock);
	for (size_t i = 0; i < ring_count(live); i++)
		backlog += live->filling[i].size;
	if (backlog < LARGEST_BACKLOG)
		error_free(rings_drain(&live->session.rings, live->filling, false, NULL));
	pthread_mutex_unlock(&live->lock);
	return backlog < LARGEST_BACKLOG;
}

static void *run_drainer(void *argument)
{
	struct live_source *live = argument;
	struct rings *rings = &live->session.rings;
	struct pollfd *stop = &rings->polls[rings->all.count];

	*stop = (struct pollfd){ .fd = live->stop, .events = POLLIN };
	while (!stop->revents) {
		poll(rings->polls, rings->all.count + 1, -1);
		live->hung_up = !rings_note_hangups(rings);
		while (!drain_ahead(live) && poll(stop, 1, BACKLOG_PAUSE_MS) <= 0)
			continue;
	}
	return NULL;
}

static MUST_USE struct error *start_drainer(struct live_source *live)
{
	live->stop = eventfd(0, EFD_CLOEXEC);

	int code = live->stop < 0 ? errno : thread_start(&live->drainer, run_drainer, live);
	live->drains = !code;
	return code ? error_system(code, "cannot start a thread") : NULL;
}

static MUST_USE struct error *make_buffers(struct live_source *live)
{
	size_t count = 1 + ROUNDS * (ring_count(live) + 1);

	live->filling = calloc(ring_count(live), sizeof(*live->filling));
	live->parts = calloc(count, sizeof(*live->parts));
	TRY_ALLOC(live->filling && live->parts);
	live->part_count = live->next_part = count;
	for (size_t round = 0; round < ROUNDS; round++) {
		struct buffer *marker = &round_chunks(live, round)[ring_count(live)];

		record_end(marker, record_begin(marker, RECORD_FINISHED_ROUND, 0));
		TRY_ALLOC(!marker->failed);
	}
	return NULL;
}

struct error *live_open(const struct record_settings *settings, struct event_list *events,
			struct notes *notes, struct live_source **out)
{
	AUTO(live_source) *live = calloc(1, sizeof(*live));
	TRY_ALLOC(live);

	struct session *session = &live->session;
	*live = (struct live_source){ .feed = { .describe = describe, .next = next_part },
				      .session = { .settings = settings, .list = events },
				      .stop = -1,
				      .lock = PTHREAD_MUTEX_INITIALIZER };
	TRY(target_resolve(events->system, &settings->target, &session->target));
	if (session->target.kind == TARGET_COMMAND)
		return error_explain(error_new(ERROR_USAGE, "nothing to watch"),
				     "Give a process (-p PID), or -a for everything.");
	TRY(session_open(session, notes));
	TRY(make_buffers(live));
	session_start(session);
	TRY(start_drainer(live));
	TRY(lazy_synthesis_begin(&live->lazy_synthesis, session, notes));
	*out = TAKE(live);
	return NULL;
}

void live_source_free(struct live_source *live)
{
	if (live->drains && !eventfd_write(live->stop, 1))
		pthread_join(live->drainer, NULL);
	cleanup_descriptor(&live->stop);
	for (size_t i = 0; live->filling && i < ring_count(live); i++)
		buffer_release(&live->filling[i]);
	for (size_t i = 0; i < live->part_count; i++)
		buffer_release(&live->parts[i]);
	free(live->filling);
	free(live->parts);
	lazy_synthesis_release(&live->lazy_synthesis);
	dedup_release(&live->dedup);
	payloads_release(&live->payloads);
	session_release(&live->session);
	free(live);
}

struct feed *live_feed(struct live_source *live)
{
	return &live->feed;
}

uint64_t live_start_time(const struct live_source *live)
{
	return live->lazy_synthesis.began;
}

static void swap_buffers(struct buffer *a, struct buffer *b)
{
	struct buffer former = *a;

	*a = *b;
	*b = former;
}

/* The room that one backlog needed is not kept for good. */
static void empty_chunk(struct buffer *chunk)
{
	if (chunk->capacity > 4 * chunk->size + MIB)
		buffer_release(chunk);
	chunk->size = 0;
}

static MUST_USE struct error *take_rounds(struct live_source *live)
{
	struct buffer *first = round_chunks(live, 0), *second = round_chunks(live, 1);

	pthread_mutex_lock(&live->lock);
	for (size_t i = 0; i < ring_count(live); i++) {
		empty_chunk(&first[i]);
		empty_chunk(&second[i]);
		swap_buffers(&first[i], &live->filling[i]);
	}

	struct error *error = rings_drain(&live->session.rings, first, false, NULL);
	if (!error)
		error = rings_drain(&live->session.rings, second, false, NULL);
	pthread_mutex_unlock(&live->lock);
	return error;
}

static MUST_USE struct error *remove_duplicates(struct live_source *live, struct buffer *chunks)
{
	/* Most of these threads have ended. Of the others' two copies, either may be heard anew. */
	if (live->dedup.threads.count > MOST_DUPLICATES)
		dedup_release(&live->dedup);
	for (size_t i = 0; i < ring_count(live); i++)
		TRY(dedup_note_forks(&live->dedup, &chunks[i]));
	for (size_t i = 0; i < ring_count(live); i++)
		TRY(dedup_remove(&live->dedup, &live->session, &chunks[i]));
	return NULL;
}

struct error *live_gather(struct live_source *live)
{
	TRY(take_rounds(live));
	for (size_t round = 0; round < ROUNDS && live->session.has_late_threads; round++)
		TRY(remove_duplicates(live, round_chunks(live, round)));
	live->next_part = 0;
	return lazy_synthesis_describe(&live->lazy_synthesis, live->parts + 1, live->part_count - 1,
				       live->parts);
}

struct error *live_stop(struct live_source *live)
{
	opened_events_enable(&live->session.opened_events, NULL, false);
	live->feed.closed = true;
	if (live_target_has_ended(live))
		session_explain_hangup(&live->session, live->lazy_synthesis.notes);
	target_explain_missed(live->session.list->system, &live->session.target,
			      live->lazy_synthesis.notes);
	TRY(live_gather(live));
	session_compose_losses(&live->session, live->parts);
	return live->parts->failed ? error_no_memory() : NULL;
}

bool live_target_has_ended(struct live_source *live)
{
	return live->hung_up && live->session.target.kind == TARGET_THREADS;
}
