#include "object/common/symtab.h"

#include "base/sort.h"
#include "base/text.h"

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

static bool is_mangled(const char *name)
{
	return text_starts(name, "_Z") || text_starts(name, "_R");
}

/*
 * A C function's second names are weak, or start with an underscore. The one exception that
 * profiles meet is glibc's old name for free.
 */
static bool may_be_folded(const struct symtab_entry *entry)
{
	unsigned needed = MERIT_FUNCTION | MERIT_SIZED;

	return entry->name && (entry->merit & needed) == needed &&
	       !text_equal(entry->name, "cfree") && !text_starts(entry->name, "cfree@") &&
	       (is_mangled(entry->name) || (entry->name[0] != '_' && entry->merit & MERIT_STRONG));
}

/* As "open" and "open64", "f@V1" and "f@V2", or C++'s two kinds of constructor or destructor. */
static bool are_aliases(const char *a, const char *b)
{
	size_t same = 0;

	while (same < LONGEST_COMPARED && a[same] == b[same] && !strchr("@.", a[same]))
		same++;

	const char *rest_a = a + same, *rest_b = b + same;
	if (strchr("@.", *rest_a))
		return strchr("@.", *rest_b) || text_equal(rest_b, "64");
	if (strchr("@.", *rest_b))
		return text_equal(rest_a, "64");
	return same == LONGEST_COMPARED ||
	       (is_mangled(a) && same && strchr("CD", a[same - 1]) && strchr("012", *rest_a) &&
		!strncmp(rest_a + 1, rest_b + 1, LONGEST_COMPARED));
}

static bool add_twins(struct symtab *table, const struct symtab_entry *best,
		      const struct symtab_entry *group, size_t count)
{
	size_t first = table->twins.count;

	for (size_t i = 0; i < count && table->twins.count - first < MOST_TWINS; i++) {
		const struct symtab_entry *other = &group[i];
		bool is_twin = other->name != best->name && other->size == best->size &&
			       may_be_folded(other) && !are_aliases(other->name, best->name);

		for (size_t known = first; is_twin && known < table->twins.count; known++)
			is_twin = !are_aliases(other->name, table->twins.items[known].name);
		if (is_twin &&
		    !vec_push(&table->twins, (struct symtab_twin){ best->start, other->name }))
			return false;
	}
	return true;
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
		size_t first = next;

		for (next++; next < count && entries[next].start == best.start; next++)
			if (is_better(&entries[next], &best))
				best = entries[next];
		if (next - first > 1 && may_be_folded(&best))
			TRY_ALLOC(add_twins(table, &best, &entries[first], next - first));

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

const struct symtab_twin *symtab_twins(const struct symtab *table, const struct symtab_entry *entry,
				       uint32_t *count)
{
	const struct symtab_twin *twins = table->twins.items;
	size_t first = count_up_to(twins, table->twins.count, sizeof(*twins), entry->start);

	for (*count = 0; *count < MOST_TWINS && first && twins[first - 1].start == entry->start;
	     first--)
		++*count;
	return *count ? &twins[first] : NULL;
}

void symtab_release(struct symtab *table)
{
	vec_release(&table->twins);
	vec_release(&table->entries);
	arena_release(&table->texts);
}
