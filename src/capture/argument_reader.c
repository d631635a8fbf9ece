#include "capture/argument_reader.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "abi/syscall_messages.h"
#include "capture/bpf/copier.h"
#include "capture/bpf/syscalls.h"
#include "events/tracepoints.h"

#define FIRST_PID_NAMESPACE 0xeffffffcU

_Static_assert((int)PLANNED_NUMBERS == SYSCALL_NUMBERS &&
		       (int)FETCHED_ARGUMENTS == SYSCALL_ARGUMENTS,
	       "the BPF program goes by the table");

/* Ends come first: they are followed before anything can make a target. */
static const struct hook {
	const char *program, *tracepoint;
} hooks[] = {
	{ "tacho_end", "sched:sched_process_exit" }, { "tacho_exec", "sched:sched_process_exec" },
	{ "tacho_birth", "task:task_newtask" },	     { "tacho_exit", "raw_syscalls:sys_exit" },
	{ "tacho_enter", "raw_syscalls:sys_enter" },
};

/*
 * To an event of this thread, which is never enabled. The target's own events would not do: when an
 * inherited copy ends, some kernels take the program off its tracepoint.
 */
static MUST_USE struct error *attach(struct argument_reader *reader, struct event_list *list,
				     const struct hook *hook)
{
	const struct system *system = list->system;
	int64_t id;

	TRY(tracepoint_id(list, hook->tracepoint, &id));
	TRY_ALLOC(vec_reserve(&reader->carriers, 1));

	struct event_attr attr = { .type = EVENT_TYPE_TRACEPOINT,
				   .size = ATTR_SIZE_PORTABLE,
				   .config = (uint64_t)id,
				   .flags = ATTR_DISABLED };
	int result = id < 0 ? -ENOENT : system->open_event(system, &attr, THIS_THREAD);
	if (result >= 0) {
		reader->carriers.items[reader->carriers.count++] = result;
		result = system->control_event(
			system, result, PERF_EVENT_IOC_SET_BPF,
			(uintptr_t)loaded_bpf_program_named(reader->bpf, hook->program));
	}
	return result < 0 ? error_system(-result, "cannot attach the BPF program to %s",
					 hook->tracepoint)
			  : NULL;
}

struct error *argument_reader_load(struct argument_reader *reader, struct event_list *list,
				   const struct target_request *target)
{
	if (arch_of_host() != ARCH_X86_64 && arch_of_host() != ARCH_ARM64)
		return error_new(ERROR_UNSUPPORTED, "the BPF program is for x86-64 and arm64");
	if (!stack_copier_is_allowed())
		return error_new(ERROR_UNSUPPORTED, "this process may not load a BPF program\n"
						    "It takes root, or CAP_BPF and CAP_PERFMON.");
	if (target->cgroups.count > 1 ||
	    (target->cgroups.count && strchr(target->cgroups.texts[0], ',')))
		return error_new(ERROR_UNSUPPORTED, "the BPF program follows only one cgroup\n"
						    "Give -G one name.");
	TRY(loaded_bpf_new(BPF_FOR_SYSCALLS, &reader->bpf));
	for (size_t i = 0; i < COUNT_OF(hooks); i++)
		TRY(attach(reader, list, &hooks[i]));
	return NULL;
}

struct error *argument_reader_add_event(struct argument_reader *reader, struct event_list *list)
{
	reader->output = list->events.count;
	TRY(events_parse(list, "bpf-output/period=1,name=" SYSCALL_MESSAGES_NAME "/"));
	/* Only an event of the CPU can serve all the tasks that run there. */
	vec_last(&list->events).cpu_wide = true;
	vec_last(&list->events).attr.sample_type |= SAMPLE_RAW;
	vec_last(&list->events).terms.call_graph = "no";
	return NULL;
}

