/* Finds the counters that stand for the events in each metric's formula. */
#include <strings.h>

#include "base/sort.h"
#include "base/text.h"
#include "count/planned.h"
#include "events/generic.h"

#define ATTR_EXCLUDES                                                                    \
	(ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_EXCLUDE_IDLE | \
	 ATTR_EXCLUDE_HOST)

/* A built-in metric takes a generic event under any name and with any modifiers. */
struct wanted {
	const char *name;
	bool generic;
	struct event event;
	VEC(uint64_t) matching; /* the counters' numbers, rising */
};

struct binding_operands {
	struct wanted *of;
	size_t count;
};

static void binding_operands_release(struct binding_operands *operands)
{
	for (size_t i = 0; operands->of && i < operands->count; i++)
		vec_release(&operands->of[i].matching);
	free(operands->of);
}

static bool matches(const struct wanted *wanted, const struct counter *counter)
{
	const struct event *event = counter->event;
	const struct event_attr *has = &event->attr, *wants = &wanted->event.attr;
	struct event meant = { 0 };

	if (counter->omitted)
		return false;
	if (!wanted->generic)
		return strcasecmp(counter->asked, wanted->name) == 0 ||
		       text_equal(event->terms.metric_id ?: "", wanted->name);
	if (event->tool)
		return false;
	if (event->generic_name && generic_find(event->generic_name, &meant))
		has = &meant.attr;
	return attr_is_clock(wants)
		       ? attr_is_clock(has)
		       : has->type == wants->type && (uint32_t)has->config == wants->config;
}

static bool is_one_box(const struct counter *counter)
{
	return !counter->merged && (counter->event->has_siblings || counter->event->hybrid);
}

/* Whether it counts on one kind of core, while the clock runs on all. */
static bool is_one_kind(const struct counter *counter)
{
	return counter->event->hybrid && (!counter->merged || !counter->event->has_siblings);
}

/* Whether the two count the same work. */
static bool comparable(const struct wanted *wanted, const struct counter *host,
		       const struct counter *other)
{
	const struct event *a = host->event, *b = other->event;

	if (!text_equal(host->cgroup ? host->cgroup : "", other->cgroup ? other->cgroup : ""))
		return false;
	if (is_one_box(other) && (!is_one_box(host) || !text_equal(a->pmu, b->pmu)))
		return false;
	if (!wanted->generic)
		return true;
	/* The clock runs on every kind of core, and at every level. */
	if (attr_is_clock(&b->attr))
		return true;
	return !((a->attr.flags ^ b->attr.flags) & ATTR_EXCLUDES) &&
	       (is_one_kind(host) ? is_one_kind(other) && text_equal(a->pmu, b->pmu)
				  : !is_one_kind(other));
}

/* The nearest counter that fits. Of two as near, the one before the host. */
static uint32_t find_partner(const struct counts *counts, const struct wanted *wanted, size_t host)
{
	const struct counter *counters = counts->counters.items;
	const uint64_t *matching = wanted->matching.items;
	size_t count = wanted->matching.count;
	size_t below = count_up_to(matching, count, sizeof(*matching), host), above = below;

	while (below || above < count) {
		bool back = below && (above == count ||
				      host - matching[below - 1] <= matching[above] - host);
		uint64_t other = back ? matching[--below] : matching[above++];

		if (comparable(wanted, &counters[host], &counters[other]))
			return (uint32_t)other;
	}
	return KEY_NONE;
}

static MUST_USE struct error *find_matching(const struct counts *counts, struct wanted *wanted)
{
	for (size_t i = 0; i < counts->counters.count; i++)
		if (matches(wanted, &counts->counters.items[i]))
			TRY_ALLOC(vec_push(&wanted->matching, i));
	return NULL;
}

