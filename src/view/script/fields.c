#include "view/script/fields.h"

#include "analysis/profile/sample_values.h"
#include "base/text.h"
#include "view/records/attr_text.h"

/* Refused by name, rather than taken for typos. A row of the table overrides it. */
static const struct {
	const char *names, *advice;
} other_fields_of_perf[] = {
	{ "flags callindent synth ipc",
	  "It is empty but for hardware traces, which are not decoded. Leave it out." },
	{ "brstackinsn brstackinsnlen brstackdisasm brcntr",
	  "'brstacksym' shows the branches, and 'tacho annotate' the code between them." },
	{ "bpf-output", "Events from BPF programs are not built. Use bpftrace." },
	{ "machine_pid vcpu",
	  "Only 'perf inject --guest-data' gives samples these. For guests, see 'tacho kvm'." },
	{ "metric", "For metrics over time, use 'tacho stat -I 100 -M METRIC'." },
};

static const char *const type_names[FIELD_CHOICES] = {
	[EVENT_TYPE_HARDWARE] = "hw",	   [EVENT_TYPE_SOFTWARE] = "sw",
	[EVENT_TYPE_TRACEPOINT] = "trace", [EVENT_TYPE_RAW] = "raw",
	[EVENT_TYPE_BREAKPOINT] = "break",
};

uint32_t script_field_flags(uint64_t rows)
{
	uint32_t flags = 0;

	for (; rows; rows &= rows - 1)
		flags |= script_field_table[__builtin_ctzll(rows)].flags ?: FIELD_PLAIN;
	return flags;
}

void script_fields_help(struct buffer *out)
{
	enum { WIDTH = 64 };
	size_t line = 0;

	for (const struct script_field *field = script_field_table; field->name; field++) {
		if (!line || out->size - line + strlen(field->name) >= WIDTH)
			line = out->size + 1;
		buffer_printf(out, "%c%s", line > out->size ? '\n' : ' ', field->name);
	}
}

static MUST_USE struct error *find_field(const char *name, uint64_t *bit)
{
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; script_field_table[i].name; i++) {
		*bit = BIT(i);
		if (text_equal(script_field_table[i].name, name))
			return NULL;
		suggestion_offer(&nearest, script_field_table[i].name);
	}
	for (size_t i = 0; i < COUNT_OF(other_fields_of_perf); i++)
		if (text_has_word(other_fields_of_perf[i].names, name))
			return error_new(ERROR_USAGE, "perf's field '%s' is not built\n%s", name,
					 other_fields_of_perf[i].advice);

	struct error *error = error_new(ERROR_USAGE, "there is no field '%s'", name);
	return nearest.best ? error_explain(error, "Did you mean '%s'?", nearest.best)
			    : error_explain(error, "'tacho script --help' lists the fields.");
}

static MUST_USE struct error *parse_list(char *list, struct field_choice *out)
{
	bool adjusts = false;

	*out = (struct field_choice){ .changed = true };
	for (const char *word; (word = strsep(&list, ","));) {
		bool has_sign = *word == '+' || *word == '-';
		uint64_t bit = 0;

		if (!*word)
			continue;
		TRY(find_field(word + has_sign, &bit));
		adjusts |= has_sign;
		out->replaces_defaults |= !has_sign;
		out->named = *word == '-' ? out->named & ~bit : out->named | bit;
		out->removed = *word == '-' ? out->removed | bit : out->removed & ~bit;
	}
	if (adjusts && out->replaces_defaults)
		return error_new(ERROR_USAGE, "fields with + or - cannot be mixed with plain ones\n"
					      "Give each a sign, or use -F twice.");
	out->replaces_defaults = !adjusts;
	return NULL;
}

static void merge_choice(struct field_choice *choice, const struct field_choice *newer)
{
	if (newer->replaces_defaults) {
		*choice = *newer;
		return;
	}
	choice->named = (choice->named | newer->named) & ~newer->removed;
	choice->removed = (choice->removed | newer->removed) & ~newer->named;
	choice->changed = true;
}

