#include "record/sideband/history.h"

#include "base/keyset.h"
#include "base/vec.h"

#include "perfdata/sideband.h"
#include "record/session/rounds.h"
#include "record/sideband/replaced.h"

struct pruning {
	VEC(struct history_entry) entries;
	struct keyset seen_threads, wanted_threads, wanted_processes;
};

static void pruning_release(struct pruning *pruning)
{
	vec_release(&pruning->entries);
	keyset_release(&pruning->seen_threads);
	keyset_release(&pruning->wanted_threads);
	keyset_release(&pruning->wanted_processes);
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
	} else if (record.type != RECORD_KSYMBOL && record.type != RECORD_CGROUP) {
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

struct error *history_prune(struct buffer *records, size_t settled)
{
	SCOPED(pruning) pruning = { 0 };
	SCOPED(buffer) kept = { 0 };
	size_t size = 0, settled_count = 0;

	chunk_for_each(record, records) {
		TRY_ALLOC(vec_push(&pruning.entries, entry_of(record)));
		size += RECORD_HEADER_SIZE + cursor_left(&record.body);
		settled_count += size <= settled;
	}
	TRY(want_the_living(&pruning));
	TRY(mark_wanted(&pruning));
	TRY(history_drop_replaced(pruning.entries.items, settled_count));
	TRY(mark_exits(&pruning));
	vec_for_each(entry, &pruning.entries)
		if (entry->kept)
			copy_record(&kept, &entry->record);
	TRY_ALLOC(!kept.failed);
	records->size = 0;
	buffer_add(records, kept.data, kept.size);
	return NULL;
}
