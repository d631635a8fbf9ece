#include "cmd/cli/options.h"

#include <ctype.h>

#include "base/text.h"
#include "cmd/cli/command.h"
#include "cmd/cli/values.h"

enum { LONGEST_NAME = 62 };

struct options_parser {
	const struct command *command;
	struct option_list options;
	struct arguments *arguments;
	char *settings; /* NULL while options are held */
	struct given_options *survey; /* if not NULL, they are only listed there */
};

DEFINE_RELEASE(options_parser, option_list, options)

static MUST_USE struct error *amend(struct option_list *list, const struct option *amendment)
{
	for (size_t i = list->all.count; i--;) {
		struct option *option = &list->all.items[i];

		if (!option->name || !text_equal(option->name, amendment->name))
			continue;
		if (amendment->kind == OPTION_LETTER) {
			option->letter = amendment->letter;
		} else if (amendment->kind == OPTION_HELP) {
			option->help = amendment->help;
			option->more_help = NULL;
			option->borrowed = false;
		} else if (amendment->kind == OPTION_UNABBREVIATED) {
			option->unabbreviated = true;
		} else {
			memmove(option, option + 1, (--list->all.count - i) * sizeof(*option));
		}
		return NULL;
	}
	return error_new(ERROR_NOT_FOUND, "there is no option --%s to amend", amendment->name);
}

static MUST_USE struct error *expand(struct option_list *list, const struct option *group)
{
	for (const struct option *row = group->group; row->kind != OPTION_END; row++) {
		struct option option = *row;

		option.offset += group->offset;
		option.borrowed |= group->borrowed;
		option.unabbreviated |= group->unabbreviated;
		if (option.kind == OPTION_GROUP)
			TRY(expand(list, &option));
		else if (option.kind > OPTION_GROUP)
			TRY(amend(list, &option));
		else
			TRY_ALLOC(vec_push(&list->all, option));
	}
	return NULL;
}

struct error *options_list(const struct option *table, struct option_list *out)
{
	return expand(out, &(struct option)INCLUDE(table));
}

const struct option *option_with_letter(const struct option_list *list, char letter)
{
	vec_for_each(option, &list->all)
		if (option->letter == letter)
			return option;
	return NULL;
}

bool option_value_is_optional(const struct option *option)
{
	return option->value_name[0] == '[' && text_ends(option->value_name, "]");
}

static MUST_USE struct error *with_help_hint(const struct command *command, struct error *error)
{
	if (!command->name)
		return error_explain(error, "'tacho --help' lists the options.");
	return error_explain(error, "'tacho %s --help' lists the options.", command->name);
}

static MUST_USE struct error *refuse(const struct options_parser *parser, const char *spelling,
				     bool not_built)
{
	const struct command *command = parser->command;

	if (not_built)
		return with_help_hint(
			command,
			error_new(ERROR_USAGE, "perf's option %s is not built yet", spelling));

	struct error *error = error_new(ERROR_USAGE, "unknown option %s", spelling);
	struct suggestion near = { .typed = spelling + strspn(spelling, "-") };
	vec_for_each(option, &parser->options.all)
		if (option->name && strlen(near.typed) > 1)
			suggestion_offer(&near, option->name);
	if (near.best)
		error = error_explain(error, "Did you mean --%s?", near.best);
	return with_help_hint(command, error);
}

struct error *options_refuse_file(const char *word)
{
	return error_new(ERROR_USAGE, "unexpected word '%s'\nTo read that file, put -i before it.",
			 word);
}

static MUST_USE struct error *check_operand(const struct options_parser *parser, const char *word)
{
	if (parser->command->takes_operands ||
	    (parser->command->takes_command && parser->arguments->after_dashes))
		return NULL;
	vec_for_each(option, &parser->options.all)
		if (option->name && text_equal(option->name, "input") && !access(word, F_OK))
			return options_refuse_file(word);
	return with_help_hint(parser->command,
			      error_new(ERROR_USAGE, "unexpected word '%s'", word));
}

/* It is held by its name, since a subcommand may give the letter to another. The last counts. */
static MUST_USE struct error *hold(struct arguments *arguments, const char *name, const char *value,
				   bool negated)
{
	vec_for_each(held, &arguments->held)
		if (held->name && text_equal(held->name, name))
			held->name = NULL;
	TRY_ALLOC(negated || vec_push(&arguments->held, (struct held_option){ name, value }));
	return NULL;
}

