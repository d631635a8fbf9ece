#include "tracefmt/spell.h"

#include "base/text.h"

enum { IP4_BYTES = 4, IP6_BYTES = 16, IP6_GROUPS = 8, MAC_BYTES = 6, UUID_BYTES = 16 };
/* Linux's numbers, whatever this machine's are. */
enum { FAMILY_IP4 = 2, FAMILY_IP6 = 10 };

static unsigned byte_at(struct bytes data, size_t index)
{
	return (unsigned)trace_load(data, index, 1, false);
}

static unsigned network_u16(struct bytes data, size_t index)
{
	return byte_at(data, index) << 8 | byte_at(data, index + 1);
}

static struct bytes bytes_from(struct bytes data, size_t offset)
{
	offset = MIN(offset, data.size);
	return (struct bytes){ data.data + offset, data.size - offset };
}

void spell_address(uint64_t value, struct buffer *out)
{
	buffer_text(out, "0x");
	buffer_hex(out, value, 0, '0');
}

void spell_hex_bytes(struct bytes data, char separator, struct buffer *out)
{
	for (size_t i = 0; i < data.size; i++) {
		if (i && separator)
			buffer_char(out, separator);
		buffer_hex(out, data.data[i], 2, '0');
	}
}

void spell_items(struct bytes data, unsigned item_size, bool swapped, struct buffer *out)
{
	buffer_char(out, '{');
	for (size_t at = 0; at < data.size; at += item_size) {
		if (at)
			buffer_char(out, ',');
		spell_address(trace_load(data, at, item_size, swapped), out);
	}
	buffer_char(out, '}');
}

/* The byte that holds bits 8 * index and up, in a bitmap made of the kernel's longs. */
static unsigned mask_byte(struct bytes data, size_t index, const struct traced_kernel *kernel)
{
	return byte_at(data, kernel->big_endian ? index ^ (kernel->long_size - 1) : index);
}

void spell_bitmask(struct bytes data, const struct traced_kernel *kernel, struct buffer *out)
{
	for (size_t i = data.size; i--;) {
		buffer_hex(out, mask_byte(data, i, kernel), 2, '0');
		if (i && i % 4 == 0)
			buffer_char(out, ',');
	}
}

void spell_bit_list(struct bytes data, const struct traced_kernel *kernel, struct buffer *out)
{
	size_t start = out->size, run = 0;

	for (size_t bit = 0; bit <= data.size * 8; bit++) {
		if (bit < data.size * 8 && mask_byte(data, bit / 8, kernel) & BIT(bit % 8)) {
			run++;
			continue;
		}
		if (!run)
			continue;
		if (out->size > start)
			buffer_char(out, ',');
		buffer_decimal(out, bit - run, 0, ' ');
		if (run > 1) {
			buffer_char(out, '-');
			buffer_decimal(out, bit - 1, 0, ' ');
		}
		run = 0;
	}
}

static void spell_ip4(struct bytes data, bool padded, bool reversed, struct buffer *out)
{
	for (size_t i = 0; i < IP4_BYTES; i++) {
		if (i)
			buffer_char(out, '.');
		buffer_decimal(out, byte_at(data, reversed ? IP4_BYTES - 1 - i : i), padded ? 3 : 0,
			       '0');
	}
}

/* IPv4-mapped and ISATAP addresses end in a dotted quad. */
static bool ends_in_ip4(struct bytes data)
{
	bool starts_with_zeros = true;

	for (size_t i = 0; i < 10; i++)
		starts_with_zeros &= !byte_at(data, i);
	return (starts_with_zeros && network_u16(data, 10) == 0xffff) ||
	       ((network_u16(data, 8) | 0x200) == 0x200 && network_u16(data, 10) == 0x5efe);
}

/* RFC 5952: the first longest run of two or more zero groups becomes "::". */
static void spell_short_ip6(struct bytes data, struct buffer *out)
{
	size_t groups = ends_in_ip4(data) ? IP6_GROUPS - 2 : IP6_GROUPS;
	size_t gap = SIZE_MAX, gap_length = 1;
	const char *separator = "";

	for (size_t i = 0, run = 0; i < groups; i++) {
		run = network_u16(data, 2 * i) ? 0 : run + 1;
		if (run > gap_length) {
			gap = i + 1 - run;
			gap_length = run;
		}
	}
	for (size_t i = 0; i < groups; i++) {
		buffer_text(out, i == gap ? "::" : separator);
		separator = i == gap ? "" : ":";
		if (i == gap)
			i += gap_length - 1;
		else
			buffer_hex(out, network_u16(data, 2 * i), 0, '0');
	}
	if (groups < IP6_GROUPS) {
		buffer_text(out, separator);
		spell_ip4(bytes_from(data, IP6_BYTES - IP4_BYTES), false, false, out);
	}
}