static struct fetch_plan plan_for(const struct argument_reader *reader,
				  const struct syscall *syscall)
{
	static const uint8_t fetches[ARGUMENT_TYPES] = {
		[ARG_FD] = FETCH_FILE,	       [ARG_DIRFD] = FETCH_FILE,
		[ARG_PATH] = FETCH_TEXT,       [ARG_TEXT] = FETCH_TEXT,
		[ARG_TEXTS] = FETCH_TEXTS,     [ARG_ADDRESS] = FETCH_ADDRESS,
		[ARG_SENT] = FETCH_SENT,       [ARG_NEW_PATH] = FETCH_NEW_TEXT,
		[ARG_PEER] = FETCH_PEER,       [ARG_RECEIVED] = FETCH_RECEIVED,
		[ARG_FD_PAIR] = FETCH_FD_PAIR,
	};
	struct fetch_plan plan = { .returns_file = syscall->result == ARG_FD };

	plan.is_wanted = plan.returns_file;
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		if (syscall->arguments[i].type != ARG_TEXTS || !reader->skips_command_lines)
			plan.is_wanted |= plan.arguments[i] = fetches[syscall->arguments[i].type];
	return plan;
}

/* For every call that the kernel's filter lets into a recording. */
static void add_plans(const struct argument_reader *reader, enum syscall_abi abi,
		      struct fetch_plan *plans)
{
	struct syscall_index index;

	syscall_index_init(&index);
	for (int number = 0; number < SYSCALL_NUMBERS; number++) {
		const struct syscall *syscall = syscall_index_find(&index, abi, number);

		if (syscall && syscall_selection_passes(reader->selection, &index, number))
			plans[number] = plan_for(reader, syscall);
	}
}

static MUST_USE struct error *find_namespace(struct fetch_settings *settings)
{
	struct stat status;

	if (stat("/proc/self/ns/pid", &status) < 0)
		return error_system(errno, "cannot tell this process's pid namespace");
	if (status.st_ino == FIRST_PID_NAMESPACE)
		return NULL;
	/* As the kernel counts devices. */
	settings->namespace_device = (uint64_t)major(status.st_dev) << 20 | minor(status.st_dev);
	settings->namespace_inode = status.st_ino;
	return NULL;
}

static MUST_USE struct error *choose_targets(const struct argument_reader *reader,
					     const struct opened_events *opened,
					     struct fetch_settings *settings)
{
	const struct opened_event *entries = &opened->of[reader->entries];
	const uint32_t present = 1;

	TRY(find_namespace(settings));
	settings->inherits = opened->target->inherit;
	settings->own_pid = (uint32_t)getpid();
	settings->scope = opened->target->kind != TARGET_CPUS	? SCOPE_TARGETS
			  : entries->cgroup && *entries->cgroup ? SCOPE_CGROUP
								: SCOPE_EVERYBODY;
	if (settings->scope == SCOPE_CGROUP)
		return loaded_bpf_set(reader->bpf, "cgroup", 0, &entries->cgroup_fd);
	vec_for_each(descriptor, &entries->descriptors)
		if (descriptor->thread.tid > 0)
			TRY(loaded_bpf_set(reader->bpf, "seeds", (uint32_t)descriptor->thread.tid,
					   &present));
	return NULL;
}

static MUST_USE struct error *start(const struct argument_reader *reader,
				    const struct opened_events *opened)
{
	struct fetch_settings settings = { 0 };
	enum syscall_abi abi = syscall_abi_of(arch_of_host());

	add_plans(reader, abi, settings.plans);
	add_plans(reader, syscall_abi_compatible(abi), settings.plans + PLANNED_NUMBERS);
	TRY(choose_targets(reader, opened, &settings));
	vec_for_each(output, &opened->of[reader->output].descriptors)
		TRY(loaded_bpf_set(reader->bpf, "outputs", (uint32_t)output->cpu, &output->fd));
	return loaded_bpf_set(reader->bpf, "settings", 0, &settings);
}

struct error *argument_reader_start(const struct argument_reader *reader,
				    const struct opened_events *opened)
{
	struct error *error = start(reader, opened);

	return error ? error_explain(error, "To do without it, use --no-strings.") : NULL;
}

void argument_reader_release(struct argument_reader *reader)
{
	vec_for_each(carrier, &reader->carriers)
		close(*carrier);
	vec_release(&reader->carriers);
	if (reader->bpf)
		loaded_bpf_free(TAKE(reader->bpf));
}
