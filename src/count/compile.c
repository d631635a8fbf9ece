/* What the names in a metric's formula mean on this machine: metrics, constants and events. */
#include <math.h>
#include <strings.h>

#include "base/real.h"
#include "base/text.h"
#include "count/constants.h"
#include "count/metrics.h"
#include "count/vendor_metrics.h"
#include "tables/patterns.h"

struct metric_compiler {
	struct metrics *metrics;
	struct event_list *list;
	/* A user's formula takes these from the first vendor's metric that it names. */
	const struct tables_part *part;
	const struct pmu *core;
	bool assumes_latency;
};

static struct formula_source source_of(const struct metrics *metrics, const char *name,
				       const char *text, bool of_vendor)
{
	struct formula_source source = { .name = name, .text = text, .of_vendor = of_vendor };

	for (size_t i = 0; i < metrics->setup.known_count; i++)
		if (text_equal(metrics->setup.known[i].name, name))
			source.known = &metrics->setup.known[i].value;
	return source;
}

/* Among a vendor's names, case tells a metric from an event. */
static void find_in_part(const struct metric_compiler *compiler, const char *name,
			 struct formula_source *out)
{
	const struct tables_model *model = &compiler->part->model;
	struct tables_range named = tables_named(model, TABLES_METRICS, name);

	for (size_t i = named.first; i < named.end; i++) {
		struct tables_entry entry = tables_entry_at(model, TABLES_METRICS, i);
		const struct pmu *pmu = tables_entry_pmu(compiler->list, compiler->part, &entry);

		if (text_equal(entry.name, name) &&
		    (!*entry.pmu || (pmu && (!pmu->core || pmu == compiler->core))))
			*out = source_of(compiler->metrics, entry.name, entry.definition, true);
	}
}

static MUST_USE struct error *find_for_user(struct metric_compiler *compiler, const char *name,
					    struct formula_source *out)
{
	SCOPED(metric_definitions) found = { 0 };

	if (strpbrk(name, "/:") || event_name_exists(compiler->list, name) ||
	    event_is_listed(compiler->list, name))
		return NULL;
	vec_for_each(metric, &compiler->metrics->all)
		if (!metric->definition.group && text_equal(metric->definition.name, name))
			*out = source_of(compiler->metrics, name, metric->definition.formula,
					 false);
	if (!out->text)
		TRY(vendor_metrics_find(compiler->list, name, &found));
	vec_for_each(each, &found.all) {
		if (strcasecmp(each->name, name) != 0)
			continue;
		if (each->core && compiler->core && each->core != compiler->core)
			return error_new(
				ERROR_USAGE,
				"%s is a metric of one kind of core\nChoose it with --cputype.",
				name);
		compiler->part = each->vendor->part;
		compiler->core = each->core ?: compiler->core;
		*out = source_of(compiler->metrics, each->name, each->formula, true);
	}
	return NULL;
}

static MUST_USE struct error *find_metric(void *context, const struct formula_source *user,
					  const char *name, struct formula_source *out)
{
	if (!user->of_vendor)
		return find_for_user(context, name, out);
	find_in_part(context, name, out);
	return NULL;
}

static MUST_USE struct error *find_core(const struct metric_compiler *compiler,
					const struct pmu **out)
{
	struct pmus *pmus;

	TRY(events_pmus(compiler->list, &pmus));
	*out = compiler->core;
	vec_for_each(pmu, &pmus->all)
		*out = !*out && pmu->core ? pmu : *out;
	return NULL;
}

static MUST_USE struct error *find_constant(const struct metric_compiler *compiler,
					    const char *name, double *out)
{
	const struct pmu *core;

	TRY(find_core(compiler, &core));
	return constant_value(&(struct constant_setting){ .system = compiler->list->system,
							  .target = compiler->metrics->setup.target,
							  .by_cpu = compiler->metrics->setup.by_cpu,
							  .core_pmu = core ? core->name : NULL },
			      name + 1, out);
}

/* The name is EVENT:R or PMU/EVENT/R. */
static MUST_USE struct error *find_latency(struct metric_compiler *compiler, const char *name,
					   double *out)
{
	const char *start = text_ends(name, ":R") ? name : strchr(name, '/') + 1;
	AUTO_FREE char *event = strndup(start, strcspn(start, ":/"));
	const struct pmu *core;
	struct tables_entry entry;

	TRY_ALLOC(event);
	TRY(find_core(compiler, &core));
	TRY(tables_find_event(compiler->list, core, event, &entry));
	TRY_ALLOC(!entry.name || !*entry.latency || scan_real(entry.latency, out));
	compiler->assumes_latency = true;
	return NULL;
}

