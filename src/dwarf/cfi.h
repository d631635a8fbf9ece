/*
 * Call-frame information (CFI): for an instruction, how to find the caller's registers. A table
 * reads one .eh_frame or .debug_frame, whose bytes it borrows; the expressions in a row point into
 * them. It does not change after cfi_new, so any number of threads may ask at once.
 */
#pragma once

#include "arch/registers.h"
#include "base/cursor.h"
#include "base/error.h"

enum cfi_kind { CFI_EH_FRAME, CFI_DEBUG_FRAME, CFI_KINDS };

/* The bytes outlive the table. Addresses are link addresses. */
struct cfi_input {
	enum cfi_kind kind;
	bool swapped, is_32_bit;
	struct bytes frames; /* the section, and perhaps more if its size is unknown */
	uint64_t frames_address;
	struct bytes index; /* .eh_frame_hdr, or empty */
	uint64_t index_address;
};

struct cfi;

/* Fails only without memory: a damaged table just has fewer rules. Quick if there is an index. */
MUST_USE struct error *cfi_new(const struct cfi_input *input, struct cfi **out);
void cfi_free(struct cfi *cfi);
DEFINE_AUTO(cfi)

/* The CFA, or canonical frame address, is the stack pointer as it was before the call. */
enum cfi_how {
	CFI_UNSPECIFIED,
	CFI_UNDEFINED,
	CFI_SAME,
	CFI_AT_OFFSET, /* saved at CFA + offset */
	CFI_IS_OFFSET, /* is CFA + offset */
	CFI_IS_REGISTER, /* is register `number` + offset */
	CFI_AT_EXPRESSION,
	CFI_IS_EXPRESSION,
};

struct cfi_rule {
	uint8_t how, number;
	uint32_t expression_size;
	union {
		int64_t offset;
		const uint8_t *expression;
	};
};

struct cfi_row {
	uint64_t start, end; /* of the whole function */
	struct cfi_rule cfa; /* CFI_IS_REGISTER or CFI_IS_EXPRESSION */
	struct cfi_rule registers[DWARF_REGISTERS];
	uint8_t return_column; /* below DWARF_REGISTERS */
	bool signal_frame; /* the caller was interrupted, and did not call */
	bool swapped;
};

/* False where the table has no usable rule. */
bool cfi_find(const struct cfi *cfi, uint64_t address, struct cfi_row *out);
