#include "object/common/demangle.h"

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

char *demangle(const char *name)
{
	if (!text_starts(name, "_Z") && !text_starts(name, "_R") && !text_starts(name, "_GLOBAL_"))
		return NULL;

	size_t length = strcspn(name, "@");
	if (length > LONGEST_NAME)
		return NULL;

	AUTO_FREE char *bare = strndup(name, length);
	SCOPED(buffer) text = { 0 };
	/* Rust's legacy names are valid C++ names too. */
	if (!bare || !(run(rust_demangle_callback, bare, DMGL_NO_OPTS, &text) ||
		       run(cplus_demangle_v3_callback, bare, DMGL_NO_RECURSE_LIMIT, &text)))
		return NULL;
	buffer_text(&text, name + length);
	return text.failed ? NULL : strdup(buffer_as_text(&text));
}
