#include "timing/thread_table.h"

void *thread_table_add(struct thread_table *table, const void *entry, struct task_id task)
{
	size_t size = table->entry_size;

	assert(size >= sizeof(struct tracked_thread));
	if (table->count == table->capacity &&
	    !vec_grow(&table->entries, &table->capacity, table->count, 1, size))
		return NULL;

	uint32_t number = keyset_add(&table->tids, &(uint64_t){ (uint32_t)task.tid }, 1);
	if (number == KEY_NONE || (number == table->newest.count && !vec_add(&table->newest)))
		return NULL;
	table->newest.items[number] = (uint32_t)table->count;

	struct tracked_thread *thread =
		memcpy((char *)table->entries + table->count++ * size, entry, size);
	thread->task = task;
	return thread;
}

void *thread_table_begin(struct thread_table *table, struct task_id task)
{
	struct tracked_thread *former = thread_table_find(table, task.tid);

	/* A birth can be told twice: by a fork record, and by a tracepoint. */
	if (former && !former->last_time)
		return former;
	if (former)
		former->ended = true;
	return thread_table_add(table, table->blank, task);
}

void thread_table_release(struct thread_table *table)
{
	free(table->entries);
	keyset_release(&table->tids);
	vec_release(&table->newest);
}
