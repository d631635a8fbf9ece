#include "cmd/cli/command.h"

#include "base/text.h"
#include "cmd/cli/config_keys.h"
#include "cmd/cli/help.h"

const char *command_word(const struct command *command)
{
	const char *space = strrchr(command->name, ' ');

	return space ? space + 1 : command->name;
}

const struct command *subcommand_named(const struct command *command, const char *word)
{
	for (const struct command *const *each = command->subcommands; each && *each; each++)
		if (text_equal(command_word(*each), word))
			return *each;
	return NULL;
}

struct error *command_run(const struct command *command, struct invocation *invocation)
{
	invocation->command = command;

	AUTO(error) *error = command->run(invocation);
	bool helped = error && error->kind == ERROR_USAGE && invocation->arguments.wants_help;
	return helped ? NULL : TAKE(error);
}

struct error *parse_arguments_as(const struct command *command, struct invocation *invocation,
				 void *settings)
{
	SCOPED(buffer) help = { 0 };

	TRY(config_parse_options(command, invocation, settings));
	if (!invocation->arguments.wants_help)
		return NULL;
	help_of_command(command, &help);
	TRY(print_paged(invocation, &help));
	return error_new(ERROR_USAGE, "only help was asked for");
}

struct error *parse_arguments(struct invocation *invocation, void *settings)
{
	return parse_arguments_as(invocation->command, invocation, settings);
}

bool command_abbreviated(const char *word, const char *name)
{
	return word && strlen(word) >= strlen("rec") && text_starts(name, word);
}

const struct command *subcommand_take(struct invocation *invocation)
{
	for (const struct command *const *each = invocation->command->subcommands; *each; each++)
		if (command_abbreviated(*invocation->arguments.words, command_word(*each))) {
			invocation->arguments.words++;
			return *each;
		}
	return NULL;
}

struct error *subcommand_run(struct invocation *invocation, const char *choices)
{
	const struct command *parent = invocation->command, *chosen = subcommand_take(invocation);

	if (chosen)
		return command_run(chosen, invocation);

	struct error *error = error_new(ERROR_USAGE, "%s is followed by %s", parent->name, choices);
	return error_explain(command_suggest(parent, *invocation->arguments.words, NULL, error),
			     "'tacho %s --help' has examples.", parent->name);
}

struct error *command_suggest(const struct command *command, const char *word, const char *further,
			      struct error *error)
{
	struct suggestion near = { .typed = word ?: "" };

	for (const struct command *const *each = command->subcommands; *each; each++)
		suggestion_offer(&near, command_word(*each));
	if (further)
		suggestion_offer(&near, further);
	if (!near.best)
		return error;
	return error_explain(error, "Did you mean '%s %s'?", command->name, near.best);
}

void say(const char *format, ...)
{
	static const char fallback[] = "tacho: out of memory\n";
	AUTO_FREE char *text = TEXT_FROM_ARGUMENTS(format);
	SCOPED(buffer) out = { 0 };

	for (const char *line = text; line;) {
		size_t length = strcspn(line, "\n");

		buffer_text(&out, line == text ? "tacho: " : "  ");
		buffer_printable(&out, line, length);
		buffer_char(&out, '\n');
		line = line[length] ? line + length + 1 : NULL;
	}
	/* If standard error fails, there is nowhere left to say so. */
	if (text && !out.failed)
		error_free(buffer_write(&out, STDERR_FILENO, "standard error"));
	else
		error_free(write_all(STDERR_FILENO, fallback, strlen(fallback), "standard error"));
}

void say_line(const char *line)
{
	say("%s", line);
}

void say_notes(struct notes *notes)
{
	vec_for_each(text, &notes->texts)
		say("%s", *text);
	if (notes->incomplete)
		say("a further note was lost for lack of memory");
	notes_release(notes);
}

struct error *print(struct buffer *text)
{
	return buffer_write(text, STDOUT_FILENO, "standard output");
}

struct error *print_paged(const struct invocation *invocation, struct buffer *text)
{
	if (text->size)
		terminal_page(invocation->terminal);
	return print(text);
}
