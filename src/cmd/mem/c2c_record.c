/* tacho c2c record: `mem record`, with the CPUs and physical addresses, and the letters of perf's.
 */
#include "base/text.h"
#include "cmd/mem/mem.h"
#include "cmd/record/request.h"
#include "explain/checkup.h"

struct c2c_record_settings {
	struct record_request record;
	enum mem_type type;
	uint64_t least_latency;
	bool lists;
};

DEFINE_RELEASE(c2c_record_settings, record_request, record)

/* perf's names for the events, whatever the processor. */
static const struct {
	const char *name;
	enum mem_type type;
} kinds[] = {
	{ "ldlat-loads", MEM_LOADS },
	{ "ldlat-stores", MEM_STORES },
	{ "mem-ldst", MEM_LOADS | MEM_STORES },
};

static MUST_USE struct error *parse_event(void *all, const char *text)
{
	struct c2c_record_settings *settings = all;
	AUTO_FREE char *words = strdup(text);
	enum mem_type type = 0;

	TRY_ALLOC(words);
	if ((settings->lists = text_equal(text, "list")))
		return NULL;
	for (char *rest = words; rest;) {
		const char *word = strsep(&rest, ",");
		size_t i = 0;

		while (i < COUNT_OF(kinds) && !text_equal(kinds[i].name, word))
			i++;
		if (i == COUNT_OF(kinds))
			return options_give(&(struct command){ .options = record_request_options },
					    &settings->record, "event", text);
		type |= kinds[i].type;
	}
	settings->type |= type;
	return NULL;
}

#define S struct c2c_record_settings
static const struct option options[] = {
	GROUP(S, record, record_request_options),
	WITHOUT("event"),
	LETTER(0, "clockid"),
	LETTER(0, "uid"),
	LETTER('k', "all-kernel"),
	LETTER('u', "all-user"),
	CALL_WITH_ALL('e', "event", "EVENT,...", parse_event,
		      "ldlat-loads, ldlat-stores, or any event; 'list' shows the first two"),
	LEAST_LATENCY_OPTION('l', S, least_latency),
	END_OF_OPTIONS,
};

static MUST_USE struct error *list_kinds(struct c2c_record_settings *settings)
{
	SCOPED(buffer) out = { 0 };
	SCOPED(notes) unsaid = { 0 };

	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		SCOPED(buffer) events = { 0 };

		TRY(mem_spell_events(&settings->record, kinds[i].type, settings->least_latency,
				     &unsaid, &events));
		buffer_printf(&out, "%-13s: %s\n", kinds[i].name, buffer_as_text(&events));
	}
	return print(&out);
}

/* As in perf, options after "--" are those of `record`, with its letters. */
static MUST_USE struct error *parse_record_options(struct invocation *invocation,
						   struct record_request *request)
{
	struct command record = *invocation->command;
	const char *next = *invocation->arguments.words;

	if (!invocation->arguments.after_dashes || !next || *next != '-')
		return NULL;
	record.options = record_request_options;
	invocation->arguments.after_dashes = false;
	return parse_arguments_as(&record, invocation, request);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(c2c_record_settings)
	settings = { .record = record_request_default(invocation->system) };
	struct record_request *record = &settings.record;

	TRY(parse_arguments(invocation, &settings));
	TRY(parse_record_options(invocation, record));
	if (settings.lists)
		return list_kinds(&settings);
	TRY(refuse_if(record->events.events.count && settings.least_latency && !settings.type,
		      "--ldlat chooses events, and so does -e\n"
		      "Write the latency as a term: -e mem-loads/ldlat=50/P"));
	if (settings.type || !record->events.events.count)
		TRY(mem_add_events(record, settings.type, settings.least_latency,
				   &invocation->notes));

	/* The kernel gives physical addresses only to those who may profile it. */
	struct machine_facts facts = facts_gather(invocation->system);
	record->fields.phys_data |= facts.privileged || facts.paranoid <= 1;
	record->fields.data = record->fields.weight = record->fields.cpu = true;
	return record_request_run(record, invocation);
}

const struct command command_c2c_record = {
	.name = "c2c record",
	.usage = "[OPTION...] [-- [OPTION OF RECORD...]] [COMMAND [ARGUMENT...]]",
	.summary = "Sample loads and stores, with what it takes to see who shares a cache line",
	.examples = "  tacho c2c record -- ./program\n"
		    "  tacho c2c record -u --ldlat 50 -g -- ./program\n",
	.options = options,
	.not_built = record_request_not_built,
	.takes_operands = true,
	.run = run,
};
