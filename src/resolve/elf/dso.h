/*
 * The questions that only programs, libraries and the vdso have an answer to. They may be put to a
 * DSO of any kind, from any thread.
 */
#pragma once

#include "resolve/common/dso.h"

/* Whether `offset`, counted on past the bytes of the file, lies in its .bss. */
bool dso_is_zero_filled(struct dso *dso, uint64_t offset);
/* Whether a segment of code holds these bytes of the file, give or take the rest of a page. */
bool dso_has_code_for(struct dso *dso, uint64_t offset, uint64_t length);
/* The file that holds its debug information, if that is a separate one; else NULL. */
struct elf_file *dso_debug_file(struct dso *dso);
/* NULL without debug information. */
struct debug_info *dso_debug_info(struct dso *dso);
/* The function table of a Go program, or NULL. */
const struct go_table *dso_go_table(struct dso *dso);
/* Whether its file has changed in place since it was opened, as it may while a user browses. */
bool dso_was_overwritten(const struct dso *dso);
/*
 * While recording, before its bytes are used: drops a file overwritten since it was mapped. Not
 * while other threads ask the same DSO.
 */
void dso_check_file(struct dso *dso);
/* What goes before the paths of its source files, for --symfs or a container; or NULL. */
const char *dso_source_root(const struct dso *dso);
