/*
 * The code that a recording's addresses fall in: programs, libraries, the kernel and its modules,
 * JIT code. There is one DSO per identity, however often it was mapped. A DSO reads
 * nothing until it is asked for a name, and never answers from a file that is not the recorded one.
 *
 * The dsos_* calls belong to one thread at a time. The dso_* calls may come from any number
 * of threads at once, and what they return lasts as long as the DSOs do.
 */
#pragma once

#include "arch/arch.h"
#include "base/error.h"
#include "base/notes.h"
#include "dwarf/cfi.h"
#include "dwarf/debug_info.h"
#include "maps/addr_space.h"
#include "object/kernel/guests.h"
#include "perfdata/sideband.h"

/* Where names may come from. Texts are NULL where not given, and outlive the DSOs. */
struct symbol_sources {
	const char *symfs, *kallsyms, *vmlinux, *buildid_dir;
	bool no_vmlinux_search;
	/* A guest kernel is named only from these. */
	struct guest_files guest;
	/* Shows a line about a slow download, from any one thread at a time. May be NULL. */
	void (*progress)(const char *line);
};

/* What the recording says about its origin; NULL or 0 where it does not. */
struct recording_origin {
	enum arch arch;
	const char *hostname, *kernel_release;
	int64_t made_at; /* seconds since 1970 by which the recording was finished */
	uint32_t made_at_ns; /* and the nanoseconds of that second; 0 stands for its end */
	bool monotonic_clock; /* times are CLOCK_MONOTONIC */
	bool live; /* the processes are running here, now: open each file as soon as it is mapped */
	bool embedded; /* as in struct system */
	bool watched; /* live, and names are asked for while the processes run */
};

struct dsos;

MUST_USE struct error *dsos_new(const struct symbol_sources *sources,
				const struct recording_origin *origin, struct dsos **out);
void dsos_free(struct dsos *dsos);
DEFINE_AUTO(dsos)

/* What the recording's header holds. These come before the mappings that they concern. */
MUST_USE struct error *dsos_note_build_id(struct dsos *dsos, const struct build_id_record *entry);
/* FEATURE_NAMES. The bytes outlive the DSOs. A damaged section becomes a note, not an error. */
MUST_USE struct error *dsos_note_names(struct dsos *dsos, struct cursor section);

/* Both fill *out for the map history. A NULL out->DSO from dsos_map means: nothing to map. */
MUST_USE struct error *dsos_map(struct dsos *dsos, const struct mmap_record *record, uint64_t time,
				struct mapping *out);
MUST_USE struct error *dsos_map_ksymbol(struct dsos *dsos, const struct ksymbol_record *record,
					struct mapping *out);

/*
 * A child may generate code of its own in the memory that it inherits. *out is the DSO for that
 * memory, or NULL if there is none. `space` is what the child starts with.
 */
MUST_USE struct error *dsos_fork(struct dsos *dsos, int32_t child, const struct addr_space *space,
				 uint64_t time, struct dso **out);

/* Starts reading the kernel's symbols on another thread, because they will be wanted. */
void dsos_expect_kernel(struct dsos *dsos);
bool dsos_reading_kernel(const struct dsos *dsos);
/* For a live origin: call some ten times a second, to get hold of the maps that JITs write. */
void dsos_poll(struct dsos *dsos);
/*
 * Before dsos_explain: `share` (0 to 1) of all samples fell in `dso` and got no symbol.
 * Shares add up. Once this has been called, only DSOs that matter are explained.
 */
void dsos_note_unnamed(struct dsos *dsos, struct dso *dso, double share);
/* Says why DSOs that were asked for names had none, in an order that depends on no thread. */
void dsos_explain(struct dsos *dsos, struct notes *notes);

/* For a watched origin: these make way for newer shares, and for code that JITs have added. */
void dsos_forget_unnamed(struct dsos *dsos);
void dsos_reread_jits(struct dsos *dsos);
/* Frees the DSOs that dso_keep has not had for two such calls, and renumbers the rest. */
MUST_USE struct error *dsos_forget_unused(struct dsos *dsos);
void dso_keep(struct dso *dso);

const struct guests *dsos_guests(const struct dsos *dsos);
size_t dsos_count(const struct dsos *dsos);
struct dso *dsos_at(const struct dsos *dsos, size_t number);

/* DSOs are numbered from 0 in order of arrival. */
uint32_t dso_number(const struct dso *dso);
/* As perf shows them: "/usr/lib/libc.so.6" and "libc.so.6"; "[kernel.kallsyms]"; "[JIT] tid 7". */
const char *dso_path(const struct dso *dso);
const char *dso_short_name(const struct dso *dso);

/* The DSO's entry for the BUILD_ID feature. False if it has no build-id. */
bool dso_build_id(struct dso *dso, struct build_id_record *out);

/* For a mapping that is `generated`: the ancestor that made the code, or else `dso`. */
struct dso *dso_generator(struct dso *dso, uint64_t address, uint64_t *time);
/* For a mapping that is `generated`: the offset that stands for the code at `address` at `time`. */
uint64_t dso_generated_offset(struct dso *dso, uint64_t address, uint64_t time);
/* The address that the DSO's own symbols use for `offset`, or `offset` if that is unknown. */
uint64_t dso_link_address(struct dso *dso, uint64_t offset);
/* Memory with no file and no code, such as the heap. */
bool dso_is_nameless(const struct dso *dso);
/* Whether `offset`, counted on past the bytes of the file, lies in its .bss. */
bool dso_is_zero_filled(struct dso *dso, uint64_t offset);

struct symbol {
	const char *name; /* mangled; untrusted text */
	uint64_t start, size; /* in offsets, as the question was */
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
 * The file that was mapped, or NULL if it is missing, is not the recorded one, or there is none.
 * Where the recording carries the DSO's call-frame tables, this is a stand-in with the
 * original's headers, and of its code only the bytes around the sampled addresses.
 */
struct elf_file *dso_file(struct dso *dso);
/* While recording, before its bytes are used: drops a file overwritten since it was mapped. */
void dso_check_file(struct dso *dso);
/* NULL if the DSO has no such table. Asking for CFI_DEBUG_FRAME may open the debug file. */
const struct cfi *dso_cfi(struct dso *dso, enum cfi_kind kind);
