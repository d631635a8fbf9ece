#include "events/terms.h"

#include <errno.h>
#include <math.h>

#include "base/real.h"
#include "base/text.h"
#include "events/arm.h"
#include "events/generic.h"
#include "events/nearest.h"
#include "events/settings.h"
#include "events/tables.h"
#include "events/vendor.h"

struct encoder {
	struct event_list *list;
	const char *text;
	struct term_list terms; /* the user's */
	struct pmu *pmu;
	struct event *event;
	const char *alias; /* the term that chose the event */
};

static const char *const config_words[CONFIG_WORDS + 1] = { "config", "config1", "config2",
							    "config3", "config4" };
static const char not_built[] = "aux-output aux-action aux-sample-size ratio-to-prev";

static int index_in(const char *const *words, const char *word)
{
	for (int i = 0; words[i]; i++)
		if (text_equal(words[i], word))
			return i;
	return -1;
}

static uint64_t *config_word(struct event_attr *attr, unsigned word)
{
	uint64_t *words[CONFIG_WORDS] = { &attr->config, &attr->config1, &attr->config2,
					  &attr->config3, &attr->config4 };

	assert(word < CONFIG_WORDS);
	return words[word];
}

/* The value's low bits fill the mask's lowest range first. */
static MUST_USE struct error *apply_format(const struct encoder *encoder,
					   const struct event_term *term, struct pmu_format format)
{
	uint64_t *word = config_word(&encoder->event->attr, format.word), value;

	TRY(term_number(encoder->text, term, 0,
			UINT64_MAX >> (64 - __builtin_popcountll(format.mask)), &value));
	*word &= ~format.mask;
	for (uint64_t left = format.mask; left; left &= left - 1, value >>= 1)
		*word |= value & 1 ? left & -left : 0;
	return NULL;
}

static bool find_format(const struct encoder *encoder, const char *name, struct pmu_format *out)
{
	int word = index_in(config_words, name);

	if (word < 0)
		return encoder->pmu && pmu_format(encoder->list->system, encoder->pmu, name, out);
	*out = (struct pmu_format){ .word = (unsigned)word, .mask = UINT64_MAX };
	return true;
}

static MUST_USE struct error *unknown_term(const struct encoder *encoder,
					   const struct event_token *name)
{
	SCOPED(listing) formats = { 0 };
	SCOPED(buffer) names = { 0 };
	struct nearest near = { .typed = name->text };
	const struct pmu *pmu = encoder->pmu;

	if (text_has_word(not_built, name->text))
		return syntax_error(encoder->text, name->at, "perf's term '%s' is not built yet",
				    name->text);
	if (pmu) {
		system_list(encoder->list->system, &formats, PMU_FOLDER "/%s/format", pmu->name);
		vec_for_each(alias, &pmu->aliases.names)
			nearest_offer(&near, *alias);
	}
	vec_for_each(format, &formats.names) {
		nearest_offer(&near, *format);
		buffer_printf(&names, "%s, ", *format);
	}
	for (const struct event_setting *setting = event_settings; setting->name; setting++) {
		nearest_offer(&near, setting->name);
		buffer_printf(&names, "%s, ", setting->name);
	}

	struct error *error =
		syntax_error(encoder->text, name->at, "%s has no term%s '%s'",
			     pmu ? pmu->name : "this event", pmu ? " or event" : "", name->text);
	if (error->kind == ERROR_USAGE)
		error->system_code = ENOENT;
	return error_explain(nearest_explain(&near, error),
			     "Its terms are %sand config to config4.", buffer_as_text(&names));
}

static bool user_gives(const struct encoder *encoder, const char *name)
{
	for (size_t i = 0; i < encoder->terms.count; i++)
		if (text_equal(encoder->terms.items[i].name.text, name))
			return true;
	return false;
}

/* Applies the terms that sysfs gives for an alias. The user must fill in any "?". */
static MUST_USE struct error *apply_definition(const struct encoder *user, const char *definition)
{
	struct event_scanner scanner = { .text = definition, .arena = &user->list->arena };
	struct encoder encoder = *user;
	struct pmu_format format;
	struct term_list terms;

	encoder.text = definition;
	TRY(scan_terms(&scanner, &terms));
	for (size_t i = 0; i < terms.count; i++) {
		const struct event_term *term = &terms.items[i];

		if (term->value.text && text_equal(term->value.text, "?")) {
			if (!user_gives(user, term->name.text))
				return error_new(ERROR_USAGE, "it needs a value: %s/%s,%s=N/",
						 user->pmu->name, user->alias, term->name.text);
		} else if (find_format(&encoder, term->name.text, &format)) {
			TRY(apply_format(&encoder, term, format));
		} else if (!event_setting_named(term->name.text)) {
			return unknown_term(&encoder, &term->name);
		}
	}
	return NULL;
}

