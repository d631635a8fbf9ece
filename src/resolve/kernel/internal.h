/*
 * The kind of code that is a kernel or one of its modules, the host's or a guest's. Its symbols
 * come from a vmlinux or from a kallsyms list. The lists belong to the registry, since a kernel and
 * its modules share them. Any thread may look for symbols: each list and table is read under a
 * `once`.
 */
#pragma once

#include <pthread.h>

#include "object/kernel/kallsyms.h"
#include "resolve/kernel/dso.h"
#include "resolve/stored/entry.h"

extern const struct dso_ops kernel_dso_ops;

enum kallsyms_origin {
	KALLSYMS_GIVEN, /* by --kallsyms; or for a guest, by its own option */
	KALLSYMS_CACHED,
	KALLSYMS_RUNNING,
	KALLSYMS_ORIGINS,
};

struct kernel_lists {
	struct kernel_list {
		struct once read;
		struct kallsyms list;
		struct error *error;
	} lists[KALLSYMS_ORIGINS];
	struct elf_file *vmlinux, *guest_vmlinux; /* as given */
	struct guests guests;
	struct build_id build_id; /* as recorded */
	bool is_stored; /* in the names section */
	pthread_t reader;
	bool reader_started;
	struct build_id reader_build_id;
	atomic_bool stop, reader_done;
};

/* Each part is made on first use, under the `once` that precedes it. */
struct kernel_dso {
	bool in_guest, is_module;
	struct build_id kernel_build_id; /* of the kernel around a module */
	/* What the user named for it, or NULL. These go before what the recording carries. */
	struct elf_file *given_vmlinux;
	const struct kallsyms *guest_list;

	struct once vmlinux_sought;
	struct elf_file *found_vmlinux;

	struct once symbols_read;
	struct symtab symbols;
	const struct symtab *table; /* `symbols`, or a part of a list; NULL if there is none */
	uint64_t shift; /* from an offset to the table's address */

	uint64_t dwarf_shift; /* the same for its DWARF, under dso->dwarf_opened */
};

static inline struct kernel_dso *kernel_of(const struct dso *dso)
{
	assert(dso->ops == &kernel_dso_ops);
	return dso->state;
}

/* lists.c. The first four belong to the registry's thread. */
MUST_USE struct error *kernel_lists_open(struct dsos *dsos);
void kernel_lists_release(struct kernel_lists *kernel);
/* False if the entry is not the host kernel's. */
bool kernel_note_build_id(struct dsos *dsos, const struct build_id_record *entry);
void kernel_note_stored(struct dsos *dsos, const struct dso_key *key,
			const struct stored_dso *stored);
/* NULL if there is no such list of the kernel with this build-id. */
const struct kallsyms *kernel_list_from(struct dsos *dsos, enum kallsyms_origin origin,
					const struct build_id *id);

/* symbols.c */
dso_symbol_finder kernel_symbol_in_files;
struct elf_file *kernel_find_vmlinux(struct dso *dso);
/* Whether the host's kernel or module still lies where the recording saw it. */
bool kernel_is_in_memory(struct dso *dso);
/* From a run-time address to vmlinux's own. False if it lacks the reference symbol. */
bool kernel_vmlinux_shift(const struct dso *dso, struct elf_file *vmlinux, uint64_t *shift);
struct build_id kernel_running_build_id(const struct dso *dso);
