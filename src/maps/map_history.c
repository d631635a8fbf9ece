#include "maps/map_history.h"

#include <stdio.h>

#include "base/textset.h"
#include "maps/task_values.h"

struct timeline {
	struct histories comms, spaces, spaces_before_exec;
	struct histories parties; /* by process */
	bool has_command;
	struct history kernel;
	struct histories guest_kernels; /* by the pid of the VMM; 0 for any other */
	struct textset names;
	struct arena nodes;
	struct space_editor editor;
	/* The space that the editor made last, while nothing else can see it. */
	const struct space *draft;
	uint64_t growth;
};

/* Histories hold addresses. */
static const enum party parties[PARTIES] = { PARTY_OTHER, PARTY_COMMAND, PARTY_RECORDER };

static enum party party_of(const void *value)
{
	return value ? *(const enum party *)value : PARTY_OTHER;
}

void timeline_at(const struct timeline *timeline, struct task_id task, uint64_t time,
		 struct moment *out)
{
	*out = (struct moment){ .task = task, .until = UINT64_MAX };
	out->comm = value_at(find_history(&timeline->comms, task.tid), time, out);
	out->user = value_at(find_history(&timeline->spaces, task.pid), time, out);
	out->before_exec =
		value_at(find_history(&timeline->spaces_before_exec, task.pid), time, out);
	if (timeline->parties.of.count)
		out->party =
			party_of(value_at(find_history(&timeline->parties, task.pid), time, out));
	out->kernel = value_at(&timeline->kernel, time, out);
	out->guest_kernel =
		value_at(find_history(&timeline->guest_kernels, task.pid), time, out)
			?: value_at(find_history(&timeline->guest_kernels, 0), time, out);
}

struct timeline *timeline_new(void)
{
	AUTO(timeline) *timeline = calloc(1, sizeof(*timeline));

	if (!timeline)
		return NULL;
	timeline->editor.arena = &timeline->nodes;

	/* No record ever names the idle task. */
	AUTO(error) *error =
		timeline_rename(timeline, 0, (struct task_id){ 0, 0 }, "swapper", false);
	return error ? NULL : TAKE(timeline);
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	histories_release(&timeline->comms);
	histories_release(&timeline->spaces);
	histories_release(&timeline->parties);
	histories_release(&timeline->spaces_before_exec);
	histories_release(&timeline->guest_kernels);
	vec_release(&timeline->kernel.changes);
	textset_release(&timeline->names);
	arena_release(&timeline->nodes);
	free(timeline);
}

void timeline_seal(struct timeline *timeline)
{
	timeline->draft = NULL;
}

struct error *timeline_set_party(struct timeline *timeline, uint64_t time, int32_t pid,
				 enum party party)
{
	timeline->has_command |= party == PARTY_COMMAND;
	return set_value(history_of(&timeline->parties, pid), time, party ? &parties[party] : NULL);
}

bool timeline_has_command(const struct timeline *timeline)
{
	return timeline->has_command;
}

/* A made-up fork may describe the command itself, so only a real one makes a stranger. */
static struct error *inherit_party(struct timeline *timeline, uint64_t time, int32_t pid,
				   int32_t parent)
{
	if (party_of(newest_value(find_history(&timeline->parties, parent))) == PARTY_COMMAND)
		return timeline_set_party(timeline, time, pid, PARTY_COMMAND);
	return time && pid != parent && find_history(&timeline->parties, pid)
		       ? timeline_set_party(timeline, time, pid, PARTY_OTHER)
		       : NULL;
}

struct error *timeline_fork(struct timeline *timeline, uint64_t time, struct task_id child,
			    struct task_id parent, bool inherits_maps)
{
	const void *comm = newest_value(find_history(&timeline->comms, parent.tid));
	const void *space = newest_value(find_history(&timeline->spaces, parent.pid));

	timeline_seal(timeline);
	/* A made-up fork describes a task that was there all along: nothing is reset. */
	if (inherits_maps || !newest_value(find_history(&timeline->comms, child.tid)))
		TRY(set_value(history_of(&timeline->comms, child.tid), time, comm));
	TRY(inherit_party(timeline, time, child.pid, parent.pid));
	if (child.pid == parent.pid || child.pid != child.tid || !inherits_maps)
		return NULL;
	if (!time && newest_value(find_history(&timeline->spaces, child.pid)))
		return NULL;
	if (find_history(&timeline->spaces_before_exec, child.pid))
		TRY(set_value(history_of(&timeline->spaces_before_exec, child.pid), time, NULL));
	return set_value(history_of(&timeline->spaces, child.pid), time, space);
}

