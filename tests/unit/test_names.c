#include <sys/stat.h>

#include "support/unit.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/buffer.h"
#include "base/new_file.h"
#include "base/sort.h"
#include "base/text.h"
#include "object/common/demangle.h"
#include "object/common/lines.h"
#include "object/jit/code.h"
#include "object/kernel/kallsyms.h"
#include "resolve/jit/internal.h"
#include "resolve/symbolize.h"

static int file_of(const char *text)
{
	int fd = memfd_create("text", 0);

	assert_ok(write_all(fd, text, strlen(text), "text"));
	lseek(fd, 0, SEEK_SET);
	return fd;
}

static struct error *read_kallsyms(struct kallsyms *list, const char *text)
{
	AUTO_CLOSE int fd = file_of(text);
	atomic_bool stop = false;

	return kallsyms_read(list, fd, "list", &stop);
}

static const char *name_at(const struct symtab *table, uint64_t address)
{
	const struct symtab_entry *entry = symtab_find(table, address);

	return entry ? entry->name : "none";
}

TEST(sorting_is_stable)
{
	uint64_t seed = 1, items[3000][2];

	for (unsigned shift = 0; shift < 64; shift += 9) {
		for (size_t i = 0; i < COUNT_OF(items); i++) {
			items[i][0] = random_below(&seed, 700) * 1000003 << shift;
			items[i][1] = i;
		}
		assert_true(sort_by_first_word(items, COUNT_OF(items), sizeof(items[0])));
		for (size_t i = 1; i < COUNT_OF(items); i++)
			assert_true((COMPARE(items[i - 1][0], items[i][0])
					     ?: COMPARE(items[i - 1][1], items[i][1])) < 0);
	}
}

TEST(hexadecimal_is_read_as_strtoull_reads_it)
{
	uint64_t seed = 1;

	for (int i = 0; i < 50000; i++) {
		char text[32] = { 0 }, *end;
		size_t length = 1 + random_below(&seed, 18);
		uint64_t value = 0;

		for (size_t at = 0; at < length; at++)
			text[at] = "0123456789abcdef"[random_below(&seed, 16)];
		if (i % 2 && length > 2)
			text[2 + random_below(&seed, length - 2)] =
				(char)(33 + random_below(&seed, 223));
		text[length] = ' ';
		errno = 0;

		uint64_t expected = strtoull(text, &end, 16);
		struct cursor line = cursor_over(text, sizeof(text), false);
		bool valid = !errno && end == text + length;
		assert_int_equal(line_take_hex(&line, &value), valid);
		assert_int_equal(value, valid ? expected : 0);
	}
}

TEST(kallsyms_keeps_modules_and_gaps_apart)
{
	SCOPED(kallsyms) list = { 0 };

	assert_ok(read_kallsyms(&list, "\xef\xbb\xbf"
				       "0000000000000000 A per_cpu\r\n"
				       "ffffffff81000000 T _text\r\n"
				       "ffffffff81000000 t first\r\n"
				       "\r\n"
				       "ffffffff81000200 T _etext\n"
				       "ffffffff81000100 W second \n"
				       "ffffffffc0001040 t late\t[ext4]\n"
				       "nonsense\n"
				       "ffffffffc0001000 t early [ext4]"));
	assert_int_equal(kallsyms_address(&list, "_text"), 0xffffffff81000000);
	assert_int_equal(list.bad_lines, 1);
	assert_string_equal(name_at(&list.image, 0), "none");
	assert_string_equal(name_at(&list.image, 0xffffffff810000ff), "first");
	assert_string_equal(name_at(&list.image, 0xffffffff81000100), "second");
	assert_string_equal(name_at(&list.image, 0xffffffff81000200), "none");
	assert_string_equal(name_at(&list.image, 0xffffffffc0001000), "none");
	assert_string_equal(name_at(&kallsyms_module(&list, "[ext4]")->symbols, 0xffffffffc000103f),
			    "early");
}

TEST(useless_kallsyms_are_refused)
{
	SCOPED(kallsyms) list = { 0 };

	assert_fails(read_kallsyms(&list, "0000 T _text\n0000 t other\n"), "hides its addresses");
	assert_fails(read_kallsyms(&list, ""), "ADDRESS TYPE NAME");
	assert_fails(read_kallsyms(&list, "1ffffffff81000000 T too_long\n"), "ADDRESS TYPE NAME");
}

TEST(a_later_line_of_a_perf_map_covers_an_earlier)
{
	SCOPED(jit_code) code = { 0 };
	AUTO_CLOSE int fd =
		file_of("1000 100 old code\n0x1040 0x10 int Foo::new(int)\r\n2000 10\n");

	assert_ok(perf_map_read(&code, fd, "map"));
	assert_ok(jit_code_finish(&code));
	assert_int_equal(code.bad_entries, 1);
	assert_string_equal(jit_code_find(&code, 0x103f, 0)->name, "old code");
	assert_string_equal(jit_code_find(&code, 0x1040, 0)->name, "int Foo::new(int)");
	assert_null(jit_code_find(&code, 0x1100, 0));
}

