/*
 * A program or library that is to be probed, with its debug information wherever a report would
 * find that. The struct owns all that it points to, and belongs to one thread.
 */
#pragma once

#include "object/elf/file.h"
#include "resolve/dso/dsos.h"

struct probe_file {
	char *path; /* absolute, and without links where it can be */
	struct elf_file *elf;
	struct dso *dso;
	struct dsos *dsos;
	bool has_symfs;
};

/*
 * A name without a slash is sought in the current folder, among the libraries ("libc" and
 * "libc.so.6" both do), and in $PATH. Release *out in any case.
 */
MUST_USE struct error *probe_file_open(const char *name, struct probe_file *out);
/* The same, with symbols and debug information from under `symfs`, unless that is NULL. */
MUST_USE struct error *probe_file_open_under(const char *name, const char *symfs,
					     struct probe_file *out);
/* Another file with its symbols and debug information, or NULL. */
struct elf_file *probe_file_companion(const struct probe_file *file);
void probe_file_release(struct probe_file *file);
/* Both give a malloc'd path, or NULL. The system's folders come after those given, if any. */
char *probe_locate_library(const char *first_folders, const char *name);
char *probe_locate_program(const char *name);
/* False unless the link address is in a section of instructions. */
bool probe_file_code_offset(const struct probe_file *file, uint64_t address, uint64_t *offset);
