/* tacho mem: hands on to `mem record` or `mem report`. */
#include "cmd/mem/mem.h"

const struct option_word mem_types[] = {
	{ "load", MEM_LOADS },
	{ "store", MEM_STORES },
	{ "load,store", MEM_LOADS | MEM_STORES },
	{ "store,load", MEM_LOADS | MEM_STORES, .is_alias = true },
	{ NULL },
};

/* What perf takes before the subcommand's name. */
static const struct option options[] = {
	FOR_SUBCOMMAND('t', "type", "load,store", "which accesses; both by default"),
	FOR_SUBCOMMAND('C', "cpu", "LIST", "only these CPUs"),
	FOR_SUBCOMMAND('p', "phys-data", NULL, "physical addresses too"),
	FOR_SUBCOMMAND(0, "data-page-size", NULL, "the sizes of the data's pages too"),
	FOR_SUBCOMMAND('f', "force", NULL, "for report: read a file that another user owns"),
	FOR_SUBCOMMAND('v', "verbose", NULL, "say more"),
	FOR_SUBCOMMAND('i', "input", "FILE", "for report: the recording"),
	FOR_SUBCOMMAND('x', "field-separator", "TEXT", "for report: part the columns by TEXT"),
	FOR_SUBCOMMAND('U', "hide-unresolved", NULL, "for report: leave out code without a name"),
	FOR_SUBCOMMAND('D', "dump-raw-samples", NULL, "for report: only list every access"),
	UNABBREVIATED("dump-raw-samples"),
	END_OF_OPTIONS,
};

struct error *mem_run_subcommand(struct invocation *invocation)
{
	TRY(parse_arguments(invocation, NULL));
	return subcommand_run(invocation, "'record' or 'report'");
}

const struct command command_mem = {
	.name = "mem",
	.usage = "[OPTION...] record|report [OPTION...]",
	.summary = "Sample loads and stores, and report where they waited",
	.examples = "  tacho mem record -- ./program\n"
		    "  tacho mem report\n"
		    "  tacho mem record --help\n",
	.options = options,
	.takes_operands = true,
	.run = mem_run_subcommand,
	.subcommands =
		(const struct command *const[]){ &command_mem_record, &command_mem_report, NULL },
};