TEST(the_recorder_does_not_wait_for_the_long_map_of_an_ended_process)
{
	const struct mmap_record code = { .pid = INT32_MAX,
					  .start = 0x1000,
					  .length = MIB,
					  .mode = MODE_USER,
					  .executable = true,
					  .path = "//anon" };
	AUTO_FREE char *root = text_format("%s/root-XXXXXX", temporary_folder());
	AUTO_FREE char *folder = text_format("%s/tmp", mkdtemp(root));
	AUTO_FREE char *path = text_format("%s/perf-%d.map", folder, code.pid);
	AUTO(dsos) *dsos = NULL;
	struct mapping mapping;
	struct symbol symbol;

	assert_int_equal(mkdir(folder, 0700), 0);

	FILE *map = fopen(path, "we");
	for (unsigned i = 0; i < 20000; i++)
		fprintf(map, "%x 10 function_%u\n", 0x1000 + 16 * i, i);
	fclose(map);
	assert_ok(dsos_new(&(struct symbol_options){ .symfs = root },
			   &(struct recording_origin){ .live = true }, &dsos));
	assert_ok(dsos_map(dsos, &code, 1, &mapping));
	dsos_poll(dsos);
	jit_of(mapping.dso)->ended_at -= 2;
	dsos_poll(dsos);
	assert_true(jit_of(mapping.dso)->has_reader);
	while (dsos->watched_jits.count && !usleep(1000))
		dsos_poll(dsos);
	assert_int_equal(truncate(path, 0), 0); /* as the next process with this pid would */
	assert_true(dso_symbol(mapping.dso, 0x1000 + 16 * 19999, &symbol));
	assert_string_equal(symbol.name, "function_19999");
	assert_int_equal(unlink(path) || rmdir(folder) || rmdir(root), 0);
}

TEST(generated_code_is_found_as_a_plain_search_finds_it)
{
	uint64_t seed = 7;

	for (size_t count = 0; count < 80; count++) {
		SCOPED(jit_code) code = { 0 };

		for (size_t i = 0; i < count; i++)
			assert_ok(
				jit_code_add(&code, (struct jit_piece){ random_below(&seed, 50),
									random_below(&seed, 200),
									random_below(&seed, 40) }));
		assert_ok(jit_code_finish(&code));
		for (uint64_t address = 0; address < 250; address++) {
			const struct jit_piece *first = NULL, *newest = NULL;
			uint64_t time = random_below(&seed, 60);

			vec_for_each(piece, &code.pieces) {
				if (address - piece->address >= piece->size)
					continue;
				first = first ?: piece;
				newest = piece->since <= time ? piece : newest;
			}
			assert_ptr_equal(jit_code_find(&code, address, time), newest);
			assert_ptr_equal(jit_code_find_first(&code, address), first);
		}
	}
}

TEST(names_are_demangled_without_parameters_or_hashes)
{
	static const char *const pairs[][2] = {
		{ "_ZNSt6vectorIiSaIiEE9push_backERKi",
		  "std::vector<int, std::allocator<int> >::push_back" },
		{ "_Znwm@plt", "operator new@plt" },
		{ "_Z4workv.cold", "work" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_ZN3app13_$LT$impl$GT$3run17h0123456789abcdefE.llvm.12", "app::<impl>::run" },
		{ "_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar" },
		{ "_D4shop4Till5countMxFiZl", "shop.Till.count" },
		{ "_D4shop__T3sumTiZQhFAiZi", "shop.sum!(int).sum" },
		{ "_DYNAMIC", NULL },
		{ "camlStdlib__List__map_123", "Stdlib.List.map_123" },
		{ "camlMill__$2b$3e_81", "Mill.+>_81" },
		{ "camlMill.$2b$3e_81", "Mill.+>_81" },
		{ "camlMill$$$2b$$3e_81", "Mill.+>_81" },
		{ "camlMill$add_7", "Mill.add_7" },
		{ "caml_call_gc", NULL },
		{ "camlCase", NULL },
		{ "main", NULL },
		{ "_Z", NULL },
	};

	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		AUTO_FREE char *plain = demangle(pairs[i][0]);

		assert_string_equal(plain ?: "none", pairs[i][1] ?: "none");
	}
}

TEST(a_name_that_doubles_thirty_times_stays_mangled)
{
	SCOPED(buffer) name = { 0 };

	buffer_text(&name, "_Z1fI1pIiiE");
	for (int i = 1; i < 32; i++) {
		char earlier = (char)(i < 10 ? '0' + i : 'A' + i - 10);

		buffer_printf(&name, "S0_IS%c_S%c_E", earlier, earlier);
	}
	buffer_text(&name, "Evv");
	assert_null(demangle(buffer_as_text(&name)));
}

