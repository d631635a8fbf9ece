#include "count/topdown.h"

#include <math.h>

#include "base/text.h"
#include "count/planned.h"
#include "count/vendor_metrics.h"
#include "explain/trial.h"

/* One level's shares, and the runs that count them. */
struct topdown_level {
	struct topdown *topdown;
	struct metrics metrics;
	VEC(size_t) share_of; /* for each metric */
	VEC(size_t) run_of; /* for each group of the plan; SIZE_MAX if it is in every run */
	size_t run_count;
	/* For each run, one for each member of the plan and then the run's duration. */
	struct operand_reading *readings;
};

static void topdown_level_release(struct topdown_level *level)
{
	metrics_release(&level->metrics);
	vec_release(&level->share_of);
	vec_release(&level->run_of);
	free(level->readings);
}

const char *topdown_share_name(const struct topdown_share *share)
{
	const char *name = share->definition.name;

	return text_starts(name, "tma_") ? name + strlen("tma_") : name;
}

/* Without a choice, the kind with the most detail is studied: Intel's big one, or Arm's last. */
static MUST_USE struct error *choose_core(struct topdown *topdown)
{
	struct event_list *list = topdown->list;
	struct pmus *pmus;

	TRY(events_pmus(list, &pmus));
	vec_for_each(pmu, &pmus->all)
		if (pmus->cores > 1 && pmu->core && !events_leave_out_core(list, pmu) &&
		    !(topdown->core && text_equal(topdown->core->name, "cpu_core")))
			topdown->core = pmu;
	return topdown->core && !list->only_pmu ? events_choose_pmu(list, topdown->core->name)
						: NULL;
}

static MUST_USE struct error *check_counters(struct event_list *list)
{
	struct cause cause = { 0 };

	if (trial_of(list, "cycles", (struct trial){ 0 }, &cause))
		return NULL;
	TRY_ALLOC(!list->lacked_memory);
	return error_new(
		ERROR_UNSUPPORTED,
		"top-down analysis needs the processor's counters, and they do not open\n%s\n"
		"'tacho doctor' says more. 'tacho record' shows where the time goes without them.",
		cause.why);
}

static MUST_USE struct error *find_builtin(struct event_list *list, const char *parent,
					   struct metric_definitions *out)
{
	for (const struct metric_definition *each = builtin_metrics; each->name; each++) {
		struct metric_definition definition = *each;

		if (!each->leader || !text_equal(each->parent ?: "", parent ?: "") ||
		    !metric_has_events(each, list, event_name_exists))
			continue;
		TRY(metric_aim_at_slots(&definition, list));
		TRY_ALLOC(!definition.core || vec_push(&out->all, definition));
	}
	return NULL;
}

/* Intel and AMD put the parts of a share in a group that is named after it. */
static MUST_USE struct error *find_parts(struct topdown *topdown, size_t parent,
					 struct metric_definitions *out)
{
	const char *name =
		parent == NO_SHARE ? NULL : topdown->shares.items[parent].definition.name;

	if (!name) {
		TRY(vendor_metrics_of_level(topdown->list, 1, out));
		topdown->has_tables = out->all.count;
	}
	if (!topdown->has_tables)
		return find_builtin(topdown->list, name, out);
	if (!name)
		return NULL;

	AUTO_FREE char *group = text_format("%s_group", name);
	TRY_ALLOC(group);
	return vendor_metrics_find(topdown->list, group, out);
}

static bool has_share(const struct topdown *topdown, const char *name)
{
	vec_for_each(share, &topdown->shares)
		if (text_equal(share->definition.name, name))
			return true;
	return false;
}

static MUST_USE struct error *add_share(struct topdown_level *level, struct topdown_share share)
{
	struct topdown *topdown = level->topdown;
	struct metric metric;
	AUTO(error) *error =
		metric_compile(&level->metrics, topdown->list, &share.definition, &metric);

	if (error && error->kind != ERROR_UNSUPPORTED)
		return error_context(TAKE(error), "%s", share.definition.name);
	if (error)
		TRY_ALLOC(share.why_unknown = arena_text(&topdown->arena, error->text));
	else
		TRY_ALLOC(vec_push(&level->metrics.all, metric) &&
			  vec_push(&level->share_of, topdown->shares.count));
	TRY_ALLOC(vec_push(&topdown->shares, share));
	return NULL;
}

static MUST_USE struct error *add_parts(struct topdown_level *level, size_t parent, unsigned number)
{
	SCOPED(metric_definitions) parts = { 0 };

	TRY(find_parts(level->topdown, parent, &parts));
	vec_for_each(part, &parts.all)
		if (!has_share(level->topdown, part->name))
			TRY(add_share(level, (struct topdown_share){ .definition = *part,
								     .parent = parent,
								     .level = number,
								     .percent = NAN }));
	return NULL;
}

