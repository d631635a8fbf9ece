/*
 * From what a programmer calls a place to the offsets in a file at which to probe it. A list owns
 * its texts, and a zeroed one is empty. It belongs to one thread.
 */
#pragma once

#include "base/arena.h"
#include "resolve/probe/file.h"

enum site_kind {
	SITE_ENTRY, /* of a function or its clone. In Go, just past the check for stack space */
	SITE_INLINED, /* the start of an inlined copy */
	SITE_LINE,
	SITE_RETURN, /* an instruction that leaves the function */
	SITE_MARKER,
};

struct probe_site {
	uint64_t offset; /* in the file */
	uint64_t address; /* the link address */
	uint64_t semaphore; /* its offset in the file, or 0 */
	enum site_kind kind;
	const char *name; /* of the function, demangled; a line's file; a marker's PROVIDER:NAME */
	const char *arguments; /* a marker's, as its file has them and for as long; or NULL */
};

struct probe_sites {
	VEC(struct probe_site) list; /* by rising offset, each once */
	struct arena names;
};

/*
 * Fills an empty list with at least one site, so that each call passes exactly one. `place` is
 * FILE:LINE, or a function: its linkage name, its source name with or without parameters and
 * template arguments, or a pattern with * and ?. An error offers the nearest names.
 */
MUST_USE struct error *probe_sites_find(const struct probe_file *file, const char *place,
					struct probe_sites *out);
/* Another function whose calls pass the entries found for `place`. It is malloc'd, or NULL. */
char *probe_sites_find_twin(const struct probe_file *file, const char *place,
			    const struct probe_sites *sites);
/* Ignores an address that is not of code. The list is in order again after probe_sites_finish. */
MUST_USE bool probe_sites_add(struct probe_sites *sites, const struct probe_file *file,
			      struct probe_site site);
void probe_sites_finish(struct probe_sites *sites);
void probe_sites_release(struct probe_sites *sites);

struct probe_function {
	const char *name; /* as the file has it */
	uint64_t address, size;
	bool is_indirect; /* an ifunc: the address is that of its resolver */
};

/* Visits the functions of every symbol table that the file has, so some more than once. */
void probe_functions_visit(const struct probe_file *file,
			   void (*visit)(void *context, const struct probe_function *function),
			   void *context);
/* The source name, without the suffix of a clone or a version. It is malloc'd, or NULL. */
char *probe_source_name(const char *linkage_name);
/* Code that a call reaches only along with its function's entry: a split part, or `delete`. */
bool probe_is_second_entry(const char *name);
