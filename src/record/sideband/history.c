#include "record/sideband/history.h"

#include "base/keyset.h"
#include "base/text.h"
#include "perfdata/sideband.h"
#include "record/session/rounds.h"
#include "record/sideband/overlap.h"

struct history_entry {
	struct record record;
	int32_t pid, tid; /* -1 for the kernel */
	int32_t parent_pid, parent_tid; /* of a fork */
	bool kept;
};

struct pruning {
	VEC(struct history_entry) entries;
	struct keyset seen_threads, wanted_threads, wanted_processes;
	size_t settled_count; /* of the entries */
	struct overlap overlap;
	struct keyset owners; /* of names and address spaces */
	VEC(uint64_t) surfaces; /* the present one of each owner */
};

static void pruning_release(struct pruning *pruning)
{
	vec_release(&pruning->entries);
	keyset_release(&pruning->seen_threads);
	keyset_release(&pruning->wanted_threads);
	keyset_release(&pruning->wanted_processes);
	overlap_release(&pruning->overlap);
	keyset_release(&pruning->owners);
	vec_release(&pruning->surfaces);
}

static bool has(const struct keyset *set, int32_t id)
{
	return keyset_find(set, &(uint64_t){ (uint64_t)id }, 1) != KEY_NONE;
}

static bool add(struct keyset *set, int32_t id)
{
	return keyset_add(set, &(uint64_t){ (uint64_t)id }, 1) != KEY_NONE;
}

static struct history_entry entry_of(struct record record)
{
	struct history_entry entry = { .record = record, .pid = -1, .tid = -1 };
	struct task_record task;

	if (record.type == RECORD_FORK || record.type == RECORD_EXIT) {
		if (task_record_read(&record, &task))
			entry = (struct history_entry){ .record = record,
							.pid = task.pid,
							.tid = task.tid,
							.parent_pid = task.parent_pid,
							.parent_tid = task.parent_tid };
	} else if (record.type != RECORD_KSYMBOL) {
		entry.pid = (int32_t)cursor_u32(&record.body);
		entry.tid = (int32_t)cursor_u32(&record.body);
	}
	return entry;
}

static bool want(struct pruning *pruning, int32_t pid, int32_t tid)
{
	return add(&pruning->wanted_processes, pid) && add(&pruning->wanted_threads, tid);
}

/* A thread lives if the newest record about it is not its exit. */
static MUST_USE struct error *want_the_living(struct pruning *pruning)
{
	for (size_t i = pruning->entries.count; i > 0; i--) {
		const struct history_entry *entry = &pruning->entries.items[i - 1];

		if (!has(&pruning->seen_threads, entry->tid) && entry->record.type != RECORD_EXIT)
			TRY_ALLOC(want(pruning, entry->pid, entry->tid));
		TRY_ALLOC(add(&pruning->seen_threads, entry->tid));
	}
	return NULL;
}

/* Going back in time, a wanted task's fork makes its parent wanted from there on. */
static MUST_USE struct error *mark_wanted(struct pruning *pruning)
{
	for (size_t i = pruning->entries.count; i > 0; i--) {
		struct history_entry *entry = &pruning->entries.items[i - 1];
		uint32_t type = entry->record.type;
		bool of_process =
			type == RECORD_MMAP || type == RECORD_MMAP2 || entry->tid == entry->pid;

		entry->kept = of_process ? has(&pruning->wanted_processes, entry->pid)
					 : has(&pruning->wanted_threads, entry->tid);
		if (entry->kept && type == RECORD_FORK)
			TRY_ALLOC(want(pruning, entry->parent_pid, entry->parent_tid));
	}
	return NULL;
}

