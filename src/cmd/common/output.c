#include "cmd/common/output.h"

const struct option_word percentage_bases[] = { { "relative", true },
						{ "absolute", false },
						{ NULL } };

struct error *parse_separator(void *separator, const char *text)
{
	if (!*text || *text == '.')
		return error_new(
			ERROR_USAGE,
			"a separator cannot be empty, or the dot that stands for it in names");
	*(const char **)separator = text;
	return NULL;
}

const struct option header_options[] = {
	FLAG(0, "header", struct header_request, first,
	     "start with where and how the recording was made"),
	FLAG(0, "header-only", struct header_request, only, "show only that"),
	FLAG('I', "show-info", struct header_request, extended,
	     "add processors, caches and memory to that header"),
	END_OF_OPTIONS,
};
