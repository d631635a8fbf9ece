/*
 * What a process had mapped at one moment. A space never changes once a sample can see it: a new
 * mapping makes a new space that shares most of its nodes with the old. So a space's address can
 * key a cache, and a fork costs nothing. NULL is the empty space.
 */
#pragma once

#include "base/arena.h"
#include "base/keyset.h"
#include "base/vec.h"

struct object;
struct space;

struct mapping {
	uint64_t start, end;
	uint64_t bias; /* an address minus this is its offset in the object */
	struct object *object;
	bool generated; /* JIT code, whose offset depends on the moment */
};

const struct mapping *space_find(const struct space *space, uint64_t address);
/* The lowest mapping that starts at `address` or above, or NULL. */
const struct mapping *space_next(const struct space *space, uint64_t address);

/* Nodes made under the current `edition` are not visible yet, and are changed in place. */
struct space_editor {
	struct arena *arena;
	uint32_t edition;
	uint64_t leaves; /* how many were made: seeds their priorities */
	bool failed; /* no memory */
};

/* Lays `mapping` over whatever it overlaps. With a NULL object it only clears its range. */
const struct space *space_map(struct space_editor *editor, const struct space *space,
			      const struct mapping *mapping);

/* Moves spaces to the editor's arena. Nodes that they shared stay shared. */
struct space_mover {
	struct space_editor *editor;
	void (*seen)(struct object *object); /* told of every object that is still mapped */
	struct keyset moved;
	VEC(const struct space *) copies;
};

const struct space *space_move(struct space_mover *mover, const struct space *space);
void space_mover_release(struct space_mover *mover);
