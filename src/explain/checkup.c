#include "explain/checkup.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/linkage.h"
#include "capture/bpf/copier.h"
#include "events/memory.h"
#include "events/tables.h"
#include "events/vendor.h"
#include "explain/trial.h"

enum { USUAL_RATE = 4000, USUAL_RING = 512 * KIB, ENOUGH_FILES = 4096 };

struct check {
	const char *name, *title, *use;
	/* Either an event to try, or a function. */
	const char *event;
	struct trial trial;
	bool (*works)(struct event_list *list, struct cause *cause);
};

static bool has_counters(struct event_list *list, struct cause *cause)
{
	return trial_of(list, "cycles", (struct trial){ 0 }, cause);
}

static bool samples_are_precise(struct event_list *list, struct cause *cause)
{
	if (!trial_of(list, "cycles:p", (struct trial){ .sample_type = SAMPLE_IP, .run = true },
		      cause))
		return false;
	*cause = cause_of_ignored_precision();
	vec_for_each(pmu, &list->pmus->all)
		if (pmu_ignores_precision(pmu))
			return false;
	return true;
}

static bool kernel_has_names(struct event_list *list, struct cause *cause)
{
	AUTO_CLOSE int fd = system_open(list->system, 0, "/proc/kallsyms");
	char text[4096];

	/*
	 * Hidden addresses read as zero. The first symbols may truly be at zero, so look further.
	 */
	for (int pages = 0; fd >= 0 && pages < 16; pages++) {
		ssize_t got = read(fd, text, sizeof(text) - 1);

		text[MAX(got, 0)] = '\0';
		for (const char *line = text; (line = strchr(line, '\n')); line++)
			if (strtoull(line + 1, NULL, 16))
				return true;
	}
	*cause = cause_of_hidden_kernel(list->system);
	return false;
}

static bool whole_stacks_work(struct event_list *list, struct cause *cause)
{
	SCOPED(stack_copier) copier = { 0 };
	AUTO(error) *error = stack_copier_load(&copier, list->system);

	if (error)
		*cause = cause_from_error(error);
	return !error;
}

static bool breakpoints_work(struct event_list *list, struct cause *cause)
{
	uint64_t watched = 0;
	char text[64];

	(void)snprintf(text, sizeof(text), "mem:%p/4:w", (void *)&watched);
	return trial_of(list, text, (struct trial){ 0 }, cause);
}

static bool tracepoints_work(struct event_list *list, struct cause *cause)
{
	const char *folder;
	AUTO(error) *error = events_tracefs(list, &folder);

	if (error) {
		*cause = cause_from_error(error);
		return false;
	}
	return trial_of(list, "sched:sched_switch:k", (struct trial){ .sample_type = SAMPLE_RAW },
			cause);
}

struct cause cause_of_no_memory_events(const struct system *system)
{
	const struct hypervisor *hypervisor = facts_gather(system).hypervisor;
	struct cause cause = { .what = "not available here" };

	if (hypervisor)
		cause_why(&cause, "This %s guest is given neither Intel PEBS nor AMD IBS.",
			  hypervisor->name);
	else
		cause_why(&cause, "This processor has neither Intel PEBS nor AMD IBS.");
	cause_cure(&cause, "For the data addresses of page faults, use: "
			   "tacho record -e page-faults -c 1 -d");
	return cause;
}

static bool memory_sampling_works(struct event_list *list, struct cause *cause)
{
	SCOPED(buffer) text = { 0 };
	SCOPED(notes) notes = { 0 };
	AUTO(error) *error = memory_events(
		list, (struct memory_request){ .loads = true, .stores = true }, &text, &notes);

	if (error) {
		*cause = cause_of_no_memory_events(list->system);
		return false;
	}
	const struct trial trial = { .sample_type = SAMPLE_ADDR | SAMPLE_DATA_SRC | SAMPLE_WEIGHT };
	return trial_of(list, buffer_as_text(&text), trial, cause);
}

