#include "analysis/profile/namesakes.h"

#include <inttypes.h>

#include "base/text.h"
#include "object/common/demangle.h"

struct namesake {
	struct cell *cell;
	char *signature; /* NULL if its name has none */
};

struct namesakes {
	VEC(struct namesake) list;
};

static void namesakes_release(struct namesakes *namesakes)
{
	vec_for_each(namesake, &namesakes->list)
		free(namesake->signature);
	vec_release(&namesakes->list);
}

/* Equal texts of one set of cells have one address. */
static int compare_names(const struct namesake *a, const struct namesake *b)
{
	return COMPARE((uintptr_t)cell_name(a->cell), (uintptr_t)cell_name(b->cell))
		       ?: strcmp(a->cell->dso, b->cell->dso) ?: COMPARE(a->cell->level, b->cell->level);
}

static int compare_signatures(const struct namesake *a, const struct namesake *b)
{
	return compare_names(a, b) ?: strcmp(a->signature ?: "", b->signature ?: "");
}

static int compare_namesakes(const void *left, const void *right)
{
	const struct namesake *a = left, *b = right;

	return compare_signatures(a, b) ?: COMPARE(a->cell->number, b->cell->number);
}

/* Lists the functions whose text is to change, with namesakes next to each other. */
static MUST_USE struct error *find_namesakes(struct cells *cells, struct namesakes *out)
{
	MAP(uint32_t) bearers = { 0 };
	bool failed = false;

	vec_for_each(cell, &cells->list) {
		uint32_t *count =
			cell->function
				? map_add(&bearers, MAP_KEY((uintptr_t)cell_name(cell)), NULL)
				: NULL;

		failed |= cell->function && !count;
		if (count)
			++*count;
	}
	vec_for_each(cell, &cells->list) {
		const uint32_t *count =
			cell->function ? map_find(&bearers, MAP_KEY((uintptr_t)cell_name(cell)))
				       : NULL;

		if (count && (*count > 1 || cell->function->twins))
			failed |= !vec_push(&out->list, (struct namesake){ .cell = cell });
	}
	map_release(&bearers);
	TRY_ALLOC(!failed);
	vec_for_each(namesake, &out->list)
		if (namesake->cell->function->linkage_name)
			namesake->signature =
				demangle_signature(namesake->cell->function->linkage_name);
	vec_sort(&out->list, compare_namesakes);
	return NULL;
}

/* A run of neighbours that are equal by one comparison. */
struct namesake_run {
	const struct namesake *first, *end;
};

static void advance_run(struct namesake_run *run, const struct namesakes *all,
			const struct namesake *at,
			int (*compare)(const struct namesake *, const struct namesake *))
{
	if (at < run->end)
		return;
	*run = (struct namesake_run){ at, at + 1 };
	while (run->end < all->list.items + all->list.count && !compare(at, run->end))
		run->end++;
}

static bool is_same_run(struct namesake_run a, struct namesake_run b)
{
	return a.first == b.first && a.end == b.end;
}

struct error *cells_tell_apart(struct cells *cells)
{
	SCOPED(namesakes) all = { 0 };
	SCOPED(buffer) text = { 0 };

	TRY(find_namesakes(cells, &all));

	struct namesake_run of_name = { all.list.items, all.list.items }, of_signature = of_name;
	vec_for_each(each, &all.list) {
		struct cell *cell = each->cell;

		advance_run(&of_name, &all, each, compare_names);
		advance_run(&of_signature, &all, each, compare_signatures);

		bool still_alike = of_signature.end - of_signature.first > 1;
		text.size = 0;
		buffer_text(&text, each->signature && !is_same_run(of_name, of_signature)
					   ? each->signature
					   : cell_name(cell));
		/* The kernel's addresses are those of the running system, and stay out of exports.
		 */
		if (still_alike && cell->level != '.' && cell->level != 'u')
			buffer_printf(&text, " [#%td]", each - of_signature.first + 1);
		else if (still_alike)
			buffer_printf(&text, " [0x%" PRIx64 "]", cell->function->address);
		buffer_text(&text, cell->function->twins ?: "");

		const char *kept = arena_text(&cells->names.texts.arena, buffer_as_text(&text));
		TRY_ALLOC(kept && !text.failed);
		cell->text = kept;
		cell->length = text.size;
	}
	return NULL;
}