static MUST_USE struct error *find_fact(void *context, enum formula_fact fact, const char *name,
					double *out)
{
	struct metric_compiler *compiler = context;
	uint32_t event;
	bool fits;

	if (fact == FACT_CONSTANT)
		return find_constant(compiler, name, out);
	if (fact == FACT_LATENCY)
		return find_latency(compiler, name, out);
	if (fact == FACT_HAS_EVENT) {
		TRY(event_plan_find(&compiler->metrics->plan, compiler->list, name, compiler->core,
				    &event));
		*out = event != KEY_NONE;
		return NULL;
	}

	struct processor_id id = compiler->part && *compiler->part->id.text
					 ? compiler->part->id
					 : processor_id(compiler->list->system, 0);
	TRY(pattern_fits_processor(name, id.text, &fits));
	*out = fits;
	return NULL;
}

static MUST_USE struct error *check_operand(const char *name)
{
	if (*name == '#')
		return error_new(ERROR_UNSUPPORTED, "the constant %s is not known here", name);
	if (operand_is_latency(name))
		return error_new(ERROR_UNSUPPORTED,
				 "it needs the retirement latency %s, which tacho cannot measure "
				 "and the tables do not give",
				 name);
	return NULL;
}

/* A metric of no event is shown on the line of duration_time. */
static MUST_USE struct error *find_events(const struct metric_compiler *compiler,
					  struct metric *metric)
{
	const struct formula *formula = &metric->formula;
	struct event_plan *plan = &compiler->metrics->plan;
	uint32_t *events =
		arena_array(&compiler->metrics->arena, formula->operand_count + 1, sizeof(*events));
	bool any = false;

	TRY_ALLOC(metric->members = events);
	for (size_t i = 0; i < formula->operand_count; i++) {
		events[i] = KEY_NONE;
		if (is_duration(formula->operands[i]))
			continue;
		TRY(event_plan_find(plan, compiler->list, formula->operands[i], compiler->core,
				    &events[i]));
		if (events[i] == KEY_NONE)
			return error_new(ERROR_UNSUPPORTED,
					 "it needs the event %s, which this machine lacks",
					 formula->operands[i]);
		any = true;
	}
	events[formula->operand_count] = KEY_NONE;
	return any ? NULL
		   : event_plan_find(plan, compiler->list, "duration_time", NULL,
				     &events[formula->operand_count]);
}

static MUST_USE struct error *compile(struct metric_compiler compiler, const char *threshold,
				      struct metric *metric)
{
	const struct metric_definition *definition = &metric->definition;
	const struct formula_scope scope = { .find_metric = find_metric,
					     .find_fact = find_fact,
					     .context = &compiler };
	const struct formula_source source = { .name = definition->name,
					       .text = definition->formula,
					       .threshold = threshold,
					       .of_vendor = definition->vendor };
	bool built_in = definition->group && !definition->vendor;

	TRY(formula_parse(&source, built_in ? NULL : &scope, &compiler.metrics->arena,
			  &metric->formula));
	for (size_t i = 0; i < metric->formula.operand_count; i++)
		TRY(check_operand(metric->formula.operands[i]));
	metric->assumes_latency = compiler.assumes_latency;
	return metric->formula.has_vendor_part || definition->planned
		       ? find_events(&compiler, metric)
		       : NULL;
}

struct error *metric_compile(struct metrics *metrics, struct event_list *list,
			     const struct metric_definition *definition, struct metric *out)
{
	const struct vendor_metric *vendor = definition->vendor;
	const struct metric_compiler compiler = { .metrics = metrics,
						  .list = list,
						  .part = vendor ? vendor->part : NULL,
						  .core = definition->core };

	*out = (struct metric){ .definition = *definition, .requested = true };
	if (!vendor || !*vendor->entry.threshold || metrics->setup.no_threshold)
		return compile(compiler, NULL, out);

	/* A threshold that cannot be had does not take the value with it. */
	AUTO(error) *error = compile(compiler, vendor->entry.threshold, out);
	return error && error->kind == ERROR_UNSUPPORTED ? compile(compiler, NULL, out)
							 : TAKE(error);
}
