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
static bool learn(struct lazy_synthesis *lazy_synthesis, int32_t pid)
{
	if (pid <= 0 || pid >= PID_LIMIT || lazy_synthesis->known[pid / 64] & BIT(pid % 64))
		return false;
	lazy_synthesis->known[pid / 64] |= BIT(pid % 64);
	return true;
}

static bool is_starting(const struct lazy_synthesis *lazy_synthesis)
{
	return monotonic_now() - lazy_synthesis->began < START_ENDS;
}

static MUST_USE struct error *describe(struct lazy_synthesis *lazy_synthesis, int32_t pid)
{
	SCOPED(notes) one_too_many = { 0 };
	struct partial_listing listing = {
		.records = &lazy_synthesis->records,
		.notes = lazy_synthesis->notes->texts.count < MOST_NOTES ? lazy_synthesis->notes
									 : &one_too_many,
		.hurry = is_starting(lazy_synthesis) ? monotonic_now() + HURRIED_LISTING : 0,
	};

	if (lazy_synthesis->longest_listing)
		listing.hurry = monotonic_now() + lazy_synthesis->longest_listing;
	TRY(describe_process(lazy_synthesis->session, pid, &listing));
	TRY_ALLOC(!listing.cut_short || lazy_synthesis->longest_listing ||
		  vec_push(&lazy_synthesis->postponed, pid));
	return NULL;
}

static MUST_USE struct error *meet(struct lazy_synthesis *lazy_synthesis, int32_t pid)
{
	return learn(lazy_synthesis, pid) ? describe(lazy_synthesis, pid) : NULL;
}

struct error *lazy_synthesis_init(struct lazy_synthesis *lazy_synthesis,
				  const struct session *session, uint64_t longest_listing,
				  struct notes *notes)
{
	*lazy_synthesis = (struct lazy_synthesis){ .session = session,
						   .notes = notes,
						   .known = calloc(KNOWN_WORDS, sizeof(uint64_t)),
						   .began = monotonic_now(),
						   .longest_listing = longest_listing };
	TRY_ALLOC(lazy_synthesis->known);
	return NULL;
}

struct error *lazy_synthesis_begin(struct lazy_synthesis *lazy_synthesis,
				   const struct session *session, struct notes *notes)
{
	TRY(lazy_synthesis_init(lazy_synthesis, session, 0, notes));
	TRY(describe_kernel(session, &(struct partial_listing){ &lazy_synthesis->records, notes }));
	/* Until its exec, /proc would show a copy of tacho. From then on the kernel tells all. */
	if (session->target.kind == TARGET_COMMAND &&
	    learn(lazy_synthesis, session->target.threads.ids.items->pid))
		synthesize_command(session, &lazy_synthesis->records);
	if (!session->target.by_user)
		vec_for_each(thread, &session->target.threads.ids)
			TRY(meet(lazy_synthesis, thread->pid));
	return NULL;
}

/* A child starts with its parent's maps. If the parent has gone, only the child can show them. */
static MUST_USE struct error *meet_family(struct lazy_synthesis *lazy_synthesis,
					  const struct record *record)
{
	size_t size = lazy_synthesis->records.size;
	struct task_record fork;

	if (!task_record_read(record, &fork))
		return NULL;

	bool parent_is_new = learn(lazy_synthesis, fork.parent_pid);
	if (parent_is_new)
		TRY(describe(lazy_synthesis, fork.parent_pid));
	if (!parent_is_new || lazy_synthesis->records.size > size)
		learn(lazy_synthesis, fork.pid);
	return NULL;
}

static MUST_USE struct error *meet_forks(struct lazy_synthesis *lazy_synthesis,
					 const struct buffer *chunk)
{
	struct cursor in = records_in(chunk);

	for (struct record record; next_record(&in, &record);) {
		lazy_synthesis->doubts |= record.type == RECORD_LOST;
		if (record.type == RECORD_FORK)
			TRY(meet_family(lazy_synthesis, &record));
	}
	return NULL;
}

/* Every event's samples begin with the same fields, and the time follows the pid and tid. */
static MUST_USE struct error *meet_sampled(struct lazy_synthesis *lazy_synthesis,
					   const struct buffer *chunk)
{
	size_t pid_offset = lazy_synthesis->session->layouts.items[0].time - sizeof(uint64_t);
	struct cursor in = records_in(chunk);

	for (struct record record; next_record(&in, &record);) {
		if (record.type == RECORD_SAMPLE)
			cursor_skip(&record.body, pid_offset);
		else if (record.type != RECORD_MMAP2 && record.type != RECORD_COMM)
			continue;
		TRY(meet(lazy_synthesis, (int32_t)cursor_u32(&record.body)));
	}
	return NULL;
}

/* After a loss each process is described afresh, but seldom: that is work, and may lose more. */
static void settle_doubts(struct lazy_synthesis *lazy_synthesis)
{
	uint64_t now = monotonic_now();

	if (!lazy_synthesis->doubts || now - lazy_synthesis->last_doubt < DOUBT_INTERVAL)
		return;
	for (size_t i = 0; i < KNOWN_WORDS; i++)
		if (lazy_synthesis->known[i])
			lazy_synthesis->known[i] = 0;
	lazy_synthesis->doubts = false;
	lazy_synthesis->last_doubt = now;
}

struct error *lazy_synthesis_describe(struct lazy_synthesis *lazy_synthesis,
				      const struct buffer *chunks, size_t count, struct buffer *out)
{
	settle_doubts(lazy_synthesis);
	while (lazy_synthesis->postponed.count && !is_starting(lazy_synthesis))
		TRY(describe(lazy_synthesis,
			     lazy_synthesis->postponed.items[--lazy_synthesis->postponed.count]));
	for (size_t i = 0; i < count; i++)
		TRY(meet_forks(lazy_synthesis, &chunks[i]));
	for (size_t i = 0; i < count; i++)
		TRY(meet_sampled(lazy_synthesis, &chunks[i]));
	buffer_release(out);
	*out = lazy_synthesis->records;
	lazy_synthesis->records = (struct buffer){ 0 };
	return out->failed ? error_no_memory() : NULL;
}

void lazy_synthesis_release(struct lazy_synthesis *lazy_synthesis)
{
	free(TAKE(lazy_synthesis->known));
	vec_release(&lazy_synthesis->postponed);
	buffer_release(&lazy_synthesis->records);
}