static MUST_USE struct error *bind_by_names(struct metrics *metrics, const struct counts *counts,
					    size_t index)
{
	const struct metric *metric = &metrics->all.items[index];
	size_t count = metric->formula.operand_count;
	SCOPED(binding_operands) operands = { calloc(count + 1, sizeof(struct wanted)), count };
	struct wanted *wanted = operands.of;
	uint32_t counters[MAX_OPERANDS];

	TRY_ALLOC(wanted);
	if (!count)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		wanted[i].name = metric->formula.operands[i];
		wanted[i].generic =
			metric->definition.group && generic_find(wanted[i].name, &wanted[i].event);
		TRY(find_matching(counts, &wanted[i]));
		if (!metric->requested && !wanted[i].matching.count && !is_duration(wanted[i].name))
			return NULL;
	}

	const struct wanted *first = &wanted[count > 1 && is_duration(metric->formula.operands[0])];
	for (size_t host = 0; host < counts->counters.count; host++) {
		struct metric_binding binding = { .host = host, .metric = index };
		bool complete = matches(first, &counts->counters.items[host]);

		for (size_t i = 0; complete && i < count; i++) {
			bool duration = is_duration(wanted[i].name);

			counters[i] = duration ? KEY_NONE : find_partner(counts, &wanted[i], host);
			complete = duration || counters[i] != KEY_NONE;
		}
		if (!complete)
			continue;
		binding.counters = arena_copy(&metrics->arena, counters, count * sizeof(*counters));
		TRY_ALLOC(binding.counters && vec_push(&metrics->bindings, binding));
	}
	return NULL;
}

static MUST_USE struct error *bind_metric(struct metrics *metrics, const struct counts *counts,
					  size_t index)
{
	const struct metric *metric = &metrics->all.items[index];
	size_t before = metrics->bindings.count;

	TRY((metric->members ? planned_bind : bind_by_names)(metrics, counts, index));
	if (metric->requested && metrics->bindings.count == before)
		return error_new(ERROR_USAGE,
				 "the events of the metric '%s' do not count the same work\n"
				 "Give them one cgroup, and merge their PMUs (--hybrid-merge, no "
				 "--no-merge or -A).",
				 metric->definition.name);
	return NULL;
}

static int compare_bindings(const void *left, const void *right)
{
	const struct metric_binding *a = left, *b = right;

	return a->host != b->host ? COMPARE(a->host, b->host) : COMPARE(a->metric, b->metric);
}

struct error *metrics_bind(struct metrics *metrics, const struct counts *counts)
{
	for (const struct metric_definition *each = builtin_metrics; each->name; each++)
		if (each->automatic && !metrics_has(metrics, each->name))
			TRY(metrics_add(metrics, each, false));
	if (metrics->plan.members.count)
		TRY(planned_link_parts(metrics, counts));
	for (size_t i = 0; i < metrics->all.count; i++)
		TRY(bind_metric(metrics, counts, i));
	vec_sort(&metrics->bindings, compare_bindings);
	return NULL;
}

static long double operand_count(const struct metric *metric, const struct metric_binding *binding,
				 const struct counts *counts, size_t aggregate, uint32_t counter)
{
	if (counter == KEY_NONE)
		return counts->duration.mean;
	/* A built-in rate of one kind of core is over the time spent on that kind. */
	if (metric->definition.group && is_one_kind(&counts->counters.items[binding->host]) &&
	    attr_is_clock(&counts->counters.items[counter].event->attr))
		return counts_time_covered(counts, aggregate, binding->host) / NS_PER_MS;
	return counts_value(counts, aggregate, counter);
}

struct formula_result metrics_value(const struct metrics *metrics,
				    const struct metric_binding *binding,
				    const struct counts *counts, size_t aggregate)
{
	const struct metric *metric = &metrics->all.items[binding->metric];
	const struct formula *formula = &metric->formula;
	struct operand_value operands[MAX_OPERANDS];

	if (metric->members)
		return planned_value(metrics, binding, counts, aggregate);
	for (size_t i = 0; i < formula->operand_count; i++) {
		uint32_t counter = binding->counters[i];

		operands[i] = (struct operand_value){
			.count = (double)operand_count(metric, binding, counts, aggregate, counter),
			.boxes = counter == KEY_NONE
					 ? 1
					 : (double)counts->counters.items[counter].event_count
		};
	}
	return formula_evaluate(formula, operands);
}
