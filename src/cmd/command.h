/* What a subcommand is, and how it talks to the user. */
#pragma once

#include "base/notes.h"
#include "cmd/options.h"

/* As perf's: 129 for a wrong command line. */
enum { STATUS_FAILED = 1, STATUS_USAGE = 129 };

struct invocation {
	char **command_line; /* all of argv */
	char **arguments; /* what follows the subcommand's name */
	const char *buildid_dir; /* from before the subcommand's name, or NULL */
	const char *tracefs; /* the same */
	struct notes notes; /* shown when the command ends, if not before */
	int status; /* the exit status, unless the command returns an error */
};

struct command {
	struct syntax syntax;
	struct error *(*run)(struct invocation *invocation);
};

/* Fills `settings`. With --help it prints the help and leaves *operands NULL: then just return. */
struct error *command_parse(const struct command *command, const struct invocation *invocation,
			    void *settings, char ***operands);

/* Prints "tacho: TEXT" on standard error, safe for a terminal, with further lines indented. */
void say(const char *format, ...) PRINTF_LIKE(1, 2);
/* Says the notes, and forgets them. */
void say_notes(struct notes *notes);
/* Writes the buffer to standard output, and empties it. */
struct error *print(struct buffer *text);

extern const struct command command_record __attribute__((weak));
extern const struct command command_report __attribute__((weak));
extern const struct command command_script __attribute__((weak));
extern const struct command command_stat __attribute__((weak));
extern const struct command command_list __attribute__((weak));
extern const struct command command_doctor __attribute__((weak));
extern const struct command command_buildid_list __attribute__((weak));
extern const struct command command_buildid_cache __attribute__((weak));
extern const struct command command_archive __attribute__((weak));
extern const struct command command_inject __attribute__((weak));
extern const struct command command_evlist __attribute__((weak));
extern const struct command command_repair __attribute__((weak));
extern const struct command command_mem __attribute__((weak));
extern const struct command command_mem_record __attribute__((weak));
extern const struct command command_mem_report __attribute__((weak));
