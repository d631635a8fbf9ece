/*
 * The questions that every DSO answers. A DSO is any code that addresses can fall in: a program, a
 * library, the kernel, a module, or the output of a JIT. It reads nothing until it is asked, and
 * never answers from a file that is not the recorded one.
 *
 * Any number of threads may ask at once. The answers belong to the DSO, and last as long as it
 * does.
 */
#pragma once

#include "dwarf/cfi.h"
#include "dwarf/debug_info.h"
#include "object/common/symtab.h"
#include "perfdata/sideband.h"

struct dso;
struct dsos;

/* DSOs are numbered from 0 in order of arrival. */
uint32_t dso_number(const struct dso *dso);
/* As perf shows them: "/usr/lib/libc.so.6" and "libc.so.6"; "[kernel.kallsyms]"; "[JIT] tid 7". */
const char *dso_path(const struct dso *dso);
const char *dso_short_name(const struct dso *dso);
/* Whether it is the output of a JIT. */
bool dso_is_generated(const struct dso *dso);

/* The DSO's entry for the BUILD_ID feature. False if it has no build-id. */
bool dso_build_id(struct dso *dso, struct build_id_record *out);

/* The address that the DSO's own symbols use for `offset`, or `offset` if that is unknown. */
uint64_t dso_link_address(struct dso *dso, uint64_t offset);

struct symbol {
	const char *name; /* mangled; untrusted text */
	uint64_t start, size; /* in offsets, as the question was */
	const struct symtab_twin
		*twins; /* other functions with this very code; only the names count */
	uint32_t twin_count;
	bool is_label; /* in assembly code; nothing says that a function starts here */
};

/* False outside every symbol. */
bool dso_symbol(struct dso *dso, uint64_t offset, struct symbol *out);

/*
 * Where in the source `offset` is: the innermost inlined call first, and last the function that
 * holds them all. Returns how many there are, or 0 without debug information.
 */
size_t dso_source(struct dso *dso, uint64_t offset, enum source_detail detail,
		  struct source_frame out[MAX_SOURCE_FRAMES]);

/*
 * The file to unwind by, or NULL if it is missing, is not the recorded one, or there is none.
 * Where the recording carries the DSO's call-frame tables, this is a stand-in with the
 * original's headers, and of its code only the bytes around the sampled addresses.
 */
struct elf_file *dso_file(struct dso *dso);
/* NULL if the DSO has no such table. Asking for CFI_DEBUG_FRAME may open the debug file. */
const struct cfi *dso_cfi(struct dso *dso, enum cfi_kind kind);
/* The rules for a link address, from the first of the DSO's tables that has them. */
bool dso_find_cfi(struct dso *dso, uint64_t address, struct cfi_row *out);
