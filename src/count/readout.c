#include "count/readout.h"

#include "base/text.h"

/* Whether it happens only in the kernel, and the kernel is left out. */
static bool cannot_rise(const struct event *event)
{
	const struct event_attr *attr = &event->attr;

	if (!(attr->flags & ATTR_EXCLUDE_KERNEL))
		return false;
	if (attr->type == EVENT_TYPE_TRACEPOINT)
		return !text_starts(event->written, "syscalls:");
	return attr->type == EVENT_TYPE_SOFTWARE && (attr->config == SOFTWARE_CONTEXT_SWITCHES ||
						     attr->config == SOFTWARE_CPU_MIGRATIONS ||
						     attr->config == SOFTWARE_CGROUP_SWITCHES);
}

bool event_is_blinded(const struct event *event)
{
	return cannot_rise(event) && !(event->modifiers & MODIFIER_LEVELS);
}

/* Whether the workload's resource usage covers just what is being counted. */
static bool usage_applies(const struct counting *counting)
{
	const struct counting_plan *plan = &counting->plan;

	return counting->target->kind == TARGET_COMMAND && counting->target->inherit &&
	       !plan->delay && !plan->control && !plan->interval;
}

static bool comes_from_usage(const struct counting *counting, const struct event *event)
{
	return event_is_blinded(event) && event->attr.type == EVENT_TYPE_SOFTWARE &&
	       event->attr.config == SOFTWARE_CONTEXT_SWITCHES && usage_applies(counting);
}

static struct error *prepare_sheet(struct counting *counting, const char *const *asked)
{
	const struct probes *probes = &counting->probes;
	AUTO_FREE const char **cgroups = calloc(probes->count + 1, sizeof(*cgroups));
	struct sheet *sheet = &counting->sheet;

	TRY_ALLOC(cgroups);
	for (size_t i = 0; i < probes->count; i++)
		cgroups[i] = probes->of[i].cgroup;
	TRY(sheet_init(sheet, counting->plan.rules, counting->list, cgroups));
	for (size_t i = 0; i < probes->count; i++) {
		struct counter *counter = sheet_counter(sheet, i);

		counter->asked = asked[i];
		/* A sum that lacks one of its boxes would be wrong. */
		counter->supported &= !probes->of[i].failure.code;
		counter->omitted = !counter->supported && counter->event->is_default;
		if (comes_from_usage(counting, counter->event)) {
			counter->name = asked[i];
			notes_add(counting->reasons,
				  "%s is taken from the command's resource usage", asked[i]);
		}
	}
	return metrics_bind(counting->metrics, sheet);
}

/* What is read about each CPU or thread is read once. */
struct locator {
	struct counting *counting;
	struct keyset known, packages;
	VEC(uint32_t) places;
};

static void locator_release(struct locator *locator)
{
	keyset_release(&locator->known);
	keyset_release(&locator->packages);
	vec_release(&locator->places);
}

static struct error *locate(struct locator *locator, int cpu, int32_t tid, uint32_t *out)
{
	const struct system *system = locator->counting->list->system;
	struct sheet *sheet = &locator->counting->sheet;
	enum grouping grouping = sheet->rules.grouping;
	uint64_t key = (uint64_t)(grouping == BY_THREAD ? tid : cpu);
	uint32_t number = keyset_add(&locator->known, &key, 1);

	TRY_ALLOC(number != KEY_NONE);
	if (number == locator->places.count) {
		struct location location = { .cpu = cpu, .tid = tid, .thread_name = "unknown" };
		struct thread_status status;

		if (grouping == BY_THREAD && thread_status_read(system, tid, &status))
			location.thread_name = status.name;
		else if (grouping == BY_NODE)
			location.node = cpu_node(system, cpu);
		else if (grouping >= BY_CORE && grouping <= BY_SOCKET)
			location.position = cpu_position(system, cpu);

		uint32_t place = sheet_place(sheet, &location);
		TRY_ALLOC(place != KEY_NONE && vec_push(&locator->places, place));
	}
	*out = locator->places.items[number];
	return NULL;
}

static struct error *add_tap(struct locator *locator, size_t index,
			     const struct descriptor *descriptor)
{
	struct counting *counting = locator->counting;
	struct tap tap = { index, descriptor };

	/* Every CPU of a package gives the whole package's count. */
	if (counting->list->events.items[index].per_package && descriptor->cpu >= 0) {
		struct cpu_position at = cpu_position(counting->list->system, descriptor->cpu);
		uint64_t key[] = { index, (uint64_t)at.socket, (uint64_t)at.die };
		uint32_t seen = locator->packages.count;
		uint32_t number = keyset_add(&locator->packages, key, COUNT_OF(key));

		TRY_ALLOC(number != KEY_NONE);
		if (number < seen)
			return NULL;
	}
	TRY(locate(locator, descriptor->cpu, descriptor->thread.tid, &tap.place));
	TRY_ALLOC(vec_push(&counting->taps, tap));
	return NULL;
}

