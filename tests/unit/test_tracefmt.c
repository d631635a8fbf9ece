/* The C compiler and its printf are the oracle here: they are what the kernel prints with. */
#include "support/unit.h"

#include <arpa/inet.h>
#include <byteswap.h>

#include "base/pool.h"
#include "base/text.h"
#include "tracefmt/formats.h"
#include "tracefmt/layout.h"

struct payload {
	uint16_t common_type;
	int16_t small;
	int32_t number;
	uint64_t wide;
	int64_t signed_wide;
	uint32_t bits;
	char comm[8];
	uint32_t path, near;
	uint16_t shorts[2];
	uint8_t address[16];
	char tail[16];
};

enum { ID = 7 };

static const char fields[] =
	"name: probe\nID: 7\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:short small;\toffset:2;\tsize:2;\tsigned:1;\n"
	"\tfield:int number;\toffset:4;\tsize:4;\tsigned:1;\n"
	"\tfield:u64 wide;\toffset:8;\tsize:8;\tsigned:0;\n"
	"\tfield:s64 signed_wide;\toffset:16;\tsize:8;\tsigned:1;\n"
	"\tfield:unsigned int bits;\toffset:24;\tsize:4;\n"
	"\tfield:char comm[TASK_COMM_LEN];\toffset:28;\tsize:8;\tsigned:0;\n"
	"\tfield:__data_loc char[] path;\toffset:36;\tsize:4;\tsigned:0;\n"
	"\tfield:__rel_loc char[] near;\toffset:40;\tsize:4;\tsigned:0;\n"
	"\tfield:u16 shorts[2];\toffset:44;\tsize:4;\tsigned:0;\n"
	"\tfield:__u8 address[16];\toffset:48;\tsize:16;\tsigned:0;\n\nprint fmt: ";

struct writer {
	const char *version;
	bool swapped;
	uint8_t long_size;
};

static const struct writer native = { "0.6", false, sizeof(long) };

static void add_length(struct buffer *out, const struct writer *writer, uint32_t length, bool wide)
{
	if (wide)
		buffer_u64(out, writer->swapped ? bswap_64(length) : length);
	else
		buffer_u32(out, writer->swapped ? bswap_32(length) : length);
}

static void write_data(struct buffer *out, const struct writer *writer, const char *print)
{
	static const char strings[] = "0x0 : \"hidden\"\n0x1234 : \"constant\\n\"\n";

	buffer_printf(out, "%s%s%c%c%c", TRACING_MAGIC, writer->version, 0,
		      (char)(writer->swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)),
		      writer->long_size);
	add_length(out, writer, 4096, false);
	buffer_printf(out, "header_page%c", 0);
	buffer_u64(out, 0);
	buffer_printf(out, "header_event%c", 0);
	buffer_u64(out, 0);
	buffer_u32(out, 0);
	add_length(out, writer, 1, false);
	buffer_printf(out, "tests%c", 0);
	add_length(out, writer, 1, false);
	add_length(out, writer, (uint32_t)(strlen(fields) + strlen(print)), true);
	buffer_printf(out, "%s%s", fields, print);
	buffer_u32(out, 0);
	add_length(out, writer, (uint32_t)strlen(strings), false);
	buffer_text(out, strings);
	if (!text_equal(writer->version, "0.5"))
		buffer_u64(out, 0);
}

static struct trace_formats *load(const struct writer *writer, const char *print,
				  const struct trace_format **format)
{
	struct trace_formats *formats = NULL;
	SCOPED(buffer) data = { 0 };
	size_t used = 0;

	write_data(&data, writer, print);

	size_t size = data.size;
	buffer_text(&data, "what follows");
	assert_ok(trace_formats_read((struct bytes){ data.data, data.size }, &used, &formats));
	assert_int_equal(used, size);
	assert_ok(trace_formats_find(formats, ID, format));
	return formats;
}

static const char *find_symbol(void *context, uint64_t address, uint64_t *offset)
{
	(void)context;
	*offset = address - 0x1200;
	return *offset < 0x100 ? "schedule" : NULL;
}

