#include "support/unit.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/buffer.h"
#include "resolve/dso/dsos.h"

#define RECORDED_TEXT UINT64_C(0xffffffff9a000000)
#define RECORDED_MODULE UINT64_C(0xffffffffc0500000)

/* From another boot than the recording: the kernel and the module have each moved. */
static const char list[] = "ffffffff81000000 T _text\n"
			   "ffffffff81000100 T schedule\n"
			   "ffffffff81000200 T _etext\n"
			   "ffffffffc0001000 t pcm_open\t[snd_pcm]\n"
			   "ffffffffc0001080 t pcm_close\t[snd_pcm]\n";

static struct dsos *dsos_with_list(bool for_guest)
{
	AUTO_CLOSE int fd = memfd_create("list", 0);
	static char path[64];
	struct symbol_options sources = { .buildid_dir = "/proc" };
	struct dsos *dsos;

	assert_ok(write_all(fd, list, strlen(list), "list"));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	*(for_guest ? &sources.guest.kallsyms : &sources.kallsyms) = path;
	assert_ok(dsos_new(&sources, &(struct recording_origin){ 0 }, &dsos));
	return dsos;
}

static struct dso *map(struct dsos *dsos, enum cpu_mode mode, const char *path, uint64_t start)
{
	struct mmap_record record = {
		.start = start, .length = MIB, .file_offset = start, .mode = mode, .path = path
	};
	struct mapping mapping;

	assert_ok(dsos_map(dsos, &record, 0, &mapping));
	assert_int_equal(mapping.bias, 0);
	return mapping.dso;
}

static const char *name_at(struct dso *dso, uint64_t offset)
{
	struct symbol symbol;

	return dso_symbol(dso, offset, &symbol) ? symbol.name : "none";
}

TEST(the_kernel_and_its_modules_are_moved_apart)
{
	AUTO(dsos) *dsos = dsos_with_list(false);
	struct dso *kernel = map(dsos, MODE_KERNEL, "[kernel.kallsyms]_text", RECORDED_TEXT);
	struct dso *module =
		map(dsos, MODE_KERNEL, "/lib/modules/6/snd-pcm.ko.xz", RECORDED_MODULE);
	struct symbol symbol;

	assert_true(dso_symbol(kernel, RECORDED_TEXT + 0x110, &symbol));
	assert_string_equal(symbol.name, "schedule");
	assert_int_equal(symbol.start, RECORDED_TEXT + 0x100);
	assert_string_equal(name_at(kernel, RECORDED_TEXT + 0x200), "none");
	assert_string_equal(dso_short_name(module), "[snd_pcm]");
	assert_string_equal(name_at(module, RECORDED_MODULE + 0x80), "pcm_close");
	assert_string_equal(
		name_at(map(dsos, MODE_KERNEL, "[ext4]", RECORDED_MODULE), RECORDED_MODULE),
		"none");
}

TEST(host_and_guest_never_share_names)
{
	for (int for_guest = 0; for_guest < 2; for_guest++) {
		AUTO(dsos) *dsos = dsos_with_list(for_guest);
		struct dso *host = map(dsos, MODE_KERNEL, "[kernel.kallsyms]_text", RECORDED_TEXT);
		struct dso *guest =
			map(dsos, MODE_GUEST_KERNEL, "[guest.kernel.kallsyms]_text", RECORDED_TEXT);

		assert_string_equal(name_at(for_guest ? guest : host, RECORDED_TEXT + 0x100),
				    "schedule");
		assert_string_equal(name_at(for_guest ? host : guest, RECORDED_TEXT + 0x100),
				    "none");
	}
}

TEST(another_kernel_does_not_get_this_ones_names)
{
	struct build_id_record entry = {
		-1, MODE_KERNEL, { { 1, 2, 3 }, BUILD_ID_MAX }, "[kernel.kallsyms]"
	};
	AUTO(dsos) *dsos = NULL;
	SCOPED(notes) notes = { 0 };

	assert_ok(dsos_new(&(struct symbol_options){ .buildid_dir = "/proc" },
			   &(struct recording_origin){ 0 }, &dsos));
	assert_ok(dsos_note_build_id(dsos, &entry));
	dsos_expect_kernel(dsos);
	assert_string_equal(name_at(map(dsos, MODE_KERNEL, "[kernel.kallsyms]_text", RECORDED_TEXT),
				    RECORDED_TEXT + 0x1000),
			    "none");
	dsos_explain(dsos, &notes);
	assert_int_equal(notes.texts.count, 1);
	assert_non_null(strstr(notes.texts.items[0], "--kallsyms"));
}

RUN_TESTS(cmocka_unit_test(the_kernel_and_its_modules_are_moved_apart),
	  cmocka_unit_test(host_and_guest_never_share_names),
	  cmocka_unit_test(another_kernel_does_not_get_this_ones_names))
