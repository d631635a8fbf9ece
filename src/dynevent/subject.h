/*
 * What is probed: a program, a library, the kernel or one of its modules. It turns probe points
 * into instructions, and knows the variables at each. It owns all that it hands out, loads each
 * source of facts on first use, and belongs to one thread.
 */
#pragma once

#include "base/notes.h"
#include "dwarf/scopes.h"
#include "dynevent/btf.h"
#include "dynevent/symbols.h"
#include "dynevent/syntax.h"

struct subject_choice {
	const char *program, *module, *vmlinux; /* with none, it is the running kernel */
	const char *symfs; /* where the program's debug information is, or NULL */
	const char *source_folder; /* where the sources have moved to, or NULL */
	uint64_t viewer; /* the process that sees the program under that name, or 0 */
	bool without_inlined;
	bool may_be_other_kernel; /* nothing will be defined, so any vmlinux will do */
	uint64_t most_places;
};

/* Start one with its first three members. */
struct subject {
	const struct system *system;
	struct subject_choice choice;
	struct notes *notes;

	struct probe_file file; /* the program or the vmlinux, if there is one */
	uint64_t kernel_start; /* _text in that vmlinux */
	struct function_symbols symbols;
	struct libdw *dw;
	struct kernel_types *btf;
	const char *btf_module;
	struct arena arena;
};

MUST_USE struct error *subject_open(struct subject *subject);
void subject_release(struct subject *subject);
/* Fills `symbols`, once. */
MUST_USE struct error *subject_read_symbols(struct subject *subject);
/* Opens `dw`, once. */
MUST_USE struct error *subject_read_dwarf(struct subject *subject);

struct subject_place {
	const char *function, *module; /* a line's `function` is NULL */
	uint64_t address; /* the link address; without a file, the running kernel's, or 0 */
};

struct subject_places {
	VEC(struct subject_place) all;
};

DEFINE_RELEASE(subject_places, vec, all)

/* Finds at least one. */
MUST_USE struct error *subject_find(struct subject *subject, const struct source_point *point,
				    struct subject_places *out);
/* The lines of the function at one of its places. */
MUST_USE struct error *subject_extent(struct subject *subject, const char *function,
				      const struct subject_place *place, struct source_extent *out);
/* Moves the place past a prologue, if the variables cannot be read before. */
MUST_USE struct error *subject_variables(struct subject *subject, const struct source_point *point,
					 struct subject_place *place, struct variables *out);
