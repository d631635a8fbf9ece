#include "record/sideband/synthesize.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "explain/failure.h"
#include "object/kernel/running.h"
#include "os/cgroup.h"
#include "os/modules.h"
#include "resolve/dso/guest_maps.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define KERNEL_HALF (UINT64_C(1) << 63)

/* Processes whose mappings are not all known. */
struct synthesize_gap {
	size_t count;
	int32_t first_pid;
};

static void count_gap(struct synthesize_gap *gap, int32_t pid)
{
	if (!gap->count++)
		gap->first_pid = pid;
}

struct synthesis {
	const struct session *session;
	const struct system *system;
	struct record_trailer trailer;
	struct buffer *out;
	struct notes *notes;
	struct synthesize_gap unreadable, timed_out;
	const struct keyset *watched; /* with --off-cpu: the threads that have the events */
	uint64_t deadline;
	bool cut_short; /* by the deadline */
	bool leaps; /* where a list is cut short, look for code in the rest of it */
};

static struct synthesis synthesis_of(const struct session *session, struct buffer *out,
				     struct notes *notes)
{
	return (struct synthesis){ .session = session,
				   .system = session->list->system,
				   .trailer =
					   session_trailer(session, session->plan.sideband_event),
				   .out = out,
				   .notes = notes,
				   .deadline = NEVER };
}

static bool is_wanted(const struct session *session, unsigned kind)
{
	return !(session->settings->unsynthesized & kind);
}

static MUST_USE struct error *add_cgroups(const struct synthesis *state)
{
	SCOPED(cgroup_tree) cgroups = { 0 };

	if (!state->session->settings->sampling.cgroups ||
	    !is_wanted(state->session, SYNTHESIZE_CGROUPS))
		return NULL;

	AUTO(error) *error = cgroup_tree_read(state->system, &cgroups);
	if (error && error->kind == ERROR_NO_MEMORY)
		return TAKE(error);
	if (error)
		notes_add(state->notes, "cgroups will have no names: %s", error->text);
	vec_for_each(cgroup, &cgroups.all)
		compose_cgroup(state->out, cgroup->id, cgroup->path, state->trailer);
	return NULL;
}

/* Gives the thread those that `model` has now. One that cannot be read is 0. */
static void add_namespaces(const struct synthesis *state, struct thread_id thread, int32_t model)
{
	static const char *const kinds[NAMESPACE_KINDS] = { "net",  "uts", "ipc",   "pid",
							    "user", "mnt", "cgroup" };
	struct namespace_id ids[NAMESPACE_KINDS] = { 0 };

	if (!state->session->settings->sampling.namespaces)
		return;
	for (size_t i = 0; i < NAMESPACE_KINDS; i++) {
		AUTO_CLOSE int fd =
			system_open(state->system, O_PATH, "/proc/%d/ns/%s", model, kinds[i]);
		struct stat status;

		if (fd >= 0 && !fstat(fd, &status))
			ids[i] = (struct namespace_id){ status.st_dev, status.st_ino };
	}
	compose_namespaces(state->out, thread.pid, thread.tid, ids, state->trailer);
}

static void add_kernel_part(struct synthesis *state, const char *path, uint64_t start, uint64_t end,
			    uint64_t offset)
{
	struct mmap_record map = { .pid = -1,
				   .start = start,
				   .length = end - start,
				   .file_offset = offset,
				   .protection = PROT_READ | PROT_EXEC,
				   .mode = MODE_KERNEL,
				   .executable = true,
				   .path = path };

	/* A pipe or an unfinished file has no other proof of which kernel this was. */
	if (state->session->settings->sampling.buildid_mmap)
		map.build_id = running_build_id(state->system,
						text_starts(path, KERNEL_NAME) ? NULL : path);
	compose_mmap(state->out, &map, state->trailer);
}

struct error *synthesize_kernel(const struct session *session, struct buffer *out,
				struct notes *notes)
{
	struct synthesis state = synthesis_of(session, out, notes);
	bool sees_kernel = false;