/* Demand reads with any response: that much of the encoding is the same on every Intel core. */
static bool offcore_works(struct event_list *list, struct cause *cause)
{
	struct pmu_format format;

	if (!has_counters(list, cause))
		return false;
	vec_for_each(pmu, &list->pmus->all) {
		if (!pmu->core || !pmu_format(list->system, pmu, "offcore_rsp", &format))
			continue;

		bool newer =
			system_has(list->system, PMU_FOLDER "/%s/events/mem-loads-aux", pmu->name);
		char text[320];
		(void)snprintf(text, sizeof(text), "%s/event=%s,umask=1,offcore_rsp=0x10001/",
			       pmu->name, newer ? "0x2a" : "0xb7");
		return trial_of(list, text, (struct trial){ .run = true }, cause);
	}
	cause_why(cause, "No PMU here has the offcore registers of Intel cores.");
	cause_cure(cause, "Use cache events such as LLC-load-misses.");
	return false;
}

static bool uncore_works(struct event_list *list, struct cause *cause)
{
	struct pmus *pmus;
	AUTO(error) *error = events_pmus(list, &pmus);
	char text[600];

	cause_why(cause, "The kernel shows no PMU for a whole socket%s.",
		  facts_gather(list->system).hypervisor ? ", as in nearly all virtual machines"
							: "");
	cause_cure(cause, "On bare metal, load its driver: intel_uncore, amd_uncore or rapl.");
	for (size_t i = 0; !error && i < pmus->all.count; i++) {
		struct pmu *pmu = &pmus->all.items[i];

		if (!pmu->cpu_wide || (error = pmu_read_aliases(list->system, pmu)) ||
		    !pmu->aliases.names.count)
			continue;
		(void)snprintf(text, sizeof(text), "%s/%s/", pmu->name,
			       pmu->aliases.names.items[0]);
		if (trial_of(list, text, (struct trial){ 0 }, cause))
			return true;
	}
	return false;
}

static bool vendor_names_work(struct event_list *list, struct cause *cause)
{
	if (!has_counters(list, cause))
		return false;
	if (tables_know_processor(list))
		return true;
	cause_why(cause, "%s No installed tables know this processor.",
		  vendor_available(list) ? VENDOR_TOO_OLD : "libpfm4 could not be loaded.");
	cause_cure(cause, TABLES_CURE);
	return vendor_knows_processor(list);
}

static bool all_counters_are_free(struct event_list *list, struct cause *cause)
{
	cause_why(cause, "The NMI watchdog holds one hardware counter on each CPU.");
	cause_cure(cause, "Run: sudo sysctl kernel.nmi_watchdog=0");
	return has_counters(list, cause) && !facts_gather(list->system).nmi_watchdog;
}

static bool rate_suffices(struct event_list *list, struct cause *cause)
{
	int64_t rate = kernel_setting(list->system, "perf_event_max_sample_rate", USUAL_RATE);

	cause_why(cause,
		  "The kernel allows %" PRId64 " samples a second; it lowers this limit "
		  "by itself when sampling is slow.",
		  rate);
	cause_cure(cause, "Run: sudo sysctl kernel.perf_event_max_sample_rate=%d", 5 * USUAL_RATE);
	return rate >= USUAL_RATE;
}

/* Maps one ring for each CPU at once. Returns 0, or an errno value. */
static int map_rings(const struct system *system, size_t count)
{
	size_t size = USUAL_RING + (size_t)sysconf(_SC_PAGESIZE);
	AUTO_FREE void **rings = calloc(count + 1, sizeof(*rings));
	size_t mapped = 0;
	int result = rings ? 0 : -ENOMEM;

	for (; !result && mapped < count; mapped += !result) {
		struct event_attr attr = { .type = EVENT_TYPE_SOFTWARE,
					   .size = ATTR_SIZE_PORTABLE,
					   .config = SOFTWARE_DUMMY,
					   .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV };
		AUTO_CLOSE int fd = system->open_event(system, &attr, THIS_THREAD);

		result = fd < 0 ? fd : system->map_event(system, fd, size, true, &rings[mapped]);
	}
	while (mapped)
		munmap(rings[--mapped], size);
	return -result;
}

static bool rings_fit(struct event_list *list, struct cause *cause)
{
	SCOPED(cpus) online = { 0 };

	if (!trial_of(list, "dummy", (struct trial){ 0 }, cause))
		return false;
	error_free(cpus_online(list->system, &online));

	int code = map_rings(list->system, online.numbers.count);
	if (code)
		*cause = cause_of_map(list->system, code, USUAL_RING, online.numbers.count);
	return !code;
}

