/* Finds out why the kernel refused an event, or hides its addresses, for lack of permission. */
#include <errno.h>

#include "explain/cause.h"

void cure_paranoia(const struct machine_facts *facts, int level, struct cause *out)
{
	if (facts->in_container)
		cause_cure(out,
			   "Be root in a container started with --cap-add %s, or on its host run: "
			   "sudo sysctl kernel.perf_event_paranoid=%d",
			   facts->paranoid > 2 ? "SYS_ADMIN" : "PERFMON", level);
	else
		cause_cure(out, "Use sudo%s, or run: sudo sysctl kernel.perf_event_paranoid=%d",
			   facts->paranoid > 2 ? "" : ", give tacho CAP_PERFMON", level);
}

struct need {
	int level; /* the highest paranoid level that allows it */
	const char *activity;
};

static struct need need_of(const struct failed_open *failure)
{
	const struct event_attr *attr = failure->attr;
	bool kernel_stacks = (attr->sample_type & SAMPLE_CALLCHAIN) &&
			     !(attr->flags & ATTR_EXCLUDE_CALLCHAIN_KERNEL);

	if (attr->type == EVENT_TYPE_TRACEPOINT && (attr->sample_type & SAMPLE_RAW))
		return (struct need){ -1, "read the fields of this tracepoint" };
	if (failure->scope.pid == -1 || (failure->scope.flags & OPEN_PID_IS_CGROUP))
		return (struct need){ 0, "measure whole CPUs" };
	if (attr->sample_type & SAMPLE_PHYS_ADDR)
		return (struct need){ 1, "see physical addresses" };
	if (!(attr->flags & ATTR_EXCLUDE_KERNEL) || kernel_stacks ||
	    (attr->branch_sample_type & (BRANCH_KERNEL | BRANCH_HV)))
		return (struct need){ 1, "measure the kernel" };
	return (struct need){ 2, "measure anything" };
}

static bool filtered_by_seccomp(const struct system *system, const struct machine_facts *facts,
				struct cause *out)
{
	struct event_attr harmless = { .type = EVENT_TYPE_SOFTWARE,
				       .config = SOFTWARE_TASK_CLOCK,
				       .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV };
	int code = facts->seccomp ? system_try_event(system, harmless, THIS_THREAD) : 0;

	/* The kernel's own refusal of this would be EACCES. */
	return (code == EPERM || code == ENOSYS) &&
	       cause_why(out, "A seccomp filter blocks perf_event_open, as in most containers.") &&
	       cause_cure(out, "Start the container with --cap-add PERFMON (older runtimes: "
			       "SYS_ADMIN), or allow the call in its seccomp profile.");
}

static bool belongs_to_another(const struct system *system, const struct failed_open *failure,
			       struct cause *out)
{
	pid_t pid = failure->scope.pid;

	if (pid <= 0 || (failure->scope.flags & OPEN_PID_IS_CGROUP) ||
	    system_try_event(system, *failure->attr, THIS_THREAD) != 0)
		return false;
	return cause_why(out, "You may not trace task %d: it is another user's, or privileged.",
			 pid) &&
	       cause_cure(out, "Run tacho as its owner, or with sudo (CAP_PERFMON or "
			       "CAP_SYS_PTRACE).");
}

static bool locked_down(const struct system *system, struct cause *out)
{
	char modes[128];

	system_line(system, modes, sizeof(modes), "/sys/kernel/security/lockdown");
	return strstr(modes, "[confidentiality]") &&
	       cause_why(out, "The kernel is locked down for confidentiality.") &&
	       cause_cure(out, "Boot it with lockdown=integrity, or measure user space only (:u).");
}

bool diagnose_refusal(const struct system *system, const struct machine_facts *facts,
		      const struct failed_open *failure, struct cause *out)
{
	struct need need = need_of(failure);

	out->what = "not permitted";
	if (filtered_by_seccomp(system, facts, out))
		return true;
	if (failure->code == ENOSYS)
		return false;
	if (!facts->privileged && facts->paranoid > need.level) {
		cure_paranoia(facts, need.level, out);
		return cause_why(
			out, "kernel.perf_event_paranoid is %d, so an ordinary user may not %s.",
			facts->paranoid, need.activity);
	}
	if (belongs_to_another(system, failure, out) || locked_down(system, out))
		return true;
	if (!facts->privileged)
		return cause_why(out, "The kernel keeps this event for privileged users.") &&
		       cause_cure(out, "Use sudo, or give tacho CAP_PERFMON.");
	return cause_why(out, "A security policy (SELinux, AppArmor) or the driver refuses it, "
			      "although you are privileged.") &&
	       cause_cure(out, "Look for a denial in the audit log, or in: sudo dmesg");
}

struct cause cause_of_hidden_kernel(const struct system *system)
{
	struct machine_facts facts = facts_gather(system);
	int64_t level = kernel_setting(system, "kptr_restrict", 0);
	struct cause cause = { .what = "kernel addresses are hidden" };
	AUTO_CLOSE int symbols = system_open(system, 0, "/proc/kallsyms");

	if (symbols < 0) {
		cause_why(&cause, "/proc/kallsyms cannot be read.");
		cause_cure(&cause, "Use sudo, and a kernel built with CONFIG_KALLSYMS.");
	} else if (level > 1) {
		cause_why(&cause, "kernel.kptr_restrict is %d, which hides them even from root.",
			  (int)level);
		cause_cure(&cause, "Use sudo, after: sudo sysctl kernel.kptr_restrict=1");
	} else {
		cause_why(&cause,
			  "kernel.kptr_restrict is %d and kernel.perf_event_paranoid is %d, "
			  "so seeing them takes CAP_SYSLOG.",
			  (int)level, facts.paranoid);
		cause_cure(&cause,
			   "Use sudo, or run: sudo sysctl kernel.kptr_restrict=0 "
			   "kernel.perf_event_paranoid=%d",
			   facts.paranoid < 1 ? facts.paranoid : 1);
	}
	return cause;
}