	TRY(add_cgroups(&state));
	vec_for_each(event, &session->written)
		sees_kernel |= !(event->attr.flags & ATTR_EXCLUDE_KERNEL) ||
			       (event->attr.branch_sample_type & BRANCH_KERNEL);
	if (!sees_kernel)
		return NULL;

	SCOPED(mapping_list) list = { 0 };
	SCOPED(module_spans) modules = { 0 };
	const char *symbol;
	uint64_t text = kernel_text_start(state.system, &symbol), end = UINT64_MAX;

	mapping_list_of_modules(state.system, &list);
	TRY(module_spans_read(&list, &modules));
	vec_for_each(module, &modules.list)
		if (module->start > text)
			end = MIN(end, module->start);
	if (!text)
		explain_hidden_kernel(state.system, state.notes);

	AUTO_FREE char *path = text_format(KERNEL_NAME "%s", symbol);
	TRY_ALLOC(path);
	add_kernel_part(&state, path, text ? text : KERNEL_HALF, end, text);
	vec_for_each(module, &modules.list)
		add_kernel_part(&state, module->name, module->start, module->end, 0);
	return NULL;
}

static MUST_USE struct error *add_guests(struct synthesis *state)
{
	SCOPED(guests) guests = { 0 };

	TRY(guests_read(&state->session->settings->guest, state->notes, &guests));
	vec_for_each(guest, &guests.all) {
		vec_for_each(part, &guest->parts) {
			struct mmap_record map = guest_map(guest, part);

			if (map.length || map.build_id.size)
				compose_mmap(state->out, &map, state->trailer);
		}
	}
	return NULL;
}

static void add_mapping(struct synthesis *state, struct thread_id thread,
			const struct listed_mapping *listed)
{
	struct mmap_record map = {
		.pid = thread.pid,
		.tid = thread.tid,
		.start = listed->start,
		.length = listed->end - listed->start,
		.file_offset = listed->file_offset,
		.device_major = listed->device_major,
		.device_minor = listed->device_minor,
		.inode = listed->inode,
		.protection = listed->protection,
		.flags = listed->flags,
		.mode = MODE_USER,
		.executable = listed->protection & PROT_EXEC,
		.path = listed->path,
	};

	/* As the kernel spells them in its own records. */
	if (!*map.path || text_starts(map.path, "[anon:"))
		map.path = "//anon";
	else if (strlen(map.path) >= PATH_MAX)
		map.path = "//toolong";
	compose_mmap(state->out, &map, state->trailer);
}

/*
 * A program may have copied its code to anonymous huge pages. Its file then lies on both sides of
 * them, and they are described once more, as the part of it that they replace.
 */
static void add_moved_code(struct synthesis *state, struct thread_id thread,
			   const struct listed_mapping *below, const struct listed_mapping *copy,
			   const struct listed_mapping *above)
{
	if (!above->inode || above->inode != below->inode)
		return;

	/* Segments may lie apart, and at other distances than in the file. */
	bool follows = below->end == copy->start, precedes = copy->end == above->start;
	bool in_line = below->start - below->file_offset == above->start - above->file_offset;
	const struct listed_mapping *guide = follows && below->protection & PROT_EXEC	 ? below
					     : precedes && above->protection & PROT_EXEC ? above
					     : follows && precedes && in_line		 ? below
											 : NULL;
	if (!guide)
		return;

	struct listed_mapping restored = *above;
	restored.start = copy->start;
	restored.end = copy->end;
	restored.file_offset = guide->file_offset + (copy->start - guide->start);
	restored.protection = copy->protection;
	add_mapping(state, thread, &restored);
}

/* A long list is mostly one run of data mappings. The program and its libraries lie beyond it. */
static void add_code_beyond(struct synthesis *state, struct thread_id thread,
			    struct mapping_list *list, struct listed_mapping listed)
{
	enum { MOST_LEAPS = 256 };