/* `value` is what was attached to the option's own word, if anything. */
static MUST_USE struct error *apply(struct options_parser *parser, const struct option *option,
				    const char *spelling, const char *value, bool negated)
{
	const char *following = *parser->arguments->words;

	if (option->kind == OPTION_REFUSED)
		return error_new(ERROR_USAGE, "perf's option %s is not built\n%s", spelling,
				 option->advice);
	if (!option->value_name && value)
		return error_new(ERROR_USAGE, "%s takes no value", spelling);
	if (option->value_name && !text_starts(option->value_name, "[=") && !value) {
		bool optional = option_value_is_optional(option);

		if (!optional && !following) {
			SCOPED(buffer) form = { 0 };

			option_spell_value(option, &form);
			return with_help_hint(parser->command,
					      error_new(ERROR_USAGE, "%s needs a value:%s",
							spelling, buffer_as_text(&form)));
		}
		if (!optional || (following && following[0] != '-'))
			value = *parser->arguments->words++;
	}
	if (parser->survey) {
		TRY_ALLOC(negated || vec_push(&parser->survey->all,
					      (struct given_option){ .name = option->name,
								     .value = value,
								     .letter = option->letter }));
		return NULL;
	}
	if (!parser->settings)
		return hold(parser->arguments, option->name, value, negated);

	struct error *error =
		option_store(option, parser->settings + option->offset, value, negated);
	return error ? error_context(error, "%s", spelling) : NULL;
}

struct option_match {
	const struct option *option, *rival;
	bool negated, exact;
};

/* Two names that call one function on one field mean the same. */
static bool are_aliases(const struct option *a, const struct option *b)
{
	return a->parse && a->parse == b->parse && a->offset == b->offset;
}

static void offer(struct option_match *match, const struct option *option, const char *name,
		  const char *typed, bool negated)
{
	/* An option's own name beats the negation of another's: --symbols and --no-symbols. */
	if (text_equal(name, typed) && (!match->exact || match->negated))
		*match = (struct option_match){ .option = option,
						.negated = negated,
						.exact = true };
	if (match->exact || option->unabbreviated || !*typed || !text_starts(name, typed))
		return;
	if (!match->option)
		*match = (struct option_match){ .option = option, .negated = negated };
	else if (!are_aliases(match->option, option))
		match->rival = option;
}

static struct option_match match_name(const struct options_parser *parser, const char *typed)
{
	struct option_match match = { 0 };

	vec_for_each(option, &parser->options.all) {
		if (!option->name)
			continue;
		offer(&match, option, option->name, typed, false);
		if (option->kind != OPTION_FLAG && option->kind != OPTION_COUNT)
			continue;
		if (text_starts(option->name, "no-"))
			offer(&match, option, option->name + strlen("no-"), typed, true);
		else if (text_starts(typed, "no-"))
			offer(&match, option, option->name, typed + strlen("no-"), true);
	}
	return match;
}

/* `name` may be abbreviated, and ends at an equals sign. */
static MUST_USE struct error *parse_name(struct options_parser *parser, const char *name,
					 const char *value)
{
	AUTO_FREE char *spelling =
		text_format("--%.*s", (int)MIN(strcspn(name, "="), LONGEST_NAME), name);
	TRY_ALLOC(spelling);

	const char *typed = spelling + strlen("--");
	struct option_match match = match_name(parser, typed);
	if (!match.exact) {
		AUTO_FREE char *opposite = text_starts(typed, "no-")
						   ? text_format("--%s", typed + strlen("no-"))
						   : text_format("--no-%s", typed);
		TRY_ALLOC(opposite);

		bool not_built = text_has_word(parser->command->not_built, spelling) ||
				 text_has_word(parser->command->not_built, opposite);
		if (not_built || !match.option)
			return refuse(parser, spelling, not_built);
	}
	if (match.rival)
		return error_new(ERROR_USAGE, "%s could be --%s or --%s; spell it out", spelling,
				 match.option->name, match.rival->name);
	return apply(parser, match.option, spelling, value, match.negated);
}

