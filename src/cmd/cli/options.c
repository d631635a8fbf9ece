#include "cmd/cli/options.h"

#include <inttypes.h>

#include "base/text.h"

enum { LONGEST_NAME = 64 };

struct options_parser {
	const struct syntax *syntax;
	struct option_list options;
	char **next;
	char *settings;
};

void option_list_release(struct option_list *list)
{
	vec_release(&list->all);
}

static void options_parser_release(struct options_parser *parser)
{
	option_list_release(&parser->options);
}

static bool expand(struct option_list *list, const struct option *table, size_t offset)
{
	for (; table->kind != OPTION_END; table++) {
		struct option option = *table;

		option.offset += offset;
		if (option.kind == OPTION_TABLE ? !expand(list, option.table, option.offset)
						: !vec_push(&list->all, option))
			return false;
	}
	return true;
}

struct error *options_list(const struct syntax *syntax, struct option_list *out)
{
	TRY_ALLOC(expand(out, syntax->options, 0));
	/* Of two options with one letter, the later has it. */
	vec_for_each(option, &out->all)
		for (struct option *earlier = out->all.items; earlier < option; earlier++)
			if (earlier->letter == option->letter)
				earlier->letter = 0;
	return NULL;
}

static bool is_not_built(const struct syntax *syntax, const char *spelling)
{
	size_t length = strlen(spelling);

	for (const char *at = syntax->not_built; at && *at; at += strspn(at, " ")) {
		size_t word = strcspn(at, " ");

		if (word == length && strncmp(at, spelling, length) == 0)
			return true;
		at += word;
	}
	return false;
}

static MUST_USE struct error *with_help_hint(const struct syntax *syntax, struct error *error)
{
	if (!syntax->name)
		return error_explain(error, "'tacho --help' lists the options.");
	return error_explain(error, "'tacho %s --help' lists the options.", syntax->name);
}

static MUST_USE struct error *refuse(const struct options_parser *parser, const char *spelling,
				     bool not_built)
{
	const struct syntax *syntax = parser->syntax;

	if (not_built)
		return with_help_hint(
			syntax,
			error_new(ERROR_USAGE, "perf's option %s is not built yet", spelling));

	struct error *error = error_new(ERROR_USAGE, "unknown option %s", spelling);
	struct suggestion near = { .typed = spelling + strspn(spelling, "-") };
	vec_for_each(option, &parser->options.all)
		if (option->name && strlen(near.typed) > 1)
			suggestion_offer(&near, option->name);
	if (near.best)
		error = error_explain(error, "Did you mean --%s?", near.best);
	return with_help_hint(syntax, error);
}

static MUST_USE struct error *refuse_word(const struct options_parser *parser, const char *word)
{
	struct error *error = error_new(ERROR_USAGE, "unexpected word '%s'", word);

	vec_for_each(option, &parser->options.all)
		if (option->name && text_equal(option->name, "input") && !access(word, F_OK))
			return error_explain(error, "To read that file, put -i before it.");
	return with_help_hint(parser->syntax, error);
}

static MUST_USE struct error *store(const struct option *option, void *field, const char *value,
				    bool negated)
{
	uint64_t number;

	switch (option->kind) {
	case OPTION_FLAG:
		*(bool *)field = !negated;
		return NULL;
	case OPTION_TEXT:
		*(const char **)field = value;
		return NULL;
	case OPTION_NUMBER:
		if (!value || !text_to_u64(value, &number) || number < option->least ||
		    number > option->most)
			return error_new(ERROR_USAGE,
					 "'%s' is not a whole number from %" PRIu64 " to %" PRIu64,
					 value ? value : "", option->least, option->most);
		*(uint64_t *)field = number;
		return NULL;
	default:
		return option->parse(field, value);
	}
}

/* `value` is what was attached to the option's own word, if anything. */
static MUST_USE struct error *apply(struct options_parser *parser, const struct option *option,
				    const char *spelling, const char *value, bool negated)
{
	const char *following = *parser->next;

	if (!option->value_name && value)
		return error_new(ERROR_USAGE, "%s takes no value", spelling);
	if (option->value_name && option->value_name[0] != '=' && !value) {
		if (option->kind != OPTION_CALL_MAYBE && !following)
			return with_help_hint(parser->syntax,
					      error_new(ERROR_USAGE, "%s needs a value: %s",
							spelling, option->value_name));
		if (option->kind != OPTION_CALL_MAYBE || (following && following[0] != '-'))
			value = *parser->next++;
	}

	struct error *error = store(option, parser->settings + option->offset, value, negated);
	return error ? error_context(error, "%s", spelling) : NULL;
}

struct match {
	const struct option *option, *rival;
	bool negated, exact;
};

static void offer(struct match *match, const struct option *option, const char *name,
		  const char *typed, bool negated)
{
	if (match->exact || !*typed || !text_starts(name, typed))
		return;
	if (text_equal(name, typed))
		*match = (struct match){ .option = option, .negated = negated, .exact = true };
	else if (!match->option)
		*match = (struct match){ .option = option, .negated = negated };
	else if (match->option->offset != option->offset || match->option->parse != option->parse)
		match->rival = option;
}

static struct match match_name(const struct options_parser *parser, const char *typed)
{
	struct match match = { 0 };

