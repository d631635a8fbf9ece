#include "events/syntax.h"

#include <ctype.h>

#include "base/text.h"
#include "events/probes.h"

enum { LONGEST_WORD = 512, MOST_TERMS = 64 };

#define NAME_MARKS "_-.$*?[]!+"

struct error *syntax_error(const char *text, size_t at, const char *format, ...)
{
	enum { BEFORE = 40, WIDTH = 72 };
	AUTO_FREE char *what = TEXT_FROM_ARGUMENTS(format);
	size_t first = at > BEFORE ? at - BEFORE : 0, length = strnlen(text + first, WIDTH);
	const char *cut = first ? "..." : "";
	char shown[WIDTH + 1] = "";

	TRY_ALLOC(what);
	/* One column for each byte, or the mark would stray. */
	for (size_t i = 0; i < length; i++)
		shown[i] = (char)(isprint((unsigned char)text[first + i]) ? text[first + i] : '?');
	return error_new(ERROR_USAGE, "%s\n%s%s%s\n%*s^ column %zu", what, cut, shown,
			 text[first + length] ? "..." : "", (int)(at - first + strlen(cut)), "",
			 at + 1);
}

static char peek(const struct event_scanner *scanner)
{
	return scanner->text[scanner->at];
}

static bool take(struct event_scanner *scanner, char wanted)
{
	bool found = peek(scanner) == wanted;

	scanner->at += found;
	return found;
}

static void skip_space(struct event_scanner *scanner)
{
	while (isspace((unsigned char)peek(scanner)))
		scanner->at++;
}

static void skip_word(struct event_scanner *scanner, const char *marks)
{
	while (isalnum((unsigned char)peek(scanner)) ||
	       (peek(scanner) && strchr(marks, peek(scanner))))
		scanner->at++;
}

static MUST_USE struct error *expected(const struct event_scanner *scanner, const char *what)
{
	return syntax_error(scanner->text, scanner->at, "expected %s%s", what,
			    peek(scanner) ? "" : ", but the text ends");
}

static MUST_USE struct error *copy_since(struct event_scanner *scanner, size_t start,
					 struct event_token *out)
{
	out->at = start;
	out->text = arena_copy(scanner->arena, scanner->text + start, scanner->at - start);
	TRY_ALLOC(out->text);
	return NULL;
}

static MUST_USE struct error *word_since(struct event_scanner *scanner, size_t start,
					 const char *what, struct event_token *out)
{
	if (scanner->at == start)
		return expected(scanner, what);
	if (scanner->at - start > LONGEST_WORD)
		return syntax_error(scanner->text, start, "%s may have at most %d characters", what,
				    LONGEST_WORD);
	return copy_since(scanner, start, out);
}

static MUST_USE struct error *scan_word(struct event_scanner *scanner, const char *marks,
					const char *what, struct event_token *out)
{
	size_t start = scanner->at;

	skip_word(scanner, marks);
	return word_since(scanner, start, what, out);
}

static MUST_USE struct error *scan_value(struct event_scanner *scanner, struct event_token *out)
{
	char quote = peek(scanner);

	if (!take(scanner, '\'') && !take(scanner, '"'))
		return scan_word(scanner, NAME_MARKS ":", "a value", out);

	size_t start = scanner->at;
	while (peek(scanner) != quote && (unsigned char)peek(scanner) >= ' ')
		scanner->at++;
	TRY(word_since(scanner, start, "a value", out));
	return take(scanner, quote) ? NULL : expected(scanner, "the closing quote");
}

struct error *scan_terms(struct event_scanner *scanner, struct term_list *out)
{
	struct event_term terms[MOST_TERMS];
	size_t count = 0;

	*out = (struct term_list){ 0 };
	skip_space(scanner);
	if (peek(scanner) == '/')
		return NULL;
	do {
		if (count == MOST_TERMS)
			return syntax_error(scanner->text, scanner->at,
					    "an event may have at most %d terms", MOST_TERMS);

		struct event_term *term = &terms[count++];
		*term = (struct event_term){ 0 };
		skip_space(scanner);
		TRY(scan_word(scanner, "_-.$", "a term", &term->name));
		if (take(scanner, '='))
			TRY(scan_value(scanner, &term->value));
		skip_space(scanner);
	} while (take(scanner, ','));

	out->items = arena_copy(scanner->arena, terms, count * sizeof(*terms));
	TRY_ALLOC(out->items);
	out->count = count;
	return NULL;
}

static MUST_USE struct error *scan_modifiers(struct event_scanner *scanner, struct event_token *out)
{
	if (!take(scanner, ':') && !isalpha((unsigned char)peek(scanner)))
		return NULL;
	return scan_word(scanner, "", "a modifier", out);
}

static MUST_USE struct error *scan_phrase(struct event_scanner *scanner,
					  struct event_clause *clause)
{
	struct event_phrase *phrase = vec_add(&clause->phrases);

	TRY_ALLOC(phrase);
	skip_space(scanner);

	size_t start = scanner->at;
	const char *text = scanner->text;
	if (probe_starts(text + start))
		scanner->at += probe_head_length(text + start);
	else
		skip_word(scanner, NAME_MARKS ":=");
	/* In "mem:0x1000/8:w" the slash brings a length, not terms. */
	if (text_starts(text + start, "mem:") && peek(scanner) == '/' &&
	    isdigit((unsigned char)text[scanner->at + 1])) {
		scanner->at++;
		skip_word(scanner, ":");
	}
	TRY(word_since(scanner, start, "an event", &phrase->head));
	if (take(scanner, '/')) {
		size_t inside = scanner->at;

		TRY(scan_terms(scanner, &phrase->terms));
		TRY(copy_since(scanner, inside, &phrase->inside));
		if (!take(scanner, '/'))
			return expected(scanner, "',' or the closing '/'");
		TRY(scan_modifiers(scanner, &phrase->modifiers));
	}
	TRY(copy_since(scanner, start, &phrase->whole));
	skip_space(scanner);
	return NULL;
}

static MUST_USE struct error *scan_group(struct event_scanner *scanner, struct event_clause *clause)
{
	clause->braced = true;
	do
		TRY(scan_phrase(scanner, clause));
	while (take(scanner, ','));
	if (!take(scanner, '}'))
		return expected(scanner, "',' or the closing '}'");
	TRY(scan_modifiers(scanner, &clause->modifiers));
	skip_space(scanner);
	return NULL;
}

struct error *scan_clause(struct event_scanner *scanner, struct event_clause *out)
{
	skip_space(scanner);

	size_t start = scanner->at;
	skip_word(scanner, "_-.");
	if (peek(scanner) == '{') {
		if (scanner->at > start)
			TRY(word_since(scanner, start, "a group's name", &out->name));
		scanner->at++;
		TRY(scan_group(scanner, out));
	} else {
		scanner->at = start;
		TRY(scan_phrase(scanner, out));
	}
	if (scanner_done(scanner))
		return NULL;
	if (!take(scanner, ','))
		return expected(scanner, "',' before the next event");
	return scanner_done(scanner) ? expected(scanner, "an event") : NULL;
}

bool scanner_done(const struct event_scanner *scanner)
{
	return !peek(scanner);
}
