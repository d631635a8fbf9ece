#include "view/script/fields.h"

#include "base/text.h"

static const struct script_fields_field {
	const char *name;
	uint32_t bit; /* 0: perf has it, and tacho does not */
	uint64_t needs; /* any one of these sample fields */
	const char *record_with;
} known_fields[] = {
	{ "comm", FIELD_COMM, 0, NULL },
	{ "pid", FIELD_PID, SAMPLE_TID, NULL },
	{ "tid", FIELD_TID, SAMPLE_TID, NULL },
	{ "cpu", FIELD_CPU, SAMPLE_CPU, "--sample-cpu" },
	{ "misc", FIELD_MISC, 0, NULL },
	{ "tod", FIELD_TOD, SAMPLE_TIME, "-T" },
	{ "time", FIELD_TIME, SAMPLE_TIME, "-T" },
	{ "period", FIELD_PERIOD, 0, NULL },
	{ "event", FIELD_EVENT, 0, NULL },
	{ "trace", FIELD_TRACE, SAMPLE_RAW, "-R" },
	{ "addr", FIELD_ADDR, SAMPLE_ADDR, "-d" },
	{ "data_src", FIELD_DATA_SRC, SAMPLE_DATA_SRC, "-d" },
	{ "weight", FIELD_WEIGHT, SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT, "-W" },
	{ "ins_lat", FIELD_INS_LAT, SAMPLE_WEIGHT_STRUCT, "-W" },
	{ "retire_lat", FIELD_RETIRE_LAT, SAMPLE_WEIGHT_STRUCT, "-W" },
	{ "cgroup", FIELD_CGROUP, SAMPLE_CGROUP, "perf's --all-cgroups" },
	{ "ip", FIELD_IP, SAMPLE_IP, NULL },
	{ "sym", FIELD_SYM, 0, NULL },
	{ "symoff", FIELD_SYMOFF, 0, NULL },
	{ "dso", FIELD_DSO, 0, NULL },
	{ "dsoff", FIELD_DSOFF, 0, NULL },
	{ "srcline", FIELD_SRCLINE, 0, NULL },
	{ "iregs", FIELD_IREGS, SAMPLE_REGS_INTR, "-I" },
	{ "uregs", FIELD_UREGS, SAMPLE_REGS_USER, "--user-regs" },
	/* As in perf, an event without branches has an empty list of them. */
	{ "brstack", FIELD_BRSTACK, 0, NULL },
	{ "brstacksym", FIELD_BRSTACKSYM, 0, NULL },
	{ "brstackoff", FIELD_BRSTACKOFF, 0, NULL },
	{ "phys_addr", FIELD_PHYS_ADDR, SAMPLE_PHYS_ADDR, "--phys-data" },
	{ "data_page_size", FIELD_DATA_PAGE_SIZE, SAMPLE_DATA_PAGE_SIZE, "--data-page-size" },
	{ "code_page_size", FIELD_CODE_PAGE_SIZE, SAMPLE_CODE_PAGE_SIZE, "--code-page-size" },
	{ .name = "flags" },
	{ .name = "bpf-output" },
	{ .name = "brstackinsn" },
	{ .name = "brstackinsnlen" },
	{ .name = "brstackdisasm" },
	{ .name = "brcntr" },
	{ .name = "callindent" },
	{ .name = "insn" },
	{ .name = "insnlen" },
	{ .name = "disasm" },
	{ .name = "synth" },
	{ .name = "metric" },
	{ .name = "srccode" },
	{ .name = "ipc" },
	{ .name = "machine_pid" },
	{ .name = "vcpu" },
};

static const char *const type_names[FIELD_CHOICES] = {
	[EVENT_TYPE_HARDWARE] = "hw",	   [EVENT_TYPE_SOFTWARE] = "sw",
	[EVENT_TYPE_TRACEPOINT] = "trace", [EVENT_TYPE_RAW] = "raw",
	[EVENT_TYPE_BREAKPOINT] = "break",
};

enum {
	FIELDS_OF_CONTEXT = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT,
	FIELDS_OF_CODE = FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO,
	FIELDS_OF_MEMORY = FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_INS_LAT |
			   FIELD_RETIRE_LAT | FIELD_PHYS_ADDR | FIELD_DATA_PAGE_SIZE |
			   FIELD_CODE_PAGE_SIZE,
};

static MUST_USE struct error *find_field(const char *name, uint32_t *bit)
{
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; i < COUNT_OF(known_fields); i++) {
		const struct script_fields_field *field = &known_fields[i];

		if (!text_equal(field->name, name)) {
			if (field->bit)
				suggestion_offer(&nearest, field->name);
			continue;
		}
		*bit = field->bit;
		return field->bit ? NULL
				  : error_new(ERROR_USAGE, "perf's field '%s' is not built", name);
	}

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
		uint32_t bit = 0;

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
		if (choice.named & FIELD_TRACE && type != EVENT_TYPE_TRACEPOINT)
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

static uint32_t default_fields(const struct event_attr *attr, bool with_stack)
{
	if (attr->type == EVENT_TYPE_TRACEPOINT)
		return FIELDS_OF_CONTEXT | FIELD_TRACE | (with_stack ? FIELDS_OF_CODE : 0);
	return FIELDS_OF_CONTEXT | FIELD_PERIOD | FIELDS_OF_CODE |
	       (attr->type == EVENT_TYPE_RAW ? FIELDS_OF_MEMORY : 0);
}

static MUST_USE struct error *not_recorded(const struct script_fields_field *field,
					   const char *event_name)
{
	struct error *error = error_new(ERROR_NOT_FOUND, "the field '%s' was not recorded for %s",
					field->name, event_name);

	if (!field->record_with)
		return error_explain(error, "Leave it out of -F.");
	return error_explain(error, "Record with %s, or leave it out of -F.", field->record_with);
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
				  const struct event_attr *attr, const char *event_name,
				  bool shows_stacks, uint32_t *fields)
{
	const struct field_choice *choice = &request->of_type[MIN(attr->type, FIELD_CHOICES - 1)];
	bool has_samples = attr->type != EVENT_TYPE_SOFTWARE || attr->config != SOFTWARE_DUMMY;
	uint32_t wanted = choice->named;

	if (!choice->replaces_defaults)
		wanted |= default_fields(attr, shows_stacks && !choice->changed) & ~choice->removed;
	TRY(check_companions(choice->named, wanted));
	if (attr->type != EVENT_TYPE_TRACEPOINT)
		wanted &= ~(uint32_t)FIELD_TRACE;
	for (size_t i = 0; i < COUNT_OF(known_fields); i++) {
		const struct script_fields_field *field = &known_fields[i];

		if (!(wanted & field->bit) || !field->needs || attr->sample_type & field->needs)
			continue;
		if (choice->named & field->bit && has_samples)
			return not_recorded(field, event_name);
		wanted &= ~field->bit;
	}
	*fields = wanted;
	return NULL;
}
