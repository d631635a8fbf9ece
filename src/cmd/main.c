/* Reads the options before the command, finds the command, runs it, and says how it ended. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "base/text.h"
#include "capture/workload.h"
#include "cmd/cli/config_keys.h"
#include "cmd/cli/help.h"
#include "cmd/commands.h"
#include "cmd/common/open_log.h"
#include "cmd/common/shrinking.h"
#include "cmd/completion.h"
#include "cmd/machine/version.h"
#include "cmd/manual.h"

/* With what to use instead. */
static const struct {
	char name[10], advice[150];
} commands_not_built[] = {
	{ "bench",
	  "It measures the kernel, not a program: run perf's, or stress-ng, under 'tacho stat'." },
	{ "daemon",
	  "Let a service manager run 'tacho record --switch-output' or '--overwrite', with '--control'." },
	{ "ftrace",
	  "trace-cmd drives ftrace. 'tacho probe' and 'tacho record -e probe:NAME' follow single functions." },
	{ "iostat",
	  "'tacho stat -a -e' counts the uncore_iio events that 'tacho list' shows; sysstat's iostat shows disks." },
	{ "kmem",
	  "Run 'tacho record -g -e kmem:kmalloc' or 'kmem:mm_page_alloc', then 'tacho report'." },
	{ "kwork",
	  "Run 'tacho record -a -e irq:*,workqueue:*', then 'tacho script' or 'tacho report'." },
	{ "test",
	  "'tacho doctor' says what works on this machine, and 'make test' in tacho's source tests it." },
	{ "timechart",
	  "'tacho sched map' and 'tacho sched timehist' show who ran when, and 'tacho flame' has a timeline." },
};

static MUST_USE struct error *run_command(const char *name, struct invocation *invocation)
{
	struct suggestion near = { .typed = name };

	for (const struct command *const *each = all_commands; *each; each++) {
		if (text_equal((*each)->name, name))
			return command_run(*each, invocation);
		suggestion_offer(&near, (*each)->name);
	}

	for (size_t i = 0; i < COUNT_OF(commands_not_built); i++)
		if (text_equal(commands_not_built[i].name, name))
			return error_new(ERROR_UNSUPPORTED, "perf's command '%s' is not built\n%s",
					 name, commands_not_built[i].advice);

	struct error *error = error_new(ERROR_NOT_FOUND, "'%s' is not a command", name);
	if (near.best)
		error = error_explain(error, "Did you mean '%s'?", near.best);
	return error_explain(error, "'tacho --help' lists the commands.");
}

struct global_settings {
	const char *buildid_dir, *tracefs, *debug_file;
	enum color_choice paging;
	bool version, build_options, manual, list_commands, list_options, complete, debug;
};

/* A list of NAME[=LEVEL]. */
static MUST_USE struct error *parse_debug(void *field, const char *list)
{
	AUTO_FREE char *copy = strdup(list);
	char *rest = copy;

	TRY_ALLOC(copy);
	for (char *level; (level = strsep(&rest, ","));) {
		const char *name = strsep(&level, "=");

		if (!text_has_word("verbose perf-event-open stderr", name))
			return error_new(
				ERROR_USAGE,
				"'%s' is not verbose, perf-event-open or stderr\n"
				"perf's other topics are its own insides. 'tacho report -D' lists every record.",
				name);
		*(bool *)field |= !text_equal(name, "stderr") && !text_equal(level ?: "1", "0");
	}
	return NULL;
}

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
	FLAG(0, "list-opts", S, list_options, "print the names of the options, or of COMMAND's"),
	UNABBREVIATED("list-opts"),
	FLAG(0, "complete", S, complete, NULL),
	REFUSED(0, "exec-path", "tacho is one program, with its scripts inside it."),
	REFUSED(0, "html-path", "'tacho --manual COMMAND | man -l -' shows a manual page."),
	CALL(0, "debug", "perf-event-open", S, debug, parse_debug,
	     "show each perf_event_open, with its result"),
	UNABBREVIATED("debug"),
	TEXT(0, "debug-file", "FILE", S, debug_file, "the same, added to FILE"),
	UNABBREVIATED("debug-file"),
	UNABBREVIATED("html-path"),
	END_OF_OPTIONS,
};

static const struct command tacho = {
	.usage = "[OPTION...] COMMAND [ARGUMENT...]",
	.summary = "A Linux profiler that takes perf's command line and perf.data files",
	.examples = "  tacho record -g -- ./program\n"
		    "  tacho report\n"
		    "  tacho report --help\n",
	.options = global_options,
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

static MUST_USE struct error *list_options(const struct command *command, struct buffer *out)
{
	SCOPED(option_list) options = { 0 };

	TRY(options_list(command->options, &options));
	buffer_text(out, "--help");
	vec_for_each(option, &options.all)
		if (option->name && option->help)
			buffer_printf(out, " --%s", option->name);
	buffer_char(out, '\n');
	return NULL;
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
	else if (settings->list_options)
		TRY(list_options(command, &out));
	else
		for (const struct command *const *each = command->subcommands; each && *each;
		     each++)
			buffer_printf(&out, "%s%c", command_word(*each), each[1] ? ' ' : '\n');
	return print(&out);
}

/* The machine that commands run on. It outlives them, as does the log's descriptor. */
struct host {
	struct system system;
	struct open_log log;
};

static MUST_USE struct error *choose_system(const struct global_settings *settings,
					    struct host *host, const struct system **out)
{
	int fd = settings->debug_file ? open(settings->debug_file,
					     O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)
				      : STDERR_FILENO;

	if (fd < 0)
		return error_system(errno, "--debug-file: cannot write to %s",
				    settings->debug_file);
	host->system = system_here(settings->tracefs);
	*out = settings->debug || settings->debug_file
		       ? open_log_start(&host->log, &host->system, fd)
		       : &host->system;
	return NULL;
}

static MUST_USE struct error *dispatch(struct invocation *invocation, struct host *host)
{
	struct global_settings settings = { 0 };
	struct arguments *arguments = &invocation->arguments;

	TRY(options_parse(&tacho, arguments, &settings));
	if (arguments->wants_help)
		return print_overview();

	char **words = arguments->words;
	invocation->terminal->paging = settings.paging;
	if (settings.manual || settings.list_commands || settings.list_options || settings.complete)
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

	TRY(choose_system(&settings, host, &invocation->system));
	invocation->buildid_dir = settings.buildid_dir;
	arguments->words++;
	TRY(config_follow_globally(invocation, words[0]));

	struct error *error = run_command(words[0], invocation);
	if (!error || !invocation->followed_keys.size || error->system_code == EPIPE)
		return error;
	return error_explain(error,
			     "The configuration gave:%s\nPERF_CONFIG=/dev/null leaves it out.",
			     buffer_as_text(&invocation->followed_keys));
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
	struct host host;
	struct invocation invocation = { .command_line = argv,
					 .arguments.words = argv + 1,
					 .terminal = &terminal };

	occupy_standard_descriptors();
	shrinking_ends_command();
	terminal_open(&terminal);

	AUTO(error) *error = argc ? dispatch(&invocation, &host) : print_overview();
	AUTO(error) *paging = terminal_close(&terminal);

	arguments_release(&invocation.arguments);
	config_release(&invocation.config);
	buffer_release(&invocation.followed_keys);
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
