/*
 * Linked in place of system_here, this makes a tacho that runs on the machine in the folder
 * $TACHO_MACHINE. Each attempt to open an event is logged in its file `opened`, and answered by the
 * first line of its file `rules` whose conditions all hold:
 *
 *   FIELD=N  FIELD>N  FIELD&BITS  FIELD!BITS (none of them) ... : ERRNO COUNT ENABLED RUNNING
 *
 * The descriptor is a real one, of an event that counts nothing, so that it can be mapped and
 * polled. If the folder has a file `real-samples`, a sampling event gets those of the real clock.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "base/text.h"
#include "os/system.h"

enum { MOST_FILES = 4096 };

struct answer {
	uint64_t code, count, enabled, running;
};

static struct opened {
	struct answer answer;
	uint64_t reads, read_format, members, pmu, period;
} opened[MOST_FILES];

static struct system real;

struct field {
	const char *name;
	uint64_t value;
};

static bool holds(const char *condition, const struct field *fields)
{
	size_t length = strcspn(condition, "=>&!");
	uint64_t operand = strtoull(condition + length + 1, NULL, 0);

	while (strlen(fields->name) != length || strncmp(fields->name, condition, length) != 0)
		if (!(++fields)->name)
			abort();
	switch (condition[length]) {
	case '=':
		return fields->value == operand;
	case '>':
		return fields->value > operand;
	case '&':
		return fields->value & operand;
	default:
		return !(fields->value & operand);
	}
}

static struct answer consult_rules(const struct system *system, const struct field *fields)
{
	SCOPED(buffer) rules = { 0 };
	char *lines, *words;

	/* A kernel does not fail when one of tacho's allocations is made to. */
	while (system_read(system, &rules, "/rules") == -ENOMEM)
		buffer_release(&rules);
	buffer_char(&rules, '\0');
	for (char *line = strtok_r(rules.data, "\n", &lines); line;
	     line = strtok_r(NULL, "\n", &lines)) {
		char *word = strtok_r(line, " ", &words);

		while (word[0] != ':' && holds(word, fields))
			word = strtok_r(NULL, " ", &words);
		if (word[0] != ':')
			continue;

		uint64_t numbers[4];
		for (size_t i = 0; i < COUNT_OF(numbers); i++)
			numbers[i] = strtoull(words, &words, 0);
		return (struct answer){ numbers[0], numbers[1], numbers[2], numbers[3] };
	}
	return (struct answer){ .code = ENOENT };
}

static void log_attempt(const struct system *system, const struct field *fields, int result)
{
	AUTO_CLOSE int log = system_open(system, O_WRONLY | O_APPEND, "/opened");

	for (; fields->name; fields++)
		dprintf(log, "%s=%" PRIu64 " ", fields->name, fields->value);
	dprintf(log, "result=%d\n", result);
}

/* The hardware PMU that an event needs, plus one; 0 for none. */
static uint64_t pmu_of(const struct event_attr *attr)
{
	if (attr->type == EVENT_TYPE_HARDWARE || attr->type == EVENT_TYPE_CACHE)
		return 1 + (attr->config >> 32 ? attr->config >> 32 : EVENT_TYPE_RAW);
	return attr->type < EVENT_TYPE_RAW ? 0 : 1 + attr->type;
}

/* A trial on tacho itself gets real samples, if the rule has it count. */
static int open_substitute(const struct event_attr *attr, bool with_samples)
{
	struct event_attr substitute = {
		.type = EVENT_TYPE_SOFTWARE,
		.size = ATTR_SIZE_PORTABLE,
		.config = with_samples ? SOFTWARE_CPU_CLOCK : SOFTWARE_DUMMY,
		.period = with_samples ? NS_PER_MS / 4 : 0,
		.sample_type = SAMPLE_IP, /* where the number of branches would be */
		.read_format = attr->read_format,
		.flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_DISABLED,
	};

	return real.open_event(&real, &substitute, (struct event_scope){ 0, -1, -1 });
}

/* Only on a task: a whole CPU of the real machine is not the tests' to sample. */
static int open_clock(const struct event_attr *attr, struct event_scope scope)
{
	struct event_attr clock = *attr;

	clock.type = EVENT_TYPE_SOFTWARE;
	clock.config = attr->type == EVENT_TYPE_SOFTWARE ? attr->config : SOFTWARE_CPU_CLOCK;
	clock.flags = (clock.flags & ~ATTR_PRECISE_MASK) | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;
	return real.open_event(&real, &clock, scope);
}

