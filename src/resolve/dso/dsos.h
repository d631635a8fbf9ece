/*
 * The code that a recording's addresses fall in: programs, libraries, the kernel and its modules,
 * JIT code. There is one object per identity, however often it was mapped. An object reads
 * nothing until it is asked for a name, and never answers from a file that is not the recorded one.
 *
 * The objects_* calls belong to one thread at a time. The object_* calls may come from any number
 * of threads at once, and what they return lasts as long as the objects do.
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

/* Where names may come from. Texts are NULL where not given, and outlive the objects. */
struct name_sources {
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

struct objects;

struct error *objects_new(const struct name_sources *sources, const struct recording_origin *origin,
			  struct objects **out);
void objects_free(struct objects *objects);
DEFINE_AUTO(objects)

/* What the recording's header holds. These come before the mappings that they concern. */
struct error *objects_note_build_id(struct objects *objects, const struct build_id_record *entry);
/* FEATURE_NAMES. The bytes outlive the objects. A damaged section becomes a note, not an error. */
struct error *objects_note_names(struct objects *objects, struct cursor section);

/* Both fill *out for the timeline. A NULL out->object from objects_map means: nothing to map. */
struct error *objects_map(struct objects *objects, const struct mmap_record *record, uint64_t time,
			  struct mapping *out);
struct error *objects_map_ksymbol(struct objects *objects, const struct ksymbol_record *record,
				  struct mapping *out);

/*
 * A child may generate code of its own in the memory that it inherits. *out is the object for that
 * memory, or NULL if there is none. `space` is what the child starts with.
 */
struct error *objects_fork(struct objects *objects, int32_t child, const struct space *space,
			   uint64_t time, struct object **out);

/* Starts reading the kernel's symbols on another thread, because they will be wanted. */
void objects_expect_kernel(struct objects *objects);
bool objects_reading_kernel(const struct objects *objects);
/* For a live origin: call some ten times a second, to get hold of the maps that JITs write. */
void objects_poll(struct objects *objects);
/*
 * Before objects_explain: `share` (0 to 1) of all samples fell in `object` and got no symbol.
 * Shares add up. Once this has been called, only objects that matter are explained.
 */
void objects_note_unnamed(struct objects *objects, struct object *object, double share);
/* Says why objects that were asked for names had none, in an order that depends on no thread. */
void objects_explain(struct objects *objects, struct notes *notes);

/* For a watched origin: these make way for newer shares, and for code that JITs have added. */
void objects_forget_unnamed(struct objects *objects);
void objects_reread_jits(struct objects *objects);
/* Frees the objects that object_keep has not had for two such calls, and renumbers the rest. */
struct error *objects_forget_unused(struct objects *objects);
void object_keep(struct object *object);

const struct guests *objects_guests(const struct objects *objects);
size_t objects_count(const struct objects *objects);
struct object *objects_at(const struct objects *objects, size_t number);

/* Objects are numbered from 0 in order of arrival. */
uint32_t object_number(const struct object *object);
/* As perf shows them: "/usr/lib/libc.so.6" and "libc.so.6"; "[kernel.kallsyms]"; "[JIT] tid 7". */
const char *object_path(const struct object *object);
const char *object_short_name(const struct object *object);

/* The object's entry for the BUILD_ID feature. False if it has no build-id. */
bool object_build_id(struct object *object, struct build_id_record *out);

/* For a mapping that is `generated`: the ancestor that made the code, or else `object`. */
struct object *object_generator(struct object *object, uint64_t address, uint64_t *time);
/* For a mapping that is `generated`: the offset that stands for the code at `address` at `time`. */
uint64_t object_generated_offset(struct object *object, uint64_t address, uint64_t time);
/* The address that the object's own symbols use for `offset`, or `offset` if that is unknown. */
uint64_t object_link_address(struct object *object, uint64_t offset);
/* Memory with no file and no code, such as the heap. */
bool object_is_nameless(const struct object *object);
/* Whether `offset`, counted on past the bytes of the file, lies in its .bss. */
bool object_is_zero_filled(struct object *object, uint64_t offset);

struct symbol {
	const char *name; /* mangled; untrusted text */
	uint64_t start, size; /* in offsets, as the question was */
	bool is_label; /* in assembly code; nothing says that a function starts here */
};

/* False outside every symbol. */
bool object_symbol(struct object *object, uint64_t offset, struct symbol *out);

/*
 * Where in the source `offset` is: the innermost inlined call first, and last the function that
 * holds them all. Returns how many there are, or 0 without debug information.
 */
size_t object_source(struct object *object, uint64_t offset, enum source_detail detail,
		     struct source_frame out[MAX_SOURCE_FRAMES]);

/*
 * The file that was mapped, or NULL if it is missing, is not the recorded one, or there is none.
 * Where the recording carries the object's call-frame tables, this is a stand-in with the
 * original's headers, and of its code only the bytes around the sampled addresses.
 */
struct elf_file *object_file(struct object *object);
/* While recording, before its bytes are used: drops a file overwritten since it was mapped. */
void object_check_file(struct object *object);
/* NULL if the object has no such table. Asking for CFI_DEBUG_FRAME may open the debug file. */
const struct cfi *object_cfi(struct object *object, enum cfi_kind kind);
