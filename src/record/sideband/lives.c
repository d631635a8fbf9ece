#include "record/sideband/lives.h"

#include "capture/left_out.h"
#include "capture/lifeline.h"
#include "perfdata/sideband.h"

static struct life *life_of(struct lives *lives, int32_t pid)
{
	return map_find_or_put(&lives->all, MAP_KEY((uint64_t)pid), (struct life){ .pid = pid });
}

static MUST_USE struct error *apply_task(struct lives *lives, const struct task_record *task,
					 bool starts)
{
	struct life *life = life_of(lives, task->pid);
	TRY_ALLOC(life);

	if (starts && task->pid == task->tid)
		*life = (struct life){ .pid = task->pid };
	if (starts) {
		life->threads++;
		return NULL;
	}
	life->threads -= life->threads != 0;
	/* Taking the events off a task looks like its exit, between its new name and its code. */
	if (life->in_exec && task->pid == task->tid && !lives->cut_count++)
		lives->first_cut = *life;
	return NULL;
}

struct error *lives_apply(struct lives *lives, const struct record *record)
{
	struct task_record task;
	struct comm_record comm;
	struct mmap_record mmap;

	if ((record->type == RECORD_FORK || record->type == RECORD_EXIT) &&
	    task_record_read(record, &task))
		return apply_task(lives, &task, record->type == RECORD_FORK);
	if (record->type == RECORD_COMM && comm_record_read(record, &comm) && comm.exec) {
		struct life *life = life_of(lives, comm.pid);
		TRY_ALLOC(life);

		life->in_exec = true;
		snprintf(life->name, sizeof(life->name), "%s", comm.name);
	} else if ((record->type == RECORD_MMAP2 || record->type == RECORD_MMAP) &&
		   mmap_record_read(record, &mmap)) {
		struct life *life = map_find(&lives->all, MAP_KEY((uint64_t)mmap.pid));

		if (life)
			life->in_exec = false;
	}
	return NULL;
}

void lives_explain_cuts(const struct lives *lives, struct notes *notes)
{
	SCOPED(buffer) who = { 0 };

	if (!lives->cut_count)
		return;
	spell_process(&who, 0, 1, lives->first_cut.pid, lives->first_cut.name);
	if (lives->cut_count > 1)
		buffer_printf(&who, " and %zu more", (size_t)lives->cut_count - 1);
	notes_add(
		notes,
		"sampling stopped at the exec of a set-user-ID or unreadable program, in process %s\n" UNTRACEABLE_CURE,
		buffer_as_text(&who));
}

void lives_explain_survivors(const struct lives *lives, const struct system *system,
			     struct notes *notes)
{
	AUTO_VEC(struct thread_status) running = { 0 };
	SCOPED(buffer) list = { 0 };

	vec_for_each(life, &lives->all) {
		struct thread_status status;

		if (life->threads && thread_status_read(system, life->pid, &status))
			notes->incomplete |= !vec_push(&running, status);
	}
	for (size_t i = 0; i < running.count; i++)
		spell_process(&list, i, running.count, running.items[i].id.pid,
			      running.items[i].name);
	if (running.count)
		notes_add(
			notes,
			"recording ended with the command, but processes that it started still run: %s\n" SURVIVOR_CURE,
			buffer_as_text(&list));
}
