#include "count/metrics.h"

#include <strings.h>

#include "base/text.h"
#include "count/planned.h"
#include "count/vendor_metrics.h"
#include "events/generic.h"
#include "events/nearest.h"

struct request {
	struct metrics *metrics;
	struct event_list *list;
	const char *clock;
};

static bool has_alias(struct event_list *list, const char *name)
{
	const char *alias = NULL;
	struct pmus *pmus;
	AUTO(error) *error = events_pmus(list, &pmus);

	for (size_t i = 0; !error && !alias && i < pmus->all.count; i++)
		if (!events_leave_out_core(list, &pmus->all.items[i]))
			error = pmu_find_alias(list->system, &pmus->all.items[i], name, &alias);
	list->lacked_memory |= error && error->kind == ERROR_NO_MEMORY;
	return alias;
}

static MUST_USE struct error *parse_plain(const struct metric_definition *definition,
					  struct arena *arena, struct formula *out)
{
	return formula_parse(&(struct formula_source){ .text = definition->formula }, NULL, arena,
			     out);
}

bool metric_has_events(const struct metric_definition *definition, struct event_list *list,
		       bool (*usable)(struct event_list *list, const char *name))
{
	struct formula formula;
	AUTO(error) *error = parse_plain(definition, &list->arena, &formula);

	for (size_t i = 0; !error && i < formula.operand_count; i++)
		if (!usable(list, formula.operands[i]))
			return false;
	/* A built-in formula can fail for no other reason. */
	list->lacked_memory |= error != NULL;
	return !error;
}

bool event_name_exists(struct event_list *list, const char *name)
{
	return generic_find(name, &(struct event){ 0 }) || has_alias(list, name);
}

bool event_is_listed(const struct event_list *list, const char *name)
{
	vec_for_each(event, &list->events)
		if (strcasecmp(event->written, name) == 0 ||
		    text_equal(event->terms.metric_id ?: "", name))
			return true;
	return false;
}

static bool is_led_by(const struct event_list *list, const char *name, const char *leader)
{
	vec_for_each(event, &list->events)
		if (text_equal(event->written, name) &&
		    text_equal(list->events.items[event->leader].written, leader))
			return true;
	return false;
}

static MUST_USE struct error *add_operand(const struct request *request, const char *name)
{
	struct event_list *list = request->list;
	struct error *error = events_parse(list, name);

	if (error && strchr(name, '-'))
		return error_explain(error, "To subtract, put spaces around the minus sign.");
	if (!error && !event_is_listed(list, name))
		return error_new(ERROR_USAGE, "'%s' is not one event under its own name", name);
	return error;
}

static MUST_USE struct error *add_events(const struct request *request, const struct metric *metric)
{
	SCOPED(buffer) members = { 0 };
	const char *leader = metric->definition.leader;
	bool grouped = leader && has_alias(request->list, leader);

	for (size_t i = 0; i < metric->formula.operand_count; i++) {
		const char *name = metric->formula.operands[i];

		if (metric->definition.group && text_equal(name, "task-clock"))
			name = request->clock;
		/* A metric needs one line to be shown on. */
		if ((grouped ? is_led_by(request->list, name, leader)
			     : event_is_listed(request->list, name)) ||
		    (is_duration(name) && metric->formula.operand_count > 1))
			continue;
		if (grouped)
			buffer_printf(&members, ",%s", name);
		else
			TRY(add_operand(request, name));
	}
	TRY_ALLOC(!members.failed);
	if (!members.size)
		return NULL;

	AUTO_FREE char *group = text_format("{%s%s}", leader, buffer_as_text(&members));
	TRY_ALLOC(group);
	return events_parse(request->list, group);
}

struct error *metrics_add(struct metrics *metrics, const struct metric_definition *definition,
			  bool requested)
{
	TRY_ALLOC(vec_push(&metrics->all,
			   (struct metric){ .definition = *definition, .requested = requested }));
	return parse_plain(definition, &metrics->arena, &vec_last(&metrics->all).formula);
}

