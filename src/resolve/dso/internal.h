/* What the files behind dsos.h share. */
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include "base/once.h"
#include "base/textset.h"
#include "object/cache/debuginfod.h"
#include "object/elf/file.h"
#include "object/elf/plt.h"
#include "object/jit/code.h"
#include "object/kernel/kallsyms.h"
#include "os/process_view.h"
#include "resolve/dso/dsos.h"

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

/* A DSO's entry in the names section. */
struct stored_dso {
	uint64_t since;
	struct build_id build_id;
	uint64_t flags;
	const char *trouble; /* "" if there was none */
	struct cursor names, frame_tables; /* packed */
	const struct stored_dso *later; /* the next with the same key */
};

enum {
	STORED_HAS_SOURCE = 1,
	STORED_HAD_FILE = 2,
	STORED_HAS_SYMTAB = 4,
	STORED_DUMP_UNFINISHED = 8, /* its runtime still ran, and may have held back the end */
	STORED_SOURCE_PARTIAL = 16, /* some of its debug information was missing or damaged */
};

struct stored_address {
	uint64_t offset;
	uint32_t first_frame, frame_count;
};

/* A stored DSO's names, unpacked. */
struct stored_names {
	struct once unpacked;
	bool usable;
	uint8_t *bytes;
	struct elf_file *outline;
	struct symtab symbols;
	VEC(struct stored_address) addresses;
	VEC(struct source_frame) frames;

	struct once tables_unpacked;
	bool tables_usable;
	uint8_t *table_bytes;
	struct cfi_source tables[CFI_KINDS];
};

/* Where a process's generated code is described. */
struct jit_names {
	int32_t own_pid; /* in its pid namespace; 0 if unknown */
	int folder_fd, map_fd, dump_fd; /* held, or -1 */
	bool own_tmp; /* its /tmp is not ours */
	struct mapped_by dump;
	uint64_t dump_time, dump_inode;
	int64_t ended_at; /* when its process was first missed, or 0 */
	struct dso *parent; /* for inherited memory: names what was there before the fork */
	bool is_new; /* it began to generate code during a live recording */

	pthread_t reader; /* see read_at_end */
	bool has_reader;

	struct once loaded;
	uint64_t loaded_bytes; /* the size of its files at that time, if it is watched */
	struct jit_code listed, dumped;
	VEC(uint64_t) dumped_offsets;
	atomic_bool unclocked; /* the dump has several names for one, and times that may be off */
	atomic_bool ambiguous; /* the map has several names for an address that was asked about */
};

/* Whether its files have been read, or are being read: no later ones can be added. */
static inline bool jit_names_are_closed(struct jit_names *jit)
{
	return jit->has_reader || once_done(&jit->loaded);
}

/* Each part is made on first use, under the `once` that precedes it. */
struct dso {
	struct dsos *owner;
	struct arena arena; /* for its texts */
	uint32_t number, idle_sweeps;
	struct dso_key key;
	const char *path, *short_name;
	struct build_id build_id; /* the key's, or else the one that the recording gives */
	uint64_t since;
	struct build_id kernel_build_id; /* of the kernel around a module */
	struct mapped_by first_mapping;
	uint64_t code_offset, code_length; /* of the first executable mapping */
	const struct stored_dso *stored;
	struct stored_names from_section;
	struct jit_names *jit;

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
	const struct symtab *table; /* `symbols`, or a part of kallsyms; NULL if there is none */
	uint64_t shift; /* in the kernel: from an offset to the table's address */
	bool has_symtab;

	struct plt_span stub_span;
	struct once stubs_read;
	struct symtab stubs;

	struct once source_opened;
	struct elf_file *source_file; /* one of the others */
	struct debug_info *source;
	uint64_t source_shift;

	struct once cfi_made[CFI_KINDS];
	struct cfi *cfi[CFI_KINDS];

	_Atomic(char *) trouble; /* why names are missing, and what to do */
	atomic_bool missed, damaged;
	atomic_bool used_partial_source; /* from the names section */
	double unnamed_share;
};

enum kallsyms_origin {
	KALLSYMS_GIVEN,
	KALLSYMS_CACHED,
	KALLSYMS_RUNNING,
	KALLSYMS_ORIGINS,
	KALLSYMS_GUEST, /* each guest has a list of its own */
};

struct kernel_names {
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

/* The DSOs that share a key: a file may be overwritten, and a pid used again. */
struct lineage {
	struct dso *newest;
	struct stored_dso *first_stored, *last_stored;
};

struct container_root {
	int fd;
	dev_t device;
	ino_t inode;
	const char *path;
};

struct dsos {
	struct symbol_sources sources;
	struct recording_origin origin;
	struct system system;
	bool same_host; /* as far as the recording says */
	char *cache_root;
	struct debuginfod *debuginfod;
	struct arena arena;
	VEC(struct dso *) all;

	struct textset paths;
	VEC(struct build_id) path_build_ids; /* by the number of a path */
	struct keyset keys;
	VEC(struct lineage) lineages; /* by the number of a key */

	struct kernel_names kernel;
	struct notes notes;
	bool shares_known;
	bool has_jits;
	uint64_t fork_work;

