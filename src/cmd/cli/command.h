/* What a subcommand is, and how it talks to the user. */
#pragma once

#include "base/notes.h"
#include "cmd/cli/terminal.h"

/* As perf's: 129 for a wrong command line. */
enum { STATUS_FAILED = 1, STATUS_USAGE = 129 };

struct invocation {
	char **command_line; /* all of argv */
	char **arguments; /* what follows the subcommand's name */
	const char *buildid_dir; /* from before the subcommand's name, or NULL */
	const char *tracefs; /* the same */
	struct terminal *terminal;
	struct notes notes; /* shown when the command ends, if not before */
	int status; /* the exit status, unless the command returns an error */
};

struct command {
	struct syntax syntax;
	MUST_USE struct error *(*run)(struct invocation *invocation);
	/* For the manual and completion; ends with NULL. Names are whole: "mem record". */
	const struct command *const *subcommands;
	/* For completion: options that it also takes, and that its help leaves to another's. */
	const struct option *borrowed;
};

/* The last word of its name. */
const char *command_word(const struct command *command);
/* NULL if there is none. */
const struct command *subcommand_named(const struct command *command, const char *word);

/* Fills `settings`. With --help it prints the help and leaves *operands NULL: then just return. */
MUST_USE struct error *command_parse(const struct command *command,
				     const struct invocation *invocation, void *settings,
				     char ***operands);

/* Whether `word`, or NULL, is a subcommand's name or at least its first three letters. */
bool command_abbreviated(const char *word, const char *name);

/* Names the subcommand that `word` is a slip for. `further` is one more. Either may be NULL. */
RETURNS_ERROR struct error *command_suggest(const struct command *command, const char *word,
					    const char *further, struct error *error);

/* Prints "tacho: TEXT" on standard error, safe for a terminal, with further lines indented. */
void say(const char *format, ...) PRINTF_LIKE(1, 2);
/* Says the notes, and forgets them. */
void say_notes(struct notes *notes);
/* Writes the buffer to standard output, and empties it. */
MUST_USE struct error *print(struct buffer *text);
/* The same through the pager, on a terminal. */
MUST_USE struct error *print_paged(const struct invocation *invocation, struct buffer *text);

extern const struct command command_record;
extern const struct command command_report;
extern const struct command command_annotate;
extern const struct command command_kvm;
extern const struct command command_diff;
extern const struct command command_top;
extern const struct command command_script;
extern const struct command command_flame;
extern const struct command command_export;
extern const struct command command_stat;
extern const struct command command_list;
extern const struct command command_doctor;
extern const struct command command_buildid_list;
extern const struct command command_buildid_cache;
extern const struct command command_archive;
extern const struct command command_inject;
extern const struct command command_evlist;
extern const struct command command_repair;
extern const struct command command_mem;
extern const struct command command_mem_record;
extern const struct command command_mem_report;