struct error *readout_prepare(struct counting *counting, const char *const *asked)
{
	SCOPED(locator) locator = { counting };
	const struct target *target = counting->target;
	uint32_t place;

	if (!counting->prepared)
		TRY(prepare_sheet(counting, asked));
	counting->prepared = true;
	counting->taps.count = 0;
	/* The places exist even if no event opened. */
	if (target->kind == TARGET_CPUS)
		vec_for_each(cpu, &target->cpus.numbers)
			TRY(locate(&locator, *cpu, -1, &place));
	vec_for_each(thread, &target->threads.ids)
		TRY(locate(&locator, -1, thread->tid, &place));
	for (size_t i = 0; i < counting->probes.count; i++) {
		vec_for_each(descriptor, &counting->probes.of[i].descriptors)
			TRY(add_tap(&locator, i, descriptor));
		if (counting->list->events.items[i].tool)
			TRY_ALLOC(vec_push(&counting->taps, (struct tap){ i }));
	}
	return NULL;
}

static struct probe_reading read_rise(const struct counting *counting, struct tap *tap)
{
	const struct event *event = &counting->list->events.items[tap->event];
	struct probe_reading before = tap->last, now;

	/* A pinned event that lost its counter: enabled, but not running. */
	if (!probe_read(&counting->probes, tap->event, tap->descriptor, &now))
		return (struct probe_reading){ .enabled = 1 };
	tap->last = now;
	/* A thread's event on one CPU stays enabled while the thread is on another. */
	if (tap->descriptor->thread.tid >= 0 && tap->descriptor->cpu >= 0) {
		now.enabled = now.running;
		before.enabled = before.running;
	}
	return (struct probe_reading){
		.value = event->snapshot ? now.value : now.value - before.value,
		.enabled = now.enabled - before.enabled,
		.running = now.running - before.running,
	};
}

static uint64_t nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

static struct probe_reading read_event(const struct counting *counting, struct tap *tap)
{
	const struct event *event = &counting->list->events.items[tap->event];
	const struct rusage *usage = &counting->workload.usage;
	struct probe_reading rise = read_rise(counting, tap);

	if (comes_from_usage(counting, event) && counting->workload.ended) {
		rise.value = (uint64_t)(usage->ru_nvcsw + usage->ru_nivcsw);
	} else if (event_is_blinded(event) && !rise.value) {
		rise = (struct probe_reading){ 0 };
		notes_add(
			counting->reasons,
			"events that only happen in the kernel are <not counted>, as their 0 would be false");
	} else if (cannot_rise(event) && !rise.value) {
		notes_add(
			counting->reasons,
			"events that only happen in the kernel are always 0 with :u or --all-user");
	}
	return rise;
}

static struct probe_reading read_tool(const struct counting *counting, const struct event *event,
				      uint64_t duration)
{
	const struct rusage *usage = &counting->workload.usage;
	struct timeval time = event->tool == TOOL_USER_TIME ? usage->ru_utime : usage->ru_stime;

	if (event->tool == TOOL_DURATION)
		return (struct probe_reading){ duration, 1, 1 };
	if (usage_applies(counting) && counting->workload.ended)
		return (struct probe_reading){ nanoseconds(time), 1, 1 };
	notes_add(counting->reasons,
		  "%s is known only for the whole run of a command and its children\n"
		  "Count task-clock or cpu-clock instead.",
		  event->name);
	return (struct probe_reading){ 0 };
}

static void take_tap(struct counting *counting, struct tap *tap, enum readout kind,
		     uint64_t duration)
{
	const struct event *event = &counting->list->events.items[tap->event];
	struct probe_reading shown = tap->total;

	if (kind != READOUT_TOTALS) {
		shown = event->tool ? read_tool(counting, event, duration)
				    : read_event(counting, tap);
		tap->total.value = shown.value + (event->snapshot ? 0 : tap->total.value);
		tap->total.enabled += shown.enabled;
		tap->total.running += shown.running;
	}
	sheet_add(&counting->sheet, tap->event, tap->place, shown,
		  tap->descriptor && tap->descriptor->cpu < 0);
}

void readout_take(struct counting *counting, enum readout kind, uint64_t elapsed, uint64_t duration)
{
	struct sheet *sheet = &counting->sheet;

	if (kind != READOUT_RUN)
		sheet_restart(sheet);
	vec_for_each(tap, &counting->taps)
		if (sheet_counter(sheet, tap->event)->supported)
			take_tap(counting, tap, kind, duration);
	sheet_close_round(sheet, elapsed, duration);

	sheet->has_usage = counting->target->kind == TARGET_COMMAND && counting->workload.ended;
	series_add(&sheet->user, nanoseconds(counting->workload.usage.ru_utime));
	series_add(&sheet->system, nanoseconds(counting->workload.usage.ru_stime));
}
