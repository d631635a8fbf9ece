#include "resolve/dso/moved_code.h"

#include "resolve/elf/internal.h"
#include "resolve/jit/internal.h"

#define HUGE_PAGE (2 * MIB)

static struct dso *file_of(const struct mapping *mapping)
{
	return mapping->file ?: mapping->dso;
}

/* The program, which is never unloaded, lies below its libraries. Code is moved at the start. */
static bool is_program(const struct addr_space *space, const struct dso *dso)
{
	enum { MOST_STEPS = 64 };
	const struct mapping *at = addr_space_next(space, 0);

	for (int i = 0; at && file_of(at)->key.kind != DSO_FILE && i < MOST_STEPS; i++)
		at = addr_space_next(space, at->end);
	return at && file_of(at) == dso;
}

bool moved_code_recognize(const struct map_history *maps, const struct mmap_record *record,
			  uint64_t time, struct mapping *out)
{
	uint64_t start = record->start, end = start + record->length;
	struct thread_snapshot snapshot;

	if (end <= start || !mmap_is_anonymous(record))
		return false;
	map_history_at(maps, (struct task_id){ record->pid, record->tid }, UINT64_MAX - 1,
		       &snapshot);

	const struct addr_space *space = snapshot.user;
	const struct mapping *file = addr_space_find(space, start);
	/* In a process that ran before the recording, the copy follows what is left of the file. */
	bool follows = !file && !time && record->executable;
	if (follows)
		file = addr_space_find(space, start - 1);
	if (!file || file_of(file)->key.kind != DSO_FILE || (!follows && end > file->end))
		return false;

	struct dso *dso = file_of(file);
	bool certain = follows || is_program(space, dso);
	if ((!certain && (start | end) % HUGE_PAGE) ||
	    !dso_has_code_for(dso, start - file->bias, record->length))
		return false;
	elf_of(dso)->assumed_moved |= !certain && record->executable;
	*out = (struct mapping){ .start = start, .end = end, .bias = file->bias, .dso = dso };
	return true;
}
