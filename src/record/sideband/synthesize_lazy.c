#include "record/sideband/synthesize_lazy.h"

#include "base/clock.h"
#include "record/session/rounds.h"
#include "record/sideband/synthesize.h"

/* Until START_ENDS, no list of maps may take longer than HURRIED_LISTING. */
#define START_ENDS (500 * NS_PER_MS)
#define HURRIED_LISTING (25 * NS_PER_MS)
#define RESET_INTERVAL (10 * NS_PER_SECOND)

enum { PID_LIMIT = 1 << 22, KNOWN_WORDS = PID_LIMIT / 64, MOST_NOTES = 16 };

/* Whether it was unknown until now. The idle task and pids of other namespaces count as known. */
static bool mark_known(struct lazy_synthesis *lazy, int32_t pid)
{
	if (pid <= 0 || pid >= PID_LIMIT || lazy->known[pid / 64] & BIT(pid % 64))
		return false;
	lazy->known[pid / 64] |= BIT(pid % 64);
	return true;
}

static bool is_starting(const struct lazy_synthesis *lazy)
{
	return monotonic_now() - lazy->began < START_ENDS;
}

static MUST_USE struct error *synthesize(struct lazy_synthesis *lazy, int32_t pid)
{
	SCOPED(notes) dropped = { 0 };
	uint64_t limit = lazy->longest_listing ?: is_starting(lazy) ? HURRIED_LISTING : 0;
	uint64_t deadline = deadline_after(monotonic_now(), limit);

	TRY(synthesize_process(lazy->session, pid, &deadline, &lazy->records,
			       lazy->notes->texts.count < MOST_NOTES ? lazy->notes : &dropped));
	if (!deadline && !lazy->longest_listing)
		TRY_ALLOC(vec_push(&lazy->postponed, pid));
	return NULL;
}

static MUST_USE struct error *synthesize_if_new(struct lazy_synthesis *lazy, int32_t pid)
{
	return mark_known(lazy, pid) ? synthesize(lazy, pid) : NULL;
}

struct error *lazy_synthesis_init(struct lazy_synthesis *lazy, const struct session *session,
				  uint64_t longest_listing, struct notes *notes)
{
	*lazy = (struct lazy_synthesis){ .session = session,
					 .notes = notes,
					 .known = calloc(KNOWN_WORDS, sizeof(uint64_t)),
					 .began = monotonic_now(),
					 .longest_listing = longest_listing };
	TRY_ALLOC(lazy->known);
	return NULL;
}

struct error *lazy_synthesis_begin(struct lazy_synthesis *lazy, const struct session *session,
				   struct notes *notes)
{
	TRY(lazy_synthesis_init(lazy, session, 0, notes));
	TRY(synthesize_kernel(session, &lazy->records, notes));
	/* Until its exec, /proc would show a copy of tacho. From then on the kernel tells all. */
	if (session->target.kind == TARGET_COMMAND &&
	    mark_known(lazy, session->target.threads.ids.items->pid))
		synthesize_command(session, &lazy->records);
	if (!session->target.by_user)
		vec_for_each(thread, &session->target.threads.ids)
			TRY(synthesize_if_new(lazy, thread->pid));
	return NULL;
}

/* A child starts with its parent's maps. If the parent has gone, only the child can show them. */
static MUST_USE struct error *see_fork_or_loss(struct lazy_synthesis *lazy,
					       const struct record *record)
{
	size_t size = lazy->records.size;
	struct task_record fork;

	lazy->saw_loss |= record->type == RECORD_LOST;
	if (record->type != RECORD_FORK || !task_record_read(record, &fork))
		return NULL;

	bool parent_is_new = mark_known(lazy, fork.parent_pid);
	if (parent_is_new)
		TRY(synthesize(lazy, fork.parent_pid));
	if (!parent_is_new || lazy->records.size > size)
		mark_known(lazy, fork.pid);
	return NULL;
}

/* Every event's samples begin with the same fields, and the time follows the pid and tid. */
static MUST_USE struct error *see_tasks(struct lazy_synthesis *lazy, const struct buffer *chunk)
{
	size_t pid_offset = lazy->session->layouts.items[0].time - sizeof(uint64_t);

	chunk_for_each(record, chunk) {
		if (record.type == RECORD_SAMPLE)
			cursor_skip(&record.body, pid_offset);
		else if (record.type != RECORD_MMAP2 && record.type != RECORD_COMM)
			continue;
		TRY(synthesize_if_new(lazy, (int32_t)cursor_u32(&record.body)));
	}
	return NULL;
}

/* After a loss each process is described afresh, but seldom: that is work, and may lose more. */
static void reset_after_loss(struct lazy_synthesis *lazy)
{
	uint64_t now = monotonic_now();

	if (!lazy->saw_loss || now - lazy->last_reset < RESET_INTERVAL)
		return;
	for (size_t i = 0; i < KNOWN_WORDS; i++)
		if (lazy->known[i])
			lazy->known[i] = 0;
	lazy->saw_loss = false;
	lazy->last_reset = now;
}

struct error *lazy_synthesis_run(struct lazy_synthesis *lazy, const struct buffer *chunks,
				 size_t count, struct buffer *out)
{
	reset_after_loss(lazy);
	while (lazy->postponed.count && !is_starting(lazy))
		TRY(synthesize(lazy, lazy->postponed.items[--lazy->postponed.count]));
	for (size_t i = 0; i < count; i++)
		chunk_for_each(record, &chunks[i])
			TRY(see_fork_or_loss(lazy, &record));
	for (size_t i = 0; i < count; i++)
		TRY(see_tasks(lazy, &chunks[i]));
	buffer_release(out);
	*out = lazy->records;
	lazy->records = (struct buffer){ 0 };
	return out->failed ? error_no_memory() : NULL;
}

void lazy_synthesis_release(struct lazy_synthesis *lazy)
{
	free(TAKE(lazy->known));
	vec_release(&lazy->postponed);
	buffer_release(&lazy->records);
}
