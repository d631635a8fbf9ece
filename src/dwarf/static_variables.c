#include "dwarf/static_variables.h"

#include "base/sort.h"

enum { DEEPEST_NESTING = 64 };

static MUST_USE struct error *add_variable(const struct libdw *dw, Dwarf_Die *die,
					   struct static_variables *out)
{
	struct static_variable variable;
	Dwarf_Attribute location;
	Dwarf_Op *ops;
	size_t count;

	if (!dw->dwarf_attr(die, DW_AT_location, &location) ||
	    dw->dwarf_getlocation(&location, &ops, &count) || count != 1 ||
	    !libdw_address(dw, &location, ops, &variable.address) || !variable.address)
		return NULL;
	variable.type = libdw_type_of(dw, die);
	variable.size = dw->reader.shape(&dw->reader, variable.type).size;
	if (variable.size)
		TRY_ALLOC(vec_push(&out->all, variable));
	return NULL;
}

static MUST_USE struct error *add_scope(const struct libdw *dw, Dwarf_Die *scope, int depth,
					struct static_variables *out)
{
	libdw_for_each_child(dw, child, scope)
	{
		int tag = dw->dwarf_tag(child);

		if (tag == DW_TAG_variable)
			TRY(add_variable(dw, child, out));
		else if (depth < DEEPEST_NESTING &&
			 (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
			  tag == DW_TAG_lexical_block))
			TRY(add_scope(dw, child, depth + 1, out));
	}
	return NULL;
}

static int by_address(const void *first, const void *second)
{
	const struct static_variable *a = first, *b = second;

	return COMPARE(a->address, b->address) ?: COMPARE(a->size, b->size);
}

struct error *static_variables_read(const struct libdw *dw, struct static_variables *out)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die, split;
	uint8_t kind;

	while (dw->dwarf_get_units(dw->dwarf, unit, &unit, NULL, &kind, &die, &split) == 0) {
		Dwarf_Die *top = kind == DW_UT_skeleton ? &split : &die;

		if (top->addr)
			TRY(add_scope(dw, top, 0, out));
	}
	vec_sort(&out->all, by_address);
	return NULL;
}

const struct static_variable *static_variables_find(const struct static_variables *variables,
						    uint64_t address)
{
	const struct static_variable *all = variables->all.items;
	size_t count = count_up_to(all, variables->all.count, sizeof(*all), address);

	return count && address - all[count - 1].address < all[count - 1].size ? &all[count - 1]
									       : NULL;
}
