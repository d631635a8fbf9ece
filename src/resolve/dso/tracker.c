#include "resolve/dso/tracker.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "base/text.h"
#include "resolve/dso/guest_maps.h"
#include "resolve/dso/moved_code.h"

#define FORGETTING_INTERVAL (5 * NS_PER_SECOND)

enum { MAPS_WORTH_FORGETTING = 32768 };

/* The image gets every address that is no module's. The recording's own maps go over these. */
static MUST_USE struct error *map_guests(struct tracker *tracker)
{
	vec_for_each(guest, &dsos_guests(tracker->dsos)->all) {
		vec_for_each(part, &guest->parts) {
			struct mmap_record map = guest_map(guest, part);
			struct mapping mapping;

			if (part == guest->parts.items)
				map.start = map.length = 0;
			TRY(dsos_map(tracker->dsos, &map, 0, &mapping));
			if (mapping.dso)
				TRY(map_history_map_guest(tracker->maps, 0, guest->pid, &mapping));
		}
	}
	return NULL;
}

struct error *tracker_init(struct tracker *tracker, const struct symbol_options *symbols,
			   const struct recording_origin *origin)
{
	*tracker = (struct tracker){ .maps = map_history_new(), .forgot_at = monotonic_now() };
	TRY_ALLOC(tracker->maps);
	TRY(dsos_new(symbols, origin, &tracker->dsos));
	return map_guests(tracker);
}

void tracker_release(struct tracker *tracker)
{
	map_history_free(tracker->maps);
	if (tracker->dsos)
		dsos_free(tracker->dsos);
	*tracker = (struct tracker){ 0 };
}

static MUST_USE struct error *count_damage(struct tracker *tracker)
{
	tracker->damaged++;
	return NULL;
}

static MUST_USE struct error *apply_mmap(struct tracker *tracker, const struct record *record,
					 uint64_t time)
{
	struct mmap_record map;
	struct mapping mapping;

	if (!mmap_record_read(record, &map))
		return count_damage(tracker);
	if (map.mode == MODE_USER && moved_code_recognize(tracker->maps, &map, time, &mapping))
		TRY(dsos_keep_stored_names(tracker->dsos, &map, time, &mapping));
	else
		TRY(dsos_map(tracker->dsos, &map, time, &mapping));
	if (!mapping.dso)
		return NULL;
	if (map.mode == MODE_KERNEL)
		return map_history_map_kernel(tracker->maps, time, &mapping);
	if (map.mode == MODE_GUEST_KERNEL)
		return map_history_map_guest(tracker->maps, time, map.pid, &mapping);
	return map_history_map(tracker->maps, time, map.pid, &mapping);
}

static MUST_USE struct error *apply_comm(struct tracker *tracker, const struct record *record,
					 uint64_t time)
{
	struct comm_record comm;

	if (!comm_record_read(record, &comm))
		return count_damage(tracker);
	/* perf's child process bears this name until it executes the command. */
	if (text_equal(comm.name, "perf-exec"))
		TRY(map_history_set_role(tracker->maps, time, comm.pid, PROCESS_OF_COMMAND));
	return map_history_rename(tracker->maps, time, (struct task_id){ comm.pid, comm.tid },
				  comm.name, comm.exec);
}

static MUST_USE struct error *inherit_generated_code(struct tracker *tracker, struct task_id child,
						     uint64_t time)
{
	struct mapping run = { .generated = true };
	struct thread_snapshot snapshot;

	map_history_at(tracker->maps, child, UINT64_MAX - 1, &snapshot);
	TRY(dsos_fork(tracker->dsos, child.pid, snapshot.user, time, &run.dso));
	for (const struct mapping *at = run.dso ? addr_space_next(snapshot.user, 0) : NULL; at;) {
		bool generated = at->generated;

		run.start = at->start;
		run.file = at->file;
		run.bias = at->bias;
		do {
			run.end = at->end;
			at = addr_space_next(snapshot.user, run.end);
		} while (generated && at && at->generated && at->start == run.end && !run.file &&
			 !at->file);
		if (generated)
			TRY(map_history_map(tracker->maps, time, child.pid, &run));
	}
	return NULL;
}

static MUST_USE struct error *apply_fork(struct tracker *tracker, const struct record *record,
					 uint64_t time)
{
	struct task_record task;

	if (!task_record_read(record, &task))
		return count_damage(tracker);

	struct task_id child = { task.pid, task.tid };
	bool inherits_maps = !(record->misc & MISC_FORK_WITHOUT_MAPS);
	TRY(map_history_fork(tracker->maps, time, child,
			     (struct task_id){ task.parent_pid, task.parent_tid }, inherits_maps));
	if (!time || !inherits_maps || task.pid == task.parent_pid || task.pid != task.tid)
		return NULL;
	return inherit_generated_code(tracker, child, time);
}

static MUST_USE struct error *apply_ksymbol(struct tracker *tracker, const struct record *record,
					    uint64_t time)
{
	struct ksymbol_record symbol;
	struct mapping mapping;

	if (!ksymbol_record_read(record, &symbol))
		return count_damage(tracker);
	TRY(dsos_map_ksymbol(tracker->dsos, &symbol, &mapping));
	return map_history_map_kernel(tracker->maps, time, &mapping);
}

static MUST_USE struct error *apply_build_id(struct tracker *tracker, const struct record *record)
{
	struct build_id_record entry;

	return build_id_record_read(record, &entry) ? dsos_note_build_id(tracker->dsos, &entry)
						    : count_damage(tracker);
}

struct error *tracker_apply(struct tracker *tracker, const struct record *record, uint64_t time)
{
	switch (record->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return apply_mmap(tracker, record, time);
	case RECORD_COMM:
		return apply_comm(tracker, record, time);
	case RECORD_FORK:
		return apply_fork(tracker, record, time);
	case RECORD_KSYMBOL:
		return apply_ksymbol(tracker, record, time);
	case RECORD_BUILD_ID:
		return apply_build_id(tracker, record);
	default:
		return NULL;
	}
}

static bool task_exists(int32_t id)
{
	return kill(id, 0) == 0 || errno != ESRCH;
}

bool tracker_should_forget(const struct tracker *tracker)
{
	return monotonic_now() - tracker->forgot_at >= FORGETTING_INTERVAL ||
	       map_history_growth(tracker->maps) >= MAPS_WORTH_FORGETTING;
}

struct error *tracker_forget_dead(struct tracker *tracker, void (*keep)(void *context),
				  void *context)
{
	tracker->forgot_at = monotonic_now();
	TRY(map_history_forget(tracker->maps, (struct forgetting){ task_exists, dso_keep }));
	if (keep)
		keep(context);
	return dsos_forget_unused(tracker->dsos);
}
