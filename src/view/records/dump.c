#include "view/records/dump.h"

#include <inttypes.h>

#include "perfdata/reader.h"
#include "view/records/dump_sample.h"
#include "view/records/record_counts.h"
#include "view/records/record_text.h"
#include "view/records/template.h"

enum { BYTES_PER_ROW = 16 };
struct dump {
	struct reader reader;
	struct buffer out;
	uint64_t of_type[RECORD_TYPE_LIMIT], total;
};

static void dump_release(struct dump *dump)
{
	reader_release(&dump->reader);
	buffer_release(&dump->out);
}

static void add_row(const uint8_t *bytes, size_t count, struct buffer *out)
{
	char row[3 * BYTES_PER_ROW + 2 + BYTES_PER_ROW + 1];
	char *letters = row + sizeof(row) - 1 - BYTES_PER_ROW;

	memset(row, ' ', sizeof(row));
	for (size_t i = 0; i < count; i++) {
		row[3 * i + 1] = "0123456789abcdef"[bytes[i] >> 4];
		row[3 * i + 2] = "0123456789abcdef"[bytes[i] & 15];
		letters[i] = (char)(bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.');
	}
	row[sizeof(row) - 1] = '\n';
	buffer_add(out, row, sizeof(row));
}

static void add_bytes(const struct framed_record *framed, struct buffer *out)
{
	buffer_printf(out, ".\n. ... raw event: size %u bytes\n", framed->size);
	for (size_t at = 0; at < framed->size; at += BYTES_PER_ROW) {
		buffer_text(out, ".  ");
		buffer_hex(out, at, 4, '0');
		buffer_text(out, ": ");
		add_row(framed->at + at, MIN(framed->size - at, BYTES_PER_ROW), out);
	}
	buffer_char(out, '\n');
}

static void add_cpu_and_time(const struct recorded_event *event, const struct record *record,
			     struct buffer *out)
{
	struct sample where = { 0 };

	if (record->type == RECORD_SAMPLE) {
		if (!sample_read(&event->layout, record, &where))
			return;
	} else if (!(event->attr.flags & ATTR_SAMPLE_ID_ALL)) {
		buffer_text(out, "-1 -1 ");
		return;
	} else if (record->type < RECORD_ATTR &&
		   !sample_read_trailer(&event->layout, record, &where)) {
		return;
	}
	if (event->attr.sample_type & SAMPLE_CPU)
		buffer_printf(out, "%u ", where.cpu);
	if (event->attr.sample_type & SAMPLE_TIME)
		buffer_printf(out, "%" PRIu64 " ", where.time);
}

static void add_meaning(const struct recording *recording, const struct recorded_event *event,
			const struct record *record, struct buffer *out)
{
	struct cursor in = record->body;

	if (record->type == RECORD_SAMPLE && event) {
		record_text_name(record, out);
		dump_sample(event, arch_from_name(recording_text(recording, FEATURE_ARCH)), record,
			    out);
	} else if (record->type == RECORD_CALLCHAIN_DEFERRED) {
		uint64_t cookie = cursor_u64(&in), count = cursor_u64(&in);

		record_text_name(record, out);
		buffer_printf(out, " cookie: %#" PRIx64 "\n... FP chain: nr:%" PRIu64 "\n", cookie,
			      count);
		dump_call_chain(cursor_split_array(&in, count, sizeof(uint64_t)), out);
	} else if (record->type == RECORD_LOST) {
		record_text_name(record, out);
		add_template(out, ": id:%8: lost:%8\n", &in);
	} else {
		record_text(record, out);
	}
}

static MUST_USE struct error *add_record(struct dump *dump, const struct framed_record *framed)
{
	struct recording *recording = &dump->reader.recording;
	struct record record = record_of(framed, recording->swapped);
	uint64_t offset = reader_offset(&dump->reader, framed);
	const struct recorded_event *event = NULL;
	struct buffer *out = &dump->out;

	if (recording->pipe_form && framed->type >= RECORD_ATTR && !dump->of_type[RECORD_SAMPLE])
		TRY(recording_absorb(recording, &record, framed->payload));
	if (recording->events.count) {
		uint32_t index =
			framed->type < RECORD_ATTR ? recording_event_of(recording, &record) : 0;

		event = index == KEY_NONE ? NULL : &recording->events.items[index];
	}
	dump->total++;
	if (record_type_name(framed->type))
		dump->of_type[framed->type]++;

	buffer_printf(out, "\n%#" PRIx64 "@", offset);
	buffer_printable_text(out, recording->path);
	buffer_printf(out, " [%#x]: event: %u\n", framed->size, framed->type);
	add_bytes(framed, out);
	if (event)
		add_cpu_and_time(event, &record, out);
	buffer_printf(out, "%#" PRIx64 " [%#x]: ", offset, framed->size);
	add_meaning(recording, event, &record, out);
	return NULL;
}

struct error *view_dump(const char *path, bool force, struct notes *notes, int fd)
{
	SCOPED(dump) dump = { 0 };
	struct framed_record framed;

	TRY(reader_open(&dump.reader, path, force, notes));
	for (;;) {
		TRY(reader_next(&dump.reader, &framed));
		if (!framed.at)
			break;
		TRY(add_record(&dump, &framed));
		if (dump.out.size >= BUFFER_FULL) {
			TRY(buffer_write(&dump.out, fd, "the dump"));
			reader_release_behind(&dump.reader, MIB);
		}
	}
	view_record_types(dump.of_type, dump.total, false, &dump.out);
	return buffer_write(&dump.out, fd, "the dump");
}
