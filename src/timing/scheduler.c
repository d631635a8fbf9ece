#include "timing/scheduler.h"

#include "perfdata/sideband.h"

bool thread_event_read(const struct record *record, const struct sample *where,
		       struct thread_event *out)
{
	struct task_record task;

	*out = (struct thread_event){ .time = where->time,
				      .task = { where->pid, where->tid },
				      .cpu = where->cpu };
	switch (record->type) {
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		out->kind = !(record->misc & MISC_SWITCH_OUT)	   ? THREAD_SWITCHES_IN
			    : record->misc & MISC_SWITCH_PREEMPTED ? THREAD_IS_PREEMPTED
								   : THREAD_BLOCKS;
		return true;
	case RECORD_LOST:
		out->kind = THREAD_EVENTS_LOST;
		return true;
	case RECORD_FORK:
	case RECORD_EXIT:
		if (!task_record_read(record, &task))
			return false;
		out->kind = record->type == RECORD_FORK ? THREAD_IS_BORN : THREAD_ENDS;
		out->task = (struct task_id){ task.pid, task.tid };
		return true;
	default:
		return record->type == RECORD_SAMPLE;
	}
}
