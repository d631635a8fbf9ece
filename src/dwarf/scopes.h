/*
 * The scopes around an instruction: its function, and the blocks and inlined calls in that. They
 * tell its variables and source lines. Results borrow from the libdw, and stay on its thread.
 */
#pragma once

#include "dwarf/libdw.h"
#include "dwarf/source_point.h"

enum { SCOPES_DEEPEST = 128 };

struct scopes {
	const struct libdw *dw;
	uint64_t address;
	Dwarf_Die unit, skeleton; /* the same, unless the DWARF is split */
	Dwarf_Die dies[SCOPES_DEEPEST]; /* the outermost first */
	size_t count;
	size_t function; /* the one that the probe point means; it may be inlined */
};

/* `point` has led to `address`, and tells which of the functions there is meant. */
MUST_USE struct error *scopes_find(const struct libdw *dw, uint64_t address,
				   const struct source_point *point, struct scopes *out);
/*
 * Unoptimised code places its parameters in a frame that does not exist yet at the entry. There,
 * this is the end of the prologue; elsewhere, the scopes' own address.
 */
uint64_t scopes_first_readable_address(struct scopes *scopes);
MUST_USE struct error *scopes_variables(struct scopes *scopes, struct variables *out);

/* For many addresses in turn: `scopes` is zeroed, or those of the last. False outside functions. */
bool scopes_move(const struct libdw *dw, uint64_t address, struct scopes *scopes);
/* Adds the variables of all the scopes, through every inlined call, but not the unit's. */
MUST_USE struct error *scopes_locals(struct scopes *scopes, struct variables *out);

/* Lines of a source file. The list of those that have code is in no order. */
struct source_extent {
	const char *path, *folder; /* a relative path counts from the folder, which may be NULL */
	uint64_t first, last;
	VEC(uint32_t) with_code;
};

DEFINE_RELEASE(source_extent, vec, with_code)

/* The function's lines. */
MUST_USE struct error *scopes_extent(struct scopes *scopes, struct source_extent *out);
/* All lines of the first source file whose path ends with `file`. */
MUST_USE struct error *source_extent_of_file(const struct libdw *dw, const char *file,
					     struct source_extent *out);
/* Whether `ending` is the path, or whole names at its end. */
bool source_path_ends(const char *path, const char *ending);
