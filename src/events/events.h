/*
 * The event language: text such as "cycles:u,{sched:*,cpu/event=0x3c/}" becomes a list of events.
 * The list owns all that its events point to. It reads sysfs and tracefs on first use, so only one
 * thread at a time may pass it to a function that can change it.
 *
 * An event's attribute holds only what its text says: type, config words, breakpoint, the exclude
 * bits, pinned, exclusive, precision and size. Whoever opens it adds the rest.
 */
#pragma once

#include "base/arena.h"
#include "base/choice.h"
#include "os/pmus.h"
#include "os/tracefs.h"

enum { MAX_LISTED_EVENTS = 16384 };

/* The letters after a colon. */
enum {
	MODIFIER_USER = 1 << 0, /* u */
	MODIFIER_KERNEL = 1 << 1, /* k */
	MODIFIER_HYPERVISOR = 1 << 2, /* h */
	MODIFIER_GUEST = 1 << 3, /* G */
	MODIFIER_HOST = 1 << 4, /* H */
	MODIFIER_NOT_IDLE = 1 << 5, /* I */
	MODIFIER_PRECISE = 1 << 6, /* p: the level is in the attribute */
	MODIFIER_MOST_PRECISE = 1 << 7, /* P: the attribute says 3; step down until it opens */
	MODIFIER_SAMPLE_READ = 1 << 8, /* S */
	MODIFIER_PINNED = 1 << 9, /* D */
	MODIFIER_WEAK = 1 << 10, /* W: if the group does not open, open its members alone */
	MODIFIER_EXCLUSIVE = 1 << 11, /* e */
	MODIFIER_BY_BPF = 1 << 12, /* b: perf's other way to the same count */
	MODIFIER_AS_WRITTEN = 1 << 13, /* X: its group is not divided by PMU */

	MODIFIER_LEVELS = MODIFIER_USER | MODIFIER_KERNEL | MODIFIER_HYPERVISOR,
};

/* Events that the tool measures itself. They are never opened, nor in a group. */
enum event_tool { TOOL_NONE, TOOL_DURATION, TOOL_USER_TIME, TOOL_SYSTEM_TIME };

/* What the event's own terms say of its use. Zero and NULL leave it to the options. */
struct event_terms {
	uint64_t period, frequency; /* at most one is set */
	const char *call_graph; /* "fp", "dwarf", "unwind", "lbr" or "no" */
	uint32_t stack_size;
	uint16_t max_stack;
	const char *branches; /* a list of branch filters, or "no" */
	enum choice inherit, overwrite;
	const struct cpus *cpus; /* it counts only on these */
	bool per_core; /* stat -A adds up a core's threads */
	const char *metric_id; /* its name in formulas */
	uint64_t most_shown; /* by trace */
};

struct event {
	const char *name; /* as perf shows it */
	struct event_attr attr;
	unsigned modifiers; /* those that the user gave, to the event or its group */
	struct event_terms terms;
	const char *filter; /* or NULL */
	const char *cgroup; /* or NULL, which leaves it to the target */
	struct event_probe *probe; /* or NULL: see probes.h */
	enum event_tool tool;
	bool is_default; /* the user did not name it */

	/* A group is a run of events, the leader first. An event alone leads itself. */
	size_t leader;
	const char *group_name; /* of `name{a,b}`, or NULL */

	const char *pmu; /* its folder in sysfs, or NULL for the kernel's generic events */
	const struct cpus *cpus; /* the only CPUs that it opens on, or NULL for any */
	bool cpu_wide; /* it counts for whole CPUs (uncore), never for a task */
	bool beside_cores; /* its PMU is not a core's */
	bool hybrid; /* its PMU is one of several kinds of core */
	/*
	 * One name can stand for an event on each of several PMUs. Those of one kind, whose counts
	 * add up, share `origin` and `written`.
	 */
	size_t origin;
	const char *written;
	bool has_siblings; /* its name stands for others too */
	const char *generic_name; /* "cycles" for a core's own alias of that, or NULL */

