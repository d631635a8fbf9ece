#include "explain/cause.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>

bool cause_write(char text[static CAUSE_BYTES], const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(text, CAUSE_BYTES, format, arguments);
	va_end(arguments);
	return true;
}

struct cause cause_from_error(const struct error *error)
{
	struct cause cause = { .what = "not available here" };
	const char *last = strrchr(error->text, '\n');

	cause_why(&cause, "%.*s.", (int)strcspn(error->text, "\n"), error->text);
	cause_cure(&cause, "%s", last ? last + 1 : "");
	return cause;
}

struct cause cause_of_map(const struct system *system, int code, size_t ring_size, size_t rings)
{
	struct cause cause = { .what = "cannot map the rings" };
	size_t wanted = (ring_size / KIB + 4) * rings;
	struct rlimit limit = { 0 };
	char meaning[128];

	if (code != EPERM) {
		cause_why(&cause, "The kernel refuses %zu rings of %zu KiB: %s.", rings,
			  ring_size / KIB, strerror_r(code, meaning, sizeof(meaning)));
		cause_cure(&cause, "Ask for smaller ones with -m.");
		return cause;
	}
	getrlimit(RLIMIT_MEMLOCK, &limit);
	cause_why(
		&cause,
		"They need %zu KiB of locked memory. All your recordings together may lock %" PRId64
		" KiB for each CPU (kernel.perf_event_mlock_kb), and %" PRIu64
		" KiB more (ulimit -l).",
		wanted, kernel_setting(system, "perf_event_mlock_kb", 0),
		(uint64_t)limit.rlim_cur / KIB);
	cause_cure(&cause,
		   "Use a smaller -m, end another recording, or run: "
		   "sudo prlimit --pid $$ --memlock=%zu",
		   wanted * KIB + (limit.rlim_cur == RLIM_INFINITY ? 0 : (size_t)limit.rlim_cur));
	return cause;
}

struct cause cause_of_silence(const struct system *system, const struct event_attr *attr)
{
	const struct hypervisor *hypervisor = facts_gather(system).hypervisor;
	bool branches = attr->sample_type & SAMPLE_BRANCH_STACK;
	struct cause cause = { .what = branches ? "its branch records are empty"
						: "it counted nothing",
			       .silent = true };

	if (hypervisor) {
		cause_why(&cause,
			  "This %s guest advertises %s, but its host does not deliver them.",
			  hypervisor->name,
			  branches	  ? "branch records"
			  : attr->config1 ? "offcore events"
			  : attr->period  ? "such samples"
					  : "hardware counts");
		cause_cure(&cause, "Measure on bare metal%s.",
			   branches ? "; for stacks, use --call-graph fp or dwarf" : "");
	} else {
		cause_why(&cause, "The kernel took the event, but the processor gave nothing.");
		cause_cure(&cause,
			   "Check that the encoding is for this model, and that the firmware "
			   "or another program does not hold the counters.");
	}
	return cause;
}

struct cause cause_of_ignored_precision(void)
{
	return (struct cause){
		.what = "its samples are not precise",
		.why = "Arm's counters accept the modifier p, and take no notice of it.",
		.cure = "Expect a sample to fall some instructions after its cause.",
	};
}

struct cause cause_of_no_counter(const struct system *system, size_t group_size)
{
	struct cause cause = { .what = "never got a counter" };
	bool watchdog = facts_gather(system).nmi_watchdog;

	cause_why(&cause, "%s%s.",
		  group_size > 1 ? "Its group needs more counters at once than are free"
				 : "Other events held the counters for the whole run",
		  watchdog ? ", and the NMI watchdog holds one" : "");
	cause_cure(&cause, "%s%s",
		   group_size > 1 ? "Split the group" : "Count fewer events or run longer",
		   watchdog ? ", or run: sudo sysctl kernel.nmi_watchdog=0" : ".");
	return cause;
}
