#include "dynevent/symbols.h"

#include <errno.h>

#include "base/text.h"
#include "resolve/probe/sites.h"

static void add(struct function_symbols *symbols, struct function_symbol symbol)
{
	symbol.name = arena_text(&symbols->arena, symbol.name);
	symbols->incomplete |= !symbol.name || !vec_push(&symbols->all, symbol);
}

static void add_line(struct function_symbols *symbols, char *line)
{
	struct function_symbol symbol = { .address = strtoull(line, &line, 16) };
	char *rest = NULL;
	const char *type = strtok_r(line, " ", &rest);

	symbol.name = type ? strtok_r(NULL, "\t\n", &rest) : NULL;
	/* __pfx_ marks the padding before a function. */
	if (!symbol.name || !strchr("tTwW", *type) || text_starts(symbol.name, "__pfx_"))
		return;
	if (text_equal(symbol.name, "_text"))
		symbols->kernel_start = symbol.address;

	const char *module = strtok_r(NULL, "[]\n", &rest);
	symbols->incomplete |= module && !(symbol.module = arena_text(&symbols->arena, module));
	add(symbols, symbol);
}

struct error *function_symbols_of_kernel(const struct system *system, struct function_symbols *out)
{
	FILE *list = system_stream(system, "/proc/kallsyms");
	char line[1024];

	if (!list)
		return error_system(errno, "cannot read the kernel's functions in /proc/kallsyms");
	while (fgets(line, sizeof(line), list))
		add_line(out, line);
	(void)fclose(list);
	TRY_ALLOC(!out->incomplete);
	return NULL;
}

static void add_function(void *symbols, const struct probe_function *function)
{
	add(symbols, (struct function_symbol){ .name = function->name,
					       .address = function->address,
					       .size = function->size });
}

struct error *function_symbols_of_file(const struct probe_file *file, struct function_symbols *out)
{
	probe_functions_visit(file, add_function, out);
	TRY_ALLOC(!out->incomplete);
	return NULL;
}

void function_symbols_release(struct function_symbols *symbols)
{
	vec_release(&symbols->all);
	arena_release(&symbols->arena);
}

const struct function_symbol *function_symbols_at(const struct function_symbols *symbols,
						  uint64_t address)
{
	const struct function_symbol *best = NULL;

	vec_for_each(symbol, &symbols->all) {
		if (!symbol->address || symbol->address > address)
			continue;
		if (!best || symbol->address > best->address ||
		    (symbol->address == best->address &&
		     strspn(symbol->name, "_") < strspn(best->name, "_")))
			best = symbol;
	}
	return best && (!best->size || address - best->address < best->size) ? best : NULL;
}

bool function_symbol_is_in(const struct function_symbol *symbol, const char *module)
{
	return module && symbol->module ? text_equal(module, symbol->module)
					: module == symbol->module;
}
