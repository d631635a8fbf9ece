#include "tables/convert.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "tables/patterns.h"

struct renaming {
	const char *from, *to;
};

/* Members that are terms of the PMU. */
static const struct renaming term_names[] = {
	{ "AnyThread", "any" },		{ "PortMask", "ch_mask" },
	{ "CounterMask", "cmask" },	{ "EdgeDetect", "edge" },
	{ "FCMask", "fc_mask" },	{ "Invert", "inv" },
	{ "UMask", "umask" },		{ "NodeType", "type" },
	{ "EventidCode", "eventid" },	{ "ConfigCode", "config" },
	{ "RdWrMask", "rdwrmask" },	{ "SliceId", "sliceid" },
	{ "EnAllCores", "enallcores" }, { "EnAllSlices", "enallslices" },
	{ "ThreadMask", "threadmask" }, { NULL },
};

/* Members that may hold a number, and are no term of their own. */
static const char other_numbers[] =
	"EventCode ExtSel MSRIndex MSRValue Counter CounterHTOff PEBScounters SampleAfterValue PEBS "
	"CollectPEBSRecord Data_LA L1_Hit_Indication Precise PRECISE_STORE TakenAlone Offcore ELLC "
	"Speculative PDIR_COUNTER PDISTCounter Experimental Deprecated PerPkg Errata Compat UMaskExt "
	"Filter FILTER_VALUE ScaleUnit RetirementLatencyMean RetirementLatencyMin RetirementLatencyMax "
	"EventName BriefDescription PublicDescription MetricExpr";

/* The registers that Intel's events fill besides their own. */
static const struct {
	uint64_t number;
	const char *term;
} extra_registers[] = {
	{ 0x1a6, "offcore_rsp" },
	{ 0x1a7, "offcore_rsp" },
	{ 0x3f6, "ldlat" },
	{ 0x3f7, "frontend" },
};

/* Intel lists these by their fixed counters. The kernel knows them by the general codes. */
static const struct renaming fixed_events[] = {
	{ "INST_RETIRED.ANY", "event=0xc0" },
	{ "CPU_CLK_UNHALTED.THREAD", "event=0x3c" },
	{ "CPU_CLK_UNHALTED.CORE", "event=0x3c" },
	{ "CPU_CLK_UNHALTED.THREAD_ANY", "event=0x3c,any=0x1" },
	{ "CPU_CLK_UNHALTED.REF", "event=0x0,umask=0x3" },
	{ NULL },
};

/* Any other unit of an x86 processor is "uncore_" and its name in small letters. */
static const struct renaming unit_names[] = {
	{ "CBO", "uncore_cbox" },
	{ "SBO", "uncore_sbox" },
	{ "QPI LL", "uncore_qpi" },
	{ "UPI LL", "uncore_upi" },
	{ "iMPH-U", "uncore_arb" },
	{ "L3PMC", "amd_l3" },
	{ "DFPMC", "amd_df" },
	{ "UMCPMC", "amd_umc" },
	{ "cpu", "" },
	{ "core", "" },
	{ "default_core", "" },
	{ NULL },
};

static const struct {
	const char *name;
	uint32_t flag;
} constraints[] = {
	{ "NO_GROUP_EVENTS_NMI", ENTRY_UNGROUPED_WITH_WATCHDOG },
	{ "NO_NMI_WATCHDOG", ENTRY_UNGROUPED_WITH_WATCHDOG },
	{ "NO_THRESHOLD_AND_NMI", ENTRY_UNGROUPED_WITH_WATCHDOG },
	{ "NO_GROUP_EVENTS_SMT", ENTRY_UNGROUPED_WITH_SMT },
};

static const char *renamed(const struct renaming *table, const char *name)
{
	while (table->from && strcasecmp(table->from, name) != 0)
		table++;
	return table->to;
}

/* "" if the object lacks it. */
static const char *member(const struct vendor_object *object, const char *key)
{
	const char *value = json_record_get(object->own, key);

	return value ?: (object->standard ? json_record_get(object->standard, key) : NULL) ?: "";
}

/* An event that can use either of two registers has two codes. The kernel wants the first. */
static bool first_number(const char *text, uint64_t *out)
{
	char digits[32] = "";
	size_t length = strcspn(text, ", ");

	if (length >= sizeof(digits))
		return false;
	for (size_t i = 0; i < length; i++)
		digits[i] = (char)tolower((unsigned char)text[i]);
	return text_to_u64(digits, out);
}

static MUST_USE struct error *number(const struct vendor_object *object, const char *key,
				     uint64_t *out)
{
	const char *text = member(object, key);

	*out = 0;
	if (!*text || first_number(text, out))
		return NULL;
	return error_new(ERROR_DAMAGED, "its %s, '%.80s', is not a number", key, text);
}

static void add_small_letters(struct buffer *out, const char *text)
{
	for (; *text; text++)
		buffer_char(out, (char)tolower((unsigned char)*text));
}

static void add_term(struct buffer *terms, const char *name, uint64_t value)
{
	buffer_repeat(terms, ',', terms->size > 0);
	add_small_letters(terms, name);
	buffer_printf(terms, "=0x%" PRIx64, value);
}

static MUST_USE struct error *add_extra_register(const struct vendor_object *object,
						 struct buffer *terms)
{
	uint64_t index, value;
	char unknown[32];
	const char *term = unknown;

