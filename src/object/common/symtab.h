/*
 * A symbol table: named ranges of addresses. A zeroed table is empty. It borrows its names, except
 * for those in its own `texts`. One thread adds and finishes; then any thread may search.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

/* Among aliases, the highest sum names the address. */
enum symbol_merit {
	MERIT_UNSIZED = 0, /* `size` is only a limit: the symbol ends where the next begins */
	MERIT_FUNCTION = 1,
	MERIT_GLOBAL = 2,
	MERIT_STRONG = 4,
	MERIT_TYPED = 8,
	MERIT_SIZED = 16,
};

struct symtab_entry {
	uint64_t start;
	const char *name; /* outlives the table; NULL only ends the symbol before */
	uint32_t size : 31;
	uint32_t is_label : 1; /* a label in assembly code, with neither type nor size */
	union {
		uint32_t merit; /* when added */
		uint32_t outer; /* when finished: one more than the index of the symbol around it */
	};
};

/*
 * Linkers and compilers fold identical functions into one. A twin is another function that shares
 * an entry's code, and may be the one that was called. A mere alias is no twin.
 */
struct symtab_twin {
	uint64_t start;
	const char *name;
};

enum { MOST_TWINS = 8 }; /* of one entry */

struct symtab {
	VEC(struct symtab_entry) entries;
	VEC(struct symtab_twin) twins; /* rising */
	struct arena texts; /* for names that have no other home */
};

static inline MUST_USE bool symtab_add(struct symtab *table, uint64_t start, uint64_t size,
				       const char *name, unsigned merit)
{
	return vec_push(&table->entries,
			(struct symtab_entry){ .start = start,
					       .name = name,
					       .size = (uint32_t)MIN(size, INT32_MAX),
					       .merit = merit });
}

/* Sorts, and keeps one name for each address, and its twins. After a failure the table is empty. */
MUST_USE struct error *symtab_finish(struct symtab *table);
/* The innermost symbol that holds the address, or NULL. */
const struct symtab_entry *symtab_find(const struct symtab *table, uint64_t address);
/* The entry's twins, and how many they are. */
const struct symtab_twin *symtab_twins(const struct symtab *table, const struct symtab_entry *entry,
				       uint32_t *count);
void symtab_release(struct symtab *table);
