#include "timing/thread_log.h"

#include "abi/off_cpu.h"

bool thread_log_add(struct thread_log *log, const struct record *record, const struct sample *where)
{
	bool is_exec = record->type == RECORD_COMM && record->misc & MISC_COMM_EXEC;
	bool is_switch = record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE;
	struct thread_event event;

	/* What has no time was synthesized. */
	if (!where->time || !(thread_event_read(record, where, &event) || is_exec))
		return true;
	if (is_exec)
		event.kind = THREAD_WORKS;
	/* The idle task has the marks' id. */
	if (event.task.tid == WATCH_MARK_TID && record->type != RECORD_SWITCH &&
	    record->type != RECORD_LOST)
		return true;
	log->has_switches |= is_switch && event.task.tid > 0;
	return vec_push(&log->events, event);
}
