#include "count/metrics.h"

#include <strings.h>

#include "base/text.h"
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
		error = pmu_find_alias(list->system, &pmus->all.items[i], name, &alias);
	list->lacked_memory |= error && error->kind == ERROR_NO_MEMORY;
	return alias;
}

bool metric_has_events(const struct metric_definition *definition, struct event_list *list,
		       bool (*usable)(struct event_list *list, const char *name))
{
	SCOPED(formula) formula = { 0 };
	AUTO(error) *error = formula_parse(definition->formula, &list->arena, &formula);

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

static bool is_counted(const struct event_list *list, const char *name)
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
	if (!error && !is_counted(list, name))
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
			     : is_counted(request->list, name)) ||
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
	return formula_parse(definition->formula, &metrics->arena,
			     &vec_last(&metrics->all).formula);
}

static MUST_USE struct error *add_metric(const struct request *request,
					 const struct metric_definition *definition)
{
	if (request->metrics->all.count == MAX_METRICS)
		return error_new(ERROR_LIMIT, "there may be at most %d metrics", MAX_METRICS);
	TRY(metrics_add(request->metrics, definition, true));

	const struct metric *metric = &vec_last(&request->metrics->all);
	if (!metric->formula.operand_count)
		return error_new(ERROR_USAGE, "the metric '%s' uses no event", definition->name);
	return add_events(request, metric);
}

bool metrics_has(const struct metrics *metrics, const char *name)
{
	vec_for_each(metric, &metrics->all)
		if (text_equal(metric->definition.name, name))
			return true;
	return false;
}

static bool answers_to(const struct metric_definition *definition, const char *name,
		       struct nearest *near)
{
	const char *names[] = { definition->name, definition->alias, definition->group };
	bool found = false;

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (names[i]) {
			nearest_offer(near, names[i]);
			found |= strcasecmp(names[i], name) == 0;
		}
	}
	return found;
}

static MUST_USE struct error *request_builtin(const struct request *request, const char *name)
{
	struct nearest near = { .typed = name };
	bool known = false, possible = false;

	for (const struct metric_definition *each = builtin_metrics; each->name; each++) {
		if (!answers_to(each, name, &near))
			continue;
		known = true;
		if (!metric_has_events(each, request->list, event_name_exists))
			continue;
		possible = true;
		if (!metrics_has(request->metrics, each->name))
			TRY(add_metric(request, each));
	}
	TRY_ALLOC(!request->list->lacked_memory);
	if (possible)
		return NULL;
	if (known)
		return error_new(
			ERROR_UNSUPPORTED,
			"%s: not available here\n"
			"It needs topdown-* events, and no PMU of this machine has them.\n"
			"Use frontend_cycles_idle and backend_cycles_idle, or see 'tacho doctor'.",
			name);
	return error_explain(
		nearest_explain(&near, error_new(ERROR_USAGE, "there is no metric '%s'", name)),
		"'tacho list metric' shows them. Write your own as -M 'NAME=FORMULA'.");
}

static MUST_USE struct error *request_one(const struct request *request, char *text)
{
	char *equals = strchr(text, '=');

	text += strspn(text, " ");
	if (!equals)
		return request_builtin(request, text);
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

void metrics_release(struct metrics *metrics)
{
	vec_for_each(metric, &metrics->all)
		formula_release(&metric->formula);
	vec_release(&metrics->all);
	vec_release(&metrics->bindings);
	arena_release(&metrics->arena);
}
