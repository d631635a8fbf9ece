/*
 * Static markers (SystemTap's SDT), which an ELF file lists in its .note.stapsdt. What is read
 * borrows the file's bytes. The functions keep no state, so any thread may call them.
 */
#pragma once

#include "resolve/probe/sites.h"

struct sdt_marker {
	const char *provider, *name;
	const char *arguments; /* operands in assembly, with spaces between: "-4@%eax 8@16(%rsp)" */
	uint64_t address, semaphore; /* link addresses; the second is 0 if there is none */
};

struct sdt_reader {
	struct cursor notes;
	uint64_t base; /* where .stapsdt.base is now, or 0: prelinking may have moved it */
	bool is_64_bit;
};

struct sdt_reader sdt_reader_of(struct elf_file *file);
/* False after the last, and at damage. */
MUST_USE bool sdt_read(struct sdt_reader *reader, struct sdt_marker *out);

struct sdt_argument {
	uint8_t size; /* in bytes; 0 if the note does not say */
	bool is_signed, is_float;
	struct bytes operand;
};

/* Takes the next argument from *arguments. False after the last. */
MUST_USE bool sdt_read_argument(const char **arguments, struct sdt_argument *out);

/* A quick look for PROVIDER:NAME, or a pattern of that. */
bool sdt_file_has(const char *path, const char *wanted);
/* As probe_sites_find, for PROVIDER:NAME or a pattern of that. */
MUST_USE struct error *sdt_find_sites(const struct probe_file *file, const char *wanted,
				      struct probe_sites *out);
