/* tacho mem: hands on to `mem record` or `mem report`. */
#include "cmd/mem/mem.h"

#include "base/text.h"
#include "cmd/cli/command.h"

struct error *mem_parse_type(void *memory_request, const char *value)
{
	struct memory_request *request = memory_request;
	bool both = text_equal(value, "load,store") || text_equal(value, "store,load");

	request->loads = both || text_equal(value, "load");
	request->stores = both || text_equal(value, "store");
	if (request->loads || request->stores)
		return NULL;
	return error_new(ERROR_USAGE, "'%s' is not load, store or load,store", value);
}

/* What perf takes before the subcommand's name. It is passed on as the subcommand's own options. */
struct mem_settings {
	const char *type, *cpus, *input, *separator;
	bool force, physical, page_size, verbose, only_named;
};

#define S struct mem_settings
static const struct option options[] = {
	TEXT('t', "type", "load,store", S, type, "which accesses; both by default"),
	TEXT('C', "cpu", "LIST", S, cpus, "only these CPUs"),
	FLAG('p', "phys-data", S, physical, "physical addresses too"),
	FLAG(0, "data-page-size", S, page_size, "the sizes of the data's pages too"),
	FLAG('f', "force", S, force, "read a file that another user owns"),
	FLAG('v', "verbose", S, verbose, "say more"),
	TEXT('i', "input", "FILE", S, input, "for report: the recording"),
	TEXT('x', "field-separator", "TEXT", S, separator, "for report: part the columns by TEXT"),
	FLAG('U', "hide-unresolved", S, only_named, "for report: leave out code without a name"),
	END_OF_OPTIONS,
};
#undef S

static MUST_USE struct error *hand_on(const struct command *command,
				      const struct mem_settings *settings, char **rest,
				      struct invocation *invocation)
{
	const char *const passed[] = {
		settings->type ? "--type" : NULL,
		settings->type,
		settings->cpus ? "--cpu" : NULL,
		settings->cpus,
		settings->physical ? "--phys-data" : NULL,
		settings->page_size ? "--data-page-size" : NULL,
		settings->force ? "--force" : NULL,
		settings->verbose ? "--verbose" : NULL,
		settings->input ? "--input" : NULL,
		settings->input,
		settings->separator ? "--field-separator" : NULL,
		settings->separator,
		settings->only_named ? "--hide-unresolved" : NULL,
	};
	AUTO_VEC(char *) words = { 0 };

	for (size_t i = 0; i < COUNT_OF(passed); i++)
		TRY_ALLOC(!passed[i] || vec_push(&words, (char *)passed[i]));
	do
		TRY_ALLOC(vec_push(&words, *rest));
	while (*rest++);
	invocation->arguments = words.items;

	struct error *error = command->run(invocation);
	invocation->arguments = NULL;
	return error;
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	struct mem_settings settings = { 0 };
	char **operands;

	TRY(command_parse(&command_mem, invocation, &settings, &operands));
	if (!operands)
		return NULL;
	if (command_abbreviated(operands[0], "record"))
		return hand_on(&command_mem_record, &settings, operands + 1, invocation);
	if (command_abbreviated(operands[0], "report"))
		return hand_on(&command_mem_report, &settings, operands + 1, invocation);

	struct error *error = error_new(ERROR_USAGE, "mem is followed by 'record' or 'report'");
	return error_explain(command_suggest(&command_mem, operands[0], NULL, error),
			     "'tacho mem --help' has examples.");
}

const struct command command_mem = {
	.syntax = {
		.name = "mem",
		.usage = "[OPTION...] record|report [OPTION...]",
		.summary = "Sample loads and stores, and report where they waited",
		.examples = "  tacho mem record -- ./program\n"
			    "  tacho mem report\n"
			    "  tacho mem record --help\n",
		.options = options,
		.not_built = "-D --dump-raw-samples",
		.takes_operands = true,
	},
	.run = run,
	.subcommands = (const struct command *const[]){ &command_mem_record, &command_mem_report, NULL },
};
