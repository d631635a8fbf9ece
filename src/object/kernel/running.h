/*
 * The code of the kernel that runs on this machine: its build-ids, its vdso and its text. The
 * functions keep no state, so any thread may call them.
 */
#pragma once

#include "object/elf/file.h"
#include "os/system.h"

/* Of the kernel, or of a module in it such as "[ext4]". Its size is 0 if it cannot be had. */
struct build_id running_build_id(const struct system *system, const char *module);
/* This process's vdso, for the caller to free. *out stays as it is if there is none. */
MUST_USE struct error *running_vdso(struct elf_file **out);
/* Copies code out of /proc/kcore, and says which EM_* it is for. False if that cannot be read. */
bool running_code(const struct system *system, uint64_t address, void *into, size_t size,
		  uint16_t *machine);
