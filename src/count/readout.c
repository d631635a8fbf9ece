#include "count/readout.h"

#include "base/map.h"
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
	       event->attr.config == SOFTWARE_CONTEXT_SWITCHES && usage_applies(counting) &&
	       !event->terms.cpus && event_is_inherited(counting->list, event, counting->target);
}

static MUST_USE struct error *prepare_counts(struct counting *counting, const char *const *asked)
{
	const struct opened_events *opened_events = &counting->opened_events;
	AUTO_FREE const char **cgroups = calloc(opened_events->count + 1, sizeof(*cgroups));
	struct counts *counts = &counting->counts;

	TRY_ALLOC(cgroups);
	for (size_t i = 0; i < opened_events->count; i++)
		cgroups[i] = opened_events->of[i].cgroup;
	TRY(counts_init(counts, counting->plan.rules, counting->list, cgroups));
	for (size_t i = 0; i < opened_events->count; i++) {
		struct counter *counter = counts_counter(counts, i);

		counter->asked = asked[i];
		/* A sum that lacks one of its boxes would be wrong. */
		counter->supported &= !opened_events->of[i].failure.code;
		counter->omitted = !counter->supported && counter->event->is_default;
		if (comes_from_usage(counting, counter->event)) {
			counter->name = asked[i];
			notes_add(counting->reasons,
				  "%s is taken from the command's resource usage", asked[i]);
		}
	}
	return metrics_bind(counting->metrics, counts);
}

/* Finds the aggregate of each CPU or thread, reading sysfs or /proc only once for each. */
struct locator {
	struct counting *counting;
	struct keyset packages;
	VEC(struct cpu_position) positions; /* of the target's CPUs, once they are needed */
	MAP(uint32_t) aggregates; /* by CPU or thread, and whether its whole core is meant */
};

static void locator_release(struct locator *locator)
{
	keyset_release(&locator->packages);
	vec_release(&locator->positions);
	map_release(&locator->aggregates);
}

static MUST_USE struct error *place_cpu(const struct system *system,
					const struct counts_rules *rules,
					struct reading_origin *origin)
{
	if (origin->whole_core || (rules->grouping >= BY_CORE && rules->grouping <= BY_SOCKET))
		origin->position = cpu_position(system, origin->cpu);
	if (rules->grouping == BY_NODE)
		origin->node = cpu_node(system, origin->cpu);
	if (rules->grouping == BY_CLUSTER)
		origin->cluster = cpu_cluster(system, origin->cpu);
	if (rules->grouping != BY_CACHE)
		return NULL;
	origin->cache = cpu_cache(system, origin->cpu, rules->cache_level);
	if (origin->cache.level)
		return NULL;
	return error_new(
		ERROR_NOT_FOUND,
		"--per-cache: the kernel lists no such cache for CPU %d\n'lscpu -C' shows the caches.",
		origin->cpu);
}

static MUST_USE struct error *locate(struct locator *locator, struct reading_origin origin,
				     uint32_t *out)
{
	const struct system *system = locator->counting->list->system;
	struct counts *counts = &locator->counting->counts;
	enum grouping grouping = counts->rules.grouping;
	uint64_t key[] = { (uint64_t)(grouping == BY_THREAD ? origin.tid : origin.cpu),
			   origin.whole_core };
	bool is_new;
	uint32_t *aggregate = map_add(&locator->aggregates, key, &is_new);

	if (is_new) {
		struct thread_status status;
		bool has_name =
			grouping == BY_THREAD && thread_status_read(system, origin.tid, &status);

		origin.thread_name = has_name ? status.name : "unknown";
		TRY(place_cpu(system, &counts->rules, &origin));
		*aggregate = counts_aggregate(counts, &origin);
	}
	TRY_ALLOC(aggregate && *aggregate != KEY_NONE);
	*out = *aggregate;
	return NULL;
}

/* Gives the reading to each of the target's CPUs on that core. */
static MUST_USE struct error *add_for_siblings(struct locator *locator, struct count_source source)
{
	struct counting *counting = locator->counting;
	struct cpu_position own = cpu_position(counting->list->system, source.descriptor->cpu);

	if (!locator->positions.count)
		vec_for_each(cpu, &counting->target->cpus.numbers)
			TRY_ALLOC(vec_push(&locator->positions,
					   cpu_position(counting->list->system, *cpu)));
	for (size_t i = 0; i < locator->positions.count; i++) {
		const struct cpu_position *at = &locator->positions.items[i];

		if (at->socket != own.socket || at->die != own.die || at->core != own.core)
			continue;
		TRY(locate(
			locator,
			(struct reading_origin){ .cpu = counting->target->cpus.numbers.items[i] },
			&source.aggregate));
		TRY_ALLOC(vec_push(&counting->sources, source));
		source.repeats = true;
	}
	return NULL;
}

static MUST_USE struct error *add_source(struct locator *locator, size_t index,
					 const struct descriptor *descriptor)
{
	struct counting *counting = locator->counting;
	struct count_source source = { .event = index, .descriptor = descriptor };
	struct reading_origin origin = {
		.cpu = descriptor->cpu,
		.tid = descriptor->thread.tid,
		.whole_core = counting->counts.rules.grouping == BY_CPU &&
			      counting->list->events.items[index].terms.per_core
	};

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
	if (origin.whole_core && counting->counts.rules.repeats_cores)
		return add_for_siblings(locator, source);
	TRY(locate(locator, origin, &source.aggregate));
	TRY_ALLOC(vec_push(&counting->sources, source));
	return NULL;
}

