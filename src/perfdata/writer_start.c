#include "perfdata/writer_start.h"

#include "abi/event_update.h"
#include "perfdata/compose.h"

/* A payload that no record can hold is left to the file's own table. */
static void compose_feature(struct buffer *out, enum feature feature, const struct buffer *payload)
{
	out->failed |= payload->failed;
	if (payload->size > LARGEST_BODY - sizeof(uint64_t))
		return;

	size_t start = record_begin(out, RECORD_FEATURE, 0);
	buffer_u64(out, feature);
	buffer_add(out, payload->data, payload->size);
	record_end(out, start);
}

static void compose_tracing_data(struct buffer *out, const struct buffer *data)
{
	size_t start = record_begin(out, RECORD_TRACING_DATA, 0);
	size_t padded = align_up(data->size, sizeof(uint64_t));

	buffer_u32(out, (uint32_t)padded);
	record_end(out, start);
	buffer_add(out, data->data, data->size);
	buffer_repeat(out, '\0', padded - data->size);
	out->failed |= data->failed;
}

/* perf expects some features only in a file, and 6.1 dies of those that it does not know. */
static bool suits_pipe(enum feature feature)
{
	return feature <= FEATURE_PMU_CAPS && feature != FEATURE_BRANCH_STACK &&
	       feature != FEATURE_HYBRID_TOPOLOGY && feature != FEATURE_DIR_FORMAT &&
	       (feature < FEATURE_AUXTRACE || feature > FEATURE_CACHE);
}

static void compose_features(bool pipe_form, struct written_events events,
			     const struct payloads *payloads, struct buffer *out)
{
	SCOPED(buffer) brief = { 0 };

	describe_events(events, 1, &brief);
	for (enum feature i = FEATURE_HOSTNAME; i < FEATURE_LIMIT; i++)
		if (payloads->has[i] && (!pipe_form || suits_pipe(i)))
			compose_feature(out, i,
					i == FEATURE_EVENT_DESC ? &brief : &payloads->of[i]);
	if (payloads->has[FEATURE_TRACING_DATA])
		compose_tracing_data(out, &payloads->of[FEATURE_TRACING_DATA]);
}

struct error *compose_pipe_start(struct written_events events, const struct payloads *payloads,
				 struct buffer *out)
{
	uint32_t attr_size = written_attr_size(events);
	size_t most_ids = (LARGEST_BODY - attr_size) / sizeof(uint64_t);

	buffer_u64(out, FILE_MAGIC);
	buffer_u64(out, PIPE_HEADER_SIZE);
	for (const struct written_event *event = events.items; event < events.items + events.count;
	     event++) {
		if (event->id_count > most_ids && events.count > 1)
			return error_explain(
				error_new(
					ERROR_LIMIT,
					"a pipe holds %zu threads times CPUs for each event, not %zu",
					most_ids, event->id_count),
				"Write to a file.");

		size_t start = record_begin(out, RECORD_ATTR, 0);
		write_attr(out, &event->attr, attr_size);
		buffer_add(out, event->ids, MIN(event->id_count, most_ids) * sizeof(*event->ids));
		record_end(out, start);
	}
	compose_features(true, events, payloads, out);
	for (const struct written_event *event = events.items; event < events.items + events.count;
	     event++) {
		if (!event->name || !event->id_count || strlen(event->name) > LARGEST_BODY / 2)
			continue;

		size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);
		buffer_u64(out, UPDATE_NAME);
		buffer_u64(out, event->ids[0]);
		write_padded_text(out, event->name);
		record_end(out, start);
	}
	return NULL;
}

void compose_file_tables(struct writer *writer, struct written_events events,
			 const struct payloads *payloads, struct buffer *out)
{
	uint32_t attr_size = written_attr_size(events);
	uint64_t ids_offset = FILE_HEADER_SIZE;

	for (size_t i = 0; i < events.count; i++)
		buffer_add(out, events.items[i].ids, events.items[i].id_count * sizeof(uint64_t));
	writer->attrs_offset = FILE_HEADER_SIZE + out->size;
	writer->attr_entry_size = attr_size + FILE_SECTION_SIZE;
	writer->attrs_size = writer->attr_entry_size * events.count;
	for (size_t i = 0; i < events.count; i++) {
		uint64_t ids_size = events.items[i].id_count * sizeof(uint64_t);

		write_attr(out, &events.items[i].attr, attr_size);
		buffer_u64(out, ids_offset);
		buffer_u64(out, ids_size);
		ids_offset += ids_size;
	}
	buffer_u64(out, PREFACE_MAGIC);
	compose_features(false, events, payloads, out);
	writer->data_offset = writer->data_end = FILE_HEADER_SIZE + out->size;
}
