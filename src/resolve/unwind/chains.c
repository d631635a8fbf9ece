#include "resolve/unwind/chains.h"

#include "base/text.h"
#include "resolve/dso/code.h"
#include "resolve/unwind/code.h"
#include "resolve/unwind/rules.h"

/* Points *out at the address's slot. False if its value has yet to be worked out. */
static bool recall(struct chain_fact *facts, const struct mapping *mapping, uint64_t address,
		   struct chain_fact **out)
{
	uint64_t offset = address - mapping->bias;

	*out = &facts[rules_hash(mapping->dso, offset) % CACHED_CHAIN_FACTS];
	if ((*out)->dso == mapping->dso && (*out)->offset == offset)
		return true;
	**out = (struct chain_fact){ .dso = mapping->dso, .offset = offset };
	return false;
}

static enum caller_place caller_place_in(struct dso *dso, uint64_t offset)
{
	struct elf_file *file = dso_file(dso);
	uint64_t address;

	if (!file || elf_file_facts(file)->machine != EM_AARCH64 ||
	    !elf_file_address_of(file, offset, &address))
		return CALLER_UNKNOWN;

	struct code_reader reader = code_reader_of(ARCH_ARM64, file);
	return lookahead_caller(&reader, address);
}

/*
 * Where the code cannot be read. Once a function has called another, the link register points back
 * into it. Before that it holds the return address, which the chain may have too.
 */
static bool links_elsewhere(const struct mapping *mapping, struct chain_top top)
{
	struct symbol function;

	return top.link != top.next &&
	       dso_symbol(mapping->dso, top.pc - mapping->bias, &function) &&
	       top.link - 1 - mapping->bias - function.start >= function.size;
}

uint64_t chain_leaf_caller(struct chain_cache *cache, const struct addr_space *space,
			   struct chain_top top)
{
	const struct mapping *mapping = addr_space_find(space, top.pc);
	struct chain_fact *fact;

	if (!mapping || mapping->generated)
		return 0;
	if (!recall(cache->callers, mapping, top.pc, &fact))
		fact->value = (uint8_t)caller_place_in(fact->dso, fact->offset);
	if (fact->value == CALLER_IN_RECORD || !code_find_signed(space, &top.link))
		return 0;
	return fact->value == CALLER_IN_LINK || links_elsewhere(mapping, top) ? top.link : 0;
}

bool chain_starts_at(const char *function)
{
	static const char *const starts[] = { "main",  "start_thread", "_start", "_dl_start_user",
					      "clone", "__clone",      "clone3", "__clone3" };

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (text_equal(function, starts[i]))
			return true;
	return text_starts(function, "__libc_start_");
}

static bool has_caller(struct dso *dso, uint64_t offset)
{
	struct symbol function;
	struct cfi_row row;
	bool is_named = dso_symbol(dso, offset, &function);

	if (is_named && chain_starts_at(function.name))
		return false;
	if (dso_find_cfi(dso, dso_link_address(dso, offset), &row))
		return row.registers[row.return_column].how != CFI_UNDEFINED;
	return is_named;
}

bool chain_lacks_root(struct chain_cache *cache, const struct addr_space *space, uint64_t address)
{
	const struct mapping *mapping = addr_space_find(space, address);
	struct chain_fact *fact;

	if (!mapping || mapping->generated)
		return mapping;
	if (!recall(cache->roots, mapping, address, &fact))
		fact->value = has_caller(fact->dso, fact->offset);
	return fact->value;
}
