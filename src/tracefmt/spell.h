/*
 * Prints what a pointer leads to as the kernel's printk does: addresses, bitmaps, UUIDs. Missing
 * bytes count as zeros. The functions append to `out` and keep no state, so any thread may call
 * them.
 */
#pragma once

#include "tracefmt/formats.h"

/* 0x1f */
void spell_address(uint64_t value, struct buffer *out);
/* "01 1f", or with a NUL for a separator, "011f" */
void spell_hex_bytes(struct bytes data, char separator, struct buffer *out);
/* {0x1,0x1f} */
void spell_items(struct bytes data, unsigned item_size, bool swapped, struct buffer *out);
/* An array of longs, as "00000000,0000002f" or as "0-3,5". */
void spell_bitmask(struct bytes data, const struct traced_kernel *kernel, struct buffer *out);
void spell_bit_list(struct bytes data, const struct traced_kernel *kernel, struct buffer *out);

/* Whether spell_pointee knows these letters after %p, such as "I6c". */
bool can_spell_pointee(const char *letters);
void spell_pointee(const char *letters, struct bytes data, const struct traced_kernel *kernel,
		   struct buffer *out);
