/* The tables of sort keys and of script's fields, and the histograms that rows carry. */
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/profile/sample_values.h"
#include "analysis/report/report.h"
#include "base/text.h"
#include "support/unit.h"
#include "view/script/fields.h"

TEST(every_key_is_complete)
{
	for (const struct sort_key *key = sort_key_table; key->name; key++) {
		bool has_value = key->subject == OF_SAMPLE || key->subject == OF_DATA;

		assert_ptr_equal(sort_key_named(key->name), key);
		assert_true(key->header && key->help);
		assert_int_equal(!!key->value + !!key->branch_flags + !!key->text, has_value);
		assert_int_equal(!!key->cell, key->subject != OF_SAMPLE);
		assert_true(key->cell || key->spell || key->spell_from || key->prepare);
		assert_true(!key->needs || option_that_records(key->needs));
	}
}

TEST(every_field_is_complete)
{
	for (const struct script_field *field = script_field_table; field->name; field++) {
		assert_int_equal(!!field->value, !!field->spell);
		assert_true(field->flags || field->value || field->print);
	}
}

TEST(names_are_whole_abbreviated_or_refused)
{
	const struct recording recording = { 0 };
	SCOPED(sort_keys) keys = { 0 };
	SCOPED(notes) notes = { 0 };

	assert_ok(sort_keys_parse(&keys, "sym,COMM,srcl,tid,symbol", &recording, &notes));
	assert_int_equal(keys.count, 4);
	assert_int_equal(sort_keys_find(&keys, "srcline")->word, 1);
	assert_int_equal(sort_keys_find(&keys, "tid")->word, 2);
	assert_fails(sort_keys_parse(&keys, "ipc_null", &recording, &notes), "not built");
	assert_fails(sort_keys_parse(&keys, "symbl", &recording, &notes), "Did you mean 'symbol'");
}

/* Thread 1 has the weights 1 to 100, and thread 2 has 1000 and 0. Both are of process 1. */
static int make_recording(void)
{
	enum { ATTR_SIZE = 64, PIPE_ATTR_RECORD = 64 };
	SCOPED(buffer) out = { 0 };
	int fd = memfd_create("recording", 0);

	buffer_text(&out, "PERFILE2");
	buffer_u64(&out, 16);
	buffer_u64(&out, PIPE_ATTR_RECORD | (uint64_t)(8 + ATTR_SIZE) << 48);
	buffer_u32(&out, EVENT_TYPE_SOFTWARE);
	buffer_u32(&out, ATTR_SIZE);
	buffer_u64(&out, SOFTWARE_PAGE_FAULTS);
	buffer_u64(&out, 1);
	buffer_u64(&out, SAMPLE_TID | SAMPLE_WEIGHT);
	buffer_repeat(&out, 0, ATTR_SIZE - 32);
	for (uint64_t i = 1; i <= 102; i++) {
		buffer_u64(&out, RECORD_SAMPLE | (uint64_t)MODE_USER << 32 | UINT64_C(24) << 48);
		buffer_u32(&out, 1);
		buffer_u32(&out, i <= 100 ? 1 : 2);
		buffer_u64(&out, i <= 100 ? i : (102 - i) * 1000);
	}
	assert_ok(buffer_write(&out, fd, "the recording"));
	return fd;
}

static uint64_t twice_the_weight(const struct sample_ctx *ctx)
{
	return 2 * sample_ctx_weight(ctx);
}

static void check_row(const struct report *report, size_t number, uint64_t count, uint64_t median,
		      uint64_t most)
{
	const struct report_row *row = &report->tables.items->rows.items[number];

	assert_int_equal(row_histogram(report, row, 0, 0)->count, count);
	assert_int_equal(histogram_percentile(row_histogram(report, row, 0, 0), 50), median);
	assert_int_equal(row_histogram(report, row, 0, 0)->most, most);
	assert_int_equal(row_histogram(report, row, 0, 1)->most, 2 * most);
}

TEST(histograms_follow_samples_into_rows)
{
	static const struct accumulator accumulators[] = { { sample_ctx_weight, histogram_add },
							   { twice_the_weight, histogram_add } };
	int fd = make_recording();
	AUTO_FREE char *path = text_format("/proc/self/fd/%d", fd);
	struct pipeline_options options = { .path = path };
	struct query by_process = { .accumulators = accumulators, .accumulator_count = 2 },
		     nested = by_process;
	SCOPED(notes) notes = { 0 };
	AUTO(pipeline) *pipeline = NULL;
	SCOPED(report) report = { 0 };
	SCOPED(report) narrow = { 0 };

	nested.hierarchy = true;
	sort_keys_include(&nested.keys, sort_key_named("tgid"));
	sort_keys_include(&nested.keys, sort_key_named("tid"));
	assert_ok(pipeline_open(&options, &notes, &pipeline));
	assert_ok(report_make(pipeline, &nested, &notes, &report));
	assert_int_equal(report.tables.items->rows.count, 3);
	check_row(&report, 0, 101, 51, 1000);
	check_row(&report, 1, 100, 50, 100);
	check_row(&report, 2, 1, 1000, 1000);

	sort_keys_include(&by_process.keys, sort_key_named("tgid"));
	assert_ok(report_narrow(pipeline, &report.named, &nested.keys, &by_process, NULL, &narrow));
	assert_int_equal(narrow.tables.items->rows.count, 1);
	assert_int_equal(narrow.tables.items->rows.items->self->samples, 102);
	check_row(&narrow, 0, 101, 51, 1000);
	close(fd);
}

RUN_TESTS(cmocka_unit_test(every_key_is_complete), cmocka_unit_test(every_field_is_complete),
	  cmocka_unit_test(names_are_whole_abbreviated_or_refused),
	  cmocka_unit_test(histograms_follow_samples_into_rows))
