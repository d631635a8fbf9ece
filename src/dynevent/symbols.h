/*
 * Every name of every function in the kernel or in a file. Unlike a symtab it keeps aliases, since
 * a probe may be asked for by any. The list owns its texts, a zeroed one is empty, and one thread
 * at a time may use it.
 */
#pragma once

#include "os/system.h"
#include "resolve/probe/file.h"

struct function_symbol {
	const char *name;
	const char *module; /* or NULL */
	uint64_t address; /* 0 where the kernel hides it */
	uint64_t size; /* 0 if unknown */
};

struct function_symbols {
	VEC(struct function_symbol) all;
	uint64_t kernel_start; /* the address of _text, or 0 */
	struct arena arena;
	bool incomplete;
};

MUST_USE struct error *function_symbols_of_kernel(const struct system *system,
						  struct function_symbols *out);
MUST_USE struct error *function_symbols_of_file(const struct probe_file *file,
						struct function_symbols *out);
void function_symbols_release(struct function_symbols *symbols);

/* The function that holds the address, by its name with the fewest leading underscores; or NULL. */
const struct function_symbol *function_symbols_at(const struct function_symbols *symbols,
						  uint64_t address);
/* Whether it is in that module, or in none if `module` is NULL. */
bool function_symbol_is_in(const struct function_symbol *symbol, const char *module);
