#include "timing/thread_table.h"

void *thread_table_add(struct thread_table *table, const void *entry, struct task_id task)
{
	size_t size = table->entry_size;

	assert(size >= sizeof(struct tracked_thread));
	if (table->count == table->capacity &&
	    !vec_grow(&table->entries, &table->capacity, table->count, 1, size))
		return NULL;
	if (!map_put(&table->newest, MAP_KEY((uint32_t)task.tid), (uint32_t)table->count))
		return NULL;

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
	map_release(&table->newest);
}
