#include "capture/argument_reader.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "abi/syscall_messages.h"
#include "capture/bpf/copier.h"
#include "capture/bpf/syscalls.h"

#define FIRST_PID_NAMESPACE 0xeffffffcU

_Static_assert((int)PLANNED_NUMBERS == SYSCALL_NUMBERS &&
		       (int)FETCHED_ARGUMENTS == SYSCALL_ARGUMENTS,
	       "the BPF program goes by the table");

static const struct {
	const char *program, *event;
} hooks[HOOKS] = {
	[HOOK_ENTER] = { "tacho_enter" },
	[HOOK_EXIT] = { "tacho_exit" },
	[HOOK_BIRTH] = { "tacho_birth", "task:task_newtask" },
	[HOOK_EXEC] = { "tacho_exec", "sched:sched_process_exec" },
	[HOOK_END] = { "tacho_end", "sched:sched_process_exit" },
};

struct error *argument_reader_load(struct argument_reader *reader,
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
	return loaded_bpf_new(BPF_FOR_SYSCALLS, &reader->bpf);
}

struct error *argument_reader_add_events(struct argument_reader *reader, struct event_list *list)
{
	size_t first = list->events.count;

	/* These only carry their programs, and take no samples. */
	for (size_t hook = HOOK_BIRTH; hook < HOOKS; hook++) {
		reader->hooks[hook] = list->events.count;
		TRY(events_parse(list, hooks[hook].event));
		TRY(events_add_filter(list, "common_pid < 0"));
	}
	reader->output = list->events.count;
	TRY(events_parse(list, "bpf-output/period=1,name=" SYSCALL_MESSAGES_NAME "/"));
	/* Only an event of the CPU can serve all the tasks that run there. */
	vec_last(&list->events).cpu_wide = true;
	vec_last(&list->events).attr.sample_type |= SAMPLE_RAW;
	for (size_t i = first; i < list->events.count; i++)
		list->events.items[i].terms.call_graph = "no";
	return NULL;
}

static struct fetch_plan plan_for(const struct syscall *syscall)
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
		plan.is_wanted |= plan.arguments[i] = fetches[syscall->arguments[i].type];
	return plan;
}

static void add_plans(const struct syscall_selection *selection, enum syscall_abi abi,
		      struct fetch_plan *plans)
{
	for (size_t row = 0; row < syscall_count && abi != ABI_UNKNOWN; row++) {
		const struct syscall *syscall = &syscall_table[row];

		if (syscall->numbers[abi] >= 0 && syscall_selection_takes(selection, syscall))
			plans[syscall->numbers[abi]] = plan_for(syscall);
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
	const struct opened_event *entries = &opened->of[reader->hooks[HOOK_ENTER]];
	const uint32_t present = 1;

	TRY(find_namespace(settings));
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

/* Any one of the event's descriptors serves for all. That of a thread that has ended is refused. */
static MUST_USE struct error *attach(const struct argument_reader *reader,
				     const struct opened_events *opened, size_t hook)
{
	const struct system *system = opened->list->system;
	int program = loaded_bpf_program_named(reader->bpf, hooks[hook].program), result = -ENODEV;

	vec_for_each(descriptor, &opened->of[reader->hooks[hook]].descriptors)
		if (result == -ENODEV)
			result = system->control_event(system, descriptor->fd,
						       PERF_EVENT_IOC_SET_BPF, (uintptr_t)program);
	if (result >= 0 || result == -ENODEV)
		return NULL;
	return error_system(-result, "%s: cannot attach the BPF program",
			    opened->list->events.items[reader->hooks[hook]].name);
}

static MUST_USE struct error *start(const struct argument_reader *reader,
				    const struct opened_events *opened)
{
	struct fetch_settings settings = { 0 };
	enum syscall_abi abi = syscall_abi_of(arch_of_host());

	add_plans(reader->selection, abi, settings.plans);
	add_plans(reader->selection, syscall_abi_compatible(abi), settings.plans + PLANNED_NUMBERS);
	TRY(choose_targets(reader, opened, &settings));
	vec_for_each(output, &opened->of[reader->output].descriptors)
		TRY(loaded_bpf_set(reader->bpf, "outputs", (uint32_t)output->cpu, &output->fd));
	TRY(loaded_bpf_set(reader->bpf, "settings", 0, &settings));
	/* Ends are followed before anything can make a target. */
	for (size_t hook = HOOKS; hook--;)
		if (hook != HOOK_BIRTH ||
		    (opened->target->inherit && settings.scope == SCOPE_TARGETS))
			TRY(attach(reader, opened, hook));
	return NULL;
}

struct error *argument_reader_start(const struct argument_reader *reader,
				    const struct opened_events *opened)
{
	struct error *error = start(reader, opened);

	return error ? error_explain(error, "To do without it, use --no-strings.") : NULL;
}

void argument_reader_release(struct argument_reader *reader)
{
	cleanup_loaded_bpf(&reader->bpf);
}
