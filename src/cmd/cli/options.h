/*
 * Command lines as perf reads them: clustered letters, --name=value or --name value, unique
 * abbreviations, and --no-name for every flag. A constant table has a row for each option, which
 * says where in the command's settings its value goes. Parsing, --help, the manual and completion
 * all read that table.
 *
 * Options that commands share stand in a group: a table for one struct, which a command embeds in
 * its settings. No two options of a command may have the same name or letter, and
 * tests/unit/test_options.c checks that. Where perf's commands differ, a row amends the group.
 *
 * Stored texts point into the arguments. There is no state, so any thread may call these functions.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

enum option_kind {
	OPTION_END,
	OPTION_FLAG,
	OPTION_COUNT,
	OPTION_SET,
	OPTION_IGNORED,
	OPTION_REFUSED,
	OPTION_TEXT,
	OPTION_NUMBER,
	OPTION_ENUM,
	OPTION_DURATION,
	OPTION_SIZE,
	OPTION_PERCENT,
	OPTION_CALL,
	OPTION_OPERAND,
	/* options_list resolves these, so nothing else meets them. */
	OPTION_GROUP,
	OPTION_LETTER,
	OPTION_HELP,
	OPTION_UNABBREVIATED,
	OPTION_WITHOUT,
};

/* A word of an enumeration. A table of them ends with an empty row. */
struct option_word {
	const char *text;
	unsigned value;
	bool is_alias; /* accepted, but never listed; such rows come last */
	const void *descriptor; /* if not NULL, it is stored in place of `value` */
};

struct option {
	enum option_kind kind;
	char letter;
	const char *name;
	/*
	 * NULL if there is no value, and "" for the list of `words`. "[WHEN]" may be left out, and
	 * "[=WHEN]" counts only if it is attached to the option's own word.
	 */
	const char *value_name;
	const char *help; /* NULL for an alias that --help leaves out */
	size_t offset; /* of the field in the settings */
	size_t size; /* of the field, for SET and ENUM */
	uint64_t least, most, unit, constant;
	const struct option_word *words;
	MUST_USE struct error *(*parse)(void *field, const char *value);
	const struct option *group;
	const char *advice;
	void (*more_help)(struct buffer *out); /* continues `help`; may be NULL */
	bool borrowed, unabbreviated, takes_files;
};

#define OPTION_ROW(...)     \
	{                   \
		__VA_ARGS__ \
	}
/* The field's offset. It does not compile unless the field has the type that the row stores. */
#define FIELD_OF_TYPE(S, field, type) .offset = _Generic(((S *)0)->field, type : offsetof(S, field))
#define FIELD_OF_ENUM(S, field) \
	.offset = offsetof(S, field), .size = sizeof(__typeof__(((S *)0)->field))

/* Rows without a value. S is the type of the settings, and 0 or NULL is no letter or name. */
#define FLAG(letter, name, S, field, help) \
	OPTION_ROW(OPTION_FLAG, letter, name, NULL, help, FIELD_OF_TYPE(S, field, bool))
/* How often it was given. */
#define COUNTER(letter, name, S, field, help) \
	OPTION_ROW(OPTION_COUNT, letter, name, NULL, help, FIELD_OF_TYPE(S, field, unsigned))
/* Stores a constant in an enum. */
#define SET(letter, name, S, field, value, help)                                  \
	OPTION_ROW(OPTION_SET, letter, name, NULL, help, FIELD_OF_ENUM(S, field), \
		   .constant = (value))
/* --name and --no-name, into an enum choice that can tell both from the default. */
#define TRISTATE(letter, name, S, field, help, help_of_no) \
	SET(letter, name, S, field, CHOICE_YES, help),     \
		SET(0, "no-" name, S, field, CHOICE_NO, help_of_no)
/* An option of perf's that asks for what tacho does anyway. */
#define ALWAYS_SO(letter, name, help) OPTION_ROW(OPTION_IGNORED, letter, name, NULL, help)
/* One with a value that only tunes perf's insides: the result is the same for any. */
#define NO_NEED(letter, name, value, help) OPTION_ROW(OPTION_IGNORED, letter, name, value, help)

/*
 * One of perf's that is not built, but has a substitute. Others stand in the command's not_built.
 */
#define REFUSED(letter, name, cure) OPTION_ROW(OPTION_REFUSED, letter, name, .advice = (cure))

/* Rows with a value. */
#define TEXT(letter, name, value, S, field, help) \
	OPTION_ROW(OPTION_TEXT, letter, name, value, help, FIELD_OF_TYPE(S, field, const char *))
#define NUMBER(letter, name, value, S, field, low, high, help)                                  \
	OPTION_ROW(OPTION_NUMBER, letter, name, value, help, FIELD_OF_TYPE(S, field, uint64_t), \
		   .least = (low), .most = (high))
/* One of the words, in either case, into an enum, a bool or a pointer to a descriptor. */
#define ENUM(letter, name, S, field, table, help) \
	OPTION_ROW(OPTION_ENUM, letter, name, "", help, FIELD_OF_ENUM(S, field), .words = (table))
