#include "record/sideband/synthesize.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>

#include "base/text.h"
#include "capture/watch.h"
#include "explain/failure.h"
#include "object/kernel/running.h"
#include "os/modules.h"
#include "record/session/off_cpu.h"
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

struct describer {
	const struct session *session;
	const struct system *system;
	struct trailer trailer;
	struct buffer records;
	struct notes *notes;
	struct synthesize_gap unreadable, timed_out;
	struct keyset watched; /* with --off-cpu: the threads that have the events */
	uint64_t hurry;
	bool leaps, cut_short;
};

static void describer_release(struct describer *describer)
{
	buffer_release(&describer->records);
	keyset_release(&describer->watched);
}

static void add_kernel_part(struct describer *describer, const char *path, uint64_t start,
			    uint64_t end, uint64_t offset)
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
	if (describer->session->settings->sampling.buildid_mmap)
		map.build_id = running_build_id(describer->system,
						text_starts(path, KERNEL_NAME) ? NULL : path);
	compose_mmap(&describer->records, &map, describer->trailer);
}

static MUST_USE struct error *add_kernel(struct describer *describer)
{
	SCOPED(mapping_list) list = { 0 };
	SCOPED(module_spans) modules = { 0 };
	const char *symbol;
	uint64_t text = kernel_text_start(describer->system, &symbol), end = UINT64_MAX;

	mapping_list_of_modules(describer->system, &list);
	TRY(module_spans_read(&list, &modules));
	vec_for_each(module, &modules.list)
		if (module->start > text)
			end = MIN(end, module->start);
	if (!text)
		explain_hidden_kernel(describer->system, describer->notes);

	AUTO_FREE char *path = text_format(KERNEL_NAME "%s", symbol);
	TRY_ALLOC(path);
	add_kernel_part(describer, path, text ? text : KERNEL_HALF, end, text);
	vec_for_each(module, &modules.list)
		add_kernel_part(describer, module->name, module->start, module->end, 0);
	return NULL;
}

static MUST_USE struct error *add_guests(struct describer *describer)
{
	SCOPED(guests) guests = { 0 };

	TRY(guests_read(&describer->session->settings->guest, describer->notes, &guests));
	vec_for_each(guest, &guests.all) {
		vec_for_each(part, &guest->parts) {
			struct mmap_record map = guest_map(guest, part);

			if (map.length || map.build_id.size)
				compose_mmap(&describer->records, &map, describer->trailer);
		}
	}
	return NULL;
}

static void add_mapping(struct describer *describer, struct thread_id thread,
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
	compose_mmap(&describer->records, &map, describer->trailer);
}

/* What makes a list long is mostly one run, and the program and its libraries lie beyond it. */
static void add_code_beyond(struct describer *describer, struct thread_id thread,
			    struct mapping_list *list, struct listed_mapping listed)
{
	enum { MOST_LEAPS = 256 };

	for (int i = 0; describer->leaps && i < MOST_LEAPS && mapping_list_leap(list, &listed); i++)
		add_mapping(describer, thread, &listed);
}

/* False if the thread shows none, as one that has ended does. */
static bool add_mappings(struct describer *describer, struct thread_id thread)
{
	const struct session *session = describer->session;
	bool data_too = session->written.items[session->plan.tracking].attr.flags & ATTR_MMAP_DATA;
	uint64_t deadline = monotonic_now() + session->settings->map_timeout_ms * NS_PER_MS;
	SCOPED(mapping_list) list = { 0 };
	int code = mapping_list_of_thread(describer->system, thread, &list);
	bool any = false, late = false;

	if (code && code != ENOENT && code != ESRCH) {
		struct thread_status status;
		/* Nobody owns a thread that has ended, so that is not the process's last word. */
		bool refused =
			thread_status_read(describer->system, thread.tid, &status) && !status.ended;

		if (refused)
			count_gap(&describer->unreadable, thread.pid);
		return refused;
	}
	for (struct listed_mapping listed; !late && mapping_list_next(&list, &listed); any = true) {
		size_t start = describer->records.size;
		uint64_t now = monotonic_now();

		describer->cut_short = describer->hurry && now > describer->hurry;
		if (describer->cut_short) {
			add_code_beyond(describer, thread, &list, listed);
			return true;
		}
		late = now > deadline;
		if (late || (listed.protection & PROT_EXEC) || (data_too && listed.protection))
			add_mapping(describer, thread, &listed);
		if (late) {
			record_add_misc(&describer->records, start, MISC_MAPS_TIMED_OUT);
			count_gap(&describer->timed_out, thread.pid);
			add_code_beyond(describer, thread, &list, listed);
		}
	}
	return any;
}

static void add_name(struct describer *describer, struct thread_id thread, const char *name)
{
	struct comm_record comm = { .pid = thread.pid, .tid = thread.tid, .name = name };

	compose_comm(&describer->records, &comm, describer->trailer);
}

/* Once the main thread has ended, only the others show the mappings. */
static void add_mappings_of_any(struct describer *describer, const struct thread_list *threads)
{
	vec_for_each(thread, &threads->ids)
		if (add_mappings(describer, *thread))
			return;
}

