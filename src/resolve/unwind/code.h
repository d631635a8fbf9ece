/*
 * What machine code itself tells the unwinder, where call-frame information is missing. Addresses
 * are link addresses. These functions keep no state, so any thread may call them.
 */
#pragma once

#include "arch/lookahead.h"
#include "dwarf/cfi.h"
#include "maps/addr_space.h"
#include "object/elf/file.h"

/* It borrows the file. */
struct code_reader code_reader_of(enum arch arch, struct elf_file *file);

/* Whether `address` is in the code that returns from a signal handler, or just before it. */
bool code_is_signal_return(const struct frame_layout *layout, const struct elf_file *file,
			   uint64_t address);
/* The row for that code. */
void code_signal_row(const struct frame_layout *layout, struct cfi_row *out);

/* Takes an arm64 return address's signature off. False if it then leads into no mapping. */
bool code_find_signed(const struct addr_space *space, uint64_t *address);

enum call_kind { CALL_NONE, CALL_DIRECT, CALL_INDIRECT };

/* What kind of call ends at `address`. A direct one goes to *target. */
enum call_kind code_call_before(const struct frame_layout *layout, const struct elf_file *file,
				uint64_t address, uint64_t *target);

/* Whether x86-64's `syscall` ends at `address`. */
bool code_follows_system_call(const struct frame_layout *layout, const struct elf_file *file,
			      uint64_t address);

/* An arm64 `ret` has no frame. Before version 15, clang's rules pass over a function's epilogue. */
void code_mend_return_row(const struct frame_layout *layout, const struct elf_file *file,
			  uint64_t address, struct cfi_row *out);
/* The row for an address in a PLT. Not every linker writes one. */
bool code_stub_row(const struct frame_layout *layout, const struct elf_file *file, uint64_t address,
		   struct cfi_row *out);
