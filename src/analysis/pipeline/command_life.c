#include "analysis/pipeline/command_life.h"

#include "perfdata/sideband.h"

struct command_life command_life_begin(const struct recording *recording, const struct cpu_use *use)
{
	struct command_life life = { .expected = use->commands.count,
				     .pid = use->commands.count ? use->commands.items[0] : 0 };

	vec_for_each(event, &recording->events) {
		if (!(event->attr.sample_type & SAMPLE_TIME &&
		      event->attr.flags & ATTR_SAMPLE_ID_ALL))
			return (struct command_life){ 0 };
		life.expected |= !!(event->attr.flags & ATTR_ENABLE_ON_EXEC);
	}
	return life;
}

void command_life_follow(struct command_life *life, const struct record *record, uint64_t time)
{
	struct comm_record comm;
	struct task_record task;

	if (!life->expected || !time)
		return;
	if (record->type == RECORD_COMM && comm_record_read(record, &comm) && comm.exec &&
	    (!life->pid || comm.pid == life->pid)) {
		life->pid = comm.pid;
		life->start = life->start ?: time;
		/* A thread that execs ends the main thread, and takes its place. */
		life->ended = false;
	} else if (record->type == RECORD_EXIT && life->start && task_record_read(record, &task) &&
		   task.pid == life->pid) {
		life->last_exit = time;
		life->ended |= task.tid == task.pid;
	}
}
