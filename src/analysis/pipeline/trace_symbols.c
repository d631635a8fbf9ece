#include "analysis/pipeline/trace_symbols.h"

static const char *find_kernel_symbol(void *context, uint64_t address, uint64_t *offset)
{
	const struct thread_snapshot *snapshot = context;
	struct dso_offset location =
		dso_offset_in(addr_space_find(snapshot->kernel, address), address, snapshot->since);
	struct symbol symbol;

	if (!location.dso || !dso_symbol(location.dso, location.offset, &symbol))
		return NULL;
	*offset = location.offset - symbol.start;
	return symbol.name;
}

struct trace_symbols trace_symbols_of(const struct thread_snapshot *snapshot)
{
	return (struct trace_symbols){ find_kernel_symbol, (void *)snapshot };
}
