/* Why perf_event_open failed. An errno value has many meanings: trials tell them apart. */
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <sys/resource.h>

#include "events/topdown.h"
#include "explain/cause.h"
#include "os/capabilities.h"
#include "os/pmus.h"

struct inquiry {
	const struct system *system;
	const struct failed_open *failure;
	const struct event_attr *attr;
	struct machine_facts facts;
	struct pmus pmus;
	const struct pmu *pmu; /* of an event that names one, or NULL */
	const struct pmu *server; /* the one whose driver was asked, or NULL */
	struct cause cause;
};

DEFINE_RELEASE(inquiry, pmus, pmus)

#define WHY(...) cause_why(&inquiry->cause, __VA_ARGS__)
#define CURE(...) cause_cure(&inquiry->cause, __VA_ARGS__)

static bool failed_with(const struct inquiry *inquiry, int code)
{
	return inquiry->failure->code == code;
}

static bool is_on_core(const struct inquiry *inquiry)
{
	uint32_t type = inquiry->attr->type;

	return type == EVENT_TYPE_HARDWARE || type == EVENT_TYPE_CACHE || type == EVENT_TYPE_RAW ||
	       (inquiry->pmu && inquiry->pmu->core);
}

/* Whether a variant of the event opens on the same task or CPU, outside any group or cgroup. */
static bool opens(const struct inquiry *inquiry, struct event_attr attr)
{
	struct event_scope scope = inquiry->failure->scope;

	scope.group_fd = -1;
	if (scope.flags & OPEN_PID_IS_CGROUP)
		scope = (struct event_scope){ .pid = -1, .cpu = scope.cpu, .group_fd = -1 };
	return !system_try_event(inquiry->system, attr, scope);
}

static bool opens_without(const struct inquiry *inquiry, uint64_t flags, uint64_t samples)
{
	struct event_attr attr = *inquiry->attr;

	if (!(attr.flags & flags) && !(attr.sample_type & samples))
		return false;
	attr.flags &= ~flags;
	attr.sample_type &= ~samples;
	if (samples & SAMPLE_BRANCH_STACK)
		attr.branch_sample_type = 0;
	return opens(inquiry, attr);
}

static bool bad_probe(struct inquiry *inquiry)
{
	enum { KERNEL_ENOTSUPP = 524 };
	const char *pmu = inquiry->pmu ? inquiry->pmu->name : "";
	bool in_kernel = !strcmp(pmu, "kprobe");

	if (!in_kernel && strcmp(pmu, "uprobe") != 0)
		return false;
	if (failure_is_refusal(inquiry->failure) && !capability_is_held(CAPABILITY_SYS_ADMIN))
		return WHY("A probe changes running code, which takes CAP_SYS_ADMIN, whatever "
			   "kernel.perf_event_paranoid says.") &&
		       CURE("Use sudo; in a container, start it with --cap-add SYS_ADMIN.");
	return (failed_with(inquiry, KERNEL_ENOTSUPP) || failed_with(inquiry, EILSEQ) ||
		(in_kernel && failed_with(inquiry, EINVAL))) &&
	       WHY("The kernel will not put a probe on this %s.",
		   in_kernel ? "function" : "kind of instruction") &&
	       CURE("Probe a caller%s.",
		    in_kernel ? ": /sys/kernel/debug/kprobes/blacklist lists what is barred"
			      : ", or another line");
}

static bool refused(struct inquiry *inquiry)
{
	return failure_is_refusal(inquiry->failure) &&
	       diagnose_refusal(inquiry->system, &inquiry->facts, inquiry->failure,
				&inquiry->cause);
}

static bool no_perf_events(struct inquiry *inquiry)
{
	return (failed_with(inquiry, ENOSYS) || !inquiry->facts.has_perf_events) &&
	       WHY("This kernel, or the sandbox that stands in for it, has no perf_event_open.") &&
	       CURE("Use a Linux kernel built with CONFIG_PERF_EVENTS.");
}

static bool out_of_files(struct inquiry *inquiry)
{
	enum { OTHER_FILES = 64 };
	struct rlimit limit = { 0 };

	if (failed_with(inquiry, ENFILE))
		return WHY("The whole system is out of open files.") &&
		       CURE("Raise the limit: sudo sysctl fs.file-max=N");
	if (!failed_with(inquiry, EMFILE))
		return false;
	getrlimit(RLIMIT_NOFILE, &limit);

	uint64_t wanted = inquiry->failure->descriptors + OTHER_FILES;
	inquiry->cause.what = "too many open files";
	return WHY("Each event takes a file for each thread and CPU, and the limit is %" PRIu64 ".",
		   (uint64_t)limit.rlim_cur) &&
	       CURE("Measure fewer events or threads, or raise it: "
		    "%s%" PRIu64,
		    limit.rlim_max / 2 >= MAX(wanted, limit.rlim_cur)
			    ? "ulimit -n "
			    : "sudo prlimit --pid $$ --nofile=",
		    wanted > limit.rlim_cur ? wanted : 2 * (uint64_t)limit.rlim_cur);
}