TEST(a_d_name_that_doubles_forty_times_stays_mangled)
{
	SCOPED(buffer) name = { 0 };
	AUTO_FREE char *short_one = demangle_signature("_D1fFHAiAiHQgQiZv");

	assert_string_equal(short_one, "f(int[][int[]], int[][int[]][int[][int[]]])");
	/* Each parameter is a map from the one before to the one before. */
	buffer_text(&name, "_D1fFHAiAi");
	for (int i = 0; i < 40; i++)
		buffer_text(&name, "HQgQi");
	buffer_text(&name, "Zv");
	assert_null(demangle(buffer_as_text(&name)));
}

/* A kind of code with one function, at 0x100 to 0x120, whose second half is an inlined call. */
static bool toy_symbol(struct dso *dso, uint64_t offset, struct symbol *out)
{
	*out = (struct symbol){ .name = dso->path, .start = 0x100, .size = 0x20 };
	return offset - out->start < out->size;
}

static size_t toy_source(struct dso *dso, uint64_t offset, enum source_detail detail,
			 struct source_frame *out)
{
	out[0] = (struct source_frame){ .function = "inner", .file = "inner.h", .line = 3 };
	out[1] = (struct source_frame){ .function = "other", .file = dso->short_name, .line = 9 };
	return offset - 0x110 >= 0x10 ? 0 : detail == SOURCE_LINE ? 1 : 2;
}

TEST(symbolize_goes_as_deep_as_it_is_asked)
{
	static const struct dso_ops toy = { .symbol = toy_symbol, .source = toy_source };
	struct dso dso = { .ops = &toy, .path = "outer", .short_name = "outer.c" };
	struct symbolized found;

	symbolize((struct dso_offset){ &dso, 0x120 }, true, SYMBOLIZE_CALLS, &found);
	assert_int_equal(found.offset, 0x11f);
	assert_int_equal(found.count, 2);
	assert_string_equal(found.frames[0].function, "inner");
	assert_string_equal(found.frames[1].function, "outer");
	assert_int_equal(found.frames[1].line, 9);
	symbolize((struct dso_offset){ &dso, 0x110 }, false, SYMBOLIZE_LINES, &found);
	assert_int_equal(found.count, 1);
	assert_string_equal(found.frames[0].function, "outer");
	assert_string_equal(found.frames[0].file, "inner.h");
	symbolize((struct dso_offset){ &dso, 0x110 }, false, SYMBOLIZE_FUNCTIONS, &found);
	assert_int_equal(found.symbol.start, 0x100);
	assert_false(found.has_source || found.frames[0].file);
	symbolize((struct dso_offset){ &dso, 0x120 }, false, SYMBOLIZE_CALLS_ONLY, &found);
	assert_false(dso.missed);
	symbolize((struct dso_offset){ &dso, 0x120 }, false, SYMBOLIZE_CALLS, &found);
	assert_true(dso.missed);
	assert_int_equal(found.count, 1);
	assert_null(found.frames[0].function);
	symbolize((struct dso_offset){ NULL, 0x110 }, true, SYMBOLIZE_CALLS, &found);
	assert_null(found.symbol.name);
}

TEST(the_cache_demangles_a_name_once)
{
	static const char mangled[] = "_ZN4shop4Cart3addEi", plain[] = "main";
	SCOPED(name_cache) cache = { 0 };
	const char *readable = name_cache_readable(&cache, mangled);

	assert_string_equal(readable, "shop::Cart::add");
	assert_ptr_equal(name_cache_readable(&cache, mangled), readable);
	assert_ptr_equal(name_cache_readable(&cache, plain), plain);
	name_cache_release(&cache);

	uint32_t number = name_cache_add(&cache, mangled, false);
	assert_string_equal(textset_text(&cache.texts, number), mangled);
}

RUN_TESTS(cmocka_unit_test(symbolize_goes_as_deep_as_it_is_asked),
	  cmocka_unit_test(the_cache_demangles_a_name_once),
	  cmocka_unit_test(hexadecimal_is_read_as_strtoull_reads_it),
	  cmocka_unit_test(sorting_is_stable),
	  cmocka_unit_test(kallsyms_keeps_modules_and_gaps_apart),
	  cmocka_unit_test(useless_kallsyms_are_refused),
	  cmocka_unit_test(a_later_line_of_a_perf_map_covers_an_earlier),
	  cmocka_unit_test(the_recorder_does_not_wait_for_the_long_map_of_an_ended_process),
	  cmocka_unit_test(generated_code_is_found_as_a_plain_search_finds_it),
	  cmocka_unit_test(names_are_demangled_without_parameters_or_hashes),
	  cmocka_unit_test(a_d_name_that_doubles_forty_times_stays_mangled),
	  cmocka_unit_test(a_name_that_doubles_thirty_times_stays_mangled))
