/*
 * The kernels of virtual machines. Only the user can say where they lie and what they hold. `struct
 * guests` owns their symbols and names. It does not change after guests_read, so any thread may
 * search it.
 */
#pragma once

#include "abi/build_id.h"
#include "base/notes.h"
#include "object/kernel/kallsyms.h"

/* Texts are NULL where not given. */
struct guest_files {
	const char *kallsyms, *modules, *vmlinux; /* for any guest */
	const char *mount; /* has each guest's root in a folder that is named by its VMM's pid */
	bool expected; /* guests get a kernel even without any of these */
};

/* The kernel's image, or a module. */
struct guest_part {
	uint64_t start, end;
	uint64_t reference; /* the address of the symbol that ends the image's name, or 0 */
	const char *name;
	struct build_id build_id;
};

enum { ANY_GUEST = 0 };

struct guest {
	int32_t pid; /* of its VMM, or ANY_GUEST */
	struct kallsyms symbols;
	VEC(struct guest_part) parts; /* the image first; it is empty if nothing is known */
};

/* A zeroed one has none. */
struct guests {
	VEC(struct guest) all;
	struct arena arena;
};

MUST_USE struct error *guests_read(const struct guest_files *files, struct notes *notes,
				   struct guests *out);
/* The symbols of that VMM's guest, or else those for any guest, or NULL. */
const struct kallsyms *guests_symbols(const struct guests *guests, int32_t pid);
void guests_release(struct guests *guests);