/* Nanoseconds, above 0. A bare number counts in `bare` nanoseconds, or is refused if that is 0. */
#define DURATION(letter, name, S, field, bare, help)                                               \
	OPTION_ROW(OPTION_DURATION, letter, name, "TIME", help, FIELD_OF_TYPE(S, field, uint64_t), \
		   .unit = (bare))
/* Bytes, above 0. */
#define SIZE(letter, name, S, field, help) \
	OPTION_ROW(OPTION_SIZE, letter, name, "SIZE", help, FIELD_OF_TYPE(S, field, uint64_t))
/* From 0 to `high`, which may be UINT64_MAX. */
#define PERCENT(letter, name, S, field, high, help)                                                \
	OPTION_ROW(OPTION_PERCENT, letter, name, "PERCENT", help, FIELD_OF_TYPE(S, field, double), \
		   .most = (high))
/* For anything else: `function` gets the field's address, and the value or NULL. */
#define CALL(letter, name, value, S, field, function, help)                              \
	OPTION_ROW(OPTION_CALL, letter, name, value, help, .offset = offsetof(S, field), \
		   .parse = (function))
/* The same with the address of all the settings. */
#define CALL_WITH_ALL(letter, name, value, function, help) \
	OPTION_ROW(OPTION_CALL, letter, name, value, help, .parse = (function))
/*
 * Lets options and operands mix: `function` gets the settings and each operand in turn. "--" makes
 * an operand of the next word, and options go on after it. For files it ends the options for good.
 */
#define EACH_OPERAND(function) OPTION_ROW(.kind = OPTION_OPERAND, .parse = (function))
#define EACH_FILE(function) \
	OPTION_ROW(.kind = OPTION_OPERAND, .parse = (function), .takes_files = true)
/* For a command that only holds its options for a subcommand. `value` is NULL for a flag. */
#define FOR_SUBCOMMAND(letter, name, value, help) \
	OPTION_ROW((value) ? OPTION_TEXT : OPTION_FLAG, letter, name, value, help)

/* All rows of a table that fills one field of the settings, or the settings themselves. */
#define GROUP(S, field, table) \
	OPTION_ROW(.kind = OPTION_GROUP, .offset = offsetof(S, field), .group = (table))
#define INCLUDE(table) OPTION_ROW(.kind = OPTION_GROUP, .group = (table))
/* The same for options that came after a release, and must leave its abbreviations alone. */
#define INCLUDE_UNABBREVIATED(table) \
	OPTION_ROW(.kind = OPTION_GROUP, .group = (table), .unabbreviated = true)
/* A group that another command's help lists. This one's leaves it out, but for a row with HELP. */
#define BORROW(S, field, table)                                                          \
	OPTION_ROW(.kind = OPTION_GROUP, .offset = offsetof(S, field), .group = (table), \
		   .borrowed = true)

/* These amend the nearest option of that name above them. A letter of 0 takes its letter away. */
#define LETTER(letter, name) OPTION_ROW(OPTION_LETTER, letter, name)
#define HELP(name, help) OPTION_ROW(OPTION_HELP, 0, name, NULL, help)
#define WITHOUT(name) OPTION_ROW(OPTION_WITHOUT, 0, name)
/* For a new option that would make the abbreviation of an older one ambiguous. */
#define UNABBREVIATED(name) OPTION_ROW(OPTION_UNABBREVIATED, 0, name)

#define END_OF_OPTIONS OPTION_ROW(OPTION_END)

struct command;

/* An option that stood before a subcommand's name, and is meant for the subcommand. */
struct held_option {
	const char *name; /* NULL if a later one of that name undid it */
	const char *value;
};

/* A command line as far as it is still to be read. */
struct arguments {
	char **words; /* ends with NULL; after parsing, the operands */
	VEC(struct held_option) held;
	bool after_dashes; /* "--" ended the options */
	bool wants_help;
};

/*
 * Stores the held options, and then those among the words. It stops at --help. If `settings` is
 * NULL it stores nothing, and holds the options for the next call.
 */
MUST_USE struct error *options_parse(const struct command *command, struct arguments *arguments,
				     void *settings);
struct given_option {
	const char *name, *value; /* either may be NULL */
	char letter;
};

/* What a command line holds, for a look ahead of parsing it. */
struct given_options {
	VEC(struct given_option) all; /* but for negated flags */
	char **operands; /* NULL after a mistake, or --help */
};

/* Takes no word and stores nothing. It ends at a mistake, which is left to options_parse. */
MUST_USE struct error *options_survey(const struct command *command,
				      const struct arguments *arguments, struct given_options *out);
DEFINE_RELEASE(given_options, vec, all)
/* Stores one option, by its whole name. A bad value leaves a number as it was. */
MUST_USE struct error *options_give(const struct command *command, void *settings, const char *name,
				    const char *value);
/* For an operand that names a file, where the command wants -i FILE. */
RETURNS_ERROR struct error *options_refuse_file(const char *word);
DEFINE_RELEASE(arguments, vec, held)

/* A command's options, with groups expanded and amendments made. */
struct option_list {
	VEC(struct option) all;
};

MUST_USE struct error *options_list(const struct option *table, struct option_list *out);
DEFINE_RELEASE(option_list, vec, all)
/* NULL if no option has it. */
const struct option *option_with_letter(const struct option_list *list, char letter);
bool option_value_is_optional(const struct option *option);
