/* Finds the subcommand and runs it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "base/text.h"
#include "capture/workload.h"
#include "cmd/command.h"

static const struct command *const commands[] = {
	&command_record,  &command_report, &command_top,	  &command_script,
	&command_stat,	  &command_list,   &command_doctor,	  &command_evlist,
	&command_repair,  &command_mem,	   &command_buildid_list, &command_buildid_cache,
	&command_archive, &command_inject, &command_annotate,	  &command_diff,
	&command_flame,	  &command_export,
};

static const char *const commands_not_built[] = {
	"bench", "c2c", "check", "config", "daemon", "data",  "ftrace", "iostat",    "kallsyms",
	"kmem",	 "kvm", "kwork", "lock",   "probe",  "sched", "test",	"timechart", "trace",
};

static struct error *print_overview(void)
{
	SCOPED(buffer) out = { 0 };

	buffer_text(
		&out,
		"usage: tacho [--buildid-dir DIR] [--tracefs DIR] [--no-pager] COMMAND [OPTION...]\n\n"
		"A Linux profiler that takes perf's command line and files.\n\nCommands:\n");
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		buffer_printf(&out, "  %-15s%s\n", commands[i]->syntax.name,
			      commands[i]->syntax.summary);
	buffer_text(&out, "\nExamples:\n"
			  "  tacho record -g -- ./program\n"
			  "  tacho report\n"
			  "  tacho report --help\n");
	return print(&out);
}

static struct error *print_version(void)
{
	SCOPED(buffer) out = { 0 };

	buffer_text(&out, "tacho version " TACHO_VERSION "\n");
	return print(&out);
}

static struct error *run_command(const char *name, struct invocation *invocation)
{
	struct suggestion near = { .typed = name };
	struct error *error = NULL;

	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		if (text_equal(commands[i]->syntax.name, name))
			return commands[i]->run(invocation);
		suggestion_offer(&near, commands[i]->syntax.name);
	}
	for (size_t i = 0; i < COUNT_OF(commands_not_built) && !error; i++)
		if (text_equal(commands_not_built[i], name))
			error = error_new(ERROR_UNSUPPORTED, "perf's command '%s' is not built yet",
					  name);
	if (!error) {
		error = error_new(ERROR_NOT_FOUND, "'%s' is not a command", name);
		if (near.best)
			error = error_explain(error, "Did you mean '%s'?", near.best);
	}
	return error_explain(error, "'tacho --help' lists the commands.");
}

struct global_settings {
	const char *buildid_dir, *tracefs;
	enum when paging;
	bool version;
};

static struct error *page_always(void *paging, const char *value)
{
	(void)value;
	*(enum when *)paging = WHEN_ALWAYS;
	return NULL;
}

static struct error *page_never(void *paging, const char *value)
{
	(void)value;
	*(enum when *)paging = WHEN_NEVER;
	return NULL;
}

static const struct option global_options[] = {
	TEXT(0, "buildid-dir", "DIR", struct global_settings, buildid_dir, NULL),
	TEXT(0, "tracefs", "DIR", struct global_settings, tracefs, NULL),
	TEXT(0, "debugfs-dir", "DIR", struct global_settings, tracefs, NULL),
	FLAG('v', "version", struct global_settings, version, NULL),
	CALL('p', "paginate", NULL, struct global_settings, paging, page_always, NULL),
	CALL(0, "no-pager", NULL, struct global_settings, paging, page_never, NULL),
	END_OF_OPTIONS,
};

static struct error *dispatch(struct invocation *invocation)
{
	static const struct syntax syntax = {
		.options = global_options,
		.not_built = "--exec-path --html-path --list-cmds --list-opts --debug --debug-file",
		.takes_operands = true,
	};
	struct global_settings settings = { 0 };
	struct parsed parsed;

	TRY(options_parse(&syntax, invocation->command_line + 1, &settings, &parsed));
	if (parsed.wants_help)
		return print_overview();

	char **words = parsed.operands;
	invocation->terminal->paging = settings.paging;
	if (settings.version || (words[0] && text_equal(words[0], "version")))
		return print_version();
	if (!words[0]) {
		invocation->status = STATUS_FAILED;
		return print_overview();
	}
	if (text_equal(words[0], "help")) {
		struct invocation help = { .command_line = invocation->command_line,
					   .arguments = (char *[]){ "--help", NULL },
					   .terminal = invocation->terminal };

		return words[1] ? run_command(words[1], &help) : print_overview();
	}
	invocation->buildid_dir = settings.buildid_dir;
	invocation->tracefs = settings.tracefs;
	invocation->arguments = words + 1;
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
	struct invocation invocation = { .command_line = argv, .terminal = &terminal };

	occupy_standard_descriptors();
	terminal_open(&terminal);

	AUTO(error) *error = argc ? dispatch(&invocation) : print_overview();
	AUTO(error) *paging = terminal_close(&terminal);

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
