/*
 * The kernel's list of its symbols, as in /proc/kallsyms or System.map. A zeroed one is empty, and
 * it owns its names. One thread reads it, which another may stop; then any thread may search.
 */
#pragma once

#include <stdatomic.h>

#include "base/notes.h"
#include "base/textset.h"
#include "object/common/symtab.h"

/* The symbols by which recordings say where the kernel was. */
enum { KALLSYMS_TEXT, KALLSYMS_STEXT, KALLSYMS_ETEXT, KALLSYMS_REFERENCES };

struct kallsyms_module {
	struct symtab symbols;
	uint64_t first_code; /* the lowest address of a function */
};

struct kallsyms {
	struct symtab image;
	uint64_t references[KALLSYMS_REFERENCES];
	struct textset module_names; /* with their brackets */
	VEC(struct kallsyms_module) modules;
	uint64_t bad_lines;
};

/*
 * Fails, and leaves the list empty, if the file has no symbols or hides their addresses, or once
 * `*stop` is set.
 */
MUST_USE struct error *kallsyms_read(struct kallsyms *list, int fd, const char *path,
				     const atomic_bool *stop);
/* The same for a file that the user named. Lines that make no sense get a note. */
MUST_USE struct error *kallsyms_read_given(struct kallsyms *list, const char *path,
					   struct notes *notes);
void kallsyms_release(struct kallsyms *list);

/* Where the list has a symbol, or 0. Quick for "_text" and "_stext". */
uint64_t kallsyms_address(const struct kallsyms *list, const char *name);
/* `name` is as in "[ext4]". NULL if it is not listed. */
const struct kallsyms_module *kallsyms_module(const struct kallsyms *list, const char *name);
