#include "tracefmt/lexer.h"

#include "tracefmt/types.h"

static const char *skip_space(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

/* Where the quoted text ends, or NULL if it never does. */
static const char *skip_quoted(const char *text)
{
	char quote = *text++;

	for (; *text != quote; text++)
		if (!*text || (*text == '\\' && !*++text))
			return NULL;
	return text + 1;
}

static size_t sign_length(const char *text)
{
	static const char pairs[] = "-><<>><=>===!=&&||";

	for (const char *pair = pairs; *pair; pair += 2)
		if (text[0] == pair[0] && text[1] == pair[1])
			return 2;
	return 1;
}

struct trace_token token_at(const char *text)
{
	const char *start = skip_space(text), *end = start, *further;
	enum trace_token_kind kind;

	if (!*start) {
		kind = TOKEN_END;
	} else if (is_name_character(*start)) {
		kind = *start >= '0' && *start <= '9' ? TOKEN_NUMBER : TOKEN_NAME;
		while (is_name_character(*end))
			end++;
	} else if ((*start == '"' || *start == '\'') && (further = skip_quoted(start))) {
		kind = *start == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
		do
			end = further;
		while (kind == TOKEN_STRING && *skip_space(end) == '"' &&
		       (further = skip_quoted(skip_space(end))));
	} else {
		kind = TOKEN_SIGN;
		end += sign_length(start);
	}
	return (struct trace_token){ .kind = kind, .text = start, .length = (size_t)(end - start) };
}

bool token_is(struct trace_token token, const char *text)
{
	return strlen(text) == token.length && memcmp(token.text, text, token.length) == 0;
}

static uint8_t escaped(char letter)
{
	static const char letters[] = { 'n', 't', 'r', '0' }, meanings[] = "\n\t\r\0";
	const char *found = memchr(letters, letter, sizeof(letters));

	return (uint8_t)(found ? meanings[found - letters] : letter);
}

struct bytes token_unquote(struct trace_token token, struct arena *arena)
{
	uint8_t *text = arena_alloc(arena, token.length + 1);
	size_t size = 0;
	bool inside = false;

	for (size_t at = 0; text && at < token.length; at++) {
		if (token.text[at] == token.text[0])
			inside = !inside;
		else if (token.text[at] == '\\')
			text[size++] = escaped(token.text[++at]);
		else if (inside)
			text[size++] = (uint8_t)token.text[at];
	}
	return (struct bytes){ text, size };
}