struct error *timeline_rename(struct timeline *timeline, uint64_t time, struct task_id task,
			      const char *comm, bool exec)
{
	const char *name = textset_intern(&timeline->names, comm, strlen(comm));

	TRY_ALLOC(name);
	TRY(set_value(history_of(&timeline->comms, task.tid), time, name));
	if (!exec)
		return NULL;

	const void *former = newest_value(find_history(&timeline->spaces, task.pid));
	timeline_seal(timeline);
	TRY(set_value(history_of(&timeline->spaces_before_exec, task.pid), time, former));
	return set_value(history_of(&timeline->spaces, task.pid), time, NULL);
}

static struct error *add_mapping(struct timeline *timeline, struct history *history, uint64_t time,
				 const struct mapping *mapping)
{
	TRY_ALLOC(history);

	const struct space *space = newest_value(history);
	/* The starting state may have very many maps, and needs no version for each. */
	if (!space || space != timeline->draft || time)
		timeline->editor.edition++;
	timeline->growth++;
	space = space_map(&timeline->editor, space, mapping);
	timeline->draft = time ? NULL : space;
	TRY_ALLOC(!timeline->editor.failed);
	return set_value(history, time, space);
}

struct error *timeline_map(struct timeline *timeline, uint64_t time, int32_t pid,
			   const struct mapping *mapping)
{
	return add_mapping(timeline, history_of(&timeline->spaces, pid), time, mapping);
}

struct error *timeline_map_kernel(struct timeline *timeline, uint64_t time,
				  const struct mapping *mapping)
{
	return add_mapping(timeline, &timeline->kernel, time, mapping);
}

struct error *timeline_map_guest(struct timeline *timeline, uint64_t time, int32_t pid,
				 const struct mapping *mapping)
{
	return add_mapping(timeline, history_of(&timeline->guest_kernels, MAX(pid, 0)), time,
			   mapping);
}

struct renewal {
	struct forgetting forgetting;
	struct space_mover mover;
	struct textset *names; /* if the values are names, and not spaces */
};

static void renewal_release(struct renewal *renewal)
{
	space_mover_release(&renewal->mover);
}

static struct error *keep_present(struct renewal *renewal, const struct history *from,
				  struct history *to)
{
	const void *value = newest_value(from);

	if (value && renewal->names)
		TRY_ALLOC(value = textset_intern(renewal->names, value, strlen(value)));
	else
		value = space_move(&renewal->mover, value);
	return set_value(to, 0, value);
}

static struct error *keep_living(struct renewal *renewal, const struct histories *from,
				 struct histories *to)
{
	for (uint32_t i = 0; i < from->of.count; i++) {
		int32_t id = (int32_t)*keyset_key(&from->ids, i, 1);
		bool missed = id > 0 && !renewal->forgetting.exists(id);

		if (missed && from->of.items[i].missed)
			continue;

		struct history *history = history_of(to, id);
		TRY(keep_present(renewal, &from->of.items[i], history));
		history->missed = missed;
	}
	return NULL;
}

struct error *timeline_forget(struct timeline *timeline, struct forgetting forgetting)
{
	AUTO(timeline) *other = timeline_new();
	TRY_ALLOC(other);

	SCOPED(renewal) renewal = { forgetting, { &other->editor, forgetting.seen } };
	TRY(keep_living(&renewal, &timeline->spaces, &other->spaces));
	TRY(keep_living(&renewal, &timeline->spaces_before_exec, &other->spaces_before_exec));
	TRY(keep_living(&renewal, &timeline->guest_kernels, &other->guest_kernels));
	TRY(keep_present(&renewal, &timeline->kernel, &other->kernel));
	renewal.names = &other->names;
	TRY(keep_living(&renewal, &timeline->comms, &other->comms));
	TRY_ALLOC(!other->editor.failed);

	struct timeline former = *timeline;
	*timeline = *other;
	*other = former;
	timeline->editor.arena = &timeline->nodes;
	timeline->editor.leaves = former.editor.leaves;
	return NULL;
}

uint64_t timeline_growth(const struct timeline *timeline)
{
	return timeline->growth;
}

struct comm_text moment_comm(const struct moment *moment)
{
	struct comm_text comm;

	if (moment->comm)
		(void)snprintf(comm.text, sizeof(comm.text), "%s", moment->comm);
	else
		(void)snprintf(comm.text, sizeof(comm.text), ":%d", moment->task.tid);
	return comm;
}
