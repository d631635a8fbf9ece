/*
 * Threads by id, in order of arrival. An id can be used again: it finds its newest holder, while
 * the earlier ones stay in the table.
 *
 * An entry is a struct of the user's that begins with a struct tracked_thread. The table owns the
 * entries, and they move when one is added. Only one thread at a time may use a table.
 */
#pragma once

#include "base/map.h"
#include "timing/scheduler.h"

struct thread_table {
	const void *blank; /* what a new entry starts as; it outlives the table */
	size_t entry_size;
	void *entries;
	size_t count, capacity;
	MAP(uint32_t) newest; /* by tid: an index into `entries` */
};

#define THREAD_TABLE_OF(entry) \
	((struct thread_table){ .blank = &(entry), .entry_size = sizeof(entry) })

#define thread_table_for_each(type, entry, table)          \
	for (__typeof__(type) *(entry) = (table)->entries; \
	     (entry) && (entry) < (__typeof__(entry))(table)->entries + (table)->count; (entry)++)

/* NULL if no thread has had the id. */
static inline void *thread_table_find(const struct thread_table *table, int32_t tid)
{
	const uint32_t *index = map_find(&table->newest, MAP_KEY((uint32_t)tid));

	return index ? (char *)table->entries + *index * table->entry_size : NULL;
}

/* Adds a copy of `entry` as the newest holder of its id. NULL without memory, as for the next. */
void *thread_table_add(struct thread_table *table, const void *entry, struct task_id task);
/* For a thread that begins now. This ends its id's former holder, unless that has yet to run. */
void *thread_table_begin(struct thread_table *table, struct task_id task);
void thread_table_release(struct thread_table *table);
