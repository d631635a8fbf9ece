#include "record/sideband/synthesize_lazy.h"

#include "capture/watch.h"
#include "record/session/rounds.h"
#include "record/sideband/synthesize.h"

/* Until START_ENDS, no list of maps may take longer than HURRIED_LISTING. */
#define START_ENDS (500 * NS_PER_MS)
#define HURRIED_LISTING (25 * NS_PER_MS)
#define DOUBT_INTERVAL (10 * NS_PER_SECOND)

enum { PID_LIMIT = 1 << 22, KNOWN_WORDS = PID_LIMIT / 64, MOST_NOTES = 16 };

/* Whether it was unknown until now. The idle task and pids of other namespaces count as known. */
static bool learn(struct newcomers *newcomers, int32_t pid)
{
	if (pid <= 0 || pid >= PID_LIMIT || newcomers->known[pid / 64] & BIT(pid % 64))
		return false;
	newcomers->known[pid / 64] |= BIT(pid % 64);
	return true;
}

static bool is_starting(const struct newcomers *newcomers)
{
	return monotonic_now() - newcomers->began < START_ENDS;
}

static struct error *describe(struct newcomers *newcomers, int32_t pid)
{
	SCOPED(notes) one_too_many = { 0 };
	struct partial_listing listing = {
		.records = &newcomers->records,
		.notes = newcomers->notes->texts.count < MOST_NOTES ? newcomers->notes
								    : &one_too_many,
		.hurry = is_starting(newcomers) ? monotonic_now() + HURRIED_LISTING : 0,
	};

	if (newcomers->longest_listing)
		listing.hurry = monotonic_now() + newcomers->longest_listing;
	TRY(describe_process(newcomers->session, pid, &listing));
	TRY_ALLOC(!listing.cut_short || newcomers->longest_listing ||
		  vec_push(&newcomers->postponed, pid));
	return NULL;
}

static struct error *meet(struct newcomers *newcomers, int32_t pid)
{
	return learn(newcomers, pid) ? describe(newcomers, pid) : NULL;
}

struct error *newcomers_init(struct newcomers *newcomers, const struct session *session,
			     uint64_t longest_listing, struct notes *notes)
{
	*newcomers =
		(struct newcomers){ session, notes, calloc(KNOWN_WORDS, sizeof(uint64_t)),
				    .began = monotonic_now(), .longest_listing = longest_listing };
	TRY_ALLOC(newcomers->known);
	return NULL;
}

struct error *newcomers_begin(struct newcomers *newcomers, const struct session *session,
			      struct notes *notes)
{
	TRY(newcomers_init(newcomers, session, 0, notes));
	TRY(describe_kernel(session, &(struct partial_listing){ &newcomers->records, notes }));
	if (!session->target.by_user)
		vec_for_each(thread, &session->target.threads.ids)
			TRY(meet(newcomers, thread->pid));
	return NULL;
}

/* A child starts with its parent's maps. If the parent has gone, only the child can show them. */
static struct error *meet_family(struct newcomers *newcomers, const struct record *record)
{
	size_t size = newcomers->records.size;
	struct task_record fork;

	if (!task_record_read(record, &fork))
		return NULL;

	bool parent_is_new = learn(newcomers, fork.parent_pid);
	if (parent_is_new)
		TRY(describe(newcomers, fork.parent_pid));
	if (!parent_is_new || newcomers->records.size > size)
		learn(newcomers, fork.pid);
	return NULL;
}

static struct error *meet_forks(struct newcomers *newcomers, const struct buffer *chunk)
{
	struct cursor in = records_in(chunk);

	for (struct record record; next_record(&in, &record);) {
		newcomers->doubts |= record.type == RECORD_LOST;
		if (record.type == RECORD_FORK)
			TRY(meet_family(newcomers, &record));
	}
	return NULL;
}

/* Every event's samples begin with the same fields, and the time follows the pid and tid. */
static struct error *meet_sampled(struct newcomers *newcomers, const struct buffer *chunk)
{
	size_t pid_offset = newcomers->session->layouts.items[0].time - sizeof(uint64_t);
	struct cursor in = records_in(chunk);

	for (struct record record; next_record(&in, &record);) {
		if (record.type == RECORD_SAMPLE)
			cursor_skip(&record.body, pid_offset);
		else if (record.type != RECORD_MMAP2 && record.type != RECORD_COMM)
			continue;
		TRY(meet(newcomers, (int32_t)cursor_u32(&record.body)));
	}
	return NULL;
}

/* After a loss each process is described afresh, but seldom: that is work, and may lose more. */
static void settle_doubts(struct newcomers *newcomers)
{
	uint64_t now = monotonic_now();

	if (!newcomers->doubts || now - newcomers->last_doubt < DOUBT_INTERVAL)
		return;
	for (size_t i = 0; i < KNOWN_WORDS; i++)
		if (newcomers->known[i])
			newcomers->known[i] = 0;
	newcomers->doubts = false;
	newcomers->last_doubt = now;
}

struct error *newcomers_describe(struct newcomers *newcomers, const struct buffer *chunks,
				 size_t count, struct buffer *out)
{
	settle_doubts(newcomers);
	while (newcomers->postponed.count && !is_starting(newcomers))
		TRY(describe(newcomers, newcomers->postponed.items[--newcomers->postponed.count]));
	for (size_t i = 0; i < count; i++)
		TRY(meet_forks(newcomers, &chunks[i]));
	for (size_t i = 0; i < count; i++)
		TRY(meet_sampled(newcomers, &chunks[i]));
	buffer_release(out);
	*out = newcomers->records;
	newcomers->records = (struct buffer){ 0 };
	return out->failed ? error_no_memory() : NULL;
}

void newcomers_release(struct newcomers *newcomers)
{
	free(TAKE(newcomers->known));
	vec_release(&newcomers->postponed);
	buffer_release(&newcomers->records);
}