static bool target_gone(struct inquiry *inquiry)
{
	SCOPED(cpus) online = { 0 };
	const struct event_scope *scope = &inquiry->failure->scope;

	if (failed_with(inquiry, ESRCH))
		return WHY("Task %d has ended, or never existed.", scope->pid) &&
		       CURE("Check its number with ps.");
	error_free(cpus_online(inquiry->system, &online));
	return scope->cpu >= 0 && !cpus_has(&online, scope->cpu) &&
	       WHY("CPU %d is offline, or does not exist.", scope->cpu) &&
	       CURE("lscpu lists the CPUs that are online.");
}

static bool past_a_setting(struct inquiry *inquiry)
{
	const struct event_attr *attr = inquiry->attr;
	int64_t rate = kernel_setting(inquiry->system, "perf_event_max_sample_rate", INT64_MAX);

	if (failed_with(inquiry, EOVERFLOW))
		return WHY("Stacks may be %" PRId64 " frames deep, not %u.",
			   kernel_setting(inquiry->system, "perf_event_max_stack", 0),
			   attr->max_stack) &&
		       CURE("Ask for fewer, or run: sudo sysctl kernel.perf_event_max_stack=%u",
			    attr->max_stack);
	if (!failed_with(inquiry, EINVAL) || !(attr->flags & ATTR_FREQ) ||
	    attr->period <= (uint64_t)rate)
		return false;
	inquiry->cause.what = "the sample rate is too high";
	return WHY("%" PRIu64 " Hz is above the kernel's limit of %" PRId64
		   " Hz, which it lowers by itself when sampling is slow.",
		   attr->period, rate) &&
	       CURE("Use -F %" PRId64
		    ", or run: sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64,
		    rate, attr->period);
}

static bool host_withholds(struct inquiry *inquiry, const char *what)
{
	const struct hypervisor *hypervisor = inquiry->facts.hypervisor;

	return hypervisor && WHY("This is %s %s guest, and its host gives it no %s.",
				 hypervisor->name[0] == 'A' ? "an" : "a", hypervisor->name, what);
}

static bool no_counters(struct inquiry *inquiry)
{
	struct event_attr cycles = { .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV };

	if (!is_on_core(inquiry) || inquiry->pmus.cores ||
	    !system_try_event(inquiry->system, cycles, THIS_THREAD))
		return false;
	if (host_withholds(inquiry, "hardware counters"))
		return CURE("%s", inquiry->facts.hypervisor->counters_cure);
	return WHY("The kernel has no driver for this processor's counters.") &&
	       CURE("A newer kernel may have one. See: sudo dmesg | grep -i 'perf.*events'");
}

static bool held_by_another(struct inquiry *inquiry)
{
	if (!failed_with(inquiry, EBUSY))
		return false;
	inquiry->cause.what = "busy";
	if ((inquiry->attr->sample_type & SAMPLE_BRANCH_STACK) &&
	    pmus_find(&inquiry->pmus, "intel_pt"))
		return WHY("Branch records cannot run beside Intel PT, which is in use.") &&
		       CURE("End the session that traces with intel_pt, or use --call-graph fp.");
	return WHY("Another program holds this PMU for itself.") &&
	       CURE("End the other profiler or tracer, and try again.");
}

static bool bad_breakpoint(struct inquiry *inquiry)
{
	if (inquiry->attr->type != EVENT_TYPE_BREAKPOINT)
		return false;
	if (failed_with(inquiry, ENOSPC))
		return WHY("All breakpoint registers are in use (x86 has 4).") &&
		       CURE("Use fewer breakpoints, and detach any debugger.");
	return failed_with(inquiry, EINVAL) &&
	       WHY("The processor cannot watch that address, length and access.") &&
	       CURE("Use a length of 1, 2, 4 or 8 that divides the address. "
		    "On x86, watch w or rw, not r; x takes no length.");
}

static bool ibs_refused(const struct inquiry *inquiry)
{
	return inquiry->server && pmu_is_ibs(inquiry->server) && failed_with(inquiry, EINVAL);
}

static bool precision_needs_kernel(struct inquiry *inquiry)
{
	return ibs_refused(inquiry) && is_on_core(inquiry) &&
	       (inquiry->attr->flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL)) &&
	       WHY("On AMD, precise samples come from IBS, which takes in user space and the "
		   "kernel alike.") &&
	       CURE("Use :P for the most precision that works, or %s.",
		    inquiry->facts.privileged ? "leave out u and k" : "sudo without u and k");
}

