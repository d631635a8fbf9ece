#include "explain/trial.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "capture/fallback.h"

/* Work comes in turns, and ends early once the event has delivered. */
enum { SCRATCH_BYTES = 8 * MIB, TURN_BYTES = 16 * KIB, CACHE_LINE = 64, SPINS = 250 };
enum { RING_PAGES = 8, STACK_BYTES = 1024, SHORT_PERIOD = 200003 };
#define PATIENCE (40 * NS_PER_MS) /* of this thread's CPU time */

struct attempt {
	const struct system *system;
	struct event_attr attr;
	struct event_scope scope;
	int fd;
	struct perf_event_mmap_page *ring;
	size_t page;
};

static void attempt_release(struct attempt *attempt)
{
	if (attempt->ring)
		munmap(attempt->ring, (1 + RING_PAGES) * attempt->page);
	cleanup_descriptor(&attempt->fd);
}

static void prepare(struct attempt *attempt, const struct event *event, struct trial trial)
{
	struct event_attr *attr = &attempt->attr;

	*attr = event->attr;
	attr->period = trial.sample_type ? SHORT_PERIOD : 0;
	attr->sample_type = trial.sample_type;
	attr->branch_sample_type = trial.branch_sample_type;
	attr->read_format = READ_TIME_ENABLED | READ_TIME_RUNNING;
	attr->flags |= attempt->scope.group_fd < 0 ? ATTR_DISABLED : 0;
	attr->user_stack_size = trial.sample_type & SAMPLE_STACK_USER ? STACK_BYTES : 0;
	if (trial.whole_cpu || event->cpu_wide) {
		attempt->scope.pid = -1;
		attempt->scope.cpu = event->cpus ? event->cpus->numbers.items[0] : sched_getcpu();
	}
}

/* Opens it as a recording would, except that ":P" must give some precision, or the trial fails. */
static void open_attempt(struct attempt *attempt, struct event event)
{
	bool may_lower = event.modifiers & MODIFIER_MOST_PRECISE;
	struct event_attr *attr = &attempt->attr;

	event.modifiers &= ~MODIFIER_MOST_PRECISE;
	while ((attempt->fd = open_with_fallbacks(attempt->system, &event, attr, attempt->scope)) <
		       0 &&
	       may_lower && attr_precision(attr) > 1)
		attr->flags -= BIT(ATTR_PRECISE_SHIFT);
}

/* A turn of branches and cache misses, nearly all in user space. */
static void work(volatile char *scratch)
{
	for (int spin = 0; spin < SPINS; spin++)
		for (size_t i = 0; i < TURN_BYTES; i += CACHE_LINE)
			scratch[i]++;
}

/* With branch records, a sample counts only if it holds some. They are its first field. */
static bool has_sample(const struct attempt *attempt)
{
	uint64_t head = __atomic_load_n(&attempt->ring->data_head, __ATOMIC_ACQUIRE);
	struct cursor in = cursor_over((const char *)attempt->ring + attempt->page,
				       MIN(head, RING_PAGES * attempt->page), false);

	while (cursor_left(&in)) {
		uint32_t type = cursor_u32(&in);
		cursor_u16(&in);

		struct cursor body =
			cursor_split(&in, cursor_u16(&in) - sizeof(struct perf_event_header));
		if (type == PERF_RECORD_SAMPLE &&
		    (!(attempt->attr.sample_type & SAMPLE_BRANCH_STACK) || cursor_u64(&body)))
			return true;
	}
	return false;
}

static bool delivers(struct attempt *attempt, struct cause *cause)
{
	const struct system *system = attempt->system;
	AUTO_FREE char *scratch = calloc(1, SCRATCH_BYTES);
	uint64_t totals[3] = { 0 }; /* value, enabled, running */
	void *ring = NULL;
	int result = !attempt->attr.period
			     ? 0
			     : system->map_event(system, attempt->fd,
						 (1 + RING_PAGES) * attempt->page, true, &ring);

	if (result < 0 || !scratch) {
		*cause = cause_of_map(system, result ? -result : ENOMEM, RING_PAGES * attempt->page,
				      1);
		return false;
	}
	attempt->ring = ring;
	system->control_event(system, attempt->fd, PERF_EVENT_IOC_ENABLE, 0);

	uint64_t end = clock_now(CLOCK_THREAD_CPUTIME_ID) + PATIENCE;
	for (size_t at = 0; !at || clock_now(CLOCK_THREAD_CPUTIME_ID) < end; at += TURN_BYTES) {
		work(scratch + at % SCRATCH_BYTES);
		system->read_event(system, attempt->fd, totals, sizeof(totals));
		if (ring ? has_sample(attempt) : totals[0] > 0)
			return true;
	}
	*cause = totals[2] ? cause_of_silence(system, &attempt->attr)
			   : cause_of_no_counter(system, 1);
	return false;
}

/* On a hybrid processor, a kind of core counts only while this thread is on it. */
static bool delivers_on_its_cpus(struct attempt *attempt, const struct event *event,
				 struct cause *cause)
{
	cpu_set_t former, wanted;

	if (!event->hybrid)
		return delivers(attempt, cause);
	CPU_ZERO(&wanted);
	vec_for_each(cpu, &event->cpus->numbers)
		CPU_SET((size_t)*cpu, &wanted);
	if (sched_getaffinity(0, sizeof(former), &former) ||
	    sched_setaffinity(0, sizeof(wanted), &wanted))
		return true; /* it opened, and no more can be told */

	bool delivered = delivers(attempt, cause);
	sched_setaffinity(0, sizeof(former), &former);
	return delivered;
}

static bool try_event(const struct event *event, struct trial trial, struct attempt *attempt,
		      struct cause *cause)
{
	assert(cause || !trial.run);
	prepare(attempt, event, trial);
	open_attempt(attempt, *event);
	if (attempt->fd >= 0)
		return !trial.run || delivers_on_its_cpus(attempt, event, cause);
	if (cause)
		*cause = cause_of_open(attempt->system,
				       &(struct failed_open){ .name = event->name,
							      .attr = &attempt->attr,
							      .scope = attempt->scope,
							      .code = -attempt->fd });
	return false;
}

static bool try_group(const struct event_list *list, size_t first, struct trial trial,
		      struct cause *cause)
{
	const struct attempt blank = { .system = list->system,
				       .scope = THIS_THREAD,
				       .fd = -1,
				       .page = (size_t)sysconf(_SC_PAGESIZE) };
	SCOPED(attempt) leader = blank;
	size_t end = first + events_group_size(list, first);
	bool works = try_event(&list->events.items[first], trial, &leader, cause);

	for (size_t i = first + 1; works && i < end; i++) {
		SCOPED(attempt) member = blank;

		member.scope.group_fd = leader.fd;
		works = try_event(&list->events.items[i], trial, &member, cause);
	}
	return works;
}

bool trial_of(struct event_list *list, const char *text, struct trial trial, struct cause *cause)
{
	size_t first = list->events.count;
	AUTO(error) *error = events_parse(list, text);
	bool works = !error;

	if (error && cause)
		*cause = cause_from_error(error);
	for (size_t i = first; works && i < list->events.count; i += events_group_size(list, i))
		works = try_group(list, i, trial, cause);
	list->events.count = first;
	return works;
}