static int open_event(const struct system *system, struct event_attr *attr,
		      struct event_scope scope)
{
	struct opened *leader = scope.group_fd >= 0 ? &opened[scope.group_fd] : NULL;
	uint64_t pmu = pmu_of(attr);
	const struct field fields[] = {
		{ "type", attr->type },
		{ "size", attr->size },
		{ "config", attr->config },
		{ "event", (uint32_t)attr->config }, /* without the PMU that it is aimed at */
		{ "config1", attr->config1 },
		{ "config2", attr->config2 },
		{ "config3", attr->config3 },
		{ "period", attr->period },
		{ "sample_type", attr->sample_type },
		{ "read_format", attr->read_format },
		{ "flags", attr->flags },
		{ "precise", attr_precision(attr) },
		{ "breakpoint_type", attr->breakpoint_type },
		{ "branch_sample_type", attr->branch_sample_type },
		{ "user_regs", attr->user_regs },
		{ "user_stack_size", attr->user_stack_size },
		{ "max_stack", attr->max_stack },
		{ "wakeup", attr->wakeup },
		{ "clock", attr->flags & ATTR_USE_CLOCKID ? (uint64_t)attr->clockid : UINT64_MAX },
		{ "pid", (uint64_t)scope.pid },
		{ "cpu", (uint64_t)scope.cpu },
		{ "group", (uint64_t)scope.group_fd },
		{ "position", leader ? leader->members : 0 },
		{ "leader_period", leader ? leader->period : 0 },
		{ "crosses_pmus", leader && leader->pmu && pmu && leader->pmu != pmu },
		{ NULL },
	};
	struct answer answer = consult_rules(system, fields);
	bool really = attr->period && scope.pid > 0 && system_has(system, "/real-samples");
	int fd = answer.code ? -(int)answer.code
		 : really    ? open_clock(attr, scope)
			     : open_substitute(attr, !scope.pid && attr->period && answer.count);

	log_attempt(system, fields, fd);
	if (fd >= MOST_FILES)
		abort();
	if (fd >= 0)
		opened[fd] = (struct opened){ answer, 0, attr->read_format, 1, pmu, attr->period };
	if (fd >= 0 && leader)
		leader->members++;
	return fd;
}

/* Each read finds the totals one scripted step further. */
static ssize_t read_event(const struct system *system, int fd, void *into, size_t size)
{
	struct opened *event = &opened[fd];
	uint64_t step = ++event->reads;
	uint64_t totals[] = { step * event->answer.count, step * event->answer.enabled,
			      step * event->answer.running };

	if (event->read_format == (READ_TIME_ENABLED | READ_TIME_RUNNING)) {
		memcpy(into, totals, sizeof(totals));
		return sizeof(totals);
	}

	/* A recorder gets real ids and losses, and the times of one step. */
	ssize_t got = real.read_event(system, fd, into, size);
	uint64_t times[] = { event->answer.enabled, event->answer.running };
	if (event->read_format & READ_TIME_RUNNING && got >= (ssize_t)sizeof(totals))
		memcpy((uint64_t *)into + 1, times, sizeof(times));
	return got;
}

static int control_event(const struct system *system, int fd, unsigned long request,
			 uintptr_t argument)
{
	if (request == PERF_EVENT_IOC_SET_FILTER)
		return 0;
	return real.control_event(system, fd, request, argument);
}

static int map_event(const struct system *system, int fd, size_t size, bool writable, void **out)
{
	if (size > (size_t)system_number(system, INT64_MAX, "/largest-ring"))
		return -EPERM;
	return real.map_event(system, fd, size, writable, out);
}

static int mount_tracefs(const struct system *system)
{
	(void)system;
	return -EPERM;
}

static void hypervisor_signature(const struct system *system, char out[static 13])
{
	system_line(system, out, 13, "/hypervisor");
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
struct system __real_system_here(const char *tracefs);
struct system __wrap_system_here(const char *tracefs);

struct system __wrap_system_here(const char *tracefs)
{
	real = __real_system_here(tracefs);

	struct system simulated = real;
	simulated.root = getenv("TACHO_MACHINE"); // NOLINT(concurrency-mt-unsafe): nothing sets it
	if (!simulated.root)
		return real;
	simulated.open_event = open_event;
	simulated.read_event = read_event;
	simulated.control_event = control_event;
	simulated.map_event = map_event;
	simulated.mount_tracefs = mount_tracefs;
	simulated.hypervisor_signature = hypervisor_signature;
	return simulated;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
