#include "events/settings.h"

#include <inttypes.h>

#include "base/text.h"

enum { LARGEST_STACK = 65528 };

struct error *term_number(const char *text, const struct event_term *term, uint64_t least,
			  uint64_t most, uint64_t *out)
{
	*out = 1;
	if ((!term->value.text || text_to_u64(term->value.text, out)) && *out >= least &&
	    *out <= most)
		return NULL;
	return syntax_error(text, term->value.text ? term->value.at : term->name.at,
			    "'%s' takes a number from %" PRIu64 " to %" PRIu64, term->name.text,
			    least, most);
}

static MUST_USE struct error *set_name(const struct setting_use *use)
{
	use->event->name = use->term->value.text;
	return NULL;
}

static MUST_USE struct error *set_period(const struct setting_use *use)
{
	use->event->terms.frequency = 0;
	return term_number(use->text, use->term, 1, INT64_MAX, &use->event->terms.period);
}

static MUST_USE struct error *set_frequency(const struct setting_use *use)
{
	use->event->terms.period = 0;
	return term_number(use->text, use->term, 1, INT32_MAX, &use->event->terms.frequency);
}

static MUST_USE struct error *set_call_graph(const struct setting_use *use)
{
	use->event->terms.call_graph = use->term->value.text;
	if (text_has_word("fp dwarf unwind lbr no", use->term->value.text))
		return NULL;
	return syntax_error(use->text, use->term->value.at,
			    "'call-graph' takes fp, dwarf, unwind, lbr or no");
}

static MUST_USE struct error *set_stack_size(const struct setting_use *use)
{
	uint64_t size;

	TRY(term_number(use->text, use->term, 1, LARGEST_STACK, &size));
	use->event->terms.stack_size = (uint32_t)align_up(size, sizeof(uint64_t));
	return NULL;
}

static MUST_USE struct error *set_max_stack(const struct setting_use *use)
{
	uint64_t frames;

	TRY(term_number(use->text, use->term, 1, UINT16_MAX, &frames));
	use->event->terms.max_stack = (uint16_t)frames;
	return NULL;
}

static MUST_USE struct error *set_branches(const struct setting_use *use)
{
	use->event->terms.branches = use->term->value.text;
	return NULL;
}

/* "no-NAME" means the opposite of "NAME". */
static MUST_USE struct error *read_switch(const struct setting_use *use, enum choice *out)
{
	uint64_t on;

	TRY(term_number(use->text, use->term, 0, 1, &on));
	*out = on != text_starts(use->term->name.text, "no-") ? CHOICE_YES : CHOICE_NO;
	return NULL;
}

static MUST_USE struct error *set_inherit(const struct setting_use *use)
{
	return read_switch(use, &use->event->terms.inherit);
}

static MUST_USE struct error *set_overwrite(const struct setting_use *use)
{
	return read_switch(use, &use->event->terms.overwrite);
}

static MUST_USE struct error *set_per_core(const struct setting_use *use)
{
	enum choice choice = CHOICE_DEFAULT;

	TRY(read_switch(use, &choice));
	use->event->terms.per_core = choice == CHOICE_YES;
	return NULL;
}

static MUST_USE struct error *check_time(const struct setting_use *use)
{
	enum choice choice = CHOICE_DEFAULT;

	TRY(read_switch(use, &choice));
	if (choice == CHOICE_YES)
		return NULL;
	return syntax_error(
		use->text, use->term->name.at,
		"times cannot be left out: they tell which program a sample belongs to");
}

/* Several such terms add up. */
static MUST_USE struct error *add_cpus(const struct setting_use *use)
{
	struct event_terms *terms = &use->event->terms;
	SCOPED(buffer) list = { 0 };
	SCOPED(cpus) cpus = { 0 };

	TRY(cpus_parse(use->term->value.text, &cpus));
	if (terms->cpus) {
		cpus_spell(terms->cpus, &list);
		buffer_printf(&list, ",%s", use->term->value.text);
		TRY_ALLOC(!list.failed);
		TRY(cpus_parse(buffer_as_text(&list), &cpus));
	}

	struct cpus *kept = arena_new(use->arena, struct cpus);
	TRY_ALLOC(kept);
	kept->numbers.count = cpus.numbers.count;
	TRY_ALLOC(kept->numbers.items = arena_copy(use->arena, cpus.numbers.items,
						   cpus.numbers.count * sizeof(int)));
	terms->cpus = kept;
	return NULL;
}

static MUST_USE struct error *set_metric_id(const struct setting_use *use)
{
	use->event->terms.metric_id = use->term->value.text;
	return NULL;
}

static MUST_USE struct error *set_most_shown(const struct setting_use *use)
{
	return term_number(use->text, use->term, 1, INT64_MAX, &use->event->terms.most_shown);
}

const struct event_setting event_settings[] = {
	{ "name", set_name, .hides_pmu_terms = true },
	{ "period", set_period, .hides_pmu_terms = true },
	{ "freq", set_frequency, .hides_pmu_terms = true },
	{ "call-graph", set_call_graph, .hides_pmu_terms = true },
	{ "stack-size", set_stack_size, .hides_pmu_terms = true },
	{ "max-stack", set_max_stack, .hides_pmu_terms = true },
	{ "branch_type", set_branches },
	{ "inherit", set_inherit, .is_switch = true },
	{ "no-inherit", set_inherit, .is_switch = true },
	{ "overwrite", set_overwrite, .is_switch = true },
	{ "no-overwrite", set_overwrite, .is_switch = true },
	{ "percore", set_per_core, .is_switch = true },
	{ "time", check_time, .is_switch = true },
	{ "cpu", add_cpus },
	{ "metric-id", set_metric_id },
	{ "nr", set_most_shown },
	{ NULL },
};

const struct event_setting *event_setting_named(const char *name)
{
	for (const struct event_setting *setting = event_settings; setting->name; setting++)
		if (text_equal(setting->name, name))
			return setting;
	return NULL;
}

struct error *event_setting_apply(const struct event_setting *setting,
				  const struct setting_use *use)
{
	if (use->term->value.text || setting->is_switch)
		return setting->apply(use);
	return syntax_error(use->text, use->term->name.at, "'%s' needs a value", setting->name);
}