	for (int i = 0; state->leaps && i < MOST_LEAPS && mapping_list_leap(list, &listed); i++)
		add_mapping(state, thread, &listed);
}

/* False if the thread shows none, as one that has ended does. */
static bool add_mappings(struct synthesis *state, struct thread_id thread)
{
	const struct session *session = state->session;
	bool data_too =
		session->written.items[session->plan.sideband_event].attr.flags & ATTR_MMAP_DATA;
	uint64_t deadline = monotonic_now() + session->settings->map_timeout_ms * NS_PER_MS;
	SCOPED(mapping_list) list = { 0 };
	int code = mapping_list_of_thread(state->system, thread, &list);
	struct listed_mapping last = { 0 }, before_last = { 0 }; /* their paths are gone */
	bool any = false, late = false, last_is_anonymous = false;

	if (code && code != ENOENT && code != ESRCH) {
		struct thread_status status;
		/* An ended thread's maps are refused too, but another may show them. */
		bool refused =
			thread_status_read(state->system, thread.tid, &status) && !status.ended;

		if (refused)
			count_gap(&state->unreadable, thread.pid);
		return refused;
	}
	for (struct listed_mapping listed; !late && mapping_list_next(&list, &listed); any = true) {
		uint64_t now = monotonic_now();

		state->cut_short = now > state->deadline;
		if (state->cut_short) {
			add_code_beyond(state, thread, &list, listed);
			return true;
		}
		if (last_is_anonymous && last.protection & PROT_EXEC)
			add_moved_code(state, thread, &before_last, &last, &listed);
		before_last = last;
		last = listed;
		last_is_anonymous = !listed.inode || text_starts(listed.path, "/anon_hugepage");

		size_t start = state->out->size;
		late = now > deadline;
		if (late || (listed.protection & PROT_EXEC) || (data_too && listed.protection))
			add_mapping(state, thread, &listed);
		if (late) {
			record_add_misc(state->out, start, MISC_MAPS_TIMED_OUT);
			count_gap(&state->timed_out, thread.pid);
			add_code_beyond(state, thread, &list, listed);
		}
	}
	return any;
}

static bool is_watched(const struct synthesis *state, int32_t tid)
{
	int32_t wanted = state->session->target.kind == TARGET_CPUS ? -1 : tid;

	return state->watched &&
	       keyset_find(state->watched, &(uint64_t){ (uint64_t)wanted }, 1) != KEY_NONE;
}

/* Mappings come first: they matter more, and the process may be about to end. */
static MUST_USE struct error *add_process(struct synthesis *state, int32_t pid)
{
	SCOPED(thread_list) threads = { 0 };
	bool done = !is_wanted(state->session, SYNTHESIZE_MAPPINGS) ||
		    add_mappings(state, (struct thread_id){ pid, pid });

	TRY(process_list_threads(state->system, pid, &threads));
	/* Once the main thread has ended, only the others show the mappings. */
	for (size_t i = 0; !done && threads.ids.count > 1 && i < threads.ids.count; i++)
		done = add_mappings(state, threads.ids.items[i]);
	vec_for_each(thread, &threads.ids) {
		struct thread_status status;

		state->cut_short |= monotonic_now() > state->deadline;
		if (state->cut_short && thread != threads.ids.items)
			break;
		if (!thread_status_read(state->system, thread->tid, &status))
			continue;

		struct comm_record comm = { .pid = thread->pid,
					    .tid = thread->tid,
					    .name = status.name };
		compose_comm(state->out, &comm, state->trailer);
		add_namespaces(state, *thread, thread->tid);
		/* Tells that the thread's switches are recorded: if none comes, it sleeps. */
		if (!status.ended && is_watched(state, thread->tid))
			compose_switch(
				state->out, thread->pid, thread->tid, MISC_SWITCH_OUT,
				session_trailer(state->session, state->session->plan.switch_event));
	}
	return NULL;
}

/* The kernel sends no name for a thread that was there before, and /proc has none once it is gone.
 */
