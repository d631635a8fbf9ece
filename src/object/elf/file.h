/*
 * An ELF file of either class and byte order. It is mapped, not read, and holds no descriptor.
 * Any number of threads may ask at once; what they get lasts until the file is freed.
 */
#pragma once

#include <elf.h>

#include "abi/build_id.h"
#include "base/cursor.h"
#include "base/error.h"

struct elf_file;

/* Only regular files are opened. */
MUST_USE struct error *elf_file_open(const char *path, struct elf_file **out);
/* The descriptor stays the caller's, and may be closed at once. `path` is only a label. */
MUST_USE struct error *elf_file_from_descriptor(int fd, const char *path, struct elf_file **out);
/* The same for an ELF file that is `size` bytes of an archive, from `offset` on. */
MUST_USE struct error *elf_file_from_archive(int fd, const char *path, uint64_t offset,
					     uint64_t size, struct elf_file **out);
/* The bytes outlive the file. */
MUST_USE struct error *elf_file_from_memory(struct bytes image, const char *label,
					    struct elf_file **out);
/* The file takes the malloc'd bytes over, even if it fails. */
MUST_USE struct error *elf_file_adopt(void *image, size_t size, const char *label,
				      struct elf_file **out);
void elf_file_free(struct elf_file *file);
DEFINE_AUTO(elf_file)

struct elf_facts {
	const char *path;
	struct bytes image; /* the whole file */
	bool is_64_bit;
	bool swapped; /* its byte order is not this machine's */
	uint16_t machine; /* EM_* */
	uint16_t type; /* ET_* */
	uint64_t entry;
	struct build_id build_id;
};

const struct elf_facts *elf_file_facts(const struct elf_file *file);

/* A PT_LOAD. */
struct elf_segment {
	uint64_t offset, address, file_size, memory_size;
	bool executable;
};

const struct elf_segment *elf_file_segments(const struct elf_file *file, size_t *count);
/* Offsets run on past the last segment's bytes, into its .bss. */
bool elf_file_is_zero_filled(const struct elf_file *file, uint64_t offset);
/* A stand-in for a file that is gone: it has these facts and segments, and no contents. */
MUST_USE struct error *elf_file_describe(const struct elf_facts *facts,
					 const struct elf_segment *segments, size_t count,
					 struct elf_file **out);

struct elf_excerpt {
	uint64_t address;
	struct bytes bytes;
};

/*
 * Gives a stand-in its section headers, and excerpts of what is loaded, in rising order. Names and
 * bytes outlive the file. Until this returns, no thread may ask about either.
 */
struct elf_section_header;
MUST_USE struct error *elf_file_furnish(struct elf_file *file,
					const struct elf_section_header *sections,
					size_t section_count, const struct elf_excerpt *excerpts,
					size_t excerpt_count);

/* Between an offset in the file and its link address. False outside every segment. */
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);
bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset);
/* What is loaded from `address` to the end of its segment; empty if nothing is. */
struct bytes elf_file_loaded_at(const struct elf_file *file, uint64_t address);

struct elf_section {
	struct bytes bytes; /* empty if the section is absent, has no contents, or is damaged */
	uint64_t address;
};

/*
 * A section by name. A compressed one (zlib, zstd, or ".zdebug_x" for ".debug_x") is inflated on
 * first use, and different sections inflate in parallel. Without section headers, ".eh_frame_hdr"
 * is PT_GNU_EH_FRAME, and ".eh_frame" runs from where that points to the end of its segment.
 */
struct elf_section elf_file_section(struct elf_file *file, const char *name);
/* Whether the section has contents. Inflates nothing. */
bool elf_file_has_section(const struct elf_file *file, const char *name);
/* Why a section could not be inflated, or NULL if all that were asked for could. */
const char *elf_file_trouble(const struct elf_file *file);

struct elf_section_header {
	const char *name;
	uint32_t type, link;
	uint64_t flags, address, offset, size;
};

/* A file without section headers gets ".dynsym", ".dynstr", and a nameless one for each segment. */
size_t elf_file_section_count(const struct elf_file *file);
/* NULL past the last. */
const struct elf_section_header *elf_file_section_header(const struct elf_file *file, size_t index);
/* The section of a symbol with this section index and value, or NULL. */
const struct elf_section_header *elf_file_section_of_symbol(const struct elf_file *file,
							    size_t index, uint64_t address);
/* The section's index, or 0. */
size_t elf_file_find_section(const struct elf_file *file, const char *name);
struct elf_section elf_file_section_at(struct elf_file *file, size_t index);

/* Takes mapped pages that have been read out of resident memory. They stay readable. */
void elf_file_evict(const struct elf_file *file, struct bytes part);

static inline struct cursor elf_file_cursor(const struct elf_file *file, struct bytes bytes)
{
	return cursor_over(bytes.data, bytes.size, elf_file_facts(file)->swapped);
}

/* An address or a size, as wide as the file's class. */
static inline uint64_t cursor_elf_word(struct cursor *in, bool is_64_bit)
{
	return is_64_bit ? cursor_u64(in) : cursor_u32(in);
}

/* The GNU build-id among ELF notes; its size is 0 if there is none. */
struct build_id elf_notes_build_id(struct cursor notes);