static MUST_USE struct error *list_watched(struct describer *describer)
{
	const struct session *session = describer->session;

	vec_for_each(descriptor, &session->opened_events.of[session->plan.switches].descriptors)
		TRY_ALLOC(keyset_add(&describer->watched,
				     &(uint64_t){ (uint64_t)descriptor->thread.tid },
				     1) != KEY_NONE);
	return NULL;
}

static bool is_watched(const struct describer *describer, int32_t tid)
{
	int32_t wanted = describer->session->target.kind == TARGET_CPUS ? -1 : tid;

	return keyset_find(&describer->watched, &(uint64_t){ (uint64_t)wanted }, 1) != KEY_NONE;
}

/* Mappings come first: they matter more, and the process may be about to end. */
static MUST_USE struct error *add_process(struct describer *describer, int32_t pid)
{
	SCOPED(thread_list) threads = { 0 };
	bool done = add_mappings(describer, (struct thread_id){ pid, pid });

	TRY(process_list_threads(describer->system, pid, &threads));
	if (!done && threads.ids.count > 1)
		add_mappings_of_any(describer, &threads);
	vec_for_each(thread, &threads.ids) {
		struct thread_status status;

		describer->cut_short |= describer->hurry && monotonic_now() > describer->hurry;
		if (describer->cut_short && thread != threads.ids.items)
			break;
		if (!thread_status_read(describer->system, thread->tid, &status))
			continue;
		add_name(describer, *thread, status.name);
		if (!status.ended && is_watched(describer, thread->tid))
			off_cpu_list_thread(describer->session, *thread, &describer->records);
	}
	return NULL;
}

static MUST_USE struct error *add_processes(struct describer *describer, record_sink *sink,
					    void *context)
{
	const struct thread_list *threads = &describer->session->target.threads;
	SCOPED(thread_list) everything = { 0 };
	SCOPED(keyset) done = { 0 };

	if (describer->session->settings->sampling.off_cpu)
		TRY(list_watched(describer));
	if (describer->session->target.kind == TARGET_CPUS) {
		TRY(process_list_all(describer->system, &everything));
		threads = &everything;
	}
	vec_for_each(thread, &threads->ids) {
		uint32_t before = done.count;

		TRY_ALLOC(keyset_add(&done, &(uint64_t){ (uint64_t)thread->pid }, 1) != KEY_NONE);
		if (done.count == before)
			continue;
		TRY(add_process(describer, thread->pid));
		TRY(sink(context, &describer->records));
	}
	return NULL;
}

static void explain_gaps(const struct describer *describer)
{
	const struct synthesize_gap *unreadable = &describer->unreadable,
				    *timed_out = &describer->timed_out;

	if (unreadable->count)
		notes_add(describer->notes,
			  "the mappings of process %d%s cannot be read\n"
			  "Samples in them will have no names. Record as their owner, or as root.",
			  unreadable->first_pid, unreadable->count > 1 ? " and others" : "");
	if (timed_out->count)
		notes_add(
			describer->notes,
			"reading the mappings of process %d%s timed out after %" PRIu64 " ms\n"
			"Samples in those not reached will have no names. Raise --proc-map-timeout.",
			timed_out->first_pid, timed_out->count > 1 ? " and others" : "",
			describer->session->settings->map_timeout_ms);
}

void synthesize_command(const struct session *session, struct buffer *out)
{
	struct thread_id thread = session->target.threads.ids.items[0];
	char name[sizeof(((struct thread_status *)0)->name)];
	struct comm_record comm = { .pid = thread.pid, .tid = thread.tid, .name = name };

	snprintf(name, sizeof(name), "%s", text_basename(session->settings->command[0]));
	compose_comm(out, &comm, session_trailer(session, session->plan.tracking));
}

struct error *synthesize_existing(const struct session *session, record_sink *sink, void *context,
				  struct notes *notes)
{
	SCOPED(describer)
	describer = { .session = session,
		      .system = session->list->system,
		      .trailer = session_trailer(session, session->plan.tracking),
		      .notes = notes };

	if (session_sees_kernel(session))
		TRY(add_kernel(&describer));
	TRY(add_guests(&describer));
	if (session->target.kind == TARGET_COMMAND)
		synthesize_command(session, &describer.records);
	else
		TRY(add_processes(&describer, sink, context));
	explain_gaps(&describer);
	return sink(context, &describer.records);
}

/* A pid of -1 stands for the kernel, as in its records. */
static MUST_USE struct error *describe_part(const struct session *session, int32_t pid,
					    struct partial_listing *listing)
{
	struct describer describer = { .session = session,
				       .system = session->list->system,
				       .trailer = session_trailer(session, session->plan.tracking),
				       .records = *listing->records,
				       .notes = listing->notes,
				       .hurry = listing->hurry,
				       .leaps = true };
	struct error *error = pid < 0 ? add_kernel(&describer) : add_process(&describer, pid);

	explain_gaps(&describer);
	*listing->records = describer.records;
	listing->cut_short = describer.cut_short;
	return error;
}

struct error *describe_kernel(const struct session *session, struct partial_listing *listing)
{
	return session_sees_kernel(session) ? describe_part(session, -1, listing) : NULL;
}

struct error *describe_process(const struct session *session, int32_t pid,
			       struct partial_listing *listing)
{
	return describe_part(session, pid, listing);
}
