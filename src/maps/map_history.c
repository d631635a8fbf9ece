#include "maps/map_history.h"

#include <stdio.h>

#include "base/textset.h"
#include "maps/task_values.h"

struct map_history {
	struct task_values comms, spaces, spaces_before_exec;
	struct task_values roles; /* by process */
	bool has_command;
	struct task_value kernel;
	struct task_values guest_kernels; /* by the pid of the VMM; 0 for any other */
	struct textset names;
	struct arena nodes;
	struct addr_space_editor editor;
	/* The space that the editor made last, while nothing else can see it. */
	const struct addr_space *draft;
	uint64_t growth;
};

/* A task_value holds pointers, so a role is kept as the address of one of these. */
static const enum process_role roles[PROCESS_ROLES] = { PROCESS_OTHER, PROCESS_OF_COMMAND,
							PROCESS_OF_RECORDER };

static enum process_role role_of(const void *value)
{
	return value ? *(const enum process_role *)value : PROCESS_OTHER;
}

void map_history_at(const struct map_history *maps, struct task_id task, uint64_t time,
		    struct thread_snapshot *out)
{
	*out = (struct thread_snapshot){ .task = task, .until = UINT64_MAX };
	out->comm = value_at(find_history(&maps->comms, task.tid), time, out);
	out->user = value_at(find_history(&maps->spaces, task.pid), time, out);
	out->before_exec = value_at(find_history(&maps->spaces_before_exec, task.pid), time, out);
	if (maps->roles.of.count)
		out->role = role_of(value_at(find_history(&maps->roles, task.pid), time, out));
	out->kernel = value_at(&maps->kernel, time, out);
	out->guest_kernel = value_at(find_history(&maps->guest_kernels, task.pid), time, out)
				    ?: value_at(find_history(&maps->guest_kernels, 0), time, out);
}

struct map_history *map_history_new(void)
{
	AUTO(map_history) *maps = calloc(1, sizeof(*maps));

	if (!maps)
		return NULL;
	maps->editor.arena = &maps->nodes;

	/* No record ever names the idle task. */
	AUTO(error) *error =
		map_history_rename(maps, 0, (struct task_id){ 0, 0 }, "swapper", false);
	return error ? NULL : TAKE(maps);
}

void map_history_free(struct map_history *maps)
{
	if (!maps)
		return;
	task_values_release(&maps->comms);
	task_values_release(&maps->spaces);
	task_values_release(&maps->roles);
	task_values_release(&maps->spaces_before_exec);
	task_values_release(&maps->guest_kernels);
	vec_release(&maps->kernel.changes);
	textset_release(&maps->names);
	arena_release(&maps->nodes);
	free(maps);
}

void map_history_seal(struct map_history *maps)
{
	maps->draft = NULL;
}

struct error *map_history_set_role(struct map_history *maps, uint64_t time, int32_t pid,
				   enum process_role role)
{
	maps->has_command |= role == PROCESS_OF_COMMAND;
	return set_value(history_of(&maps->roles, pid), time, role ? &roles[role] : NULL);
}

bool map_history_has_command(const struct map_history *maps)
{
	return maps->has_command;
}

/*
 * A child of the command is part of it. Any other real fork clears the role of a reused pid; a
 * synthesized fork, at time 0, may describe the command itself, and clears nothing.
 */
static MUST_USE struct error *inherit_role(struct map_history *maps, uint64_t time, int32_t pid,
					   int32_t parent)
{
	if (role_of(newest_value(find_history(&maps->roles, parent))) == PROCESS_OF_COMMAND)
		return map_history_set_role(maps, time, pid, PROCESS_OF_COMMAND);
	return time && pid != parent && find_history(&maps->roles, pid)
		       ? map_history_set_role(maps, time, pid, PROCESS_OTHER)
		       : NULL;
}

struct error *map_history_fork(struct map_history *maps, uint64_t time, struct task_id child,
			       struct task_id parent, bool inherits_maps)
{
	const void *comm = newest_value(find_history(&maps->comms, parent.tid));
	const void *space = newest_value(find_history(&maps->spaces, parent.pid));

	map_history_seal(maps);
	/* A synthesized fork describes a task that was there all along: nothing is reset. */
	if (inherits_maps || !newest_value(find_history(&maps->comms, child.tid)))
		TRY(set_value(history_of(&maps->comms, child.tid), time, comm));
	TRY(inherit_role(maps, time, child.pid, parent.pid));
	if (child.pid == parent.pid || child.pid != child.tid || !inherits_maps)
		return NULL;
	if (!time && newest_value(find_history(&maps->spaces, child.pid)))
		return NULL;
	if (find_history(&maps->spaces_before_exec, child.pid))
		TRY(set_value(history_of(&maps->spaces_before_exec, child.pid), time, NULL));
	return set_value(history_of(&maps->spaces, child.pid), time, space);
}

