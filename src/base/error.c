#include "base/error.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"

/* Reporting a failed allocation must not need one. Nothing writes to this. */
static const struct error out_of_memory = { .kind = ERROR_NO_MEMORY, .text = "out of memory" };

struct error *error_no_memory(void)
{
	return (struct error *)&out_of_memory;
}

static MUST_USE struct error *error_with_text(enum error_kind kind, int code, char *text)
{
	struct error *error = text ? malloc(sizeof(*error)) : NULL;

	if (!error) {
		free(text);
		return error_no_memory();
	}
	*error = (struct error){ .kind = kind, .system_code = code, .text = text };
	return error;
}

struct error *error_new(enum error_kind kind, const char *format, ...)
{
	return error_with_text(kind, 0, TEXT_FROM_ARGUMENTS(format));
}

struct error *error_system(int code, const char *format, ...)
{
	AUTO_FREE char *what = TEXT_FROM_ARGUMENTS(format);
	char meaning[128];

	TRY_ALLOC(what);
	return error_with_text(
		ERROR_SYSTEM, code,
		text_format("%s: %s", what, strerror_r(code, meaning, sizeof(meaning))));
}

static MUST_USE struct error *rewrite(struct error *error, const char *first, const char *joint,
				      const char *second)
{
	if (error == &out_of_memory || !first || !second)
		return error;

	char *joined = text_format("%s%s%s", first, joint, second);
	if (joined) {
		free(error->text);
		error->text = joined;
	}
	return error;
}

struct error *error_explain(struct error *error, const char *format, ...)
{
	AUTO_FREE char *line = TEXT_FROM_ARGUMENTS(format);

	return rewrite(error, error->text, "\n", line);
}

struct error *error_context(struct error *error, const char *format, ...)
{
	AUTO_FREE char *context = TEXT_FROM_ARGUMENTS(format);

	return rewrite(error, context, ": ", error->text);
}

void error_free(struct error *error)
{
	if (!error || error == &out_of_memory)
		return;
	free(error->text);
	free(error);
}
