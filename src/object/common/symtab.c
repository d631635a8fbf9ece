#include "object/common/symtab.h"

#include "base/sort.h"

/* Bounds the work on hostile tables. Real symbols nest two or three deep. */
enum { DEEPEST_NESTING = 64, LONGEST_COMPARED = 4096 };

/* As perf chooses: by merit, then fewer leading underscores, then the longer name. */
static bool is_better(const struct symtab_entry *a, const struct symtab_entry *b)
{
	size_t i = 0;

	if (a->merit != b->merit || !a->name || !b->name)
		return a->merit > b->merit;
	while (i < LONGEST_COMPARED && a->name[i] == '_' && b->name[i] == '_')
		i++;
	if ((a->name[i] == '_') != (b->name[i] == '_'))
		return b->name[i] == '_';
	return strnlen(a->name, LONGEST_COMPARED) > strnlen(b->name, LONGEST_COMPARED);
}

/* One more than the index of the innermost symbol that holds `address`, from `last` outward. */
static uint32_t holder(const struct symtab_entry *entries, size_t last, uint64_t address)
{
	for (int depth = 0; last && depth < DEEPEST_NESTING; depth++) {
		const struct symtab_entry *entry = &entries[last - 1];

		if (address - entry->start < entry->size)
			return (uint32_t)last;
		last = entry->outer;
	}
	return 0;
}

struct error *symtab_finish(struct symtab *table)
{
	struct symtab_entry *entries = table->entries.items;
	size_t count = table->entries.count, kept = 0;

	table->entries.count = 0;
	TRY_ALLOC(count < UINT32_MAX && sort_by_first_word(entries, count, sizeof(*entries)));
	for (size_t next = 0; next < count;) {
		struct symtab_entry best = entries[next];

		for (next++; next < count && entries[next].start == best.start; next++)
			if (is_better(&entries[next], &best))
				best = entries[next];

		uint32_t outer = holder(entries, kept, best.start);
		if (!(best.merit & MERIT_SIZED)) {
			if (outer) /* a label inside a function */
				continue;
			if (next < count)
				best.size =
					(uint32_t)MIN(best.size, entries[next].start - best.start);
		}
		best.outer = outer;
		if (best.name)
			entries[kept++] = best;
	}
	table->entries.count = kept;
	return NULL;
}

const struct symtab_entry *symtab_find(const struct symtab *table, uint64_t address)
{
	const struct symtab_entry *entries = table->entries.items;
	size_t before = count_up_to(entries, table->entries.count, sizeof(*entries), address);
	uint32_t found = holder(entries, before, address);

	return found ? &entries[found - 1] : NULL;
}

void symtab_release(struct symtab *table)
{
	vec_release(&table->entries);
	arena_release(&table->texts);
}
