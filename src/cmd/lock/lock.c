/* tacho lock: hands on to its subcommands. */
#include "cmd/lock/lock.h"

/* What perf takes before the subcommand's name. */
static const struct option options[] = {
	FOR_SUBCOMMAND('i', "input", "FILE", "the recording to read"),
	FOR_SUBCOMMAND(0, "output", "FILE", "where the result goes"),
	FOR_SUBCOMMAND('f', "force", NULL, "read a file that another user owns"),
	FOR_SUBCOMMAND('v', "verbose", NULL, "say more"),
	FOR_SUBCOMMAND('q', "quiet", NULL, "say less"),
	FOR_SUBCOMMAND(0, "kallsyms", "FILE", "take kernel symbols from this list"),
	FOR_SUBCOMMAND(0, "vmlinux", "FILE", "or from this image"),
	FOR_SUBCOMMAND('D', "dump-raw-trace", NULL, "only list every record"),
	END_OF_OPTIONS,
};

static MUST_USE struct error *run(struct invocation *invocation)
{
	TRY(parse_arguments(invocation, NULL));

	const char *word = *invocation->arguments.words;
	if (command_abbreviated(word, "script"))
		return error_new(ERROR_USAGE, "perf's 'lock script' is not built\n"
					      "'tacho script' lists the same events.");
	if (command_abbreviated(word, "info"))
		return error_new(
			ERROR_USAGE,
			"perf's 'lock info' is not built\n"
			"'tacho lock contention' lists the threads with -t, and the locks with -l.");
	return subcommand_run(invocation, "record, contention or report");
}

const struct command command_lock = {
	.name = "lock",
	.usage = "[OPTION...] record|contention|report [OPTION...]",
	.summary = "Find the locks that threads wait for, in the kernel or in a program",
	.examples = "  tacho lock record -- ./program && tacho lock contention\n"
		    "  tacho record --off-cpu -- ./program && tacho lock contention --user\n",
	.options = options,
	.takes_operands = true,
	.run = run,
	.subcommands =
		(const struct command *const[]){ &command_lock_record, &command_lock_contention,
						 &command_lock_report, NULL },
};
