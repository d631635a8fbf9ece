/*
 * The inside of `struct elf_file`, for the files that implement file.h. Once a file is shared
 * between threads, only `inflated` and `trouble` change, and each is set once.
 */
#pragma once

#include "base/once.h"
#include "base/vec.h"
#include "object/elf/file.h"

struct elf_section_slot {
	struct elf_section_header header;
	struct once inflating;
	struct bytes inflated;
};

enum elf_ownership { BORROWED, MAPPED, ALLOCATED };

struct elf_file {
	struct elf_facts facts;
	struct bytes held; /* the image, or the archive that it lies in */
	enum elf_ownership ownership;
	VEC(struct elf_segment) segments;
	VEC(struct elf_excerpt) excerpts; /* of a stand-in */
	struct elf_section_slot *sections;
	size_t section_count;
	bool sections_inferred;
	struct bytes dynamic; /* PT_DYNAMIC */
	struct elf_section frame_index; /* PT_GNU_EH_FRAME */
	_Atomic(char *) trouble;
	char path[];
};

/* dynamic.c. For a file without sections, once its segments are read. */
MUST_USE struct error *elf_file_infer_sections(struct elf_file *file);

static inline struct bytes part_of(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	struct bytes image = file->facts.image;

	if (!size || offset > image.size || size > image.size - offset)
		return (struct bytes){ 0 };
	return (struct bytes){ image.data + offset, size };
}

static inline struct bytes stored_bytes(const struct elf_file *file,
					const struct elf_section_header *of)
{
	if (of->type == SHT_NOBITS || of->type == SHT_NULL)
		return (struct bytes){ 0 };
	return part_of(file, of->offset, of->size);
}