static MUST_USE struct error *apply_alias(const struct encoder *encoder, const char *alias)
{
	const struct system *system = encoder->list->system;
	struct event *event = encoder->event;
	AUTO_FREE char *path = text_format(PMU_FOLDER "/%s/events/%s", encoder->pmu->name, alias);
	char line[1024];

	TRY_ALLOC(path);
	system_line(system, line, sizeof(line), "%s", path);

	struct error *error = apply_definition(encoder, line);
	if (error)
		return error_context(error, "%s/%s/", encoder->pmu->name, alias);
	if (system_line(system, line, sizeof(line), "%s.scale", path)) {
		TRY_ALLOC(scan_real(line, &event->scale));
		if (!isnormal(event->scale))
			return error_new(ERROR_DAMAGED, "%s.scale holds no number", path);
	}
	if (system_line(system, line, sizeof(line), "%s.unit", path))
		TRY_ALLOC(event->unit = arena_text(&encoder->list->arena, line));
	event->per_package = system_number(system, 0, "%s.per-pkg", path);
	event->snapshot = system_number(system, 0, "%s.snapshot", path);
	return NULL;
}

/* Whether the PMU takes a generic event with its type in the config. Arm's do since Linux 6.6. */
static bool takes_generic_events(const struct system *system, const struct pmu *pmu)
{
	struct event_attr cycles = {
		.type = EVENT_TYPE_HARDWARE,
		.config = (uint64_t)pmu->type << CONFIG_PMU_SHIFT,
		.flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_EXCLUDE_GUEST,
	};
	int code = system_try_event(system, cycles, THIS_THREAD);

	return code != ENOENT && code != EINVAL;
}

struct error *terms_aim_at_core(struct event_list *list, struct pmu *pmu, struct event *event)
{
	const char *alias;

	for (const struct arm_event *arm = NULL; (arm = arm_event_next(&event->attr, arm));) {
		TRY(pmu_find_alias(list->system, pmu, arm->alias, &alias));
		if (!alias || takes_generic_events(list->system, pmu))
			continue;
		event->attr.type = pmu->type;
		event->attr.config = 0;
		event->generic_name = arm->generic;
		return apply_alias(&(struct encoder){ .list = list, .pmu = pmu, .event = event },
				   alias);
	}
	event->attr.config |= (uint64_t)pmu->type << CONFIG_PMU_SHIFT;
	return NULL;
}

/* A generic name inside the slashes of a PMU that serves it, as in cpu_atom/cycles/. */
static bool apply_generic(const struct encoder *encoder, const char *name)
{
	struct event found = { 0 };

	if (!generic_find(name, &found) || found.tool)
		return false;
	if (found.attr.type == EVENT_TYPE_SOFTWARE ? encoder->pmu->type != EVENT_TYPE_SOFTWARE
						   : !encoder->pmu->core)
		return false;
	encoder->event->attr.type = found.attr.type;
	encoder->event->attr.config = found.attr.config;
	return true;
}

static const char *generic_name_of(const char *alias)
{
	return generic_find(alias, &(struct event){ 0 }) ? alias : arm_generic_name(alias);
}

/* "0,1,2,3" gives 0xf, and "Fixed counter 1" nothing. */
static uint32_t mask_of_counters(const char *list)
{
	uint32_t mask = 0;

	for (char *end; *list >= '0' && *list <= '9'; list = end + strspn(end, ", ")) {
		unsigned long number = strtoul(list, &end, 10);

		mask |= number < 32 ? 1U << number : 0;
	}
	return mask;
}

static MUST_USE struct error *apply_table_entry(const struct encoder *encoder,
						const struct tables_entry *entry)
{
	struct event *event = encoder->event;
	struct error *error = apply_definition(encoder, entry->definition);

	if (error && error->system_code == ENOENT)
		error = error_explain(
			error, "The event needs a newer kernel, or is hidden by a hypervisor.");
	if (error)
		return error_context(error, "%s/%s/", encoder->pmu->name, entry->name);
	event->per_package = entry->flags & ENTRY_PER_PACKAGE;
	event->counters = mask_of_counters(entry->counters);
	return tables_entry_scale(entry, &event->scale, &event->unit);
}