struct error *map_history_rename(struct map_history *maps, uint64_t time, struct task_id task,
				 const char *comm, bool exec)
{
	const char *name = textset_intern(&maps->names, comm, strlen(comm));

	TRY_ALLOC(name);
	TRY(set_value(history_of(&maps->comms, task.tid), time, name));
	if (!exec)
		return NULL;

	const void *former = newest_value(find_history(&maps->spaces, task.pid));
	map_history_seal(maps);
	TRY(set_value(history_of(&maps->spaces_before_exec, task.pid), time, former));
	return set_value(history_of(&maps->spaces, task.pid), time, NULL);
}

static MUST_USE struct error *add_mapping(struct map_history *maps, struct task_value *history,
					  uint64_t time, const struct mapping *mapping)
{
	TRY_ALLOC(history);

	const struct addr_space *space = newest_value(history);
	/* The starting state may have very many maps, and needs no version for each. */
	if (!space || space != maps->draft || time)
		maps->editor.edition++;
	maps->growth++;
	space = addr_space_map(&maps->editor, space, mapping);
	maps->draft = time ? NULL : space;
	TRY_ALLOC(!maps->editor.failed);
	return set_value(history, time, space);
}

struct error *map_history_map(struct map_history *maps, uint64_t time, int32_t pid,
			      const struct mapping *mapping)
{
	return add_mapping(maps, history_of(&maps->spaces, pid), time, mapping);
}

struct error *map_history_map_kernel(struct map_history *maps, uint64_t time,
				     const struct mapping *mapping)
{
	return add_mapping(maps, &maps->kernel, time, mapping);
}

struct error *map_history_map_guest(struct map_history *maps, uint64_t time, int32_t pid,
				    const struct mapping *mapping)
{
	return add_mapping(maps, history_of(&maps->guest_kernels, MAX(pid, 0)), time, mapping);
}

/* Copies what is current into a fresh history, for map_history_forget. */
struct renewal {
	bool (*exists)(int32_t id);
	struct addr_space_mover *mover;
	struct textset *names; /* if the values are names, and not spaces */
};

static MUST_USE struct error *keep_present(struct renewal *renewal, const struct task_value *from,
					   struct task_value *to)
{
	const void *value = newest_value(from);

	if (value && renewal->names)
		TRY_ALLOC(value = textset_intern(renewal->names, value, strlen(value)));
	else
		value = addr_space_move(renewal->mover, value);
	return set_value(to, 0, value);
}

static MUST_USE struct error *keep_living(struct renewal *renewal, const struct task_values *from,
					  struct task_values *to)
{
	for (uint32_t i = 0; i < from->of.count; i++) {
		int32_t id = (int32_t)*keyset_key(&from->of.keys, i, 1);
		bool missed = id > 0 && !renewal->exists(id);

		if (missed && from->of.items[i].missed)
			continue;

		struct task_value *history = history_of(to, id);
		TRY(keep_present(renewal, &from->of.items[i], history));
		history->missed = missed;
	}
	return NULL;
}

struct error *map_history_forget(struct map_history *maps, struct forgetting forgetting)
{
	AUTO(map_history) *other = map_history_new();
	TRY_ALLOC(other);

	SCOPED(addr_space_mover) mover = { .editor = &other->editor, .seen = forgetting.seen };
	struct renewal renewal = { .exists = forgetting.exists, .mover = &mover };
	TRY(keep_living(&renewal, &maps->spaces, &other->spaces));
	TRY(keep_living(&renewal, &maps->spaces_before_exec, &other->spaces_before_exec));
	TRY(keep_living(&renewal, &maps->guest_kernels, &other->guest_kernels));
	TRY(keep_present(&renewal, &maps->kernel, &other->kernel));
	renewal.names = &other->names;
	TRY(keep_living(&renewal, &maps->comms, &other->comms));
	TRY_ALLOC(!other->editor.failed);

	struct map_history former = *maps;
	*maps = *other;
	*other = former;
	maps->editor.arena = &maps->nodes;
	maps->editor.leaves = former.editor.leaves;
	return NULL;
}

uint64_t map_history_growth(const struct map_history *maps)
{
	return maps->growth;
}

struct comm_text snapshot_comm(const struct thread_snapshot *snapshot)
{
	struct comm_text comm;

	if (snapshot->comm)
		(void)snprintf(comm.text, sizeof(comm.text), "%s", snapshot->comm);
	else
		(void)snprintf(comm.text, sizeof(comm.text), ":%d", snapshot->task.tid);
	return comm;
}
