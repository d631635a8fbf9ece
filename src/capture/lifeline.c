#include "capture/lifeline.h"

#include <sched.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "os/process_tree.h"

/* No event sees a process's exit, nor all of a switch. These bound what that can come to. */
#define UNSEEN_AT_LEAST (20 * NS_PER_MS)
#define UNSEEN_PER_FAULT_OR_SWITCH (10 * NS_PER_US)

static int open_dummy(int32_t pid, int cpu, uint64_t flags)
{
	struct event_attr attr = { .type = EVENT_TYPE_SOFTWARE,
				   .size = ATTR_SIZE_OLDEST,
				   .config = SOFTWARE_DUMMY,
				   .read_format = READ_TIME_ENABLED,
				   .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | flags };

	return system_native.open_event(
		&system_native, &attr,
		(struct event_scope){ .pid = pid, .cpu = cpu, .group_fd = -1 });
}

void lifeline_attach(struct lifeline *lifeline, const struct target *target,
		     const struct workload *workload)
{
	bool of_command = target->kind == TARGET_COMMAND, inherited = of_command && target->inherit;

	if (!of_command && (!target->processes.count || target->by_user))
		return;

	int32_t pid = of_command ? workload->pid : target->processes.items[0];
	/* An inherited event can be mapped only if it names a CPU, and then its time is unsound. */
	int fd = open_dummy(pid, sched_getcpu(), ATTR_DISABLED | (inherited ? ATTR_INHERIT : 0));
	void *page;

	if (fd < 0)
		return;
	if (system_native.map_event(&system_native, fd, (size_t)getpagesize(), false, &page) < 0) {
		close(fd);
		return;
	}
	*lifeline =
		(struct lifeline){ .poll.fd = fd,
				   .fd = fd,
				   .pid = pid,
				   .inherited = inherited,
				   .of_command = of_command,
				   .page = page,
				   .clock = inherited ? open_dummy(pid, -1, ATTR_INHERIT) : -1 };
}

void lifeline_note_hangup(struct lifeline *lifeline)
{
	lifeline->poll.fd = -1;
	lifeline->cut = task_runs_on(&system_native, lifeline->pid);
}

/* The command's resource usage has the time of every descendant that was waited for. */
static void explain_missed_time(const struct lifeline *lifeline, const struct rusage *usage,
				struct notes *notes)
{
	uint64_t reading[2];

	if (system_native.read_event(&system_native, lifeline->clock, reading, sizeof(reading)) !=
	    sizeof(reading))
		return;

	uint64_t used =
		nanoseconds_of_timeval(usage->ru_utime) + nanoseconds_of_timeval(usage->ru_stime);
	uint64_t seen = reading[1], missed = used - MIN(seen, used);
	uint64_t overheads = (uint64_t)(usage->ru_minflt + usage->ru_nvcsw + usage->ru_nivcsw);
	uint64_t usual = MIN(used / 10 + overheads * UNSEEN_PER_FAULT_OR_SWITCH, used / 3 * 2);
	if (missed > UNSEEN_AT_LEAST + usual)
		notes_add(
			notes,
			"the counts cover only about %d%% of the command's CPU time\n"
			"The kernel stops counting in a process that exits, or runs a set-user-ID or unreadable program.\n" UNTRACEABLE_CURE,
			(int)((seen * 10 + used / 2) / used * 10));
}

bool lifeline_has_survivors(const struct lifeline *lifeline, const struct workload *workload)
{
	struct pollfd hangup = { .fd = lifeline->fd };

	return lifeline->of_command && workload->ended && !workload->stopped_by_us &&
	       !poll(&hangup, 1, 0);
}

void lifeline_explain(const struct lifeline *lifeline, const struct workload *workload,
		      struct notes *notes)
{
	if (!lifeline->page)
		return;
	if (lifeline->cut)
		notes_add(
			notes,
			"counting stopped early, at the exec of a set-user-ID or unreadable program\n" UNTRACEABLE_CURE);
	else if (workload->ended && lifeline->clock >= 0)
		explain_missed_time(lifeline, &workload->usage, notes);
}

void lifeline_release(struct lifeline *lifeline)
{
	if (lifeline->page) {
		munmap(lifeline->page, (size_t)getpagesize());
		close(lifeline->fd);
		cleanup_descriptor(&lifeline->clock);
	}
	*lifeline = (struct lifeline){ 0 };
}
