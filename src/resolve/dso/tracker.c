#include "resolve/dso/tracker.h"

#include "base/text.h"

#include "resolve/dso/guest_maps.h"

/* The image gets every address that is no module's. The recording's own maps go over these. */
static struct error *map_guests(struct tracker *tracker)
{
	vec_for_each(guest, &objects_guests(tracker->objects)->all) {
		vec_for_each(part, &guest->parts) {
			struct mmap_record map = guest_map(guest, part);
			struct mapping mapping;

			if (part == guest->parts.items)
				map.start = map.length = 0;
			TRY(objects_map(tracker->objects, &map, 0, &mapping));
			if (mapping.object)
				TRY(timeline_map_guest(tracker->timeline, 0, guest->pid, &mapping));
		}
	}
	return NULL;
}

struct error *tracker_init(struct tracker *tracker, const struct name_sources *sources,
			   const struct recording_origin *origin)
{
	*tracker = (struct tracker){ .timeline = timeline_new() };
	TRY_ALLOC(tracker->timeline);
	TRY(objects_new(sources, origin, &tracker->objects));
	return map_guests(tracker);
}

void tracker_release(struct tracker *tracker)
{
	timeline_free(tracker->timeline);
	if (tracker->objects)
		objects_free(tracker->objects);
	*tracker = (struct tracker){ 0 };
}

static struct error *count_damage(struct tracker *tracker)
{
	tracker->damaged++;
	return NULL;
}

static struct error *apply_mmap(struct tracker *tracker, const struct record *record, uint64_t time)
{
	struct mmap_record map;
	struct mapping mapping;

	if (!mmap_record_read(record, &map))
		return count_damage(tracker);
	TRY(objects_map(tracker->objects, &map, time, &mapping));
	if (!mapping.object)
		return NULL;
	if (map.mode == MODE_KERNEL)
		return timeline_map_kernel(tracker->timeline, time, &mapping);
	if (map.mode == MODE_GUEST_KERNEL)
		return timeline_map_guest(tracker->timeline, time, map.pid, &mapping);
	return timeline_map(tracker->timeline, time, map.pid, &mapping);
}

static struct error *apply_comm(struct tracker *tracker, const struct record *record, uint64_t time)
{
	struct comm_record comm;

	if (!comm_record_read(record, &comm))
		return count_damage(tracker);
	/* perf gives its command this name until that starts. */
	if (text_equal(comm.name, "perf-exec"))
		TRY(timeline_set_party(tracker->timeline, time, comm.pid, PARTY_COMMAND));
	return timeline_rename(tracker->timeline, time, (struct task_id){ comm.pid, comm.tid },
			       comm.name, comm.exec);
}

static struct error *inherit_generated_code(struct tracker *tracker, struct task_id child,
					    uint64_t time)
{
	struct mapping run = { .generated = true };
	struct moment moment;

	timeline_at(tracker->timeline, child, UINT64_MAX - 1, &moment);
	TRY(objects_fork(tracker->objects, child.pid, moment.user, time, &run.object));
	for (const struct mapping *at = run.object ? space_next(moment.user, 0) : NULL; at;) {
		bool generated = at->generated;

		run.start = at->start;
		do {
			run.end = at->end;
			at = space_next(moment.user, run.end);
		} while (generated && at && at->generated && at->start == run.end);
		if (generated)
			TRY(timeline_map(tracker->timeline, time, child.pid, &run));
	}
	return NULL;
}

static struct error *apply_fork(struct tracker *tracker, const struct record *record, uint64_t time)
{
	struct task_record task;

	if (!task_record_read(record, &task))
		return count_damage(tracker);

	struct task_id child = { task.pid, task.tid };
	bool inherits_maps = !(record->misc & MISC_FORK_WITHOUT_MAPS);
	TRY(timeline_fork(tracker->timeline, time, child,
			  (struct task_id){ task.parent_pid, task.parent_tid }, inherits_maps));
	if (!time || !inherits_maps || task.pid == task.parent_pid || task.pid != task.tid)
		return NULL;
	return inherit_generated_code(tracker, child, time);
}

static struct error *apply_ksymbol(struct tracker *tracker, const struct record *record,
				   uint64_t time)
{
	struct ksymbol_record symbol;
	struct mapping mapping;

	if (!ksymbol_record_read(record, &symbol))
		return count_damage(tracker);
	TRY(objects_map_ksymbol(tracker->objects, &symbol, &mapping));
	return timeline_map_kernel(tracker->timeline, time, &mapping);
}

static struct error *apply_build_id(struct tracker *tracker, const struct record *record)
{
	struct build_id_record entry;

	return build_id_record_read(record, &entry)
		       ? objects_note_build_id(tracker->objects, &entry)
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