static MUST_USE struct error *add_metric(const struct request *request,
					 const struct metric_definition *definition)
{
	if (request->metrics->all.count == MAX_METRICS)
		return error_new(ERROR_LIMIT, "there may be at most %d metrics", MAX_METRICS);

	struct metric metric;
	TRY(metric_compile(request->metrics, request->list, definition, &metric));
	if (!metric.members && !metric.formula.operand_count)
		return error_new(ERROR_USAGE, "the metric '%s' uses no event", definition->name);
	if (metric.assumes_latency)
		notes_add(&request->metrics->estimates,
			  "%s is an estimate: it takes the tables' usual retirement latencies",
			  definition->name);
	TRY_ALLOC(vec_push(&request->metrics->all, metric));
	return metric.members ? NULL : add_events(request, &metric);
}

struct error *metric_aim_at_slots(struct metric_definition *definition, struct event_list *list)
{
	const char *slots = NULL;
	struct pmus *pmus;

	TRY(events_pmus(list, &pmus));
	vec_for_each(pmu, &pmus->all) {
		if (pmu->core && !events_leave_out_core(list, pmu))
			TRY(pmu_find_alias(list->system, pmu, "slots", &slots));
		if (TAKE(slots))
			definition->core = pmu;
	}
	definition->planned = true;
	return NULL;
}

bool metrics_has(const struct metrics *metrics, const char *name)
{
	vec_for_each(metric, &metrics->all)
		if (text_equal(metric->definition.name, name))
			return true;
	return false;
}

static bool answers_to(const struct metric_definition *definition, const char *name)
{
	return !strcasecmp(definition->name, name) || !strcasecmp(definition->group, name) ||
	       (definition->alias && !strcasecmp(definition->alias, name));
}

static bool is_builtin(const char *name)
{
	for (const struct metric_definition *each = builtin_metrics; each->name; each++)
		if (answers_to(each, name))
			return true;
	return false;
}

static MUST_USE struct error *unknown_metric(struct event_list *list, const char *name)
{
	SCOPED(metric_definitions) all = { 0 };
	SCOPED(textset) groups = { 0 };
	struct nearest near = { .typed = name };

	for (const struct metric_definition *each = builtin_metrics; each->name; each++) {
		nearest_offer(&near, each->name);
		nearest_offer(&near, each->alias ?: each->name);
		nearest_offer(&near, each->group);
	}
	TRY(vendor_metrics_find(list, NULL, &all));
	vec_for_each(each, &all.all) {
		nearest_offer(&near, each->name);
		TRY(vendor_metric_groups(each->vendor, &groups));
	}
	vec_for_each(group, &groups.texts)
		nearest_offer(&near, group->text);

	struct error *error = error_new(ERROR_USAGE, "there is no metric '%s'", name);
	return error_explain(
		tables_explain_unknown(list, nearest_explain(&near, error)),
		"'tacho list metric' shows them. Write your own as -M 'NAME=FORMULA'.");
}

static MUST_USE struct error *lacks_events(struct event_list *list, const char *name)
{
	struct error *error = error_new(ERROR_UNSUPPORTED, "%s: not available here", name);

	if (strncasecmp(name, "topdown", strlen("topdown")) != 0 && !text_starts(name, "tma_"))
		return error_explain(error, "No PMU of this machine has its events: "
					    "'tacho list metric --details' names them.");
	error = error_explain(error,
			      "It needs topdown-* events, and no PMU of this machine has them.");
	return error_explain(
		list->pmus->cores ? tables_explain_unknown(list, error) : error,
		"Use frontend_cycles_idle and backend_cycles_idle, or see 'tacho doctor'.");
}

static MUST_USE struct error *request_builtin(const struct request *request, const char *name)
{
	bool possible = false;

	for (const struct metric_definition *each = builtin_metrics; each->name; each++) {
		struct metric_definition definition = *each;

		if (!answers_to(each, name) ||
		    !metric_has_events(each, request->list, event_name_exists))
			continue;
		if (each->planned)
			TRY(metric_aim_at_slots(&definition, request->list));
		if (each->planned && !definition.core)
			continue;
		possible = true;
		if (!metrics_has(request->metrics, each->name))
			TRY(add_metric(request, &definition));
	}
	TRY_ALLOC(!request->list->lacked_memory);
	return possible ? NULL : lacks_events(request->list, name);
}

static bool is_requested(const struct metrics *metrics, const struct metric_definition *definition)
{
	vec_for_each(metric, &metrics->all)
		if (text_equal(metric->definition.name, definition->name) &&
		    metric->definition.core == definition->core)
			return true;
	return false;
}

