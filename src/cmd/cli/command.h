/*
 * What a subcommand is, and how it talks to the user. A command is a constant with its syntax and a
 * `run`, which puts its settings on the stack, calls parse_arguments, and does the work. main owns
 * the one invocation, which outlives the command. Only say() may be called from other threads.
 */
#pragma once

#include "base/notes.h"
#include "cmd/cli/config_file.h"
#include "cmd/cli/terminal.h"
#include "os/system.h"

/* As perf's: 129 for a wrong command line. */
enum { STATUS_FAILED = 1, STATUS_USAGE = 129 };

struct invocation {
	char **command_line; /* all of argv */
	const struct command *command; /* the one that runs */
	struct arguments arguments; /* what follows its name */
	const char *buildid_dir; /* from before the subcommand's name or the config; or NULL */
	struct config config;
	bool is_configured; /* a command has followed its keys */
	struct buffer followed_keys; /* those that gave it an option, as " key=value" */
	const struct system *system;
	struct terminal *terminal;
	struct notes notes; /* shown when the command ends, if not before */
	int status; /* the exit status, unless the command returns an error */
};

struct command {
	const char *name; /* the subcommand, or NULL for the options before it */
	const char *usage; /* what follows the name */
	const char *summary;
	const char *examples; /* whole lines */
	const struct option *options;
	/* perf's options that tacho refuses by name, such as "-b --branch-any --group". */
	const char *not_built;
	/* Options end at the first operand. If nothing takes an operand, it is an error. */
	bool takes_operands;
	bool takes_command; /* operands, but only after "--": a stray word is not run */
	MUST_USE struct error *(*run)(struct invocation *invocation);
	/* For the manual and completion; ends with NULL. Names are whole: "mem record". */
	const struct command *const *subcommands;
	/* For completion: the table of its second form, such as flame's with a command; or NULL. */
	const struct option *other_form;
};

/* The last word of its name. */
const char *command_word(const struct command *command);
/* NULL if there is none. */
const struct command *subcommand_named(const struct command *command, const char *word);

MUST_USE struct error *command_run(const struct command *command, struct invocation *invocation);
/*
 * Fills `settings` from the command's options, and leaves the operands in `arguments.words`. With
 * --help it prints the help and fails, so that the caller returns; command_run drops that error.
 * With no `settings`, the options are held for a subcommand.
 */
MUST_USE struct error *parse_arguments(struct invocation *invocation, void *settings);
/* The same for a variant of the command that runs. */
MUST_USE struct error *parse_arguments_as(const struct command *command,
					  struct invocation *invocation, void *settings);

/* For options that do not go together. */
static inline MUST_USE struct error *refuse_if(bool wrong, const char *why)
{
	return wrong ? error_new(ERROR_USAGE, "%s", why) : NULL;
}

/* After parsing: the operands as a command to run, or NULL if there are none. */
static inline char **invocation_workload(const struct invocation *invocation)
{
	return *invocation->arguments.words ? invocation->arguments.words : NULL;
}

/* Whether `word`, or NULL, is a subcommand's name or at least its first three letters. */
bool command_abbreviated(const char *word, const char *name);
/* Takes the first operand if it is that of one of the command's subcommands. Otherwise NULL. */
const struct command *subcommand_take(struct invocation *invocation);
/* Runs that subcommand. If there is none, the error lists `choices`. */
MUST_USE struct error *subcommand_run(struct invocation *invocation, const char *choices);

/* Names the subcommand that `word` is a slip for. `further` is one more. Either may be NULL. */
RETURNS_ERROR struct error *command_suggest(const struct command *command, const char *word,
					    const char *further, struct error *error);

/* Prints "tacho: TEXT" on standard error, safe for a terminal, with further lines indented. */
void say(const char *format, ...) PRINTF_LIKE(1, 2);
/* The same as a callback, for the layers below. */
void say_line(const char *line);
/* Says the notes, and forgets them. */
void say_notes(struct notes *notes);
/* Writes the buffer to standard output, and empties it. */
MUST_USE struct error *print(struct buffer *text);
/* The same through the pager, on a terminal. */
MUST_USE struct error *print_paged(const struct invocation *invocation, struct buffer *text);
