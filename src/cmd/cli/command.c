#include "cmd/cli/command.h"

#include "base/text.h"

const char *command_word(const struct command *command)
{
	const char *space = strrchr(command->syntax.name, ' ');

	return space ? space + 1 : command->syntax.name;
}

const struct command *subcommand_named(const struct command *command, const char *word)
{
	for (const struct command *const *each = command->subcommands; each && *each; each++)
		if (text_equal(command_word(*each), word))
			return *each;
	return NULL;
}

struct error *command_parse(const struct command *command, const struct invocation *invocation,
			    void *settings, char ***operands)
{
	SCOPED(buffer) help = { 0 };
	struct parsed parsed;

	TRY(options_parse(&command->syntax, invocation->arguments, settings, &parsed));
	*operands = parsed.operands;
	if (!parsed.wants_help)
		return NULL;
	options_help(&command->syntax, &help);
	return print_paged(invocation, &help);
}

bool command_abbreviated(const char *word, const char *name)
{
	return word && strlen(word) >= strlen("rec") && text_starts(name, word);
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
	return error_explain(error, "Did you mean '%s %s'?", command->syntax.name, near.best);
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