static void add_vanished_threads(struct synthesis *state)
{
	vec_for_each(seen, &state->session->target.first_seen) {
		struct comm_record comm = { .pid = seen->id.pid,
					    .tid = seen->id.tid,
					    .name = seen->name };
		struct thread_status now;

		if (!seen->ended && !thread_status_read(state->system, seen->id.tid, &now))
			compose_comm(state->out, &comm, state->trailer);
	}
}

static MUST_USE struct error *add_processes(struct synthesis *state, record_sink *sink,
					    void *context)
{
	const struct thread_list *threads = &state->session->target.threads;
	SCOPED(thread_list) everything = { 0 };
	SCOPED(keyset) done = { 0 };

	if (state->session->target.kind == TARGET_CPUS) {
		TRY(process_list_all(state->system, &everything));
		threads = &everything;
	}
	vec_for_each(thread, &threads->ids) {
		uint32_t before = done.count;

		TRY_ALLOC(keyset_add(&done, &(uint64_t){ (uint64_t)thread->pid }, 1) != KEY_NONE);
		if (done.count == before)
			continue;
		TRY(add_process(state, thread->pid));
		TRY(sink(context, state->out));
	}
	add_vanished_threads(state);
	return NULL;
}

static void explain_gaps(const struct synthesis *state)
{
	const struct synthesize_gap *unreadable = &state->unreadable,
				    *timed_out = &state->timed_out;

	if (unreadable->count)
		notes_add(state->notes,
			  "the mappings of process %d%s cannot be read\n"
			  "Samples in them will have no names. Record as their owner, or as root.",
			  unreadable->first_pid, unreadable->count > 1 ? " and others" : "");
	if (timed_out->count)
		notes_add(
			state->notes,
			"reading the mappings of process %d%s timed out after %" PRIu64 " ms\n"
			"Samples in those not reached will have no names. Raise --proc-map-timeout.",
			timed_out->first_pid, timed_out->count > 1 ? " and others" : "",
			state->session->settings->map_timeout_ms);
}

void synthesize_command(const struct session *session, struct buffer *out)
{
	struct synthesis state = synthesis_of(session, out, NULL);
	struct thread_id thread = session->target.threads.ids.items[0];
	char name[sizeof(((struct thread_status *)0)->name)];
	struct comm_record comm = { .pid = thread.pid, .tid = thread.tid, .name = name };

	snprintf(name, sizeof(name), "%s", text_basename(session->settings->command[0]));
	compose_comm(out, &comm, state.trailer);
	/* It was born with ours, and may have left them by now. */
	add_namespaces(&state, thread, getpid());
}

struct error *synthesize_existing(const struct session *session, record_sink *sink, void *context,
				  struct notes *notes)
{
	SCOPED(buffer) records = { 0 };
	SCOPED(keyset) watched = { 0 };
	struct synthesis state = synthesis_of(session, &records, notes);

	state.watched = &watched;
	if (session->settings->sampling.off_cpu)
		vec_for_each(each, &session->opened.of[session->plan.switch_event].descriptors)
			TRY_ALLOC(keyset_add(&watched, &(uint64_t){ (uint64_t)each->thread.tid },
					     1) != KEY_NONE);
	TRY(synthesize_kernel(session, &records, notes));
	TRY(add_guests(&state));
	if (session->target.kind == TARGET_COMMAND)
		synthesize_command(session, &records);
	else if (is_wanted(session, SYNTHESIZE_TASKS))
		TRY(add_processes(&state, sink, context));
	explain_gaps(&state);
	return sink(context, &records);
}

struct error *synthesize_process(const struct session *session, int32_t pid, uint64_t *deadline,
				 struct buffer *out, struct notes *notes)
{
	struct synthesis state = synthesis_of(session, out, notes);

	state.deadline = *deadline;
	state.leaps = true;
	TRY(add_process(&state, pid));
	explain_gaps(&state);
	*deadline = state.cut_short ? 0 : *deadline;
	return NULL;
}