static struct bytes bytes_of(const struct payload *payload)
{
	return (struct bytes){ (const uint8_t *)payload, sizeof(*payload) };
}

static void check_as(const struct writer *writer, const struct payload *payload, const char *print,
		     const char *expected)
{
	const struct trace_format *format = NULL;
	AUTO(trace_formats) *formats = load(writer, print, &format);
	SCOPED(buffer) out = { 0 };

	trace_format_print(format, bytes_of(payload), &(struct trace_symbols){ find_symbol }, &out);
	assert_string_equal(buffer_as_text(&out), expected);
}

static void check_and_free(const struct payload *payload, const char *print, char *expected)
{
	check_as(&native, payload, print, expected);
	free(expected);
}

#define AS_C(...) check_and_free(REC, #__VA_ARGS__, text_format(__VA_ARGS__))
#define PRINTS(expected, ...) check_as(&native, REC, #__VA_ARGS__, expected)

static struct payload example(void)
{
	return (struct payload){
		ID,
		-2,
		-1,
		0x1234,
		-5,
		0x13,
		"fullname",
		5 << 16 | 64,
		3 << 16 | (69 - 44),
		{ 1, 0xbeef },
		{ 0x20, 1, 0xd, 0xb8, [15] = 7 },
		"/a b\0hi",
	};
}

