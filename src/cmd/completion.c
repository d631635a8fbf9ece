#include "cmd/completion.h"

#include <ctype.h>

#include "analysis/profile/keys.h"
#include "base/text.h"
#include "cmd/commands.h"
#include "count/inventory.h"

#define LOWER_WORD "abcdefghijklmnopqrstuvwxyz0123456789-"

struct completion {
	const struct command *command;
	struct option_list options;
	const char *typed; /* what candidates must start with */
	struct buffer *out;
};

DEFINE_RELEASE(completion, option_list, options)

/* A spelling that is taken keeps its meaning. */
static MUST_USE struct error *borrow(struct option_list *options, struct option extra)
{
	vec_for_each(own, &options->all) {
		if (own->letter == extra.letter)
			extra.letter = 0;
		if (own->name && extra.name && text_equal(own->name, extra.name))
			extra.name = NULL;
	}
	TRY_ALLOC(vec_push(&options->all, extra));
	return NULL;
}

static MUST_USE struct error *enter(struct completion *completion, const struct command *command)
{
	SCOPED(option_list) borrowed = { 0 };

	completion->command = command;
	completion->options.all.count = 0;
	TRY(options_list(command->options, &completion->options));
	if (command->other_form)
		TRY(options_list(command->other_form, &borrowed));
	vec_for_each(extra, &borrowed.all)
		TRY(borrow(&completion->options, *extra));
	return NULL;
}

static void begin(struct completion *completion, const char *kind, const char *word,
		  const char *typed)
{
	completion->typed = typed;
	buffer_printf(completion->out, "%s %td\n", kind, typed - word);
}

static void offer_part(const struct completion *completion, const char *text, size_t length,
		       const char *meaning)
{
	if (strlen(completion->typed) > length || !text_starts(text, completion->typed))
		return;
	buffer_printable(completion->out, text, length);
	buffer_char(completion->out, '\t');
	if (meaning)
		buffer_printable(completion->out, meaning, strcspn(meaning, "\n"));
	buffer_char(completion->out, '\n');
}

static void offer(const struct completion *completion, const char *text, const char *meaning)
{
	if (text)
		offer_part(completion, text, strlen(text), meaning);
}

/* In a usage or a value's name, capitals are to be filled in; small words are literal. */
static const char *next_literal(const char *at, size_t *length)
{
	for (; *at; at += MAX(*length, 1)) {
		*length = strcspn(at, " |[],.=");
		if (islower((unsigned char)*at) && strspn(at, LOWER_WORD) == *length)
			return at;
	}
	return NULL;
}

static bool has_literal(const char *form, const char *word)
{
	for (size_t length = 0; (form = next_literal(form, &length)); form += length)
		if (strlen(word) == length && text_starts(form, word))
			return true;
	return false;
}

static void offer_literals(const struct completion *completion, const char *form)
{
	for (size_t length = 0; (form = next_literal(form, &length)); form += length)
		offer_part(completion, form, length, NULL);
}

/* Only those that open here. */
static MUST_USE struct error *offer_events(const struct completion *completion, bool metrics)
{
	static const char *const events_only[] = { "hw", "sw", "cache", "pmu", "tracepoint", NULL };
	static const char *const metrics_only[] = { "metricgroup", NULL };
	const struct system system = system_here(NULL);
	SCOPED(event_list) list = { .system = &system };
	SCOPED(inventory) inventory = { 0 };
	SCOPED(notes) unsaid = { 0 };
	const struct inventory_query query = { .words = (char **)(metrics ? metrics_only
									  : events_only) };

	TRY(inventory_take(&list, &query, &inventory, &unsaid));
	vec_for_each(item, &inventory.items) {
		if (item->availability == DOES_NOT_OPEN)
			continue;
		offer(completion, item->entry.name, item->entry.description);
		offer(completion, item->entry.alias, item->entry.description);
	}
	return NULL;
}

