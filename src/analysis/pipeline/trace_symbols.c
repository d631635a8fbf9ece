#include "analysis/pipeline/trace_symbols.h"

static const char *find_kernel_symbol(void *context, uint64_t address, uint64_t *offset)
{
	const struct moment *moment = context;
	struct place place = place_in(space_find(moment->kernel, address), address, moment->since);
	struct symbol symbol;

	if (!place.object || !object_symbol(place.object, place.offset, &symbol))
		return NULL;
	*offset = place.offset - symbol.start;
	return symbol.name;
}

struct trace_symbols trace_symbols_of(const struct moment *moment)
{
	return (struct trace_symbols){ find_kernel_symbol, (void *)moment };
}
