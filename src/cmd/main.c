/* Reads the options before the command, finds the command, runs it, and says how it ended. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "base/text.h"
#include "capture/workload.h"
#include "cmd/cli/help.h"
#include "cmd/commands.h"
#include "cmd/common/shrinking.h"
#include "cmd/completion.h"
#include "cmd/machine/version.h"
#include "cmd/manual.h"

static const char commands_not_built[] =
	"bench c2c check config daemon data ftrace iostat kallsyms "
	"kmem kwork test timechart";

static MUST_USE struct error *run_command(const char *name, struct invocation *invocation)
{
	struct suggestion near = { .typed = name };

	for (const struct command *const *each = all_commands; *each; each++) {
		if (text_equal((*each)->name, name))
			return command_run(*each, invocation);
		suggestion_offer(&near, (*each)->name);
	}

	struct error *error =
		text_has_word(commands_not_built, name)
			? error_new(ERROR_UNSUPPORTED, "perf's command '%s' is not built yet", name)
			: error_new(ERROR_NOT_FOUND, "'%s' is not a command", name);
	if (near.best && error->kind == ERROR_NOT_FOUND)
		error = error_explain(error, "Did you mean '%s'?", near.best);
	return error_explain(error, "'tacho --help' lists the commands.");
}

struct global_settings {
	const char *buildid_dir, *tracefs;
	enum color_choice paging;
	bool version, build_options, manual, list_commands, complete;
};

#define S struct global_settings
static const struct option global_options[] = {
	TEXT(0, "buildid-dir", "DIR", S, buildid_dir, "the build-id cache (default: ~/.debug)"),
	TEXT(0, "tracefs", "DIR", S, tracefs, "where tracefs is mounted"),
	TEXT(0, "debugfs-dir", "DIR", S, tracefs, NULL),
	SET('p', "paginate", S, paging, WHEN_ALWAYS, "page the output even if it is no terminal"),
	SET(0, "no-pager", S, paging, WHEN_NEVER, "never page the output"),
	FLAG('v', "version", S, version, "print the version"),
	FLAG(0, "build-options", S, build_options, NULL),
	FLAG(0, "manual", S, manual, "print the manual page of COMMAND, for 'man -l -'"),
	FLAG(0, "list-cmds", S, list_commands, "print the names of the commands, or of COMMAND's"),
	FLAG(0, "complete", S, complete, NULL),
	END_OF_OPTIONS,
};

static const struct command tacho = {
	.usage = "[OPTION...] COMMAND [ARGUMENT...]",
	.summary = "A Linux profiler that takes perf's command line and files",
	.examples = "  tacho record -g -- ./program\n"
		    "  tacho report\n"
		    "  tacho report --help\n",
	.options = global_options,
	.not_built = "--exec-path --html-path --list-opts --debug --debug-file",
	.takes_operands = true,
	.subcommands = all_commands,
};

static MUST_USE struct error *print_overview(void)
{
	SCOPED(buffer) out = { 0 };

	buffer_printf(&out, "usage: tacho %s\n\n%s.\n\nCommands:\n", tacho.usage, tacho.summary);
	for (const struct command *const *each = all_commands; *each; each++)
		buffer_printf(&out, "  %-15s%s\n", (*each)->name, (*each)->summary);
	buffer_text(&out, "\nOptions:\n");
	help_of_options(&tacho, &out);
	buffer_printf(&out, "\nExamples:\n%s", tacho.examples);
	return print(&out);
}

/* What the manual and the shells ask about the commands. */
static MUST_USE struct error *describe_commands(const struct global_settings *settings,
						char **words)
{
	const struct command *command = &tacho;
	SCOPED(buffer) out = { 0 };

	for (; !settings->complete && *words; words++)
		if (!(command = subcommand_named(command, *words)))
			return error_new(
				ERROR_NOT_FOUND,
				"'%s' is not a command\n'tacho --help' lists the commands.",
				*words);
	if (settings->complete)
		TRY(complete_words(&tacho, words, &out));
	else if (settings->manual)
		TRY(manual_page(command, &out));
	else
		for (const struct command *const *each = command->subcommands; each && *each;
		     each++)
			buffer_printf(&out, "%s%c", command_word(*each), each[1] ? ' ' : '\n');
	return print(&out);
}

static MUST_USE struct error *dispatch(struct invocation *invocation, struct system *system)
{
	struct global_settings settings = { 0 };
	struct arguments *arguments = &invocation->arguments;

	TRY(options_parse(&tacho, arguments, &settings));
	if (arguments->wants_help)
		return print_overview();

	char **words = arguments->words;
	invocation->terminal->paging = settings.paging;
	if (settings.manual || settings.list_commands || settings.complete)
		return describe_commands(&settings, words);
	if (settings.version || settings.build_options)
		return print_version(invocation->command_line[0], settings.build_options);
	if (!words[0]) {
		invocation->status = STATUS_FAILED;
		return print_overview();
	}
	if (text_equal(words[0], "help")) {
		static char *const help[] = { "--help", NULL };

		arguments->words = (char **)help;
		return words[1] ? run_command(words[1], invocation) : print_overview();
	}

	*system = system_here(settings.tracefs);
	invocation->buildid_dir = settings.buildid_dir;
	arguments->words++;
	return run_command(words[0], invocation);
}

/* Otherwise the next file opened would get a closed one's number, and our messages with it. */
static void occupy_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
			return;
}

int main(int argc, char **argv)
{
	struct terminal terminal;
	struct system system;
	struct invocation invocation = { .command_line = argv,
					 .arguments.words = argv + 1,
					 .system = &system,
					 .terminal = &terminal };

	occupy_standard_descriptors();
	shrinking_ends_command();
	terminal_open(&terminal);

	AUTO(error) *error = argc ? dispatch(&invocation, &system) : print_overview();
	AUTO(error) *paging = terminal_close(&terminal);

	arguments_release(&invocation.arguments);
	/* The reader has seen enough. Unless that was our pager, end as SIGPIPE would have. */
	if (error && error->system_code == EPIPE) {
		error_free(TAKE(error));
		if (!terminal.pager_pid) {
			notes_release(&invocation.notes);
			return STATUS_SIGNAL_BASE + SIGPIPE;
		}
	}
	say_notes(&invocation.notes);
	if (!error)
		error = TAKE(paging);
	if (!error)
		return invocation.status;
	say("%s", error->text);
	return error->kind == ERROR_USAGE ? STATUS_USAGE : STATUS_FAILED;
}
