/*
 * The entries of .eh_frame and .debug_frame: one per function (FDE), and what several of those
 * share (CIE). A cfi_entry holds an FDE with its CIE, and points into the input's bytes. The
 * functions keep no state, so any thread may call them.
 */
#pragma once

#include "dwarf/cfi.h"

/* How an address is written: a format in the low four bits, and what it is relative to. */
enum pointer_encoding {
	DW_EH_PE_ABSPTR = 0x00,
	DW_EH_PE_ULEB128 = 0x01,
	DW_EH_PE_UDATA2 = 0x02,
	DW_EH_PE_UDATA4 = 0x03,
	DW_EH_PE_UDATA8 = 0x04,
	DW_EH_PE_SIGNED = 0x08,
	DW_EH_PE_FORMAT = 0x0f,
	DW_EH_PE_PCREL = 0x10,
	DW_EH_PE_DATAREL = 0x30,
};

struct cfi_entry {
	uint64_t start, end;
	uint64_t code_alignment, data_alignment, return_column;
	uint8_t encoding, address_size;
	bool has_augmentation, signal_frame;
	struct cursor cie_program, program;
};

enum cfi_entry_kind { CFI_ENTRY_FDE, CFI_ENTRY_OTHER, CFI_ENTRY_END };

/* Reads the entry at *offset in `input->frames`, and moves *offset past it. */
enum cfi_entry_kind cfi_entry_read(const struct cfi_input *input, uint64_t *offset,
				   struct cfi_entry *out);

/* `here` is the link address of the pointer itself. An encoding not known fails the cursor. */
uint64_t cfi_read_pointer(struct cursor *in, uint8_t encoding, uint8_t address_size, uint64_t here);

/* A pointer in `input->frames`, written as the entry's addresses are. */
uint64_t cfi_entry_pointer(const struct cfi_input *input, const struct cfi_entry *entry,
			   struct cursor *in);

/* Runs the entry's instructions up to `address`. False if they are damaged. */
bool cfi_entry_run(const struct cfi_input *input, const struct cfi_entry *entry, uint64_t address,
		   struct cfi_row *out);
