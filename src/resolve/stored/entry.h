/*
 * One DSO's entry in the names section, for the kinds of code to read and write.
 * docs/file-format.md has the layout. An entry points into the recording, which outlives the DSOs.
 * Its contents are unpacked on first use, and any thread may ask about them. A writer belongs to
 * one thread.
 */
#pragma once

#include "base/buffer.h"
#include "object/jit/code.h"
#include "resolve/common/kind.h"

/* A reader refuses a higher version. Within a version, every sized part may grow at its end. */
enum { NAMES_SECTION_VERSION = 1 };
enum { MOST_STORED_SECTIONS = 1024 };
enum { OUTLINE_PRESENT = 1, OUTLINE_64_BIT = 2, OUTLINE_BIG_ENDIAN = 4 };

struct stored_dso {
	uint64_t since;
	struct build_id build_id;
	uint64_t flags;
	const char *trouble; /* "" if there was none */
	struct cursor body, frame_tables; /* packed */
	struct cursor layout; /* what `store_layout` wrote; may be empty */
	const struct stored_dso *later; /* the next with the same key */
};

enum {
	STORED_HAS_SOURCE = 1,
	STORED_HAD_FILE = 2,
	STORED_HAS_SYMTAB = 4,
	STORED_DUMP_UNFINISHED = 8, /* its runtime still ran, and may have held back the end */
	STORED_SOURCE_PARTIAL = 16, /* some of its debug information was missing or damaged */
	STORED_MAP_FINAL = 32, /* its process had ended, so a later map is another's */
	STORED_DUMP_DAMAGED = 64,
	STORED_DUMP_CUT_SHORT = 128,
};

struct stored_address {
	uint64_t offset;
	uint32_t first_frame, frame_count;
};

struct stored_contents {
	struct once body_unpacked;
	bool body_usable;
	uint8_t *body_bytes;
	struct elf_file *outline;
	struct symtab symbols;
	struct symtab extents; /* of functions without a symbol; their names are empty */
	bool lists_extents;
	VEC(struct stored_address) addresses;
	VEC(struct source_frame) frames;
	atomic_bool used_partial_source;

	struct once tables_unpacked;
	bool tables_usable;
	uint8_t *table_bytes;
	struct cfi_input tables[CFI_KINDS];
};

void stored_contents_release(struct stored_contents *contents);

static inline bool stored_has(const struct dso *dso, uint64_t any_of_flags)
{
	return dso->stored && dso->stored->flags & any_of_flags;
}

/* The trouble that the recorder had with the DSO, or NULL. */
static inline const char *stored_trouble(const struct dso *dso)
{
	return dso->stored && *dso->stored->trouble ? dso->stored->trouble : NULL;
}

/* Reads the next entry. False if it is damaged. A kind that is unknown here becomes DSO_KINDS. */
bool stored_read_entry(struct cursor *section, struct dso_key *key, struct stored_dso *out);

/* These two answer from the entry, and ask `in_files` where the entry may not know. */
bool stored_symbol(struct dso *dso, uint64_t offset, struct symbol *out,
		   dso_symbol_finder *in_files);
size_t stored_source(struct dso *dso, uint64_t offset, enum source_detail detail,
		     struct source_frame *out, dso_source_finder *in_files);
/* As dso_function_extent: from the entry, or where it may not know, from the call-frame tables. */
bool stored_extent(struct dso *dso, uint64_t offset, struct symbol *out);
/* A stand-in for the DSO's file, with its headers. This and the next are NULL if none is stored. */
struct elf_file *stored_outline(struct dso *dso);
const struct cfi_input *stored_frame_table(struct dso *dso, enum cfi_kind kind);
/* For an entry that stored_put_pieces wrote. The DSO must have one. */
MUST_USE struct error *stored_read_pieces(struct dso *dso, struct jit_code *listed,
					  struct jit_code *dumped);

/* Running out of memory shows as a failed buffer. */
struct stored_writer {
	struct dso *dso;
	const uint64_t *offsets; /* the sampled ones: rising, distinct, and at least one */
	size_t offset_count;
	bool wants_frame_tables;
	struct textset texts;
	struct buffer body, tables;
};

/*
 * Writes each offset's symbol, and its source lines if `with_source`. `file` may be NULL. Returns
 * the flags about the file and the source.
 */
uint64_t stored_put_addresses(struct stored_writer *writer, const struct elf_file *file,
			      bool with_source);
/* Writes what unwinding needs: the tables, and the file's code around each offset. */
void stored_put_frame_tables(struct stored_writer *writer, const struct elf_file *file,
			     const struct cfi_input tables[CFI_KINDS]);
/* Writes the pieces of generated code that were sampled. */
void stored_put_pieces(struct stored_writer *writer, const struct jit_code *code);
