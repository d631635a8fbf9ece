/* Tracing data, or else one format's text. The input's bytes serve as the samples too. */
#include "fuzz.h"

#include "tracefmt/formats.h"
#include "tracefmt/layout.h"

enum { IDS_TRIED = 4, LONGEST_SAMPLE = 512 };

static void wrap_format(const uint8_t *text, size_t size, struct buffer *out)
{
	buffer_add(out, TRACING_MAGIC "0.5", sizeof(TRACING_MAGIC "0.5"));
	buffer_repeat(out, 0, 2 + 4 + 2 * (1 + 8)); /* little-endian, with empty headers */
	buffer_u32(out, 1);
	buffer_u64(out, size);
	buffer_add(out, text, size);
	buffer_repeat(out, 0, 3 * sizeof(uint32_t));
}

static void print_all(const struct trace_format *format, struct bytes raw)
{
	SCOPED(buffer) out = { 0 };
	size_t count = format->field_count;

	trace_format_print(format, raw, NULL, &out);
	trace_format_print_raw(format, raw, NULL, &out);
	if (count)
		trace_format_print_field(format, &format->fields[count - 1], raw, NULL, &out);
	for (size_t i = 0; i < out.size; i++)
		if ((uint8_t)out.data[i] < ' ' && out.data[i] != '\t' && out.data[i] != '\n')
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(trace_formats) *formats = NULL;
	SCOPED(buffer) wrapped = { 0 };
	struct bytes in = { data, size };

	if (size && data[0] == 'n') {
		wrap_format(data, size, &wrapped);
		in = (struct bytes){ wrapped.data, wrapped.size };
	}
	error_free(trace_formats_read(in, NULL, &formats));
	for (uint16_t id = 0; formats && id < IDS_TRIED; id++) {
		const struct trace_format *format = NULL;
		uint8_t sample[LONGEST_SAMPLE] = { 0 };

		error_free(trace_formats_find(formats, id, &format));
		if (!format)
			continue;
		print_all(format, (struct bytes){ data, MIN(size, sizeof(sample)) });
		memcpy(sample, &id, sizeof(id));
		print_all(format, (struct bytes){ sample, sizeof(sample) });
	}
	return 0;
}