struct error *readout_prepare(struct counting *counting, const char *const *asked)
{
	SCOPED(locator) locator = { .counting = counting };
	const struct target *target = counting->target;
	uint32_t aggregate;

	if (!counting->prepared)
		TRY(prepare_counts(counting, asked));
	counting->prepared = true;
	counting->sources.count = 0;
	/* The aggregates exist even if no event opened. */
	if (target->kind == TARGET_CPUS)
		vec_for_each(cpu, &target->cpus.numbers)
			TRY(locate(&locator, (struct reading_origin){ .cpu = *cpu, .tid = -1 },
				   &aggregate));
	vec_for_each(thread, &target->threads.ids)
		TRY(locate(&locator, (struct reading_origin){ .cpu = -1, .tid = thread->tid },
			   &aggregate));
	for (size_t i = 0; i < counting->opened_events.count; i++) {
		vec_for_each(descriptor, &counting->opened_events.of[i].descriptors)
			TRY(add_source(&locator, i, descriptor));
		if (counting->list->events.items[i].tool)
			TRY_ALLOC(
				vec_push(&counting->sources, (struct count_source){ .event = i }));
	}
	return NULL;
}

static struct counter_reading read_rise(const struct counting *counting,
					struct count_source *source)
{
	const struct event *event = &counting->list->events.items[source->event];
	struct counter_reading before = source->last, now;

	/* A pinned event that lost its counter: enabled, but not running. */
	if (!opened_event_read(&counting->opened_events, source->event, source->descriptor, &now))
		return (struct counter_reading){ .enabled = 1 };
	source->last = now;
	/* A thread's event on one CPU stays enabled while the thread is on another. */
	if (source->descriptor->thread.tid >= 0 && source->descriptor->cpu >= 0) {
		now.enabled = now.running;
		before.enabled = before.running;
	}
	return (struct counter_reading){
		.value = event->snapshot ? now.value : now.value - before.value,
		.enabled = now.enabled - before.enabled,
		.running = now.running - before.running,
	};
}

static struct counter_reading read_event(const struct counting *counting,
					 struct count_source *source)
{
	const struct event *event = &counting->list->events.items[source->event];
	const struct rusage *usage = &counting->workload.usage;
	struct counter_reading rise = read_rise(counting, source);

	if (comes_from_usage(counting, event) && counting->workload.ended) {
		rise.value = (uint64_t)(usage->ru_nvcsw + usage->ru_nivcsw);
	} else if (event_is_blinded(event) && !rise.value) {
		rise = (struct counter_reading){ 0 };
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

static struct counter_reading read_tool(const struct counting *counting, const struct event *event,
					uint64_t duration)
{
	const struct rusage *usage = &counting->workload.usage;
	struct timeval time = event->tool == TOOL_USER_TIME ? usage->ru_utime : usage->ru_stime;

	if (event->tool == TOOL_DURATION)
		return (struct counter_reading){ .value = duration, .enabled = 1, .running = 1 };
	if (usage_applies(counting) && counting->workload.ended)
		return (struct counter_reading){ .value = nanoseconds_of_timeval(time),
						 .enabled = 1,
						 .running = 1 };
	notes_add(counting->reasons,
		  "%s is known only for the whole run of a command and its children\n"
		  "Count task-clock or cpu-clock instead.",
		  event->name);
	return (struct counter_reading){ 0 };
}

static struct counter_reading read_source(struct counting *counting, struct count_source *source,
					  enum readout kind, uint64_t duration)
{
	const struct event *event = &counting->list->events.items[source->event];
	struct counter_reading shown = source->total;

	if (kind != READOUT_TOTALS) {
		shown = event->tool ? read_tool(counting, event, duration)
				    : read_event(counting, source);
		source->total.value = shown.value + (event->snapshot ? 0 : source->total.value);
		source->total.enabled += shown.enabled;
		source->total.running += shown.running;
	}
	return shown;
}

void readout_take(struct counting *counting, enum readout kind, uint64_t elapsed, uint64_t duration)
{
	struct counts *counts = &counting->counts;
	struct counter_reading shown = { 0 };

	if (kind != READOUT_RUN)
		counts_restart(counts);
	vec_for_each(source, &counting->sources) {
		if (!counts_counter(counts, source->event)->supported)
			continue;
		if (!source->repeats)
			shown = read_source(counting, source, kind, duration);
		counts_add(counts, source->event, source->aggregate, shown,
			   source->descriptor && source->descriptor->cpu < 0);
	}
	counts_close_round(counts, elapsed, duration);

	counts->has_usage = counting->target->kind == TARGET_COMMAND && counting->workload.ended;
	series_add(&counts->user, nanoseconds_of_timeval(counting->workload.usage.ru_utime));
	series_add(&counts->system, nanoseconds_of_timeval(counting->workload.usage.ru_stime));
}