static uint64_t random_bits(uint64_t *seed)
{
	uint64_t value = random_below(seed, UINT64_MAX) >> random_below(seed, 64);

	return random_below(seed, 3) ? value : -value;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wsign-compare"
// NOLINTBEGIN: the point is C that leans on precedence and implicit conversions
TEST(expressions_and_conversions_are_cs)
{
	struct payload payload = example(), *REC = &payload;
	uint64_t seed = 1;

	for (int i = 0; i < 200; i++) {
		payload.small = (int16_t)random_bits(&seed);
		payload.number = (int32_t)random_bits(&seed);
		payload.bits = (uint32_t)random_bits(&seed);
		payload.wide = random_bits(&seed);
		payload.signed_wide = (int64_t)random_bits(&seed);
		AS_C("%d %hd %hhu %i 100%% %c", REC->small, REC->small, (uint8_t)REC->bits,
		     REC->number, 'x');
		AS_C("%5d|%-5d|%05d|%+d|% d|%.4d|%8.3d", REC->small, REC->small, REC->small,
		     REC->small, REC->small, REC->small, REC->small);
		AS_C("%#x %#010X %o %#o %#06o %.0u %-9x|", REC->bits, REC->bits, REC->bits,
		     REC->bits, REC->bits, REC->bits, REC->bits);
		AS_C("%llu %016llx %lld %zu", (unsigned long long)REC->wide,
		     (unsigned long long)REC->number, (long long)REC->signed_wide,
		     sizeof(REC->comm) / sizeof(short));
		AS_C("%d %d %d %d", REC->number < 0, REC->number < REC->bits,
		     REC->signed_wide >= REC->bits, !REC->small);
		AS_C("%d %d %u %d", REC->number >> 3, REC->number / 7, REC->bits * 3 - 9,
		     REC->small % 5 - -REC->small);
		AS_C("%x %d", REC->bits & 0xff0 >> 2 | 1U << 31 ^ ~REC->bits,
		     REC->bits & 1 && REC->small > 3 || REC->wide == 0);
		AS_C("%lld %d", (long long)(REC->bits & 1 ? REC->number : REC->signed_wide),
		     (signed char)REC->wide + (REC)->shorts[REC->bits & 1]);
		AS_C("%s"
		     " %-4s|%4s",
		     REC->bits & 1   ? "odd"
		     : REC->bits & 2 ? "two"
				     : "",
		     "a", "b\t");
		AS_C("%.*s|%*d|%.3s", (int)(REC->bits % 8), REC->comm, REC->small % 9, 1,
		     REC->comm + 2);
	}
}
// NOLINTEND
#pragma GCC diagnostic pop

// clang-format off
TEST(the_kernels_helpers_are_known)
{
	struct payload payload = example(), *REC = &payload;

	PRINTS("fullname /a b hi 5", "%s %s %s %d", REC->comm, __get_str(path), __get_rel_str(near), __get_dynamic_array_len(path));
	PRINTS("A|B|0x10", "%s", __print_flags(REC->bits, "|", { 1, "A" }, { (gfp_t)(1 << 1), "B" }, { 1 << UNEXPANDED, "WRONG" }, { 4, "C" }, { -1, ((void *)0) }));
	PRINTS("minus 0x13", "%s %s", __print_symbolic(REC->number, { 1, "one" }, { -1, "minus" }), __print_symbolic(REC->bits, { UNEXPANDED, "WRONG" }, { }));
	PRINTS("20 01 0d 2001 {0x1,0xbeef}", "%s %s %s", __print_hex(REC->address, 3), __print_hex_str(REC->address, 2), __print_array(REC->shorts, 99, 2));
	PRINTS("{0x68,0x69,0x0} 006968 3,5-6,8,11,13-14", "%s %s %s", __print_dynamic_array(near, 1), __get_bitmask(near), __get_cpumask(near));
	PRINTS("schedule schedule+0x34 0x13 0x1234 (nil)", "%ps %pS %pS %p %p", REC->wide, (void *)REC->wide, REC->bits, REC->wide, 0);
	PRINTS("constant 13 0", "%s %s %s", REC->wide, REC->bits, REC->bits & 4);
	PRINTS("32.1.13.184 032.001.013.184 20:01:0d:b8:00:00 20:01", "%pI4 %pi4 %pM %2phC", REC->address, REC->address, REC->address, REC->address);
	PRINTS("20010db8-0000-0000-0000-000000000007 5,8", "%pU %*pbl", REC->address, 16, REC->address);
}

TEST(payload_text_stays_text)
{
	struct payload payload = example(), *REC = &payload;

	memcpy(payload.comm, "\033[2J\n", 6);
	payload.path = 0xffffffff;
	payload.bits = '\a';
	PRINTS("\\x1b[2J\\x0a||\\x07", "%s|%s|%c", REC->comm, __get_str(path), REC->bits);
	check_as(&native, REC, "\"\033%s\", \"\\r\"", "\\x1b\\x0d");
}
// clang-format on

TEST(short_ipv6_addresses_are_inet_ntops)
{
	struct payload payload = example();
	uint64_t seed = 2;

	for (int i = 0; i < 500; i++) {
		char expected[INET6_ADDRSTRLEN];

		for (size_t at = 0; at < sizeof(payload.address); at++)
			payload.address[at] =
				random_below(&seed, 4) ? 0 : (uint8_t)random_bits(&seed);
		if (i % 10 == 0)
			memcpy(payload.address, "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);
		inet_ntop(AF_INET6, payload.address, expected, sizeof(expected));
		/* The kernel has dropped the "compatible" form, ::1.2.3.4. */
		if (!strchr(expected, '.') || strstr(expected, "ffff"))
			check_as(&native, &payload, "\"%pI6c\", REC->address", expected);
	}
}

TEST(other_machines_are_read)
{
	struct payload payload = example();

	check_as(&(struct writer){ "0.5", false, 4 }, &payload, "\"%lx %d\", -1L, sizeof(long)",
		 "ffffffff 4");
	payload.small = (int16_t)bswap_16(payload.small);
	payload.wide = bswap_64(payload.wide);
	payload.path = bswap_32(payload.path);
	payload.shorts[1] = bswap_16(payload.shorts[1]);
	check_as(&(struct writer){ "0.6", true, 8 }, &payload,
		 "\"%d %llx %s %x\", REC->small, REC->wide, __get_str(path), REC->shorts[1]",
		 "-2 1234 /a b beef");
}

TEST(what_cannot_be_compiled_shows_its_fields)
{
	static const char *const prints[] = {
		"\"%d\", ({ int x = 1; x; })",
		"\"%d\"",
		"\"%n\", 1",
		"\"%d\", REC->absent",
		"",
		"\"%d\", no_such_function(REC->bits)",
		"\"%pQ %d\", 1, REC->address[REC->wide << 32]", /* this kills the library */
		NULL,
	};
	struct payload payload = example();
	SCOPED(buffer) deep = { 0 };

	buffer_text(&deep, "\"%d\", ");
	buffer_repeat(&deep, '(', 100000);
	memset(payload.address, 0, sizeof(payload.address));
	for (size_t i = 0; i < COUNT_OF(prints); i++)
		check_as(&native, &payload, prints[i] ? prints[i] : buffer_as_text(&deep),
			 "[FAILED TO PARSE] small=-2 number=-1 wide=4660 signed_wide=-5 bits=19 "
			 "comm=fullname path=/a b near=hi shorts=ARRAY[01, 00, ef, be] address=");
}

static struct error *print_in_turn(void *format, size_t item, unsigned worker)
{
	AUTO_FREE char *expected = text_format("%zu schedule+0x34 0x1234", item);
	struct payload payload = example();
	SCOPED(buffer) out = { 0 };

	(void)worker;
	payload.number = (int32_t)item;
	trace_format_print(format, bytes_of(&payload), &(struct trace_symbols){ find_symbol },
			   &out);
	if (text_starts(buffer_as_text(&out), expected))
		return NULL;
	return error_new(ERROR_DAMAGED, "printed %s", buffer_as_text(&out));
}

TEST(a_new_conversion_goes_to_the_library_from_any_thread)
{
	const struct trace_format *format = NULL;
	AUTO(trace_formats) *formats =
		load(&native, "\"%d %pS %pQ\", REC->number, REC->wide, REC->wide", &format);
	AUTO(pool) *pool = pool_new(4);

	assert_ok(pool_run(pool, 2000, print_in_turn, (void *)format));
}

TEST(fields_have_values)
{
	const struct trace_format *format = NULL;
	AUTO(trace_formats) *formats = load(
		&native, "\"bits=%s at 0x%06lx\", REC->bits ? \"set\" : \"\", REC->wide", &format);
	const struct trace_field *bits = trace_format_field(format, "bits");
	struct payload payload = example();
	struct bytes raw = bytes_of(&payload);
	SCOPED(buffer) out = { 0 };

	assert_string_equal(format->system, "tests");
	assert_string_equal(format->name, "probe");
	assert_null(trace_format_field(format, "bit"));
	assert_int_equal(trace_field_number(trace_format_field(format, "small"), raw), -2);
	trace_format_print_field(format, bits, raw, NULL, &out);
	trace_format_print_raw_field(format, bits, raw, NULL, &out);
	trace_format_print_field(format, trace_format_field(format, "path"), raw, NULL, &out);
	trace_format_print_field(format, trace_format_field(format, "wide"), raw, NULL, &out);
	assert_string_equal(buffer_as_text(&out), "set19/a b0x001234");
	out.size = 0;
	raw.size = 8;
	trace_format_print(format, raw, NULL, &out);
	assert_true(text_starts(buffer_as_text(&out), "[CUT SHORT] small=-2 number=-1 wide=? "));
	assert_fails(trace_formats_find(formats, ID + 1, &format), "no format for tracepoint 8");
}

TEST(data_cut_at_any_byte_is_refused)
{
	SCOPED(buffer) data = { 0 };
	struct trace_formats *formats = NULL;

	write_data(&data, &native, "\"\"");
	for (size_t size = 0; size < data.size; size++)
		assert_fails(trace_formats_read((struct bytes){ data.data, size }, NULL, &formats),
			     "the tracing data");
}

RUN_TESTS(cmocka_unit_test(expressions_and_conversions_are_cs),
	  cmocka_unit_test(the_kernels_helpers_are_known),
	  cmocka_unit_test(payload_text_stays_text),
	  cmocka_unit_test(short_ipv6_addresses_are_inet_ntops),
	  cmocka_unit_test(other_machines_are_read),
	  cmocka_unit_test(what_cannot_be_compiled_shows_its_fields),
	  cmocka_unit_test(a_new_conversion_goes_to_the_library_from_any_thread),
	  cmocka_unit_test(fields_have_values), cmocka_unit_test(data_cut_at_any_byte_is_refused))
