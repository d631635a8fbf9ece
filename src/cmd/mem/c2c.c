/* tacho c2c: hands on to `c2c record` or `c2c report`. */
#include "cmd/mem/mem.h"

/* What perf takes before the subcommand's name. */
static const struct option options[] = {
	FOR_SUBCOMMAND('v', "verbose", NULL, "say more"),
	END_OF_OPTIONS,
};

const struct command command_c2c = {
	.name = "c2c",
	.usage = "record|report [OPTION...]",
	.summary = "Find the cache lines that CPUs fight over, and false sharing",
	.examples = "  tacho c2c record -- ./program\n"
		    "  tacho c2c report\n"
		    "  tacho c2c report --help\n",
	.options = options,
	.takes_operands = true,
	.run = mem_run_subcommand,
	.subcommands =
		(const struct command *const[]){ &command_c2c_record, &command_c2c_report, NULL },
};
