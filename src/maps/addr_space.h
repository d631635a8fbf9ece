/*
 * What a process had mapped at one time. A space never changes once a sample can see it: a new
 * mapping makes a new space that shares most of its nodes with the old. So a space's address can
 * key a cache, a fork costs nothing, and any thread may search one. NULL is the empty space. Nodes
 * lie in the arena of an editor, which belongs to one thread; DSOs are borrowed.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"

struct dso;
struct addr_space;

struct mapping {
	uint64_t start, end;
	uint64_t bias; /* an address minus this is its offset in the DSO */
	struct dso *dso;
	/* If it is generated: the file that `bias` refers to, for what the JIT does not list. */
	struct dso *file;
	bool generated; /* JIT code, whose offset depends on the time */
};

const struct mapping *addr_space_find(const struct addr_space *space, uint64_t address);
/* The lowest mapping that starts at `address` or above, or NULL. */
const struct mapping *addr_space_next(const struct addr_space *space, uint64_t address);

/*
 * Makes new spaces. Nodes made under the current `edition` are changed in place, so raise it before
 * an edit if anything else may hold the space.
 */
struct addr_space_editor {
	struct arena *arena;
	uint32_t edition;
	uint64_t leaves; /* how many were made: seeds their priorities */
	bool failed; /* no memory */
};

/* Lays `mapping` over whatever it overlaps. With a NULL DSO it only clears its range. */
const struct addr_space *addr_space_map(struct addr_space_editor *editor,
					const struct addr_space *space,
					const struct mapping *mapping);

/* Moves spaces to the editor's arena. Nodes that they shared stay shared. */
struct addr_space_mover {
	struct addr_space_editor *editor;
	void (*seen)(struct dso *dso); /* told of every DSO that is still mapped */
	MAP(const struct addr_space *) copies; /* by the address of the original */
};

const struct addr_space *addr_space_move(struct addr_space_mover *mover,
					 const struct addr_space *space);
void addr_space_mover_release(struct addr_space_mover *mover);
