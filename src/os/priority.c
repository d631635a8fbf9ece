#include "os/priority.h"

#include <inttypes.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"

/* The kernel's struct sched_attr. */
struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t slice, deadline, period;
};

static bool read_usual(struct scheduling *out)
{
	*out = (struct scheduling){ 0 };
	return !syscall(SYS_sched_getattr, 0, out, sizeof(*out), 0) && out->policy == SCHED_OTHER;
}

void priority_shorten_slice(void)
{
	struct scheduling attr;

	if (!read_usual(&attr))
		return;
	attr.slice = 100 * NS_PER_US;
	syscall(SYS_sched_setattr, 0, &attr, 0);
}

void priority_raise(int steps)
{
	enum { RESET_ON_FORK = 1, LEAST_NICE = -20 };
	struct scheduling attr;

	if (!read_usual(&attr))
		return;
	attr.flags |= RESET_ON_FORK;
	attr.nice = MAX(attr.nice - steps, LEAST_NICE);
	syscall(SYS_sched_setattr, 0, &attr, 0);
}

struct error *priority_take_realtime(pthread_t thread, uint64_t priority)
{
	struct sched_param wish = { .sched_priority = (int)priority };
	int code = priority ? pthread_setschedparam(thread, SCHED_FIFO | SCHED_RESET_ON_FORK, &wish)
			    : 0;

	if (!code)
		return NULL;
	return error_explain(
		error_system(code, "cannot take real-time priority %" PRIu64, priority),
		"That needs root, or ulimit -r. Or leave -r out.");
}
