/*
 * Numbers as text without a loop or a branch per digit, eight digits to a word. Each function
 * returns the end of its text, and may write up to 16 bytes from `out` on. Any thread may call
 * them.
 */
#pragma once

#include <endian.h>
#include <string.h>

#include "base/macros.h"

#define EACH_BYTE(value) ((value)*UINT64_C(0x0101010101010101))

/* `word` has its first character in its highest byte. Puts the last `count`, from 1 to 8. */
static inline char *put_last_bytes(char *out, uint64_t word, unsigned count)
{
	word = htobe64(word << 8 * (8 - count));
	memcpy(out, &word, sizeof(word));
	return out + count;
}

static inline uint64_t hex_characters(uint32_t value)
{
	uint64_t word = value;

	word = (word | word << 16) & UINT64_C(0x0000ffff0000ffff);
	word = (word | word << 8) & UINT64_C(0x00ff00ff00ff00ff);
	word = (word | word << 4) & EACH_BYTE(15);
	return word + EACH_BYTE('0') +
	       ((word + EACH_BYTE(6)) >> 4 & EACH_BYTE(1)) * ('a' - '9' - 1);
}

static inline unsigned hex_digit_count(uint64_t value)
{
	return 16 - (unsigned)__builtin_clzll(value | 1) / 4;
}

/* As "%lx". */
static inline char *put_hex(char *out, uint64_t value)
{
	unsigned count = hex_digit_count(value);

	if (UNLIKELY(count > 8))
		out = put_last_bytes(out, hex_characters((uint32_t)(value >> 32)), count - 8);
	return put_last_bytes(out, hex_characters((uint32_t)value), MIN(count, 8));
}

/* As "%16lx". */
static inline char *put_padded_hex(char *out, uint64_t value)
{
	unsigned __int128 zero_to_blank = EACH_BYTE('0' - ' ');

	zero_to_blank = (zero_to_blank << 64 | zero_to_blank)
			<< 8 << 8 * (hex_digit_count(value) - 1);
	out = put_last_bytes(
		out, hex_characters((uint32_t)(value >> 32)) - (uint64_t)(zero_to_blank >> 64), 8);
	return put_last_bytes(out, hex_characters((uint32_t)value) - (uint64_t)zero_to_blank, 8);
}

/* Eight digits, one to a byte, as numbers. */
static inline uint64_t decimal_digits(uint32_t value)
{
	/* Halves of four digits, then quarters of two. The products divide by 100 and by 10. */
	uint64_t word = (uint64_t)(value / 10000) << 32 | value % 10000;
	uint64_t hundreds = word * 10486 >> 20 & UINT64_C(0x0000007f0000007f);

	word += hundreds * (0x10000 - 100);

	uint64_t tens = word * 103 >> 10 & UINT64_C(0x000f000f000f000f);
	return word + tens * (0x100 - 10);
}

/* As "%0*u", for a value that fits in `count` digits, of which there are at most 8. */
static inline char *put_decimal(char *out, uint32_t value, unsigned count)
{
	return put_last_bytes(out, decimal_digits(value) + EACH_BYTE('0'), count);
}

/* As "%03u", for a value below 1000. The products divide by 100 and by 10. */
static inline char *put_three_digits(char *out, uint32_t value)
{
	uint32_t hundreds = value * 41 >> 12, tens = value * 205 >> 11;

	out[0] = (char)('0' + hundreds);
	out[1] = (char)('0' + tens - 10 * hundreds);
	out[2] = (char)('0' + value - 10 * tens);
	return out + 3;
}

/* Eight characters, with blanks for the leading zeros but for the last `kept`. *count: the rest. */
static inline uint64_t padded_characters(uint32_t value, unsigned kept, unsigned *count)
{
	uint64_t digits = decimal_digits(value);

	*count = 8 - (unsigned)__builtin_clzll(digits | BIT(8 * (kept - 1))) / 8;
	return digits + EACH_BYTE('0') - (EACH_BYTE('0' - ' ') << 8 << 8 * (*count - 1));
}

/* As "%*u", for a value of at most 8 digits, and a width of at most 8. */
static inline char *put_padded_decimal(char *out, uint32_t value, unsigned width)
{
	unsigned count;
	uint64_t word = padded_characters(value, 1, &count);

	return put_last_bytes(out, word, MAX(count, width));
}

/* The same with a point before the last `decimals`, from 1 to 7, and a width of at most 9. */
static inline char *put_scaled(char *out, uint32_t value, unsigned decimals, unsigned width)
{
	unsigned count;
	uint64_t word = padded_characters(value, decimals + 1, &count);

	out = put_last_bytes(out, word >> 8 * decimals, MAX(count + 1, width) - 1 - decimals);
	*out++ = '.';
	return put_last_bytes(out, word, decimals);
}