	double scale; /* count times scale is in `unit` */
	const char *unit; /* may be "" */
	bool per_package, snapshot;
	uint32_t
		counters; /* a mask of those that can count it, if the vendor's tables tell; or 0 */
	uint32_t member; /* its number in the metrics' event plan, plus one; or 0 */
};

/* Start one as `{ .system = system }`. The system outlives it. */
struct event_list {
	const struct system *system;
	VEC(struct event) events;
	size_t newest; /* the first event that the last events_parse added */
	size_t origins;
	struct arena arena;
	struct pmus *pmus; /* read on first use */
	struct tracefs tracefs; /* found on first use */
	struct vendor *vendor; /* loaded on first use */
	struct machine_tables *tables; /* read on first use */
	const char *only_pmu; /* see events_choose_pmu; or NULL */
	bool only_asking; /* an unknown name costs no search for advice, and none in libpfm4 */
	bool lacked_memory; /* so an event may have seemed not to exist, or not to open */
};

/* Whether it competes for a counter of some PMU. */
static inline bool event_needs_counter(const struct event *event)
{
	uint32_t type = event->attr.type;

	return !event->tool && !event->probe && type != EVENT_TYPE_SOFTWARE &&
	       type != EVENT_TYPE_TRACEPOINT && type != EVENT_TYPE_BREAKPOINT;
}

/* Whether the modifiers G and H have an effect on it: only a core's counters obey them. */
bool event_tells_guests_apart(const struct event_list *list, const struct event *event);

/* From now on, a name that stands for an event of this PMU stands for no other. */
MUST_USE struct error *events_choose_pmu(struct event_list *list, const char *typed);
/* The same for a kind of core, such as "atom". */
MUST_USE struct error *events_choose_core(struct event_list *list, const char *typed);
/* Whether another kind of core was chosen. */
bool events_leave_out_core(const struct event_list *list, const struct pmu *pmu);

/* Appends the events of one -e option. On an error the list is as it was. */
MUST_USE struct error *events_parse(struct event_list *list, const char *text);
/* --filter: applies to what the last events_parse added. Several filters must all hold. */
MUST_USE struct error *events_add_filter(struct event_list *list, const char *filter);
/*
 * Appends what is sampled when no event is named: cycles, as precise as can be, if a trial shows
 * that they can be sampled. Otherwise it is cpu-clock, and *why_not is the trial's errno value.
 */
MUST_USE struct error *events_add_default(struct event_list *list, int *why_not);
/* Where there are no counters, turns the cycles of the list into cpu-clock, and says if it did. */
MUST_USE struct error *events_replace_missing_cycles(struct event_list *list, bool *replaced);
/* Turns an event that events_add_default added from "cycles:P" into plain "cycles". */
MUST_USE struct error *event_drop_precision(struct event_list *list, struct event *event);
void event_list_release(struct event_list *list);

/* How many events the one at `leader` leads, itself included. */
size_t events_group_size(const struct event_list *list, size_t leader);
/* Makes one group of all events, as braces around them would. */
MUST_USE struct error *events_group_all(struct event_list *list);
/* The same for those from `first` on, of which there are some. */
MUST_USE struct error *events_group_from(struct event_list *list, size_t first);
/* Gives each cgroup its own copy of the events. The names must outlive the list. */
MUST_USE struct error *events_repeat_for(struct event_list *list, const struct listing *cgroups);
/* Makes each member of the group lead itself. */
void events_ungroup(struct event_list *list, size_t leader);
/* Leaves the kernel and the hypervisor out, and says so in the name: "cycles:u". */
MUST_USE struct error *event_keep_to_user(struct event_list *list, struct event *event);
/* --all-user and --all-kernel. An event whose own modifiers say otherwise is an error. */
MUST_USE struct error *event_keep_to_level(struct event *event, bool all_user, bool all_kernel);

/* What the list reads on first use. */
MUST_USE struct error *events_pmus(struct event_list *list, struct pmus **out);
MUST_USE struct error *events_tracefs(struct event_list *list, const char **out);
