#include "dynevent/syntax.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/text.h"

#define SPACES " \t\n"
enum { LONGEST_TEXT = 4096, DEEPEST_FILTER = 64 };

static size_t identifier_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return isdigit((unsigned char)*text) ? 0 : length;
}

static MUST_USE struct error *check_name(const char *name)
{
	size_t length = identifier_length(name);

	if (length && !name[length] && length <= DYNEVENT_LONGEST_NAME)
		return NULL;
	return error_new(ERROR_USAGE,
			 "'%s' cannot be a name\nThe kernel takes up to %d letters, digits and "
			 "underscores, and no digit first.",
			 name, DYNEVENT_LONGEST_NAME);
}

/* A control character could end a line of tracefs, and begin another. */
static MUST_USE struct error *check_text(const char *text)
{
	if (strlen(text) > LONGEST_TEXT)
		return error_new(ERROR_LIMIT, "a probe may have at most %d characters",
				 LONGEST_TEXT);
	for (; *text; text++)
		if (iscntrl((unsigned char)*text) && !strchr(SPACES, *text))
			return error_new(ERROR_USAGE, "a probe cannot hold a control character");
	return NULL;
}

/* Up to the next separator that has no backslash. "::" belongs to the name. */
static MUST_USE struct error *take_name(const char **at, struct arena *arena, const char **out)
{
	char *name = arena_alloc(arena, strlen(*at) + 1), *end = name;

	TRY_ALLOC(name);
	while (**at && (!strchr("@:+%;", **at) || text_starts(*at, "::"))) {
		if (**at == ':')
			*end++ = *(*at)++;
		else if (**at == '\\' && (*at)[1])
			++*at;
		*end++ = *(*at)++;
	}
	*out = name;
	return *name ? NULL : error_new(ERROR_USAGE, "the name of a function or file is missing");
}

static MUST_USE struct error *take_number(const char **at, uint64_t *out)
{
	char *end = NULL;

	if (isdigit((unsigned char)**at))
		*out = strtoull(*at, &end, text_starts(*at, "0x") ? 16 : 10);
	if (!end || *out > INT32_MAX)
		return error_new(ERROR_USAGE, "'%s' is not a line number or an offset", *at);
	*at = end;
	return NULL;
}

static bool take(const char **at, const char *word)
{
	if (!text_starts(*at, word))
		return false;
	*at += strlen(word);
	return true;
}

/* NAME[@FILE][:LINE][@FILE]. A name with a dot and a line, but no other file, is a file's. */
static MUST_USE struct error *take_place(const char **at, struct arena *arena,
					 struct source_point *out)
{
	TRY(take_name(at, arena, &out->function));
	if (take(at, "@"))
		TRY(take_name(at, arena, &out->file));
	if (!take(at, ":"))
		return NULL;
	TRY(take_number(at, &out->line));
	if (!out->file && take(at, "@"))
		TRY(take_name(at, arena, &out->file));
	if (!out->file && strpbrk(out->function, "./"))
		out->file = TAKE(out->function);
	return NULL;
}

static MUST_USE struct error *parse_point(const char *at, struct arena *arena,
					  struct source_point *out)
{
	if (*at == '%' || (text_starts(at, "sdt_") && strchr(at, ':')))
		return error_new(ERROR_UNSUPPORTED,
				 "probes on static markers are not built\nA marker needs no "
				 "definition: use -e sdt:FILE:PROVIDER:NAME.");
	TRY(take_place(&at, arena, out));
	if (out->function && !out->line) {
		if (take(&at, "+"))
			TRY(take_number(&at, &out->offset));
		else
			out->is_return = take(&at, "%return");
		if (!out->file && take(&at, "@"))
			TRY(take_name(&at, arena, &out->file));
	}
	if (!out->line && !out->offset && !out->is_return && at[0] == ';' && at[1]) {
		out->pattern = at + 1;
		if (out->function && !out->file && strpbrk(out->function, "./"))
			out->file = TAKE(out->function);
		return NULL;
	}
	if (*at)
		return error_new(ERROR_USAGE,
				 "'%s' cannot stand here\nA probe point is FILE:LINE, or FUNCTION "
				 "with at most one of :LINE, +OFFSET, ;PATTERN and %%return.",
				 at);
	return NULL;
}

static MUST_USE struct error *take_identifier(const char **at, struct arena *arena,
					      const char **out)
{
	size_t length = identifier_length(*at);

	if (!length)
		return error_new(ERROR_USAGE, "a variable or member must be named at '%s'", *at);
	TRY_ALLOC(*out = arena_copy(arena, *at, length));
	*at += length;
	return NULL;
}

static MUST_USE struct error *take_step(const char **at, struct arena *arena,
					struct access_step *out)
{
	if (take(at, "[")) {
		bool negative = take(at, "-");
		uint64_t index = 0;

		TRY(take_number(at, &index));
		out->kind = ACCESS_INDEX;
		out->index = negative ? -(int64_t)index : (int64_t)index;
		return take(at, "]") ? NULL : error_new(ERROR_USAGE, "a ']' is missing");
	}
	if (take(at, "."))
		out->kind = ACCESS_DOT;
	else if (!take(at, "->"))
		return error_new(ERROR_USAGE,
				 "'%s' cannot follow a variable\nUse ->MEMBER, .MEMBER or [INDEX].",
				 *at);
	return take_identifier(at, arena, &out->member);
}

static MUST_USE struct error *parse_argument(char *word, struct arena *arena,
					     struct fetch_request *out)
{
	TRY_ALLOC(out->text = arena_text(arena, word));
	if (strchr(word, '=')) {
		out->name = strsep(&word, "=");
		TRY(check_name(out->name));
	}
	if (text_ends(word, "@user") && identifier_length(word)) {
		word[strlen(word) - strlen("@user")] = '\0';
		out->in_user_memory = true;
	}