/* The kernel looks at the permission for a whole CPU only after the driver has agreed. */
static bool opens_only_on_a_cpu(const struct inquiry *inquiry)
{
	struct event_scope cpu = { .pid = -1, .cpu = MAX(sched_getcpu(), 0), .group_fd = -1 };

	if (inquiry->failure->scope.cpu >= 0)
		cpu.cpu = inquiry->failure->scope.cpu;

	int code = system_try_event(inquiry->system, *inquiry->attr, cpu);
	return (!code || code == EACCES) && !opens(inquiry, *inquiry->attr);
}

static bool needs_whole_cpus(struct inquiry *inquiry)
{
	if (inquiry->failure->scope.pid == -1)
		return false;
	if (ibs_refused(inquiry) && opens_only_on_a_cpu(inquiry))
		return WHY("This kernel lets IBS, which takes AMD's precise and memory samples, "
			   "watch only whole CPUs.") &&
		       CURE("Add -a%s, or use Linux 6.12 or later.",
			    inquiry->facts.privileged ? "" : " and use sudo");
	return inquiry->pmu && inquiry->pmu->cpu_wide &&
	       WHY("%s counts for a whole socket or CPU, and cannot follow a task.",
		   inquiry->pmu->name) &&
	       CURE("Add -a.");
}

static bool unsafe_clock(struct inquiry *inquiry)
{
	return failed_with(inquiry, EINVAL) && opens_without(inquiry, ATTR_USE_CLOCKID, 0) &&
	       WHY("Only software events can be timed by realtime, boottime or tai: those clocks "
		   "cannot be read in every interrupt.") &&
	       CURE("Use -k monotonic or -k monotonic_raw, or sample with -e cpu-clock.");
}

static bool needs_a_leader(struct inquiry *inquiry)
{
	if (failed_with(inquiry, ENODATA))
		return WHY("On this processor, loads are sampled only behind an auxiliary event.") &&
		       CURE("Use -e '{mem-loads-aux,mem-loads}:P', or 'tacho mem record'.");
	if (!failed_with(inquiry, EINVAL) || !attr_is_topdown_metric(inquiry->attr) ||
	    !is_on_core(inquiry))
		return false;
	if (inquiry->attr->sample_type)
		return WHY("Top-down events take no samples, and nor can the 'slots' that leads "
			   "them.") &&
		       CURE("Let another event read them: -e '{slots,cycles,topdown-retiring}:S'");
	return inquiry->failure->scope.group_fd < 0 &&
	       WHY("Top-down events count only in a group that 'slots' leads.") &&
	       CURE("Use -e '{slots,topdown-retiring,...}', or stat -M TopdownL1.");
}

static bool does_not_fit_group(struct inquiry *inquiry)
{
	if (inquiry->failure->scope.group_fd < 0 || !opens(inquiry, *inquiry->attr))
		return false;
	inquiry->cause.what = "cannot join its group";
	return WHY("It opens alone, but a group must fit on the counters of one PMU all at once%s.",
		   inquiry->facts.nmi_watchdog ? ", and the NMI watchdog holds one" : "") &&
	       CURE("Split the group, or make it weak with :W%s",
		    inquiry->facts.nmi_watchdog ? ", or run: sudo sysctl kernel.nmi_watchdog=0"
						: ".");
}

static bool no_branch_records(struct inquiry *inquiry)
{
	const struct event_attr *attr = inquiry->attr;
	struct event_attr any_branch = *attr;

	if (!opens_without(inquiry, 0, SAMPLE_BRANCH_STACK))
		return false;
	inquiry->cause.what = "no branch records";
	any_branch.branch_sample_type = BRANCH_ANY;
	if (!is_on_core(inquiry))
		return WHY("Only the processor's own counters come with branch records.") &&
		       CURE("Sample cycles instead; for stacks, use --call-graph fp or dwarf.");
	if (opens(inquiry, any_branch))
		return WHY("This processor records branches, but not with that filter or as a "
			   "call stack.") &&
		       CURE("Use -b; for stacks, use --call-graph fp or dwarf.");
	if (system_has(inquiry->system, PMU_FOLDER "/cpu/events/branch-brs"))
		return WHY("This processor records branches only for the event branch-brs, at a "
			   "fixed period.") &&
		       CURE("Use -e branch-brs -c 1000003 -b; for stacks, use --call-graph fp or "
			    "dwarf.");
	if (host_withholds(inquiry, "branch records"))
		return CURE("Use bare metal, or KVM on Intel with -cpu host,migratable=off; "
			    "for stacks, use --call-graph fp or dwarf.");
	return WHY("This processor, or its driver, does not record branches.") &&
	       CURE("For stacks, use --call-graph fp or dwarf.");
}