static void spell_ip6(const char *letters, struct bytes data, struct buffer *out)
{
	if (letters[0] == 'I' && strchr(letters, 'c')) {
		spell_short_ip6(data, out);
		return;
	}
	for (size_t i = 0; i < IP6_GROUPS; i++) {
		if (i && letters[0] == 'I')
			buffer_char(out, ':');
		buffer_hex(out, network_u16(data, 2 * i), 4, '0');
	}
}

static void spell_socket_address(const char *letters, struct bytes data,
				 const struct traced_kernel *kernel, struct buffer *out)
{
	enum { PORT_AT = 2, IP4_AT = 4, IP6_AT = 8 };
	uint64_t family = trace_load(data, 0, 2, kernel->swapped);
	bool with_port = strchr(letters, 'p');

	if (family == FAMILY_IP4) {
		spell_ip4(bytes_from(data, IP4_AT), letters[0] == 'i', false, out);
	} else if (family == FAMILY_IP6) {
		buffer_text(out, with_port ? "[" : "");
		spell_ip6(letters, bytes_from(data, IP6_AT), out);
		buffer_text(out, with_port ? "]" : "");
	} else {
		return;
	}
	if (with_port) {
		buffer_char(out, ':');
		buffer_decimal(out, network_u16(data, PORT_AT), 0, ' ');
	}
}

static void spell_mac(const char *letters, struct bytes data, struct buffer *out)
{
	for (size_t i = 0; i < MAC_BYTES; i++) {
		if (i && letters[0] == 'M')
			buffer_char(out, letters[1] == 'F' ? '-' : ':');
		buffer_hex(out, byte_at(data, letters[1] == 'R' ? MAC_BYTES - 1 - i : i), 2, '0');
	}
}

static void spell_uuid(char style, struct bytes data, struct buffer *out)
{
	static const uint8_t little_endian[] = { 3, 2, 1, 0, 5, 4, 7, 6 };
	const char *digits = style == 'B' || style == 'L' ? "0123456789ABCDEF" : "0123456789abcdef";

	for (size_t i = 0; i < UUID_BYTES; i++) {
		bool swaps = (style == 'l' || style == 'L') && i < COUNT_OF(little_endian);
		unsigned byte = byte_at(data, swaps ? little_endian[i] : i);

		if (i == 4 || i == 6 || i == 8 || i == 10)
			buffer_char(out, '-');
		buffer_char(out, digits[byte >> 4]);
		buffer_char(out, digits[byte & 15]);
	}
}

bool can_spell_pointee(const char *letters)
{
	static const char *const known[] = {
		"I4",  "i4",  "I4n",  "I4b",  "I4l", "I4h", "I6", "i6", "I6c", "IS", "iS",
		"ISc", "ISp", "ISpc", "IScp", "M",   "MR",  "MF", "m",	"mR",  "U",  "Ub",
		"UB",  "Ul",  "UL",   "h",    "hC",  "hD",  "hN", "b",	"bl",
	};

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (text_equal(letters, known[i]))
			return true;
	return false;
}

static char hex_separator(char style)
{
	if (style == 'C')
		return ':';
	if (style == 'D')
		return '-';
	return style == 'N' ? '\0' : ' ';
}

void spell_pointee(const char *letters, struct bytes data, const struct traced_kernel *kernel,
		   struct buffer *out)
{
	char kind = letters[0], style = letters[1];

	if (kind == 'M' || kind == 'm')
		spell_mac(letters, data, out);
	else if (kind == 'U')
		spell_uuid(style, data, out);
	else if (kind == 'h')
		spell_hex_bytes(data, hex_separator(style), out);
	else if (kind == 'b')
		(style ? spell_bit_list : spell_bitmask)(data, kernel, out);
	else if (style == '4')
		spell_ip4(data, kind == 'i',
			  letters[2] == 'l' || (letters[2] == 'h' && !kernel->big_endian), out);
	else if (style == '6')
		spell_ip6(letters, data, out);
	else
		spell_socket_address(letters, data, kernel, out);
}
