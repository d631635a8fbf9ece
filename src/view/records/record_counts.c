#include "view/records/record_counts.h"

#include <inttypes.h>

#include "view/format/wrap.h"

/* Spare counts keep two workers' out of one cache line. */
enum { SPARE_COUNTS = 16 };

struct sample_counts {
	uint64_t *of_worker_and_event;
	size_t stride;
};

#define COUNT_FORMAT "%20s events: %10" PRIu64

void view_record_types(const uint64_t *of_type, uint64_t total, bool show_empty, struct buffer *out)
{
	uint64_t unknown = total;

	buffer_printf(out, "\nAggregated stats:\n" COUNT_FORMAT "\n", "TOTAL", total);
	for (uint32_t type = 0; type <= RECORD_TYPE_LIMIT; type++) {
		uint64_t count = type < RECORD_TYPE_LIMIT ? of_type[type] : unknown;

		if (!count && !(show_empty && record_type_name(type)))
			continue;
		buffer_printf(out, COUNT_FORMAT "  (%4.1f%%)\n",
			      record_type_name(type) ?: "UNKNOWN", count, percent_of(count, total));
		unknown -= count;
	}
}

static MUST_USE struct error *count_sample(void *context, const struct sample_ctx *ctx)
{
	const struct sample_counts *counts = context;

	counts->of_worker_and_event[ctx->worker * counts->stride + ctx->event_index]++;
	return NULL;
}

struct error *view_record_counts(struct pipeline *pipeline, bool show_empty, struct buffer *out)
{
	const struct recording *recording = pipeline_recording(pipeline);
	size_t workers = pool_workers(pipeline_pool(pipeline)),
	       stride = recording->events.count + SPARE_COUNTS;
	AUTO_FREE uint64_t *counts = calloc(workers * stride, sizeof(*counts));

	TRY_ALLOC(counts);
	TRY(pipeline_run(pipeline,
			 &(struct visitor){ .context = &(struct sample_counts){ counts, stride },
					    .sample = count_sample }));

	const struct stream_counts *records = &pipeline_counts(pipeline)->records;
	view_record_types(records->of_type, records->total, show_empty, out);
	for (size_t event = 0; event < recording->events.count; event++) {
		const char *name = recording->events.items[event].name;
		uint64_t samples = 0;

		for (size_t worker = 0; worker < workers; worker++)
			samples += counts[worker * stride + event];
		if (samples || show_empty)
			format_printable(out, "%s stats:\n", name);
		if (samples)
			buffer_printf(out, COUNT_FORMAT "\n", "SAMPLE", samples);
	}
	return NULL;
}