	TRY(number(object, "MSRIndex", &index));
	TRY(number(object, "MSRValue", &value));
	(void)snprintf(unknown, sizeof(unknown), "register_%" PRIx64, index);
	for (size_t i = 0; i < COUNT_OF(extra_registers); i++)
		term = extra_registers[i].number == index ? extra_registers[i].term : term;
	if (index)
		add_term(terms, term, value);
	return NULL;
}

/*
 * A number that is newer than this code becomes a term of its own name. The PMU then has that term,
 * or the event is refused; it never counts something else.
 */
static void add_unknown_numbers(const struct json_record *record, struct buffer *terms)
{
	uint64_t value;

	for (size_t i = 0; i < record->count; i++) {
		const struct json_member *each = &record->members[i];

		if (first_number(each->value, &value) && value && !strchr(each->value, ' ') &&
		    !renamed(term_names, each->key) && !text_has_word(other_numbers, each->key))
			add_term(terms, each->key, value);
	}
}

static MUST_USE struct error *spell_terms(const struct vendor_object *object, struct buffer *terms)
{
	const char *filter = member(object, "Filter");
	uint64_t code, extension, value;

	TRY(number(object, "EventCode", &code));
	TRY(number(object, "ExtSel", &extension));
	if (!*member(object, "ConfigCode") && !*member(object, "EventidCode"))
		add_term(terms, "event", code | extension << 8);
	for (const struct renaming *term = term_names; term->from; term++) {
		TRY(number(object, term->from, &value));
		if (value || (!terms->size && *member(object, term->from)))
			add_term(terms, term->to, value);
	}
	add_unknown_numbers(object->own, terms);
	TRY(add_extra_register(object, terms));
	/* Older tables also use it for a remark on which filters apply. */
	if (strchr(filter, '='))
		buffer_printf(terms, ",%s", filter);
	return NULL;
}

static MUST_USE struct error *add_event(const struct vendor_object *object,
					struct tables_entry entry, struct tables_draft *draft)
{
	SCOPED(buffer) name = { 0 };
	SCOPED(buffer) terms = { 0 };
	const char *fixed = object->is_x86 ? renamed(fixed_events, entry.name) : NULL;
	uint64_t per_package;

	TRY(spell_terms(object, &terms));
	TRY(number(object, "PerPkg", &per_package));
	add_small_letters(&name, entry.name);
	entry.name = buffer_as_text(&name);
	entry.definition = fixed ?: buffer_as_text(&terms);
	entry.topics = object->topic;
	entry.counters = member(object, "Counter");
	entry.latency = member(object, "RetirementLatencyMean");
	entry.flags |= per_package ? ENTRY_PER_PACKAGE : 0;
	TRY_ALLOC(!name.failed && !terms.failed);
	return draft_add_entry(draft, TABLES_EVENTS, entry);
}

static MUST_USE struct error *add_metric(const struct vendor_object *object,
					 struct tables_entry entry, struct tables_draft *draft)
{
	const char *constraint = member(object, "MetricConstraint");
	uint32_t flag = *constraint ? ENTRY_UNGROUPED : 0;

	for (size_t i = 0; i < COUNT_OF(constraints); i++)
		flag = text_equal(constraints[i].name, constraint) ? constraints[i].flag : flag;
	entry.definition = member(object, "MetricExpr");
	entry.threshold = member(object, "MetricThreshold");
	entry.topics = member(object, "MetricGroup");
	entry.flags |= flag;
	if (!*entry.definition)
		return error_new(ERROR_DAMAGED, "it has no MetricExpr");
	return draft_add_entry(draft, TABLES_METRICS, entry);
}

static const char *spell_pmu(const struct vendor_object *object, struct buffer *out)
{
	const char *unit = member(object, "Unit"), *known = renamed(unit_names, unit);

	if (known || !*unit)
		return known ?: "";
	if (object->is_x86 && !text_starts(unit, "cpu_"))
		buffer_text(out, "uncore_");
	add_small_letters(out, unit);
	return buffer_as_text(out);
}

static MUST_USE struct error *convert(const struct vendor_object *object, const char *event,
				      const char *metric, struct tables_draft *draft)
{
	SCOPED(buffer) pmu = { 0 };
	struct tables_entry entry = { .name = event,
				      .pmu = spell_pmu(object, &pmu),
				      .identifier = member(object, "Compat"),
				      .scale = member(object, "ScaleUnit"),
				      .brief = member(object, "BriefDescription"),
				      .description = member(object, "PublicDescription") };
	uint64_t deprecated;

	TRY_ALLOC(!pmu.failed);
	TRY(number(object, "Deprecated", &deprecated));
	TRY(tables_entry_scale(&entry, &(double){ 0 }, &(const char *){ NULL }));
	if (*entry.identifier)
		TRY(pattern_check(entry.identifier));
	entry.flags = deprecated ? ENTRY_DEPRECATED : 0;
	entry.brief = *entry.brief ? entry.brief : entry.description;
	if (*event)
		TRY(add_event(object, entry, draft));
	entry.name = metric;
	return *metric ? add_metric(object, entry, draft) : NULL;
}

struct error *convert_object(const struct vendor_object *object, struct tables_draft *draft)
{
	const char *event = member(object, "EventName"), *metric = member(object, "MetricName");
	struct error *error = *event || *metric ? convert(object, event, metric, draft) : NULL;

	return error ? error_context(error, "%.200s", *event ? event : metric) : NULL;
}
