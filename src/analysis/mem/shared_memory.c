#include "analysis/mem/shared_memory.h"

#include <sys/mman.h>

/* Process ids are reused, so parents can form a loop. */
enum { MOST_ANCESTORS = 64 };

static MUST_USE struct error *take_record(void *context, const struct record *record)
{
	struct shared_memory *memory = context;
	struct mmap_record mmap;
	struct task_record task;

	if (record->type == RECORD_FORK && task_record_read(record, &task) &&
	    task.pid != task.parent_pid)
		TRY_ALLOC(map_put(&memory->parents, MAP_KEY((uint32_t)task.pid), task.parent_pid));
	if (record->type != RECORD_MMAP2 || !mmap_record_read(record, &mmap))
		return NULL;

	uint64_t own[] = { (uint32_t)mmap.pid, mmap.start };
	if (!(mmap.flags & MAP_SHARED)) {
		if (keyset_find(&memory->starts, &mmap.start, 1) != KEY_NONE)
			TRY_ALLOC(map_put(&memory->mappings, own, (struct shared_mapping){ 0 }));
		return NULL;
	}

	const char *path = textset_intern(&memory->paths, mmap.path, strlen(mmap.path));
	uint64_t identity[] = { (uintptr_t)path, mmap.device_major, mmap.device_minor, mmap.inode };
	uint32_t object = keyset_add(&memory->objects, identity, COUNT_OF(identity));
	struct shared_mapping mapping = { .object = (uint64_t)object + 1,
					  .offset = mmap.file_offset };

	TRY_ALLOC(path && object != KEY_NONE && map_put(&memory->mappings, own, mapping) &&
		  keyset_add(&memory->starts, &mmap.start, 1) != KEY_NONE);
	return NULL;
}

void shared_memory_listen(struct shared_memory *memory, struct pipeline *pipeline)
{
	pipeline_listen(pipeline, (struct sideband_listener){ memory, take_record });
}

const struct shared_mapping *shared_memory_find(const struct shared_memory *memory, int32_t pid,
						uint64_t start)
{
	if (keyset_find(&memory->starts, &start, 1) == KEY_NONE)
		return NULL;
	/* A child has no records of the mappings that it inherits. */
	const int32_t *process = &pid;
	for (int i = 0; process && i < MOST_ANCESTORS; i++) {
		const struct shared_mapping *mapping =
			map_find(&memory->mappings, MAP_KEY((uint32_t)*process, start));

		if (mapping)
			return mapping->object ? mapping : NULL;
		process = map_find(&memory->parents, MAP_KEY((uint32_t)*process));
	}
	return NULL;
}

void shared_memory_release(struct shared_memory *memory)
{
	map_release(&memory->mappings);
	map_release(&memory->parents);
	keyset_release(&memory->starts);
	keyset_release(&memory->objects);
	textset_release(&memory->paths);
}
