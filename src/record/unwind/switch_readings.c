#include "record/unwind/switch_readings.h"

#include "abi/off_cpu.h"
#include "perfdata/compose.h"

void switch_readings_copy(struct switch_readings *readings, const struct sample_layout *layout,
			  const struct record *record, struct buffer *out)
{
	bool leaves = record->misc & MISC_SWITCH_OUT;
	struct sample where;
	size_t trailer = sample_read_trailer(layout, record, &where) ? layout->trailer_size : 0;
	size_t start = record_begin(out, record->type, record->misc);

	buffer_add(out, record->body.at, cursor_left(&record->body) - trailer);

	size_t place = out->size;
	buffer_u64(out, leaves && where.tid == readings->tid ? readings->reading : 0);
	buffer_add(out, record->body.end - trailer, trailer);
	record_end(out, start);
	*readings = (struct switch_readings){ .tid = where.tid, .blank = leaves ? 0 : place };
}

void switch_readings_take(struct switch_readings *readings, int32_t tid,
			  const struct scheduler_reading *read, struct buffer *out)
{
	uint64_t reading = (read->run_delay & READING_RUN_DELAY) |
			   (read->has_run_delay ? READING_HAS_RUN_DELAY : 0);

	if (readings->blank && readings->tid == tid && !out->failed)
		memcpy(out->data + readings->blank, &reading, sizeof(reading));
	reading |= read->in_iowait ? READING_IN_IOWAIT : 0;
	*readings = (struct switch_readings){ .tid = tid, .reading = reading };
}