/* `value` lies in `word`. In a list, only the last item is completed. */
static MUST_USE struct error *complete_value(struct completion *completion,
					     const struct option *option, const char *word,
					     const char *value)
{
	const char *form = option->value_name;
	const char *kind = strstr(form, "FILE") || strstr(form, "PROGRAM") ? "files"
			   : strstr(form, "DIR")			   ? "folders"
			   : strstr(form, "USER")			   ? "users"
									   : "words";

	if (text_equal(kind, "words") && !option->words)
		for (const char *joint; (joint = strpbrk(value, ",{"));)
			value = joint + 1;
	begin(completion, kind, word, value);
	offer_literals(completion, form);
	for (const struct option_word *each = option->words; each && each->text; each++)
		if (!each->is_alias)
			offer(completion, each->text, NULL);
	for (const struct sort_key *key = sort_key_table; text_starts(form, "KEY") && key->name;
	     key++)
		offer(completion, key->name, NULL);
	if (text_starts(form, "EVENT") || text_starts(form, "METRIC"))
		return offer_events(completion, *form == 'M');
	return NULL;
}

/* The option in the word that takes a value, if any. *attached is that value, or NULL. */
static const struct option *option_with_value(const struct completion *completion, const char *word,
					      const char **attached)
{
	size_t length = strcspn(word, "=");

	*attached = word[length] ? word + length + 1 : NULL;
	vec_for_each(option, &completion->options.all)
		if (word[1] == '-' && option->name && strlen(option->name) == length - 2 &&
		    text_starts(word + 2, option->name))
			return option->value_name ? option : NULL;
	for (const char *at = word + 1; *at && *at != '-'; at++) {
		const struct option *option = option_with_letter(&completion->options, *at);

		*attached = at[1] ? at + 1 : NULL;
		if (option && option->value_name)
			return option;
	}
	return NULL;
}

static MUST_USE struct error *complete_option(struct completion *completion, const char *word)
{
	const char *attached;
	const struct option *valued = option_with_value(completion, word, &attached);

	if (valued && attached)
		return complete_value(completion, valued, word, attached);
	begin(completion, "words", word, word);
	vec_for_each(option, &completion->options.all) {
		AUTO_FREE char *name = option->name ? text_format("--%s", option->name) : NULL;

		if (option->help && option->letter)
			offer(completion, (const char[]){ '-', option->letter, '\0' },
			      option->help);
		if (option->help)
			offer(completion, name, option->help);
	}
	offer(completion, "--help", "show the options and examples");
	return NULL;
}

static bool runs_a_program(const struct command *command)
{
	const char *usage = command->usage;

	return command->name && (strstr(usage, "COMMAND") || strstr(usage, "PROGRAM"));
}

static MUST_USE struct error *complete_operand(struct completion *completion, const char *word,
					       size_t index)
{
	const struct command *command = completion->command;
	const char *usage = command->usage;

	completion->typed = word;
	if (runs_a_program(command))
		buffer_printf(completion->out, "command %zu\n", index);
	else
		begin(completion, strstr(usage, "FILE") ? "files" : "words", word, word);
	for (const struct command *const *each = command->subcommands; each && *each; each++)
		if (!has_literal(usage, command_word(*each)))
			offer(completion, command_word(*each), (*each)->summary);
	offer_literals(completion, usage);
	if (!command->name)
		offer(completion, "help", "Show a command's options and examples");
	return command == &command_list ? offer_events(completion, false) : NULL;
}

struct error *complete_words(const struct command *root, char **words, struct buffer *out)
{
	SCOPED(completion) completion = { .out = out };
	const struct option *awaiting = NULL;
	size_t i = 0;

	if (!words[0])
		return error_new(ERROR_USAGE, "--complete needs the word that is being typed");
	TRY(enter(&completion, root));
	for (; words[i + 1]; i++) {
		const char *word = words[i], *attached;
		const struct command *command = completion.command,
				     *inner = subcommand_named(command, word);

		if (TAKE(awaiting))
			continue;
		if (inner) {
			TRY(enter(&completion, inner));
		} else if (word[0] == '-' && word[1] && !text_equal(word, "--")) {
			awaiting = option_with_value(&completion, word, &attached);
			if (awaiting && (attached || option_value_is_optional(awaiting)))
				awaiting = NULL;
		} else if (runs_a_program(command) && !has_literal(command->usage, word)) {
			buffer_printf(out, "command %zu\n", i + text_equal(word, "--"));
			return NULL;
		}
	}
	if (awaiting)
		return complete_value(&completion, awaiting, words[i], words[i]);
	return words[i][0] == '-' ? complete_option(&completion, words[i])
				  : complete_operand(&completion, words[i], i);
}