static MUST_USE struct error *parse_for_type(struct field_request *request, const char *type_name,
					     char *list)
{
	struct field_choice choice;

	for (size_t type = 0; type < FIELD_CHOICES; type++) {
		if (!type_names[type] || !text_equal(type_names[type], type_name))
			continue;
		TRY(parse_list(list, &choice));
		if (script_field_flags(choice.named) & FIELD_TRACE && type != EVENT_TYPE_TRACEPOINT)
			return error_new(ERROR_USAGE, "only tracepoints have the field 'trace'");
		merge_choice(&request->of_type[type], &choice);
		return NULL;
	}
	return error_new(ERROR_USAGE,
			 "there is no event type '%s'\nThe types are hw, sw, trace, raw and break.",
			 type_name);
}

struct error *field_request_parse(void *request, const char *text)
{
	struct field_request *fields = request;
	struct field_choice choice;
	AUTO_FREE char *copy = strdup(text);

	TRY_ALLOC(copy);

	char *colon = strchr(copy, ':');
	if (colon) {
		*colon = '\0';
		return parse_for_type(fields, copy, colon + 1);
	}
	TRY(parse_list(copy, &choice));
	if (!choice.named && !choice.removed)
		return error_new(ERROR_USAGE, "the list of fields is empty");
	for (size_t type = 0; type < FIELD_CHOICES; type++)
		merge_choice(&fields->of_type[type], &choice);
	return NULL;
}

static uint64_t default_rows(const struct event_attr *attr, bool with_stack, bool is_marker)
{
	const uint32_t code = FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO;
	uint32_t flags = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT;
	uint64_t rows = 0;

	flags |= is_marker ? FIELD_TRACE : 0;
	if (attr->type == EVENT_TYPE_TRACEPOINT)
		flags |= FIELD_TRACE | (with_stack ? code : 0);
	else
		flags |= FIELD_PERIOD | code | (attr->type == EVENT_TYPE_RAW ? FIELD_OF_MEMORY : 0);
	for (size_t i = 0; script_field_table[i].name; i++)
		rows |= script_field_table[i].flags & flags ? BIT(i) : 0;
	return rows;
}

/* The first line has perf's words: perf2bolt goes on only if it finds them. */
static MUST_USE struct error *not_recorded(const struct script_field *field, const char *event_name)
{
	const char *option = option_that_records(field->needs);
	SCOPED(buffer) attribute = { 0 };

	attr_text_of_field(field->needs, &attribute);

	struct error *error = error_new(
		ERROR_NOT_FOUND,
		"Samples for '%s' event do not have %s attribute set. Cannot print '%s' field.",
		event_name, buffer_as_text(&attribute), field->name);
	return option ? error_explain(error, "Record with %s, or leave it out of -F.", option)
		      : error_explain(error, "Leave it out of -F.");
}

static MUST_USE struct error *check_companions(uint32_t named, uint32_t fields)
{
	if (named & FIELD_SYMOFF && !(fields & FIELD_SYM))
		return error_new(ERROR_USAGE, "the field 'symoff' needs the field 'sym'");
	if (named & FIELD_SRCLINE && !(fields & FIELD_IP))
		return error_new(ERROR_USAGE, "the field 'srcline' needs the field 'ip'");
	return NULL;
}

struct error *field_request_apply(const struct field_request *request,
				  const struct recorded_event *event, bool shows_stacks,
				  bool is_marker, uint64_t *rows)
{
	const struct event_attr *attr = &event->attr;
	const struct field_choice *choice = &request->of_type[MIN(attr->type, FIELD_CHOICES - 1)];
	bool has_samples = attr->type != EVENT_TYPE_SOFTWARE || attr->config != SOFTWARE_DUMMY;

	*rows = choice->named;
	if (!choice->replaces_defaults)
		*rows |= default_rows(attr, shows_stacks && !choice->changed, is_marker) &
			 ~choice->removed;
	TRY(check_companions(script_field_flags(choice->named), script_field_flags(*rows)));
	for (size_t i = 0; script_field_table[i].name; i++) {
		const struct script_field *field = &script_field_table[i];
		bool applies = field->flags != FIELD_TRACE || attr->type == EVENT_TYPE_TRACEPOINT;

		if (field->flags == FIELD_TRACE && is_marker)
			continue;
		if (applies && (!field->needs || attr->sample_type & field->needs))
			continue;
		if (applies && choice->named & BIT(i) && has_samples)
			return not_recorded(field, event->name);
		*rows &= ~BIT(i);
	}
	return NULL;
}
