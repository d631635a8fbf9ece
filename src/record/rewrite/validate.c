#include "record/rewrite/validate.h"

#include "perfdata/sideband.h"

static bool kernel_record_is_valid(const struct recording *recording, const struct record *record,
				   struct sample *where)
{
	uint32_t event = recording_event_of(recording, record);
	struct sample_tail tail;
	struct mmap_record map;
	struct comm_record comm;
	struct task_record task;

	if (event == KEY_NONE)
		return false;

	const struct sample_layout *layout = &recording->events.items[event].layout;
	if (record->type == RECORD_SAMPLE)
		return sample_read(layout, record, where) &&
		       sample_read_tail(layout, record, &tail);
	if (layout->trailer_size &&
	    (cursor_left(&record->body) % 8 || !sample_read_trailer(layout, record, where)))
		return false;
	if (record->type == RECORD_MMAP || record->type == RECORD_MMAP2)
		return mmap_record_read(record, &map);
	if (record->type == RECORD_FORK || record->type == RECORD_EXIT)
		return task_record_read(record, &task);
	return record->type != RECORD_COMM || comm_record_read(record, &comm);
}

bool record_is_valid(const struct recording *recording, const struct record *record,
		     struct sample *where)
{
	enum { THREAD_BYTES = 24, ID_INDEX_BYTES = 32, AUXTRACE_BYTES = 40, MOST_TRACE_KINDS = 16 };
	struct cursor in = record->body;

	if (align_up(RECORD_HEADER_SIZE + cursor_left(&in), 8) > RECORD_MAX_SIZE)
		return false;
	if (record->type < RECORD_ATTR)
		return kernel_record_is_valid(recording, record, where);
	/* Some old writers used these two numbers for texts of their own. */
	if (record->type == RECORD_AUXTRACE_INFO)
		return cursor_u32(&in) <= MOST_TRACE_KINDS && !in.overrun;
	if (record->type == RECORD_AUXTRACE)
		return cursor_left(&in) == AUXTRACE_BYTES;
	if (record->type == RECORD_THREAD_MAP)
		cursor_split_array(&in, cursor_u64(&in), THREAD_BYTES);
	else if (record->type == RECORD_ID_INDEX)
		cursor_split_array(&in, cursor_u64(&in), ID_INDEX_BYTES);
	return !in.overrun;
}

static void skip_text_list(struct cursor *in)
{
	for (uint32_t left = cursor_u32(in); left && !in->overrun; left--)
		feature_text(in);
}

static bool counts_cpus(const struct recording *recording)
{
	struct cursor in = recording_feature(recording, FEATURE_NRCPUS);
	uint32_t available = cursor_u32(&in), online = cursor_u32(&in);

	return online && online <= available;
}

bool feature_is_valid(const struct recording *recording, enum feature feature)
{
	struct cursor in = recording_feature(recording, feature);
	struct build_id_record entry;
	struct record record;

	switch (feature) {
	case FEATURE_HOSTNAME:
	case FEATURE_OSRELEASE:
	case FEATURE_VERSION:
	case FEATURE_ARCH:
	case FEATURE_CPUDESC:
	case FEATURE_CPUID:
		feature_text(&in);
		break;
	case FEATURE_CMDLINE:
		skip_text_list(&in);
		break;
	case FEATURE_NRCPUS:
		return counts_cpus(recording);
	case FEATURE_CPU_TOPOLOGY:
		skip_text_list(&in);
		skip_text_list(&in);
		return !in.overrun && counts_cpus(recording);
	case FEATURE_BUILD_ID:
		while (build_id_feature_next(&in, &record))
			if (!build_id_record_read(&record, &entry))
				return false;
		break;
	default:
		break;
	}
	return !in.overrun;
}
