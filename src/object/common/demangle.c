#include "object/common/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/buffer.h"
#include "base/text.h"

/* The demanglers use stack in proportion to the name, and back-references multiply the output. */
enum { LONGEST_NAME = 8 * 1024, LONGEST_RESULT = 64 * 1024 };

struct output {
	struct buffer *text;
	jmp_buf too_long;
};

typedef int demangler(const char *name, int options, demangle_callbackref emit, void *context);

static void emit(const char *piece, size_t length, void *context)
{
	struct output *output = context;

	/* The only way to stop them. They hold no heap memory while they print plain names. */
	if (output->text->size + length > LONGEST_RESULT)
		longjmp(output->too_long, 1);
	buffer_add(output->text, piece, length);
}

static bool run(demangler *language, const char *name, int options, struct buffer *text)
{
	struct output output = { .text = text };

	text->size = 0;
	if (setjmp(output.too_long))
		return false;
	return language(name, options, emit, &output) && text->size;
}

/*
 * D's demangler cannot be stopped, so its work is bounded beforehand. A back-reference is "Q" and a
 * distance in base 26. One to a type can repeat at most all that lies between.
 */
static bool d_name_is_tame(const char *name, size_t length)
{
	enum { MOST_WORK = 4 * 1024 * 1024, BASE = 26 };
	AUTO_FREE size_t *work_before = calloc(length + 1, sizeof(*work_before));

	for (size_t at = 0; work_before && at < length; at++) {
		size_t distance = 0, end = at + 1, work = 1;

		while (name[at] == 'Q' && isupper((unsigned char)name[end]) && distance < length)
			distance = distance * BASE + (size_t)(name[end++] - 'A');
		if (name[at] == 'Q' && islower((unsigned char)name[end]))
			distance = distance * BASE + (size_t)(name[end] - 'a');
		if (distance && distance <= at)
			work += isdigit((unsigned char)name[at - distance])
					? MIN(strtoul(name + at - distance, NULL, 10), length)
					: work_before[at] - work_before[at - distance];
		work_before[at + 1] = work_before[at] + work;
		if (work_before[at + 1] > MOST_WORK)
			return false;
	}
	return work_before;
}

/* The length without the last part's parameters. "!(" opens a template's arguments instead. */
static size_t without_d_parameters(const char *name)
{
	const char *at = strrchr(name, ')');

	if (at && !strchr(at, '.'))
		for (int depth = 0; at > name; at--) {
			depth += (*at == ')') - (*at == '(');
			if (!depth)
				return at[-1] == '!' ? strlen(name) : (size_t)(at - name);
		}
	return strlen(name);
}

static bool demangle_d(const char *name, bool parameters, struct buffer *text)
{
	AUTO_FREE char *whole =
		d_name_is_tame(name, strlen(name)) ? dlang_demangle(name, DMGL_NO_OPTS) : NULL;

	if (!whole || strlen(whole) > LONGEST_RESULT)
		return false;
	buffer_add(text, whole, parameters ? strlen(whole) : without_d_parameters(whole));
	return true;
}

/* The character that two hexadecimal digits stand for in an operator's name, or 0. */
static char ocaml_escape(const char *digits)
{
	if (!isdigit((unsigned char)digits[0]) || !isxdigit((unsigned char)digits[1]))
		return 0;

	int code = (int)strtol((char[]){ digits[0], digits[1], '\0' }, NULL, 16);
	return (char)(ispunct(code) ? code : 0);
}

/*
 * "camlList__map_123". Later compilers join the parts by "." or "$", and the last kind doubles the
 * "$" of an escape. The number stays: it tells a module's anonymous functions apart.
 */
static bool demangle_ocaml(const char *name, struct buffer *text)
{
	const char *at = name + strlen("caml");

	if (!isupper((unsigned char)*at) || !(strstr(at, "__") || strpbrk(at, ".$")))
		return false;
	while (*at) {
		size_t dollars = strspn(at, "$");
		char escaped =
			(char)(dollars == 1 || dollars == 2 ? ocaml_escape(at + dollars) : 0);

		if (escaped) {
			buffer_char(text, escaped);
			at += dollars + 2;
		} else if (dollars || text_starts(at, "__")) {
			buffer_char(text, '.');
			at += dollars ? 1 : 2;
		} else {
			buffer_char(text, *at++);
		}
	}
	return true;
}

static bool demangle_bare(const char *name, bool parameters, struct buffer *text)
{
	if (text_starts(name, "caml"))
		return demangle_ocaml(name, text);
	if (text_starts(name, "_D"))
		return demangle_d(name, parameters, text);
	/* Rust's legacy names are valid C++ names too. */
	return run(rust_demangle_callback, name, DMGL_NO_OPTS, text) ||
	       run(cplus_demangle_v3_callback, name,
		   DMGL_NO_RECURSE_LIMIT |
			   (parameters ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : 0),
		   text);
}

static char *demangle_as(const char *name, bool parameters)
{
	if (!text_starts(name, "_Z") && !text_starts(name, "_R") &&
	    !text_starts(name, "_GLOBAL_") && !text_starts(name, "_D") &&
	    !text_starts(name, "caml"))
		return NULL;

	size_t length = strcspn(name, "@");
	if (length > LONGEST_NAME)
		return NULL;

	AUTO_FREE char *bare = strndup(name, length);
	SCOPED(buffer) text = { 0 };
	if (!bare || !demangle_bare(bare, parameters, &text))
		return NULL;
	buffer_text(&text, name + length);
	return text.failed ? NULL : strdup(buffer_as_text(&text));
}

char *demangle(const char *name)
{
	return demangle_as(name, false);
}

char *demangle_signature(const char *name)
{
	return demangle_as(name, true);
}
