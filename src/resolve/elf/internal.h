/*
 * The kind of code that lies in an ELF file: programs, libraries and the vdso. The state owns the
 * files that it holds. The live_* calls belong to the registry's thread; any thread may make the
 * rest.
 */
#pragma once

#include <sys/stat.h>

#include "object/elf/plt.h"
#include "object/elf/zip.h"
#include "os/process_view.h"
#include "resolve/common/kind.h"
#include "resolve/elf/dso.h"
#include "resolve/go/table.h"

extern const struct dso_ops elf_dso_ops;

/* Each part is made on first use, under the `once` that precedes it. */
struct elf_dso {
	struct mapped_by first_mapping;
	uint64_t code_offset, code_length; /* of the first executable mapping */
	uint64_t member_offset, member_size; /* in the archive at first_mapping.path, or 0 */
	bool is_other_file; /* not ELF: an archive, or a runtime's store of code */
	struct zip_members members; /* of such a file */
	bool assumed_moved; /* anonymous memory was taken for a copy of its code */

	struct once file_sought;
	_Atomic(struct elf_file *) file; /* in a live recording, a later mapping may yet bring it */
	struct stat file_status; /* as it was when opened */
	const char *root; /* leads into the file's container, or NULL */
	bool copied, overwritten;
	bool unproven; /* its inode differs, and its build-id was listed by path */

	struct once debug_file_sought;
	struct elf_file *debug_file;

	struct once symbols_read;
	struct symtab symbols;
	struct elf_file *mini_debug_file;
	bool has_symbols; /* reading them succeeded */
	bool has_symtab; /* and they are not just what stripping leaves */
	struct plt_span stub_span;

	struct once stubs_read;
	struct symtab stubs;

	struct once go_table_sought;
	struct go_table go_table;

	struct once cfi_made[CFI_KINDS];
	struct cfi *cfi[CFI_KINDS];
};

static inline struct elf_dso *elf_of(const struct dso *dso)
{
	assert(dso->ops == &elf_dso_ops);
	return dso->state;
}

/* identity.c takes a file only if it is the recorded one. */
struct file_search {
	struct dso *dso;
	/* Only the registry's thread may want an other file. It goes to other_file_take. */
	enum { ELF_FILE, OTHER_FILE, ANY_FILE } wanted;
	bool foreign; /* the paths offered now are in the process's own view */
	struct elf_file *found;
	struct stat status;
	bool copied, replaced;
	struct error *objection; /* why the first file offered was not taken */
};

void file_search_release(struct file_search *search);
path_taker file_search_offer;

/* files.c. These two return NULL if there is none. */
struct elf_file *elf_dso_file(struct dso *dso);
struct elf_file *elf_dso_debug_file(struct dso *dso);
/* The ELF file at a malloc'd path, which may be NULL and is freed, if it has this build-id. */
struct elf_file *open_with_build_id(struct dso *dso, char *path, const struct build_id *id);
/* Looks whether the file at the DSO's path is the recorded one, and not ELF. */
void elf_dso_seek_other_file(struct dso *dso);
/* Sets the DSO's trouble after a search that found nothing. */
void file_search_explain(const struct file_search *search);
/* Opens the DWARF in `file` for a DSO of any kind. Call it under `dso->dwarf_opened`. */
void dso_open_dwarf(struct dso *dso, struct elf_file *file);

/* symbols.c */
dso_symbol_finder elf_dso_symbol_in_files;
const char *elf_dso_explain(const struct dso *dso);
void elf_dsos_add_doubts(const struct dsos *dsos, struct notes *notes);

/* other_files.c */
/* At a DSO's first mapping of code in a finished recording: finds out whether it is not ELF. */
MUST_USE struct error *other_file_detect(struct dso *dso);
MUST_USE struct error *other_file_take(struct dso *dso, int fd, const char *path,
				       const struct stat *status);
void other_file_store(const struct dso *dso, struct buffer *out);

/* go.c */
bool elf_dso_go_symbol(struct dso *dso, uint64_t address, uint64_t offset, struct symbol *out);

/* dso.c */
MUST_USE struct error *code_in_file(const struct elf_file *file, uint64_t address, uint64_t size,
				    struct code_run *out);

/* live_files.c */
void live_begin(struct dsos *dsos);
void live_release(struct dsos *dsos);
void live_hold_file(struct dso *dso, const struct mapped_by *mapping, uint64_t time);
