/*
 * The values that rows and call graphs show. Equal values share one cell, known by its number. A
 * struct cells owns its cells and their texts. One thread makes them; after that, any may read
 * them.
 */
#pragma once

#include "analysis/profile/resolved_frames.h"
#include "base/map.h"

/* What else is known of a cell that is a named function, by which to tell it from others. */
struct cell_function {
	const char *name; /* the cell's text before cells_tell_apart */
	const char *linkage_name; /* NULL unless it was demangled */
	const char *twins; /* " [or NAME]" if the linker folded other functions into it, or NULL */
	uint64_t address; /* as linked */
};

struct cell {
	const char *text; /* untrusted */
	size_t length;
	/* What tells equal texts apart, such as two static functions of one name. */
	const char *dso;
	uint64_t number; /* for a key of a sample, its rank */
	const struct cell_function *function; /* NULL for inlined and generated code too */
	char level; /* '.', 'k' and so on, for what perf shows as "[k] name"; else 0 */
	bool inlined;
	bool is_address; /* no name is known: the text spells `number` */
	bool is_start; /* that address stands for the whole function that starts there */
};

/* The text without what tells it apart, which depends on what else was sampled. */
static inline const char *cell_name(const struct cell *cell)
{
	return cell->function ? cell->function->name : cell->text;
}

struct cells {
	MAP(struct cell) list;
	bool no_demangle, full_source_paths;
	bool verbose; /* DSOs have their paths, and a function's number is its address */
	bool failed; /* no memory: every cell made since is number 0 */

	struct name_cache names; /* holds all the texts */
	MAP(uint32_t) cell_of_line; /* by the address of a file's name, and a line */
	struct buffer scratch;
	struct data_types *types; /* borrowed, while a profile is named */
};

/* One of the calls at an address: `source` counts from the innermost. */
struct call {
	const struct resolved_frame *resolved;
	size_t source;
	bool inlined;
};

MUST_USE bool cells_reserve(struct cells *cells, size_t count);

/* These five are the `cell` of sort keys. */
uint32_t cell_of_dso(struct cells *cells, struct call call);
uint32_t cell_of_symbol(struct cells *cells, struct call call);
uint32_t cell_of_symbol_offset(struct cells *cells, struct call call);
uint32_t cell_of_source_line(struct cells *cells, struct call call);
uint32_t cell_of_source_file(struct cells *cells, struct call call);
/* What a call graph shows for it. */
uint32_t cell_of_graph_node(struct cells *cells, struct call call, enum graph_unit unit);
/* Takes the text that the caller has added to cells->scratch. */
uint32_t cell_of_scratch(struct cells *cells, uint64_t rank);
/* `text` stays at its address for as long as the cells do. */
uint32_t cell_of_text(struct cells *cells, const char *text, char level);
/* The equal of a cell of another set. */
uint32_t cell_copy(struct cells *cells, const struct cell *cell);

/* A total order that does not depend on how the cells were numbered. */
int cell_compare(const struct cell *a, const struct cell *b);
/* Cells whose ranks differ are in that order. */
uint64_t cell_rank(const struct cell *cell);
void cells_release(struct cells *cells);
