#include "analysis/annotate/wanted_function.h"

static bool is_qualified_form(const char *name, const char *typed)
{
	return text_ends(name, typed) && strlen(name) > strlen(typed) &&
	       name[strlen(name) - strlen(typed) - 1] == ':';
}

static bool is_typed(const void *typed, const char *name)
{
	return text_equal(typed, name);
}

bool function_is_wanted(struct annotator *annotator, struct dso *dso, struct symbol symbol,
			struct suggestion *wanted)
{
	uint64_t address;

	if (!symbol.name)
		return false;
	/* That is how a report shows code that has no name. */
	if (text_starts(wanted->typed, "0x") && text_to_u64(wanted->typed, &address))
		return address - dso_link_address(dso, symbol.start) < symbol.size;

	const char *readable = annotator_readable(annotator, symbol.name);
	if (is_qualified_form(readable, wanted->typed) && (!wanted->best || wanted->distance))
		*wanted = (struct suggestion){ .typed = wanted->typed, .best = readable };
	suggestion_offer(wanted, readable);
	return symbol_is_called(&symbol, is_typed, wanted->typed);
}

struct error *no_such_function(const struct suggestion *wanted)
{
	struct error *error = error_new(ERROR_NOT_FOUND, "no sample fell in a function named '%s'",
					wanted->typed);

	return wanted->best
		       ? error_explain(error, "Did you mean '%s'?", wanted->best)
		       : error_explain(error, "'tacho report --no-children' lists the functions. "
					      "An inlined one is shown in its callers.");
}