/* What follows a letter, or NULL. Some programs pass "-F 99" as one word, which perf takes. */
static const char *attached_value(const char *rest)
{
	const char *number = rest + strspn(rest, " ");

	return isdigit((unsigned char)*number) ? number : *rest ? rest : NULL;
}

static MUST_USE struct error *parse_letters(struct options_parser *parser, const char *word)
{
	/* "-stdio" would otherwise be read as "-s tdio". */
	if (strlen(word) > 3 && match_name(parser, word + 1).exact)
		return error_new(ERROR_USAGE,
				 "unknown option %s\n"
				 "Did you mean -%s?",
				 word, word);

	for (const char *at = word + 1; *at; at++) {
		const char spelling[] = { '-', *at, '\0' };
		const struct option *found = option_with_letter(&parser->options, *at);

		if (!found)
			return refuse(parser, spelling,
				      text_has_word(parser->command->not_built, spelling));
		if (found->value_name)
			return apply(parser, found, spelling, attached_value(at + 1), false);
		TRY(apply(parser, found, spelling, NULL, false));
	}
	return NULL;
}

static MUST_USE struct error *parse_option(struct options_parser *parser, const char *word)
{
	const char *equals = strchr(word, '=');

	if (text_equal(word, "--"))
		parser->arguments->after_dashes = true;
	else if (text_equal(word, "-h") || text_equal(word, "--help"))
		parser->arguments->wants_help = true;
	else if (word[1] == '-')
		return parse_name(parser, word + strlen("--"), equals ? equals + 1 : NULL);
	else
		return parse_letters(parser, word);
	return NULL;
}

static MUST_USE struct error *parse_words(struct options_parser *parser)
{
	struct arguments *arguments = parser->arguments;
	const struct option *taker = NULL;

	vec_for_each(option, &parser->options.all)
		if (option->kind == OPTION_OPERAND)
			taker = option;
	for (const char *word; !arguments->wants_help && (word = *arguments->words);) {
		bool is_option = !arguments->after_dashes && word[0] == '-' && word[1];

		if (!is_option && !taker)
			return check_operand(parser, word);
		arguments->words++;
		if (!is_option && !taker->takes_files)
			arguments->after_dashes = false;
		if (is_option)
			TRY(parse_option(parser, word));
		else if (!parser->survey)
			TRY(taker->parse(parser->settings + taker->offset, word));
	}
	return NULL;
}

struct error *options_parse(const struct command *command, struct arguments *arguments,
			    void *settings)
{
	SCOPED(options_parser)
	parser = { .command = command, .arguments = arguments, .settings = settings };

	TRY(options_list(command->options, &parser.options));
	if (settings) {
		vec_for_each(held, &arguments->held)
			if (held->name)
				TRY(parse_name(&parser, held->name, held->value));
		arguments->held.count = 0;
	}
	arguments->after_dashes = false;
	return parse_words(&parser);
}

struct error *options_survey(const struct command *command, const struct arguments *arguments,
			     struct given_options *out)
{
	struct arguments copy = { .words = arguments->words };
	SCOPED(options_parser) parser = { .command = command, .arguments = &copy, .survey = out };

	TRY(options_list(command->options, &parser.options));
	vec_for_each(held, &arguments->held)
		TRY_ALLOC(vec_push(&out->all, (struct given_option){ .name = held->name,
								     .value = held->value }));

	AUTO(error) *error = parse_words(&parser);
	out->operands = error || copy.wants_help ? NULL : copy.words;
	return error && error->kind == ERROR_NO_MEMORY ? TAKE(error) : NULL;
}

struct error *options_give(const struct command *command, void *settings, const char *name,
			   const char *value)
{
	SCOPED(options_parser) parser = { .command = command };

	TRY(options_list(command->options, &parser.options));

	struct option_match match = match_name(&parser, name);
	if (!match.exact || match.option->kind == OPTION_REFUSED)
		return error_new(ERROR_UNSUPPORTED, "%s has no --%s", command->name, name);
	if (match.option->kind == OPTION_NUMBER)
		TRY(option_store(match.option, &(uint64_t){ 0 }, value, false));
	return option_store(match.option, (char *)settings + match.option->offset, value,
			    match.negated);
}
