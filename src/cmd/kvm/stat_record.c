/* tacho kvm stat record: record, with the events that account for all of a vCPU's time. */
#include "cmd/common/input.h"
#include "cmd/kvm/stat.h"
#include "events/tracepoints.h"
#include "os/kvm.h"

/* Switch records say nothing of a thread that polls without a break. This shows that it runs. */
#define HEARTBEAT "cpu-clock/period=100000000/"

static MUST_USE struct error *add_if_present(struct event_list *events, const char *name,
					     const char *filter)
{
	int64_t id;

	TRY(tracepoint_id(events, name, &id));
	if (id < 0)
		return NULL;
	TRY(events_parse(events, name));
	return filter ? events_add_filter(events, filter) : NULL;
}

/*
 * Tracing one system call slows them all, so x86 goes by the loading of the guest's registers at
 * KVM_RUN. Every kernel lists that tracepoint, but it fires only on x86, which alone has ports.
 */
static MUST_USE struct error *add_return_to_kernel(struct event_list *events)
{
	int64_t ports;

	TRY(tracepoint_id(events, "kvm:kvm_pio", &ports));
	return ports >= 0 ? add_if_present(events, "kvm:kvm_fpu", "load == 1")
			  : add_if_present(events, "syscalls:sys_enter_ioctl", "cmd == 0xae80");
}

static MUST_USE struct error *add_events(struct event_list *events)
{
	static const char *const details[] = {
		"kvm:kvm_mmio",		  "kvm:kvm_fast_mmio",	 "kvm:kvm_pio",	      "kvm:kvm_msr",
		"kvm:kvm_userspace_exit", "kvm:kvm_vcpu_wakeup", "task:task_newtask",
	};

	TRY(events_parse(events, "kvm:kvm_entry,kvm:kvm_exit"));
	for (size_t i = 0; i < COUNT_OF(details); i++)
		TRY(add_if_present(events, details[i], NULL));
	TRY(add_if_present(events, "kvm:kvm_wfx_arm64", "is_wfe == 1"));
	return add_return_to_kernel(events);
}

static MUST_USE struct error *add_vhost_workers(struct target_request *request,
						struct event_list *events)
{
	SCOPED(target) target = { 0 };
	SCOPED(thread_list) workers = { 0 };

	TRY(target_resolve(events->system, request, &target));
	TRY(vhost_list_workers(events->system, &target.threads, &workers));
	vec_for_each(worker, &workers.ids)
		TRY_ALLOC(request->pids = arena_format(&events->arena, "%s,%d", request->pids,
						       worker->pid));
	return NULL;
}

static MUST_USE struct error *check_settings(const struct record_settings *settings)
{
	const struct target_request *target = &settings->target;
	const char *own = target->cpus	       ? "-C"
			  : target->tids       ? "-t"
			  : target->no_inherit ? "--no-inherit"
					       : NULL;

	return record_refuse_gaps(
		settings, own, "exits",
		"Record whole processes; 'kvm stat report' can choose with -p and --vcpu.");
}

struct error *kvm_stat_prepare_capture(struct record_settings *settings, struct event_list *events,
				       struct notes *notes)
{
	TRY(check_settings(settings));
	TRY(kvm_check_target(events->system, &settings->target, notes));
	TRY(add_events(events));
	settings->sampling.fields |= SAMPLE_CPU;
	settings->no_runtime_flags = true;
	if (!settings->sampling.switch_events)
		return NULL;
	TRY(events_parse(events, HEARTBEAT));
	return settings->target.pids ? add_vhost_workers(&settings->target, events) : NULL;
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(kvm_recording)
	settings = { .record = record_request_default(invocation->system) };
	struct record_settings *chosen = &settings.record.settings;
	enum kvm_side side;

	chosen->sampling.switch_events = true;
	TRY(parse_arguments(invocation, &settings));
	TRY(kvm_choose_side(settings.sides, &side));
	record_request_spare_names(&settings.record);
	TRY(kvm_stat_prepare_capture(chosen, &settings.record.events, &invocation->notes));
	return kvm_record(&settings.record, side, true, invocation);
}

const struct command command_kvm_stat_record = {
	.name = "kvm stat record",
	.usage = "[OPTION...] [--] [COMMAND [ARGUMENT...]]",
	.summary = "Record every exit of some guests, into perf.data.guest",
	.examples = "  tacho kvm stat record -p 1234 --duration 10s\n"
		    "  tacho kvm stat record -a -- sleep 10\n",
	.options = kvm_recording_options,
	.not_built = record_request_not_built,
	.takes_operands = true,
	.run = run,
};