static bool files_suffice(struct event_list *list, struct cause *cause)
{
	struct rlimit limit = { 0 };

	(void)list;
	getrlimit(RLIMIT_NOFILE, &limit);
	cause_why(cause,
		  "Each event takes a file for each thread and CPU, and the limit is %" PRIu64 ".",
		  (uint64_t)limit.rlim_max);
	cause_cure(cause, "Run: sudo prlimit --pid $$ --nofile=65536");
	return limit.rlim_max >= ENOUGH_FILES;
}

static const struct check checks[] = {
	{ "counting", "software counters", "stat", "task-clock", .trial.run = true },
	{ "sampling", "sampling on a timer", "record -e cpu-clock", "cpu-clock",
	  .trial.sample_type = SAMPLE_IP, .trial.run = true },
	{ "stack-copies", "copies of the stack", "record --call-graph dwarf", "cpu-clock",
	  .trial.sample_type = SAMPLE_STACK_USER },
	{ "deep-stacks", "stacks of any depth, by BPF", "record -g", .works = whole_stacks_work },
	{ "kernel", "measuring the kernel", "the modifier :k", "cpu-clock:k" },
	{ "kernel-names", "names of kernel functions", "report", .works = kernel_has_names },
	{ "whole-cpus", "whole CPUs and cgroups", "-a, -C, -G", "cpu-clock",
	  .trial.whole_cpu = true },
	{ "tracepoints", "tracepoints", "-e sched:sched_switch", .works = tracepoints_work },
	{ "breakpoints", "breakpoints", "-e mem:ADDRESS", .works = breakpoints_work },
	{ "hardware-counters", "hardware counters", "stat -e cycles", "cycles", .trial.run = true },
	{ "hardware-sampling", "sampling on cycles", "record", "cycles",
	  .trial.sample_type = SAMPLE_IP, .trial.run = true },
	{ "precise-sampling", "precise sampling", "-e cycles:p", .works = samples_are_precise },
	{ "branch-records", "branch records", "record -b", "cycles",
	  .trial.sample_type = SAMPLE_BRANCH_STACK, .trial.branch_sample_type = BRANCH_ANY,
	  .trial.run = true },
	{ "branch-call-stacks", "stacks from branch records", "record --call-graph lbr", "cycles:u",
	  .trial.sample_type = SAMPLE_BRANCH_STACK,
	  .trial.branch_sample_type = BRANCH_USER | BRANCH_CALL_STACK },
	{ "offcore", "offcore events", "the term offcore_rsp", .works = offcore_works },
	{ "vendor-names", "the maker's event names", "list vendor", .works = vendor_names_work },
	{ "free-counters", "all counters free", "large groups", .works = all_counters_are_free },
	{ "memory-sampling", "sampling loads and stores", "mem record",
	  .works = memory_sampling_works },
	{ "uncore", "uncore events", "stat -a", .works = uncore_works },
	{ "sample-rate", "4000 samples a second", "record", .works = rate_suffices },
	{ "locked-memory", "locked memory for rings", "record", .works = rings_fit },
	{ "open-files", "open files for many threads", "-p", .works = files_suffice },
};

_Static_assert(COUNT_OF(checks) <= MOST_FINDINGS, "each check needs a finding");

void checkup_run(const struct system *system, struct checkup *out)
{
	SCOPED(event_list) list = { .system = system };

	*out = (struct checkup){ .facts = facts_gather(system), .count = COUNT_OF(checks) };
	system_line(system, out->kernel, sizeof(out->kernel), "/proc/sys/kernel/osrelease");
	for (size_t i = 0; i < COUNT_OF(checks); i++) {
		const struct check *check = &checks[i];
		struct checkup_finding *finding = &out->findings[i];

		*finding = (struct checkup_finding){ .name = check->name,
						     .title = check->title,
						     .use = check->use };
		finding->works =
			check->event ? trial_of(&list, check->event, check->trial, &finding->cause)
				     : check->works(&list, &finding->cause);
	}
}