	/* For live recordings. */
	int64_t began_at;
	size_t copy_budget, descriptor_budget, files_held;
	VEC(struct container_root) roots;
	VEC(struct dso *) watched_jits;
};

static inline struct dso_key jit_key(int32_t pid, bool inherited)
{
	return (struct dso_key){
		.kind = DSO_JIT, .path = "", .pid = (uint32_t)pid, .inherited = inherited
	};
}

static inline bool dso_in_guest(const struct dso *dso)
{
	return dso->key.kind == DSO_GUEST_KERNEL || dso->key.kind == DSO_GUEST_MODULE;
}

static inline bool dso_in_kernel(const struct dso *dso)
{
	enum dso_kind kind = dso->key.kind;

	return kind == DSO_KERNEL || kind == DSO_MODULE || kind == DSO_GUEST_KERNEL ||
	       kind == DSO_GUEST_MODULE;
}

static inline bool dso_is_elf(const struct dso *dso)
{
	enum dso_kind kind = dso->key.kind;

	return kind == DSO_FILE || kind == DSO_VDSO || kind == DSO_COMPAT_VDSO;
}

/* dsos.c */
MUST_USE struct error *dsos_lineage(struct dsos *dsos, struct dso_key *key, struct lineage **out);

/* kinds.c: the key for a record, and the names under which a DSO is shown. */
struct dso_key dso_key_of(const struct dsos *dsos, const struct mmap_record *record);
bool is_jitdump(const struct mmap_record *record);
MUST_USE bool dso_set_labels(struct dso *dso);

/* dso.c. The first trouble stays. dso_fails takes the error, and says whether it was one. */
void dso_set_trouble(struct dso *dso, const char *format, ...) PRINTF_LIKE(2, 3);
bool dso_fails(struct dso *dso, struct error *error);
struct debug_info *dso_debug_info(struct dso *dso);
/* False if the DSO's files have no such table. */
bool dso_cfi_source(struct dso *dso, enum cfi_kind kind, struct cfi_source *out);
void dso_free(struct dso *dso);

/* identity.c: takes a file only if it is the recorded one. */
struct file_search {
	struct dso *dso;
	bool foreign; /* the paths offered now are in the process's own view */
	struct elf_file *found;
	struct stat status;
	bool copied, replaced;
	struct error *objection; /* why the first file offered was not taken */
};

void file_search_release(struct file_search *search);
path_taker file_search_offer;
/* The ELF file at a malloc'd path, which may be NULL and is freed, if it has this build-id. */
struct elf_file *open_with_build_id(char *path, const struct build_id *id);
bool changed_after_recording(const struct dsos *dsos, struct timespec change);

/* files.c: each returns NULL if there is none. */
struct elf_file *dso_real_file(struct dso *dso);
struct elf_file *dso_debug_file(struct dso *dso);
struct companion_finder dso_companion_finder(struct dso *dso);
/* Sets the DSO's trouble after a search that found nothing. */
void dso_explain_search(struct dso *dso, const struct file_search *search);

/* live_files.c */
void live_begin(struct dsos *dsos);
void live_release(struct dsos *dsos);
void live_hold_file(struct dso *dso, const struct mapped_by *mapping, uint64_t time);
/* Whether the file that is held has been overwritten in place. */
bool live_file_changed(const struct dso *dso);

/* kernel_lists.c */
bool recorded_since_boot(const struct dsos *dsos);
/* Whether the recorded kernel is the running one, by all but its build-id. */
bool kernel_seems_running(const struct dsos *dsos);
/* NULL if there is no such list of the kernel with this build-id. */
const struct kallsyms *kernel_list_from(struct dsos *dsos, enum kallsyms_origin origin,
					const struct build_id *id);

/* kernel_names.c */
MUST_USE struct error *kernel_names_open(struct dsos *dsos);
void kernel_names_release(struct kernel_names *kernel);
void kernel_find_table(struct dso *dso);
/* These two give what the user named for the DSO, or NULL. */
const struct kallsyms *kernel_guest_symbols(const struct dso *dso);
struct elf_file *kernel_given_vmlinux(const struct dso *dso);
struct elf_file *kernel_find_vmlinux(struct dso *dso);
/* Whether the host's kernel or module still lies where the recording saw it. */
bool kernel_is_in_memory(struct dso *dso);
/* From a run-time address to vmlinux's own. False if it lacks the reference symbol. */
bool kernel_vmlinux_shift(const struct dso *dso, struct elf_file *vmlinux, uint64_t *shift);
struct build_id kernel_running_build_id(const struct dso *dso);

/* jit_files.c */
MUST_USE struct error *jit_names_begin(struct dso *dso, uint64_t time);
MUST_USE struct error *jit_names_note_dump(struct dso *dso, const struct mmap_record *record,
					   uint64_t time);
/* Neither is an error if the process has no such file. */
MUST_USE struct error *jit_read_map(struct dso *dso);
MUST_USE struct error *jit_read_dump(const struct dso *dso, struct jit_code *code);
uint64_t jit_size_of_files(const struct dso *dso);
/* Returns how many descriptors were held. */
size_t jit_names_close(struct jit_names *jit);

/* jit_names.c */
struct jit_names *jit_names_of(struct dso *dso);
bool jit_symbol(struct dso *dso, uint64_t offset, struct symbol *out);
size_t jit_source(struct dso *dso, uint64_t offset, struct source_frame *out);
uint64_t jit_address(struct dso *dso, uint64_t offset);
void jit_names_release(struct jit_names *jit);

/* names_read.c: NULL if nothing is stored. */
const struct stored_names *stored_names_of(struct dso *dso);
const struct stored_address *stored_address_at(const struct stored_names *names, uint64_t offset);
const struct cfi_source *stored_table_of(struct dso *dso, enum cfi_kind kind);
MUST_USE struct error *stored_jit_read(struct dso *dso);
void stored_names_release(struct stored_names *names);
