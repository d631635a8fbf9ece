/*
 * What a kind of code implements: a table of operations, with the kind's own state behind
 * `dso->state`. To add one, give it a number at the end of enum dso_kind, write its operations, and
 * add a row to dso_kinds in resolve/dso/kinds.c. That file has the smallest examples.
 *
 * The registry allocates and frees the DSO and its state. Whatever a question loads, it loads under
 * a `struct once`, because many threads ask at the same time.
 */
#pragma once

#include "base/once.h"
#include "maps/addr_space.h"
#include "object/common/symtab.h"
#include "object/elf/file.h"
#include "object/source/disassembler.h"
#include "resolve/common/context.h"

/* These numbers are stored in recordings. */
enum dso_kind {
	DSO_NAMELESS,
	DSO_FILE,
	DSO_VDSO,
	DSO_KERNEL,
	DSO_MODULE,
	DSO_JIT,
	DSO_KSYMBOL,
	DSO_GUEST_KERNEL,
	DSO_GUEST_MODULE,
	DSO_COMPAT_VDSO, /* a 32-bit process's, under a 64-bit kernel */
	DSO_PYTHON,
	DSO_JOINED,
	DSO_KINDS,
};

/* What tells DSOs apart. Only the mmap record goes into it, so readers find what was stored. */
struct dso_key {
	enum dso_kind kind;
	const char *path;
	struct build_id build_id;
	union { /* of equal sizes, or an initialiser would leave bytes undefined */
		struct {
			uint64_t device, inode, generation;
		};
		struct { /* in the kernel; an image starts at its reference symbol */
			uint64_t start, size, guest_pid;
		};
		struct { /* of a JIT; `inherited` is 1 for the memory that a fork gave it */
			uint64_t pid, inherited, unused_in_jit;
		};
		uint64_t words[3];
	};
};

struct buffer;
struct stored_writer;

typedef bool dso_symbol_finder(struct dso *dso, uint64_t offset, struct symbol *out);
typedef size_t dso_source_finder(struct dso *dso, uint64_t offset, enum source_detail detail,
				 struct source_frame *out);

/* Any operation may be NULL: the kind then has nothing of the sort. */
struct dso_ops {
	size_t state_size;
	bool is_kernel; /* it is never forgotten, and its code has run-time addresses for offsets */
	bool is_generated; /* as in struct mapping */

	/* These run on the registry's thread, while nobody asks questions. */

	/*
	 * Whether the record maps this kind. If so, completes the key and the mapping. A key that
	 * is left as DSO_NAMELESS gets a DSO without symbols.
	 */
	bool (*recognize)(const struct mmap_record *record, enum arch arch, struct dso_key *key,
			  struct mapping *mapping);
	/* The state is zeroed. It may change the DSO's path, short name and build-id. */
	struct error *(*init)(struct dso *dso);
	struct error *(*note_mapping)(struct dso *dso, const struct mmap_record *record,
				      uint64_t time);
	/* Whether the DSO's key now stands for other code, which needs a DSO of its own. */
	bool (*is_outdated)(struct dso *dso, const struct mmap_record *record);
	/* Why offsets had no symbol, and what to do; NULL if that is not worth a note. */
	const char *(*explain)(const struct dso *dso);
	/* Adds the doubts about the symbols that the DSOs of this kind did give. */
	void (*add_doubts)(const struct dsos *dsos, struct notes *notes);
	/* Also called after a failed init. */
	void (*release)(struct dso *dso);

	/* These run on any thread. Each answers the dso_* call of its name. */

	dso_symbol_finder *symbol;
	dso_source_finder *source;
	uint64_t (*link_address)(struct dso *dso, uint64_t offset);
	struct elf_file *(*file)(struct dso *dso);
	const struct cfi *(*cfi)(struct dso *dso, enum cfi_kind kind);
	/* Completes an entry that has the DSO's path and build-id, and says user mode. */
	void (*build_id)(struct dso *dso, struct build_id_record *entry);
	struct error *(*code)(struct dso *dso, struct symbol symbol, struct arena *arena,
			      struct notes *notes, struct code_run *out);
	const char *why_no_code; /* for a kind without `code` */
	/* The file that `code` reads, or NULL. */
	struct elf_file *(*code_file)(struct dso *dso);
	/* Writes the DSO's part of the names section, and returns its STORED_* flags. */
	uint64_t (*store)(struct dso *dso, struct stored_writer *writer);
	/* Writes what a reader needs to follow its mappings, even if it was never sampled. */
	void (*store_layout)(const struct dso *dso, struct buffer *out);
};

struct dso {
	const struct dso_ops *ops;
	void *state;
	struct dsos *owner;
	struct arena arena; /* for its texts; only the registry's thread adds to it */
	uint32_t number, idle_sweeps;
	struct dso_key key;
	const char *path, *short_name;
	struct build_id build_id;
	uint64_t since; /* when it was first mapped */
	struct dso *parent; /* for memory that a fork gave it: what was there before */

	const struct stored_dso *stored; /* its entry in the names section, or NULL */
	struct stored_contents *unpacked; /* that entry's contents */

	/* For the kinds that have DWARF. The file belongs to the kind. */
	struct once dwarf_opened;
	struct elf_file *dwarf_file;
	struct debug_info *dwarf;

	_Atomic(char *) trouble; /* why symbols are missing, and what to do */
	_Atomic(char *) obstacle; /* why a file that may have had more could not be opened */
	atomic_bool missed; /* some offset had no symbol */
	atomic_bool gave_twins; /* a symbol that was asked for had some */
	atomic_bool damaged, lacked_memory;
	double unnamed_share;
};

/* Only the first trouble is kept. */
void dso_set_trouble(struct dso *dso, const char *format, ...) PRINTF_LIKE(2, 3);
/* Frees the error, makes it the DSO's trouble, and says whether there was one. */
bool dso_fails(struct dso *dso, struct error *error);
/* Looks in a table, which may be NULL, where the DSO's `offset` is at `address`. */
bool symbol_in_table(const struct symtab *table, uint64_t address, uint64_t offset,
		     struct symbol *out);
