#include "analysis/mem/accesses.h"

#include <inttypes.h>

#include "analysis/profile/sample_values.h"
#include "perfdata/data_source.h"

static void spell_level(uint64_t source, struct buffer *out)
{
	data_source_level(source, out);
	out->size -= !out->failed && out->data[out->size - 1] == ' ';
}

/* The space keeps its name apart from all that a user can ask for. */
static const struct sort_key level_key = { .name = "memory level",
					   .value = sample_ctx_data_source,
					   .spell = spell_level };

static struct level_latency sum_up(const struct report *report, const struct report_row *row,
				   uint32_t first_event, uint32_t column)
{
	const struct histogram *latencies = row_histogram(report, row, column, 0);
	struct level_latency level = {
		.event = first_event + column,
		.level = report_cell(report, row, 0)->text,
		.samples = row->self[column].samples,
		.timed = latencies->count,
		.least = latencies->least,
		.median = histogram_percentile(latencies, 50),
		.p90 = histogram_percentile(latencies, 90),
		.p99 = histogram_percentile(latencies, 99),
		.most = latencies->most,
		.mean = (double)latencies->total / (double)MAX(latencies->count, 1),
	};

	for (unsigned i = 0; i <= latency_bucket(level.most); i++)
		level.buckets[i] = histogram_count_up_to(latencies, latency_bucket_last(i)) -
				   histogram_count_up_to(latencies, BIT(i) - 1);
	return level;
}

static int fastest_first(const void *first, const void *second)
{
	const struct level_latency *a = first, *b = second;

	return COMPARE(a->event, b->event) ?: COMPARE(a->median, b->median) ?: strcmp(a->level, b->level);
}

static MUST_USE struct error *list_levels(struct accesses *accesses, struct pipeline *pipeline,
					  const struct query *collected)
{
	struct query query = { .join_groups = collected->join_groups,
			       .join_all = collected->join_all,
			       .accumulators = collected->accumulators,
			       .accumulator_count = collected->accumulator_count };
	const struct recorded_event *events = pipeline_recording(pipeline)->events.items;
	SCOPED(report) report = { 0 };

	sort_keys_include(&query.keys, &level_key);
	TRY(report_narrow(pipeline, &accesses->profile, &collected->keys, &query, NULL, &report));
	vec_for_each(table, &report.tables)
		vec_for_each(row, &table->rows)
			for (uint32_t i = 0; i < table->event_count; i++)
				if (row->self[i].samples &&
				    events[table->first_event + i].attr.sample_type &
					    SAMPLE_ANY_WEIGHT)
					TRY_ALLOC(vec_push(
						&accesses->levels,
						sum_up(&report, row, table->first_event, i)));
	vec_sort(&accesses->levels, fastest_first);
	return NULL;
}

struct error *accesses_report(struct accesses *accesses, struct pipeline *pipeline,
			      const struct query *query, struct notes *notes, struct report *out)
{
	struct query collected = *query;
	uint64_t unknown = 0;

	sort_keys_include(&collected.keys, &level_key);
	/* Any that the query has begin with the same one. */
	if (!collected.accumulator_count) {
		collected.accumulators = weight_accumulators;
		collected.accumulator_count = 1;
	}
	TRY(named_profile_make(pipeline, &collected, notes, &accesses->profile));
	TRY(list_levels(accesses, pipeline, &collected));
	for (size_t event = 0; event < pipeline_recording(pipeline)->events.count; event++)
		unknown += accesses->profile.totals[event].without_operation;
	if (unknown)
		notes_add(
			notes,
			"--type leaves out samples that do not say whether they load or store: %" PRIu64
			"\n"
			"Page faults never say. Leave out --type to see them.",
			unknown);
	return report_narrow(pipeline, &accesses->profile, &collected.keys, query, NULL, out);
}

void accesses_release(struct accesses *accesses)
{
	vec_release(&accesses->levels);
	named_profile_release(&accesses->profile);
}