static MUST_USE struct error *apply_vendor_name(const struct encoder *encoder,
						const struct event_token *name)
{
	SCOPED(vendor_encodings) encodings = { 0 };
	struct event_attr *attr = &encoder->event->attr;
	struct tables_entry entry;

	TRY(tables_find_event(encoder->list, encoder->pmu, name->text, &entry));
	if (entry.name)
		return apply_table_entry(encoder, &entry);
	TRY(vendor_encode(encoder->list, name->text, &encodings));

	const struct event_attr *own = vendor_encoding_for(&encodings, encoder->pmu->type);
	if (!own) {
		struct error *error = unknown_term(encoder, name);

		return strchr(name->text, '.') ? vendor_explain_unknown(encoder->list, error)
					       : error;
	}
	attr->config = own->config;
	attr->config1 = own->config1;
	attr->config2 = own->config2;
	return NULL;
}

static MUST_USE struct error *choose_event(struct encoder *encoder, const struct event_token *name)
{
	const char *alias;

	if (!encoder->pmu)
		return unknown_term(encoder, name);
	TRY(pmu_find_alias(encoder->list->system, encoder->pmu, name->text, &alias));

	const char *former = encoder->alias;
	encoder->alias = name->text;
	if (alias) {
		TRY(apply_alias(encoder, alias));
		encoder->event->generic_name = encoder->pmu->core ? generic_name_of(alias) : NULL;
	} else if (apply_generic(encoder, name->text)) {
		if (encoder->event->hybrid)
			TRY(terms_aim_at_core(encoder->list, encoder->pmu, encoder->event));
	} else if (!raw_config(name->text, &encoder->event->attr.config)) {
		TRY(apply_vendor_name(encoder, name));
	}
	if (former)
		return syntax_error(encoder->text, name->at, "'%s' and '%s' are two events", former,
				    name->text);
	return NULL;
}

static MUST_USE struct error *find_setting(const struct encoder *encoder, const char *name,
					   const struct event_setting **out)
{
	struct pmu_format format;
	const char *alias;

	*out = event_setting_named(name);
	if (!*out || (*out)->hides_pmu_terms || !encoder->pmu)
		return NULL;
	TRY(pmu_find_alias(encoder->list->system, encoder->pmu, name, &alias));
	if (alias || find_format(encoder, name, &format))
		*out = NULL;
	return NULL;
}

/* As in msr/tsc,cpu=cpu_atom/. */
static bool take_cpus_of_pmu(const struct encoder *encoder, const struct event_term *term)
{
	const struct pmus *pmus = encoder->list->pmus;
	const struct pmu *named = pmus && term->value.text && text_equal(term->name.text, "cpu")
					  ? pmus_find(pmus, term->value.text)
					  : NULL;

	if (!named || !named->cpus.numbers.count)
		return false;
	encoder->event->terms.cpus = &named->cpus;
	return true;
}

/* However they are written, terms apply in this order: the event, whole words, single fields. */
enum terms_pass { PASS_EVENT, PASS_WORDS, PASS_FIELDS, PASSES };

static MUST_USE struct error *apply_term(struct encoder *encoder, const struct event_term *term,
					 enum terms_pass pass)
{
	const char *name = term->name.text, *value = term->value.text;
	const struct event_setting *setting;
	struct pmu_format format;

	TRY(find_setting(encoder, name, &setting));
	if (setting && pass == PASS_FIELDS && take_cpus_of_pmu(encoder, term))
		return NULL;
	if (setting && pass == PASS_FIELDS)
		return event_setting_apply(setting,
					   &(struct setting_use){ .text = encoder->text,
								  .term = term,
								  .event = encoder->event,
								  .arena = &encoder->list->arena });
	if (setting)
		return NULL;
	if (text_equal(name, "event") && value && !strchr("0123456789", value[0]))
		return pass == PASS_EVENT ? choose_event(encoder, &term->value) : NULL;
	if (find_format(encoder, name, &format)) {
		enum terms_pass wanted =
			index_in(config_words, name) >= 0 ? PASS_WORDS : PASS_FIELDS;

		if (pass != wanted)
			return NULL;
		encoder->event->generic_name = NULL; /* amended, it counts something else */
		return apply_format(encoder, term, format);
	}
	if (pass != PASS_EVENT)
		return NULL;
	if (value && !text_equal(value, "1"))
		return unknown_term(encoder, &term->name);
	return choose_event(encoder, &term->name);
}

struct error *terms_apply(struct event_list *list, const char *text, struct term_list terms,
			  struct pmu *pmu, struct event *event)
{
	struct encoder encoder = {
		.list = list, .text = text, .terms = terms, .pmu = pmu, .event = event
	};

	for (enum terms_pass pass = 0; pass < PASSES; pass++)
		for (size_t i = 0; i < terms.count; i++)
			TRY(apply_term(&encoder, &terms.items[i], pass));
	return NULL;
}