static bool too_precise(struct inquiry *inquiry)
{
	return opens_without(inquiry, ATTR_PRECISE_MASK, 0) &&
	       WHY("It cannot be sampled at precision %u here%s.", attr_precision(inquiry->attr),
		   inquiry->facts.hypervisor ? ", as in most virtual machines" : "") &&
	       CURE("Use fewer p modifiers, or :P for the most that works.");
}

static bool cannot_exclude(struct inquiry *inquiry)
{
	const uint64_t excludes = ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV |
				  ATTR_EXCLUDE_IDLE | ATTR_EXCLUDE_HOST | ATTR_EXCLUDE_GUEST;
	const struct machine_facts *facts = &inquiry->facts;

	if (opens_without(inquiry, excludes, 0))
		return WHY("Its PMU cannot count by privilege level, guest or idleness.") &&
		       CURE("Leave out the modifiers u, k, h, G, H and I.");
	/* An ordinary user may not open it with the kernel included, so that proved nothing. */
	if (!failed_with(inquiry, EINVAL) || !(inquiry->attr->flags & ATTR_EXCLUDE_KERNEL) ||
	    facts->privileged || facts->paranoid < 2 || is_on_core(inquiry) ||
	    inquiry->attr->type <= EVENT_TYPE_BREAKPOINT)
		return false;
	cure_paranoia(facts, 1, &inquiry->cause);
	return WHY("Its PMU does not count user space alone, and kernel.perf_event_paranoid is %d.",
		   facts->paranoid);
}

static bool cannot_sample(struct inquiry *inquiry)
{
	struct event_attr counting = {
		.type = inquiry->attr->type,
		.size = inquiry->attr->size,
		.config = inquiry->attr->config,
		.config1 = inquiry->attr->config1,
		.config2 = inquiry->attr->config2,
		.flags = inquiry->attr->flags & (ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV),
	};
	struct event_attr plain = counting;

	plain.period = NS_PER_MS;
	if (!inquiry->attr->period || !opens(inquiry, counting))
		return false;
	if (opens(inquiry, plain))
		return WHY("It can be sampled, but not with that period or those sample fields.") &&
		       CURE("Try a longer period, and leave out options one at a time.");
	return WHY("Its PMU counts, but raises no interrupt to sample on.") &&
	       CURE("Count it with 'tacho stat', or sample with -e cpu-clock.");
}

static bool no_such_event(struct inquiry *inquiry)
{
	const struct event_attr *attr = inquiry->attr;
	const struct hypervisor *hypervisor = inquiry->facts.hypervisor;

	if (failed_with(inquiry, E2BIG))
		return WHY("The kernel is too old for one of its settings, or its group is too big.") &&
		       CURE("Leave out config3 and config4, or split the group.");
	if (is_on_core(inquiry) && attr->config1 && hypervisor && failed_with(inquiry, ENXIO))
		return WHY("It needs an extra register (offcore or load latency), which this %s "
			   "guest is not given.",
			   hypervisor->name) &&
		       CURE("Use bare metal, or a cache event such as LLC-load-misses.");
	if (attr->type == EVENT_TYPE_HARDWARE || attr->type == EVENT_TYPE_CACHE)
		return WHY("This processor%s has no such generic event.",
			   hypervisor ? ", as its hypervisor shows it," : "") &&
		       CURE("'tacho list hw cache' shows those that open here.");
	return false;
}

struct cause cause_of_open(const struct system *system, const struct failed_open *failure)
{
	static bool (*const diagnoses[])(struct inquiry *) = {
		out_of_files,
		bad_probe,
		refused,
		no_perf_events,
		target_gone,
		past_a_setting,
		no_counters,
		held_by_another,
		bad_breakpoint,
		unsafe_clock,
		precision_needs_kernel,
		needs_whole_cpus,
		needs_a_leader,
		does_not_fit_group,
		no_branch_records,
		too_precise,
		cannot_exclude,
		cannot_sample,
		no_such_event,
	};
	SCOPED(inquiry)
	inquiry = { .system = system,
		    .failure = failure,
		    .attr = failure->attr,
		    .facts = facts_gather(system) };
	char meaning[128];

	error_free(pmus_read(system, &inquiry.pmus));
	inquiry.pmu = pmus_find_type(&inquiry.pmus, failure->attr->type);
	inquiry.server = pmus_find_server(&inquiry.pmus, failure->attr);
	for (size_t i = 0; i < COUNT_OF(diagnoses); i++) {
		inquiry.cause = (struct cause){ .what = "not available here" };
		if (diagnoses[i](&inquiry))
			return inquiry.cause;
	}
	cause_why(&inquiry.cause, "The kernel's %s driver rejects its encoding: %s.",
		  inquiry.pmu ? inquiry.pmu->name : "event",
		  strerror_r(failure->code, meaning, sizeof(meaning)));
	cause_cure(&inquiry.cause, "Check its terms against 'tacho list', and see: sudo dmesg");
	return inquiry.cause;
}