/* Without its exit, an ancestor or a thread that mapped would seem to live on. */
static MUST_USE struct error *mark_exits(struct pruning *pruning)
{
	keyset_release(&pruning->seen_threads);
	vec_for_each(entry, &pruning->entries) {
		if (entry->record.type == RECORD_EXIT)
			entry->kept = has(&pruning->seen_threads, entry->tid);
		else if (entry->kept)
			TRY_ALLOC(add(&pruning->seen_threads, entry->tid));
	}
	return NULL;
}

enum property { NAME, ADDRESS_SPACE };

/* Where the task's changes lie over each other. NULL without memory. */
static uint64_t *surface_of(struct pruning *pruning, enum property property, int32_t id)
{
	uint64_t key = (uint64_t)property << 32 | (uint32_t)id;
	uint32_t number = keyset_add(&pruning->owners, &key, 1);

	if (number == KEY_NONE || (number == pruning->surfaces.count &&
				   !vec_push(&pruning->surfaces, (uint64_t)number << 32)))
		return NULL;
	return &pruning->surfaces.items[number];
}

static MUST_USE struct error *lay(struct pruning *pruning, struct history_entry *entry,
				  enum property property, uint64_t start, uint64_t end)
{
	const uint64_t *surface =
		surface_of(pruning, property, property == NAME ? entry->tid : entry->pid);

	TRY_ALLOC(surface);
	return overlap_add(&pruning->overlap, *surface, start, end, &entry->kept);
}

/* The child has what was there at its fork, whatever the parent does later. */
static MUST_USE struct error *bequeath(struct pruning *pruning, enum property property,
				       int32_t parent)
{
	uint64_t *surface = surface_of(pruning, property, parent);

	TRY_ALLOC(surface);
	++*surface;
	return NULL;
}

static MUST_USE struct error *lay_entry(struct pruning *pruning, struct history_entry *entry)
{
	struct mmap_record map;
	struct comm_record comm;

	switch (entry->record.type) {
	case RECORD_FORK:
		TRY(bequeath(pruning, NAME, entry->parent_tid));
		return entry->pid == entry->parent_pid
			       ? NULL
			       : bequeath(pruning, ADDRESS_SPACE, entry->parent_pid);
	case RECORD_COMM:
		return comm_record_read(&entry->record, &comm) && !comm.exec
			       ? lay(pruning, entry, NAME, 0, 1)
			       : NULL;
	case RECORD_MMAP:
	case RECORD_MMAP2:
		/* A jitdump's mapping only announces the file, which stays in use without it. */
		if (!mmap_record_read(&entry->record, &map) || map.mode != MODE_USER ||
		    text_ends(map.path, ".dump"))
			return NULL;
		return lay(pruning, entry, ADDRESS_SPACE, map.start, map.start + map.length);
	default:
		return NULL;
	}
}

/* Or each file would repeat all that a long-lived process has ever mapped, or been called. */
static MUST_USE struct error *drop_replaced(struct pruning *pruning)
{
	for (size_t i = pruning->settled_count; i > 0; i--)
		if (pruning->entries.items[i - 1].kept)
			TRY(lay_entry(pruning, &pruning->entries.items[i - 1]));
	return overlap_resolve(&pruning->overlap);
}

struct error *history_prune(struct buffer *records, size_t settled)
{
	SCOPED(pruning) pruning = { 0 };
	SCOPED(buffer) kept = { 0 };
	struct cursor in = records_in(records);

	for (struct record record; next_record(&in, &record);) {
		TRY_ALLOC(vec_push(&pruning.entries, entry_of(record)));
		pruning.settled_count += records->size - cursor_left(&in) <= settled;
	}
	TRY(want_the_living(&pruning));
	TRY(mark_wanted(&pruning));
	TRY(drop_replaced(&pruning));
	TRY(mark_exits(&pruning));
	vec_for_each(entry, &pruning.entries)
		if (entry->kept)
			copy_record(&kept, &entry->record);
	TRY_ALLOC(!kept.failed);
	records->size = 0;
	buffer_add(records, kept.data, kept.size);
	return NULL;
}