/* A run takes one group of each PMU. */
static MUST_USE struct error *assign_runs(struct topdown_level *level)
{
	const struct event_plan *plan = &level->metrics.plan;

	level->run_count = 1;
	vec_for_each(group, &plan->groups) {
		size_t run = 0;

		for (const struct plan_group *other = plan->groups.items; other < group; other++)
			run += other->unit == group->unit && !level->topdown->multiplex;
		TRY_ALLOC(vec_push(&level->run_of, group->unit == NO_UNIT ? SIZE_MAX : run));
		if (group->unit != NO_UNIT)
			level->run_count = MAX(level->run_count, run + 1);
	}
	TRY_ALLOC(level->readings = calloc(level->run_count * (plan->members.count + 1),
					   sizeof(*level->readings)));
	return NULL;
}

static struct operand_reading *reading_of(const struct topdown_level *level, size_t run,
					  uint32_t member)
{
	size_t members = level->metrics.plan.members.count;

	return &level->readings[run * (members + 1) + (member == KEY_NONE ? members : member)];
}

static void take_readings(struct topdown_level *level, size_t run, const struct counting *counting)
{
	struct topdown *topdown = level->topdown;
	const struct counts *counts = &counting->counts;

	for (size_t i = 0; i < counts->counters.count; i++) {
		struct operand_reading *reading =
			reading_of(level, run, counts->counters.items[i].event->member - 1);

		operand_reading_add(reading, counts, 0, i);
		if (topdown->runs == 1 && reading->unscaled)
			topdown->core_percent = MAX(topdown->core_percent,
						    percent_of(reading->running, reading->enabled));
	}
	*reading_of(level, run, KEY_NONE) = operand_reading_of_duration(counts);
	topdown->shortest = MIN(topdown->shortest ?: UINT64_MAX, counting->elapsed);
	topdown->longest = MAX(topdown->longest, counting->elapsed);
}

static MUST_USE struct error *count_run(struct topdown_level *level, size_t run, unsigned number)
{
	struct topdown *topdown = level->topdown;
	struct event_list *list = topdown->list;
	SCOPED(target) target = { 0 };
	SCOPED(metrics) unused = { 0 };
	SCOPED(counting) counting = {
		.plan = { .rules = { .merge_boxes = true, .scale = true },
			  .command = topdown->command },
		.list = list,
		.target = &target,
		.metrics = &unused,
		.notes = topdown->notes,
		.reasons = topdown->notes,
	};
	char purpose[32];

	list->events.count = 0;
	for (size_t group = 0; group < level->run_of.count; group++)
		if (level->run_of.items[group] == run || level->run_of.items[group] == SIZE_MAX)
			TRY(event_plan_add_group(&level->metrics.plan, group, list));
	TRY(target_resolve(list->system, &(struct target_request){ 0 }, &target));
	target.inherit = true;
	(void)snprintf(purpose, sizeof(purpose), "level %u", number);
	topdown->on_run(topdown->context, ++topdown->runs, purpose);
	TRY(counting_run(&counting));
	workload_stop(&counting.workload, SIGTERM);
	topdown->status = counting.interrupt ? STATUS_SIGNAL_BASE + counting.interrupt
					     : workload_exit_status(&counting.workload);
	take_readings(level, run, &counting);
	return NULL;
}

/* SIZE_MAX for what every run counts. */
static size_t run_of_member(const struct topdown_level *level, uint32_t member)
{
	return member == KEY_NONE
		       ? SIZE_MAX
		       : level->run_of.items[level->metrics.plan.members.items[member].group];
}

/* For tables that give no threshold, as AMD's and Arm's. */
static bool is_large(const struct topdown *topdown, const struct topdown_share *share)
{
	if (share->parent != NO_SHARE)
		return share->percent > 10 && topdown->shares.items[share->parent].past_threshold;
	return share->percent > (text_equal(topdown_share_name(share), "retiring") ? 70 : 20);
}

static MUST_USE struct error *evaluate(struct topdown_level *level, const struct metric *metric,
				       struct topdown_share *share)
{
	struct topdown *topdown = level->topdown;
	const struct formula *formula = &metric->formula;
	struct operand_reading readings[MAX_OPERANDS];
	size_t main_run = SIZE_MAX;