/* Of a group, what this machine cannot have is left out. Built-in metrics stand in for all. */
static MUST_USE struct error *request_found(const struct request *request, const char *name,
					    const struct metric_definitions *found)
{
	SCOPED(notes) left_out = { 0 };
	AUTO(error) *first = NULL;
	bool any = false;

	vec_for_each(each, &found->all) {
		AUTO(error) *error =
			is_requested(request->metrics, each) ? NULL : add_metric(request, each);

		any |= !error;
		if (error && error->kind != ERROR_UNSUPPORTED)
			return error_context(TAKE(error), "%s", each->name);
		if (error)
			notes_add(&left_out, "%s is left out: %s", each->name, error->text);
		if (error && !first)
			first = error_context(TAKE(error), "%s is not available here", each->name);
	}
	if (any) {
		notes_add_all(&request->metrics->left_out, &left_out);
		return NULL;
	}
	if (!first)
		return is_builtin(name) ? request_builtin(request, name)
					: unknown_metric(request->list, name);

	AUTO(error) *own = request_builtin(request, name);
	if (!own || own->kind != ERROR_UNSUPPORTED)
		return TAKE(own);
	return error_explain(TAKE(first), "'tacho doctor' says which counters this machine has.");
}

/* A vendor's metric goes before a built-in one of its name. */
static MUST_USE struct error *request_named(const struct request *request, const char *name)
{
	SCOPED(metric_definitions) found = { 0 };

	if (*name && strcasecmp(name, "Default") != 0)
		TRY(vendor_metrics_find(request->list, name, &found));
	return request_found(request, name, &found);
}

static MUST_USE struct error *request_one(const struct request *request, char *text)
{
	char *equals = strchr(text, '=');

	text += strspn(text, " ");
	if (!equals)
		return request_named(request, text);
	*equals = '\0';
	for (char *end = equals; end > text && end[-1] == ' '; end--)
		end[-1] = '\0';
	if (!*text)
		return error_new(ERROR_USAGE, "a metric needs a name before the '='");
	if (metrics_has(request->metrics, text))
		return error_new(ERROR_USAGE, "there are two metrics called '%s'", text);
	return add_metric(request,
			  &(struct metric_definition){
				  .name = text, .unit = "", .formula = equals + 1, .decimals = 3 });
}

/* Commas in parentheses or between two '@' belong to the formula. */
static size_t item_length(const char *text)
{
	bool slashed = false;
	size_t length = 0;

	for (int depth = 0; text[length] && (text[length] != ',' || depth > 0 || slashed);
	     length++) {
		depth += (text[length] == '(') - (text[length] == ')');
		slashed ^= text[length] == '@';
		length += text[length] == '\\' && text[length + 1];
	}
	return length;
}

struct error *metrics_request(struct metrics *metrics, const char *text, struct event_list *list,
			      const char *clock)
{
	const struct request request = { .metrics = metrics, .list = list, .clock = clock };

	do {
		size_t length = item_length(text);
		char *item = arena_copy(&metrics->arena, text, length);

		TRY_ALLOC(item);
		TRY(request_one(&request, item));
		text += length;
	} while (*text++);
	return NULL;
}

struct error *metrics_request_level(struct metrics *metrics, unsigned level,
				    struct event_list *list)
{
	const struct request request = { .metrics = metrics, .list = list };
	SCOPED(metric_definitions) found = { 0 };
	const char *group = arena_format(&metrics->arena, "TopdownL%u", level);

	TRY_ALLOC(group);
	TRY(vendor_metrics_of_level(list, level, &found));
	if (found.all.count || is_builtin(group))
		return request_found(&request, group, &found);
	return tables_explain_unknown(
		list,
		error_new(ERROR_UNSUPPORTED,
			  "there are no top-down metrics of level %u for this processor", level));
}

struct error *metrics_finish(struct metrics *metrics, struct event_list *list)
{
	TRY(planned_arrange(metrics, list));
	for (size_t group = 0; group < metrics->plan.groups.count; group++)
		TRY(event_plan_add_group(&metrics->plan, group, list));
	return NULL;
}

void metrics_release(struct metrics *metrics)
{
	event_plan_release(&metrics->plan);
	notes_release(&metrics->left_out);
	notes_release(&metrics->estimates);
	vec_release(&metrics->all);
	vec_release(&metrics->bindings);
	arena_release(&metrics->arena);
}