	const char *at = strsep(&word, ":");
	out->type = word;
	if (out->type && !*out->type)
		return error_new(ERROR_USAGE, "a type must follow the ':' in '%s'", out->text);
	if (*at && strchr("%$@+-\\", *at)) {
		out->raw = at;
		return NULL;
	}
	TRY(take_identifier(&at, arena, &out->variable));
	TRY_ALLOC(out->steps = arena_array(arena, strlen(at) / 2 + 1, sizeof(*out->steps)));
	while (*at)
		TRY(take_step(&at, arena, &out->steps[out->step_count++]));
	return NULL;
}

static MUST_USE struct error *parse_head(char *word, struct arena *arena,
					 struct dynevent_request *out)
{
	size_t length = strcspn(word, "=;@+%\\");

	if (word[length] == '=') {
		char *event = strsep(&word, "=");

		if (strchr(event, ':')) {
			out->group = strsep(&event, ":");
			TRY(check_name(out->group));
		}
		out->event = event;
		TRY(check_name(event));
	}
	return parse_point(word, arena, &out->point);
}

struct error *dynevent_request_parse(const char *text, struct arena *arena,
				     struct dynevent_request *out)
{
	char *rest = NULL, *copy = NULL, *word = NULL;

	*out = (struct dynevent_request){ 0 };
	TRY(check_text(text));
	TRY_ALLOC(copy = arena_text(arena, text));
	if (!(word = strtok_r(copy, SPACES, &rest)))
		return error_new(ERROR_USAGE, "the probe point is missing");
	TRY(parse_head(word, arena, out));
	TRY_ALLOC(out->arguments =
			  arena_array(arena, DYNEVENT_MOST_ARGUMENTS, sizeof(*out->arguments)));
	while ((word = strtok_r(NULL, SPACES, &rest))) {
		if (out->argument_count == DYNEVENT_MOST_ARGUMENTS)
			return error_new(ERROR_LIMIT, "a probe may have at most %d arguments",
					 DYNEVENT_MOST_ARGUMENTS);
		TRY(parse_argument(word, arena, &out->arguments[out->argument_count++]));
	}
	if (out->point.is_return && dynevent_request_names_variables(out))
		return error_new(ERROR_USAGE, "a function's variables are gone when it returns\n"
					      "Use $retval, or probe its last line.");
	return NULL;
}

bool fetch_request_is_many(const struct fetch_request *request)
{
	return request->raw && text_has_word("$vars $params", request->raw);
}

bool dynevent_request_names_variables(const struct dynevent_request *request)
{
	for (size_t i = 0; i < request->argument_count; i++)
		if (request->arguments[i].variable || fetch_request_is_many(&request->arguments[i]))
			return true;
	return false;
}

struct error *source_range_parse(const char *text, struct arena *arena, struct source_range *out)
{
	struct source_point *first = &out->first;

	*out = (struct source_range){ .last = UINT64_MAX };
	TRY(check_text(text));
	TRY(take_place(&text, arena, first));
	if (!first->file && strpbrk(first->function, "./"))
		first->file = TAKE(first->function);
	if (take(&text, "-")) {
		TRY(take_number(&text, &out->last));
	} else if (take(&text, "+")) {
		TRY(take_number(&text, &out->last));
		if (!out->last)
			return error_new(ERROR_USAGE, "the range has no lines");
		out->last += first->line - 1;
	}
	if (*text || out->last < first->line)
		return error_new(ERROR_USAGE, "this is no range of lines\nGive FUNCTION or FILE, "
					      "and then :FIRST, :FIRST-LAST or :FIRST+COUNT.");
	return NULL;
}

struct filter_scan {
	const char *at, *name;
	unsigned depth;
	bool broken;
};

static bool take_sign(struct filter_scan *scan, const char *sign)
{
	scan->at += strspn(scan->at, SPACES);
	return take(&scan->at, sign);
}

static bool scan_pattern(struct filter_scan *scan)
{
	char pattern[LONGEST_TEXT + 1];
	size_t length = strcspn(scan->at, SPACES "&|()");

	scan->broken |= !length || length > LONGEST_TEXT;
	if (scan->broken)
		return false;
	*(char *)mempcpy(pattern, scan->at, length) = '\0';
	scan->at += length;
	return fnmatch(pattern, scan->name, 0) == 0;
}

static bool scan_alternatives(struct filter_scan *scan);

static bool scan_operand(struct filter_scan *scan)
{
	bool negated = false;

	while (take_sign(scan, "!"))
		negated = !negated;
	if (!take_sign(scan, "("))
		return scan_pattern(scan) != negated;
	scan->broken |= ++scan->depth > DEEPEST_FILTER;

	bool passes = !scan->broken && scan_alternatives(scan);
	scan->broken |= !take_sign(scan, ")");
	scan->depth--;
	return passes != negated;
}

static bool scan_alternatives(struct filter_scan *scan)
{
	bool any = false;

	do {
		bool all = true;
		do
			all &= scan_operand(scan);
		while (take_sign(scan, "&"));
		any |= all;
	} while (take_sign(scan, "|"));
	return any;
}

struct error *name_filter_check(const char *filter)
{
	struct filter_scan scan = { .at = filter, .name = "" };

	(void)scan_alternatives(&scan);
	if (!scan.broken && !*scan.at)
		return NULL;
	return error_new(ERROR_USAGE,
			 "'%s' is not a filter\nJoin patterns with !, & and |, and group them in "
			 "parentheses.",
			 filter);
}

bool name_filter_passes(const char *filter, const char *name)
{
	return scan_alternatives(&(struct filter_scan){ .at = filter, .name = name });
}