	for (size_t i = 0; i < formula->operand_count && main_run == SIZE_MAX; i++)
		main_run = run_of_member(level, metric->members[i]);
	main_run = main_run == SIZE_MAX ? 0 : main_run;
	for (size_t i = 0; i < formula->operand_count; i++) {
		size_t run = run_of_member(level, metric->members[i]);

		run = run == SIZE_MAX ? main_run : run;
		readings[i] = *reading_of(level, run, metric->members[i]);
		if (i >= formula->value_operand_count)
			continue;
		share->from_several_runs |= run != main_run;
		/* On one kind of core, the counts do not show whether groups took turns. */
		share->multiplexed |=
			readings[i].multiplexed || (readings[i].unscaled && topdown->multiplex &&
						    level->metrics.plan.groups.count > 1);
	}

	struct formula_result result = planned_evaluate(metric, readings);
	const struct vendor_metric *vendor = share->definition.vendor;
	share->percent = result.value;
	share->assumes_latency = metric->assumes_latency;
	share->past_threshold =
		isnan(result.past_threshold) ? is_large(topdown, share) : result.past_threshold > 0;
	if (isnan(result.value))
		share->why_unknown = "an event had no count, or its formula divides by zero";
	TRY_ALLOC(vec_push(&topdown->known,
			   (struct known_metric){ share->definition.name,
						  result.value / (vendor ? vendor->scale : 1) }));
	return NULL;
}

static MUST_USE struct error *no_shares(struct topdown *topdown)
{
	struct error *error = error_new(ERROR_UNSUPPORTED,
					"the top-down shares of this processor cannot be counted");

	if (topdown->shares.count)
		return error_explain(error, "%s: %s.", topdown->shares.items[0].definition.name,
				     topdown->shares.items[0].why_unknown);
	if (tables_know_processor(topdown->list))
		return error_explain(error, "Its vendor's tables have no such metrics. "
					    "'tacho list metric' shows those that they have.");
	return tables_explain_unknown(topdown->list, error);
}

static MUST_USE struct error *study_level(struct topdown *topdown, unsigned number)
{
	SCOPED(topdown_level) level = { .topdown = topdown,
					.metrics.setup = { .group_a_run = true,
							   .known = topdown->known.items,
							   .known_count = topdown->known.count } };
	size_t before = topdown->shares.count;

	if (number == 1)
		TRY(add_parts(&level, NO_SHARE, number));
	for (size_t i = 0; i < before; i++)
		if (topdown->shares.items[i].level == number - 1 &&
		    topdown->shares.items[i].past_threshold)
			TRY(add_parts(&level, i, number));
	if (!level.metrics.all.count)
		return number == 1 ? no_shares(topdown) : NULL;
	TRY(planned_arrange(&level.metrics, topdown->list));
	TRY(assign_runs(&level));
	for (size_t run = 0; run < level.run_count && !topdown->status; run++)
		TRY(count_run(&level, run, number));
	if (topdown->status)
		topdown->shares.count = before;
	for (size_t i = 0; i < level.share_of.count && !topdown->status; i++)
		TRY(evaluate(&level, &level.metrics.all.items[i],
			     &topdown->shares.items[level.share_of.items[i]]));
	return NULL;
}

struct error *topdown_run(struct topdown *topdown)
{
	TRY(choose_core(topdown));
	TRY(check_counters(topdown->list));
	for (unsigned level = 1; level <= topdown->deepest && !topdown->status; level++)
		TRY(study_level(topdown, level));
	vec_for_each(share, &topdown->shares)
		if (share->level <= 2 && (share->percent < -5 || share->percent > 105))
			notes_add(
				topdown->notes,
				"some shares are impossible, so the counts contradict each other\n"
				"The command may be too short, or may not do the same work each time.");
	if (topdown->shortest > 10 * NS_PER_MS && topdown->longest > topdown->shortest * 3 / 2)
		notes_add(
			topdown->notes,
			"the runs took from %.3f to %.3f s, so their shares may not be of the same work\n"
			"Give the command the same work each time, on a quiet machine.",
			(double)topdown->shortest / (double)NS_PER_SECOND,
			(double)topdown->longest / (double)NS_PER_SECOND);
	return NULL;
}

void topdown_release(struct topdown *topdown)
{
	vec_release(&topdown->shares);
	vec_release(&topdown->known);
	arena_release(&topdown->arena);
}

/* Useful work is the limit only if nothing else is. */
static double weight_of(const struct topdown_share *share)
{
	return text_equal(topdown_share_name(share), "retiring") ? -1 : share->percent;
}

size_t topdown_bottleneck(const struct topdown *topdown)
{
	const struct topdown_share *shares = topdown->shares.items;

	for (size_t parent = NO_SHARE;;) {
		size_t best = NO_SHARE;

		for (size_t i = 0; i < topdown->shares.count; i++)
			if (shares[i].parent == parent && shares[i].past_threshold &&
			    (best == NO_SHARE || weight_of(&shares[i]) > weight_of(&shares[best])))
				best = i;
		if (best == NO_SHARE)
			return parent;
		parent = best;
	}
}