	vec_for_each(option, &parser->options.all) {
		if (!option->name)
			continue;
		offer(&match, option, option->name, typed, false);
		if (option->kind != OPTION_FLAG)
			continue;
		if (text_starts(option->name, "no-"))
			offer(&match, option, option->name + strlen("no-"), typed, true);
		else if (text_starts(typed, "no-"))
			offer(&match, option, option->name, typed + strlen("no-"), true);
	}
	return match;
}

static MUST_USE struct error *parse_name(struct options_parser *parser, const char *word)
{
	const char *equals = strchr(word, '=');
	AUTO_FREE char *spelling = strndup(word, MIN(strcspn(word, "="), LONGEST_NAME));
	TRY_ALLOC(spelling);

	const char *typed = spelling + strlen("--");
	struct match match = match_name(parser, typed);
	if (!match.exact) {
		AUTO_FREE char *opposite = text_starts(typed, "no-")
						   ? text_format("--%s", typed + strlen("no-"))
						   : text_format("--no-%s", typed);
		TRY_ALLOC(opposite);

		bool not_built = is_not_built(parser->syntax, spelling) ||
				 is_not_built(parser->syntax, opposite);
		if (not_built || !match.option)
			return refuse(parser, spelling, not_built);
	}
	if (match.rival)
		return error_new(ERROR_USAGE, "%s could be --%s or --%s; spell it out", spelling,
				 match.option->name, match.rival->name);
	return apply(parser, match.option, spelling, equals ? equals + 1 : NULL, match.negated);
}

static MUST_USE struct error *parse_letters(struct options_parser *parser, const char *word)
{
	/* "-stdio" would otherwise be read as "-s tdio". */
	if (strlen(word) > 3 && match_name(parser, word + 1).exact)
		return error_explain(error_new(ERROR_USAGE, "unknown option %s", word),
				     "Did you mean -%s?", word);

	for (const char *at = word + 1; *at; at++) {
		const char spelling[] = { '-', *at, '\0' };
		const struct option *found = NULL;

		vec_for_each(option, &parser->options.all)
			if (option->letter == *at)
				found = option;
		if (!found)
			return refuse(parser, spelling, is_not_built(parser->syntax, spelling));
		if (found->value_name)
			return apply(parser, found, spelling, at[1] ? at + 1 : NULL, false);
		TRY(apply(parser, found, spelling, NULL, false));
	}
	return NULL;
}

struct error *options_parse(const struct syntax *syntax, char **arguments, void *settings,
			    struct parsed *out)
{
	SCOPED(options_parser)
	parser = { .syntax = syntax, .next = arguments, .settings = settings };

	*out = (struct parsed){ 0 };
	TRY(options_list(syntax, &parser.options));
	while (*parser.next && parser.next[0][0] == '-' && parser.next[0][1]) {
		const char *word = *parser.next++;

		if (text_equal(word, "--"))
			break;
		if (text_equal(word, "-h") || text_equal(word, "--help")) {
			out->wants_help = true;
			return NULL;
		}
		TRY(word[1] == '-' ? parse_name(&parser, word) : parse_letters(&parser, word));
	}

	bool after_dashes = parser.next > arguments && text_equal(parser.next[-1], "--");
	if (*parser.next && !syntax->takes_operands && !(syntax->takes_command && after_dashes))
		return refuse_word(&parser, *parser.next);
	out->operands = parser.next;
	return NULL;
}

void option_spell_value(const struct option *option, struct buffer *out)
{
	if (option->value_name && option->value_name[0] == '=')
		buffer_printf(out, "[%s]", option->value_name);
	else if (option->value_name)
		buffer_printf(out, option->kind == OPTION_CALL_MAYBE ? " [%s]" : " %s",
			      option->value_name);
}

static void describe_option(const struct option *option, struct buffer *out)
{
	enum { HELP_COLUMN = 30 };
	size_t start = out->size;

	if (option->letter)
		buffer_printf(out, "  -%c%s", option->letter, option->name ? ", " : "");
	else
		buffer_text(out, "      ");
	if (option->name)
		buffer_printf(out, "--%s", option->name);
	option_spell_value(option, out);

	size_t used = out->size - start;
	if (used + 2 > HELP_COLUMN) {
		buffer_char(out, '\n');
		used = 0;
	}
	buffer_repeat(out, ' ', HELP_COLUMN - used);
	for (const char *at = option->help; *at; at++) {
		buffer_char(out, *at);
		if (*at == '\n')
			buffer_repeat(out, ' ', HELP_COLUMN);
	}
	buffer_char(out, '\n');
}

void options_describe(const struct syntax *syntax, struct buffer *out)
{
	SCOPED(option_list) list = { 0 };
	AUTO(error) *error = options_list(syntax, &list);

	out->failed |= !!error;
	vec_for_each(option, &list.all)
		if (option_is_shown(option))
			describe_option(option, out);
}

void options_help(const struct syntax *syntax, struct buffer *out)
{
	buffer_printf(out, "usage: tacho %s %s\n\n%s.\n\nOptions:\n", syntax->name, syntax->usage,
		      syntax->summary);
	options_describe(syntax, out);
	buffer_printf(out, "\nExamples:\n%s", syntax->examples);
}
