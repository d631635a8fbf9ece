/*
 * Command lines as perf reads them: clustered letters, --name=value or --name value, unique
 * abbreviations, and --no-name for every flag. A table says where each option's value goes.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

enum option_kind {
	OPTION_END,
	OPTION_FLAG, /* bool */
	OPTION_TEXT, /* const char * */
	OPTION_NUMBER, /* uint64_t, from `least` to `most` */
	OPTION_CALL, /* `parse` gets the value, or NULL if the option has no `value_name` */
	OPTION_CALL_MAYBE, /* the value may be left out; if its name is "=X", it must be attached */
	OPTION_TABLE, /* `table` holds options that several commands share */
};

struct option {
	enum option_kind kind;
	char letter;
	const char *name;
	const char *value_name;
	const char *help; /* NULL for an alias that --help leaves out */
	size_t offset; /* of the field in the settings; `parse` and `table` start from it */
	uint64_t least, most;
	MUST_USE struct error *(*parse)(void *field, const char *value);
	const struct option *table;
};

/* offsetof, checked against the type that the option will store. */
#define OFFSET_OF_TYPE(settings, field, type) \
	_Generic(((settings *)0)->field, type : offsetof(settings, field))

#define FLAG(letter, name, settings, field, help)                       \
	{                                                               \
		OPTION_FLAG, letter, name, NULL, help,                  \
			.offset = OFFSET_OF_TYPE(settings, field, bool) \
	}
#define TEXT(letter, name, value, settings, field, help)                        \
	{                                                                       \
		OPTION_TEXT, letter, name, value, help,                         \
			.offset = OFFSET_OF_TYPE(settings, field, const char *) \
	}
#define NUMBER(letter, name, value, settings, field, low, high, help)                        \
	{                                                                                    \
		OPTION_NUMBER, letter, name, value, help,                                    \
			.offset = OFFSET_OF_TYPE(settings, field, uint64_t), .least = (low), \
			.most = (high)                                                       \
	}
#define CALL(letter, name, value, settings, field, function, help)                           \
	{                                                                                    \
		OPTION_CALL, letter, name, value, help, .offset = offsetof(settings, field), \
							.parse = (function)                  \
	}
#define CALL_MAYBE(letter, name, value, settings, field, function, help)                           \
	{                                                                                          \
		OPTION_CALL_MAYBE, letter, name, value, help, .offset = offsetof(settings, field), \
							      .parse = (function)                  \
	}
#define TABLE(settings, field, options)                                               \
	{                                                                             \
		OPTION_TABLE, .offset = offsetof(settings, field), .table = (options) \
	}
#define END_OF_OPTIONS     \
	{                  \
		OPTION_END \
	}

struct syntax {
	const char *name; /* the subcommand, or NULL for the options before it */
	const char *usage; /* what follows the name */
	const char *summary;
	const char *examples; /* whole lines */
	const struct option *options;
	/* perf's options that tacho refuses by name, such as "-b --branch-any --group". */
	const char *not_built;
	/* Options end at the first operand. Without this, an operand is an error. */
	bool takes_operands;
	bool takes_command; /* operands, but only after "--": a stray word is not run */
};

struct parsed {
	char **operands; /* ends with NULL */
	bool wants_help;
};

/* `arguments` is what follows the command's name, and ends with NULL. */
MUST_USE struct error *options_parse(const struct syntax *syntax, char **arguments, void *settings,
				     struct parsed *out);
void options_help(const struct syntax *syntax, struct buffer *out);
/* Only the lines of the options. */
void options_describe(const struct syntax *syntax, struct buffer *out);

/* With shared tables expanded. */
struct option_list {
	VEC(struct option) all;
};

MUST_USE struct error *options_list(const struct syntax *syntax, struct option_list *out);
void option_list_release(struct option_list *list);
/* Such as " FILE" or "[=WHEN]"; nothing for a flag. */
void option_spell_value(const struct option *option, struct buffer *out);

static inline bool option_is_shown(const struct option *option)
{
	return option->help && (option->letter || option->name);
}
