#include "analysis/profile/overloads.h"

#include "analysis/profile/stable_names.h"
#include "object/common/demangle.h"

/* The parts and copies that a compiler makes of a function have its signature. */
static char *stable_signature(const char *linkage_name)
{
	SCOPED(buffer) stable = { 0 };

	stable_function_name(linkage_name, &stable);
	return demangle_signature(buffer_as_text(&stable));
}

struct overload_search {
	struct textset texts;
	MAP(uint32_t) first_signature; /* by name and DSO */
	struct buffer name;
};

static void overload_search_release(struct overload_search *search)
{
	textset_release(&search->texts);
	map_release(&search->first_signature);
	buffer_release(&search->name);
}

static MUST_USE struct error *add_namesake(struct overloads *overloads,
					   struct overload_search *search, const struct cell *cell)
{
	AUTO_FREE char *signature = stable_signature(cell->function->linkage_name);

	if (!signature)
		return NULL;
	search->name.size = 0;
	stable_function_name(cell_name(cell), &search->name);

	const char *name = buffer_as_text(&search->name);
	uint32_t of_name = textset_add(&search->texts, name, search->name.size),
		 of_dso = textset_add(&search->texts, cell->dso, strlen(cell->dso)),
		 of_signature = textset_add(&search->texts, signature, strlen(signature));
	TRY_ALLOC(!search->name.failed && of_name != KEY_NONE && of_dso != KEY_NONE &&
		  of_signature != KEY_NONE);

	const uint32_t *first = map_find_or_put(&search->first_signature,
						MAP_KEY(pack_pair(of_name, of_dso)), of_signature);
	TRY_ALLOC(first && (*first == of_signature ||
			    textset_add(&overloads->names, name, search->name.size) != KEY_NONE));
	return NULL;
}

struct error *overloads_add(struct overloads *overloads, const struct cells *cells)
{
	SCOPED(overload_search) search = { 0 };

	vec_for_each(cell, &cells->list)
		if (cell->text != cell_name(cell) && cell->function->linkage_name)
			TRY(add_namesake(overloads, &search, cell));
	return NULL;
}

char *overloads_signature(const struct overloads *overloads, const char *name,
			  const char *linkage_name)
{
	return linkage_name && textset_find(&overloads->names, name, strlen(name)) != KEY_NONE
		       ? stable_signature(linkage_name)
		       : NULL;
}
