#include "perfdata/writer.h"

#include <zstd.h>

#include "base/clock.h"
#include "base/new_file.h"
#include "perfdata/compose.h"
#include "perfdata/writer_start.h"

enum {
	BATCH_SIZE = 256 * KIB, /* bytes written, or compressed, in one go */
	WORTH_OWN_WRITE = 32 * KIB,
	LARGEST_EXPANSION = 1024 * KIB, /* what a reader must provide for one compressed record */
	SPARE_SECTIONS = 4,
	SMALLEST_BATCH = 32 * KIB, /* less would lose more than a higher level gains */
	FASTEST_LEVEL = 1,
	SLOWEST_NS_PER_KIB = 1000 * 1000, /* of any level; a longer time was spent off the CPU */
};

void writer_release(struct writer *writer)
{
	buffer_release(&writer->pending);
	buffer_release(&writer->plain);
	ZSTD_freeCCtx(TAKE(writer->compressor));
}

static MUST_USE struct error *write_at(const struct writer *writer, uint64_t offset,
				       struct buffer *bytes)
{
	TRY_ALLOC(!bytes->failed);

	int code = write_bytes_at(writer->fd, offset, bytes->data, bytes->size);
	return code ? error_system(code, "cannot write %s", writer->name) : NULL;
}

static void compose_header(const struct writer *writer, bool with_features, struct buffer *out)
{
	uint64_t bitmap[FEATURE_LIMIT / 64] = { 0 };
	const uint64_t words[] = {
		FILE_MAGIC,
		FILE_HEADER_SIZE,
		writer->attr_entry_size,
		writer->attrs_offset,
		writer->attrs_size,
		writer->data_offset,
		writer->data_end - writer->data_offset,
		0,
		0,
	};

	for (size_t i = 0; with_features && i < FEATURE_LIMIT; i++)
		if (writer->sections[i].offset)
			bitmap[i / 64] |= BIT(i % 64);
	buffer_add(out, words, sizeof(words));
	buffer_add(out, bitmap, sizeof(bitmap));
}

static MUST_USE struct error *write_header(const struct writer *writer, bool with_features)
{
	SCOPED(buffer) header = { 0 };

	compose_header(writer, with_features, &header);
	return write_at(writer, 0, &header);
}

/* After a write that failed part way, makes the file end with the last record that is whole. */
static void keep_whole_records(struct writer *writer, const uint8_t *records, size_t size)
{
	off_t reached = lseek(writer->fd, 0, SEEK_CUR);
	size_t written = reached > (off_t)writer->size ? (size_t)reached - writer->size : 0;
	struct cursor in = cursor_over(records, MIN(written, size), false);

	while (cursor_left(&in) >= RECORD_HEADER_SIZE) {
		uint16_t length = load_u16(in.at + RECORD_SIZE_AT, false);

		if (length < RECORD_HEADER_SIZE || !cursor_take(&in, length))
			break;
		writer->size += length;
	}
	writer->data_end = writer->size;
	error_free(write_header(writer, false));
	if (!ftruncate(writer->fd, (off_t)writer->size))
		lseek(writer->fd, 0, SEEK_END);
}

static MUST_USE struct error *write_records(struct writer *writer, const void *records, size_t size)
{
	struct error *error = write_all(writer->fd, records, size, writer->name);

	if (!error)
		writer->size += size;
	else if (!writer->pipe_form)
		keep_whole_records(writer, records, size);
	return error;
}

static MUST_USE struct error *write_pending(struct writer *writer)
{
	size_t size = writer->pending.size;

	TRY_ALLOC(!writer->pending.failed);
	writer->pending.size = 0;
	return size ? write_records(writer, writer->pending.data, size) : NULL;
}

/* A zstd frame of its own, so that a cut costs only the last one. It may take several records. */
static MUST_USE struct error *compress_frame(struct writer *writer, const char *bytes, size_t size,
					     int level)
{
	ZSTD_inBuffer in = { .src = bytes, .size = size };

	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, level);
	for (size_t left = 1; left;) {
		char *room = buffer_room(&writer->pending, RECORD_HEADER_SIZE + LARGEST_BODY);
		TRY_ALLOC(room);

		ZSTD_outBuffer out = { .dst = room + RECORD_HEADER_SIZE, .size = LARGEST_BODY };
		left = ZSTD_compressStream2(writer->compressor, &out, &in, ZSTD_e_end);
		if (ZSTD_isError(left))
			return error_new(ERROR_NO_MEMORY, "cannot compress %s: %s", writer->name,
					 ZSTD_getErrorName(left));
		/* This record alone must not be padded. */
		buffer_u32(&writer->pending, RECORD_COMPRESSED);
		buffer_u16(&writer->pending, 0);
		buffer_u16(&writer->pending, (uint16_t)(RECORD_HEADER_SIZE + out.pos));
		writer->pending.size += out.pos;
	}
	return NULL;
}

void writer_hurry(struct writer *writer, uint64_t due)
{
	writer->due = writer->due ? MIN(writer->due, due) : due;
}

/* How much the chosen level can still compress in time. */
static uint64_t affordable_bytes(const struct writer *writer, uint64_t now)
{
	if (!writer->due || writer->compression == FASTEST_LEVEL)
		return UINT64_MAX;
	return (writer->due - MIN(writer->due, now)) / writer->ns_per_kib * KIB;
}

/* Compresses the first of these bytes, and leaves in *size how many that was. */
static MUST_USE struct error *compress_some(struct writer *writer, const char *bytes, size_t *size)
{
	uint64_t start = clock_now(CLOCK_MONOTONIC), affordable = affordable_bytes(writer, start);

	*size = MIN(*size, BATCH_SIZE);
	if (affordable < MIN(*size, SMALLEST_BATCH)) {
		writer->hurried_bytes += *size;
		return compress_frame(writer, bytes, *size, FASTEST_LEVEL);
	}
	*size = MIN(*size, affordable);
	TRY(compress_frame(writer, bytes, *size, writer->compression));
	if (*size >= SMALLEST_BATCH)
		writer->ns_per_kib = MIN((clock_now(CLOCK_MONOTONIC) - start) * KIB / *size + 1,
					 SLOWEST_NS_PER_KIB);
	return NULL;
}

static MUST_USE struct error *compress_plain(struct writer *writer)
{
	size_t size = writer->plain.size;

	TRY_ALLOC(!writer->plain.failed);
	writer->plain.size = 0;
	for (size_t done = 0, part; done < size; done += part) {
		part = size - done;
		TRY(compress_some(writer, writer->plain.data + done, &part));
	}
	return NULL;
}

struct error *writer_add(struct writer *writer, const void *records, size_t size)
{
	writer->plain_bytes += size;
	if (writer->compressor) {
		buffer_add(&writer->plain, records, size);
		if (writer->plain.size >= BATCH_SIZE)
			TRY(compress_plain(writer));
	} else if (size >= WORTH_OWN_WRITE) {
		TRY(write_pending(writer));
		return write_records(writer, records, size);
	} else {
		buffer_add(&writer->pending, records, size);
	}
	return writer->pending.size >= BATCH_SIZE ? write_pending(writer) : NULL;
}

struct error *writer_take(struct writer *writer, struct buffer *records)
{
	size_t size = records->size;

	TRY_ALLOC(!records->failed);
	records->size = 0;
	return writer_add(writer, records->data, size);
}

struct error *writer_mark(struct writer *writer, enum record_type type)
{
	TRY(compress_plain(writer));
	record_end(&writer->pending, record_begin(&writer->pending, type, 0));
	return NULL;
}

struct error *writer_flush(struct writer *writer)
{
	TRY(compress_plain(writer));
	writer->due = 0;
	TRY(write_pending(writer));
	if (writer->pipe_form || writer->has_table || writer->data_end == writer->size)
		return NULL;
	writer->data_end = writer->size;
	return write_header(writer, false);
}

int writer_append(struct writer *writer, const struct bytes *pieces, size_t count)
{
	enum { DATA_SIZE_AT = 6 * sizeof(uint64_t) };
	uint64_t end = writer->size;
	int code = 0;

	assert(!writer->pipe_form && !writer->compressor);
	for (size_t i = 0; i < count && !code; end += pieces[i++].size)
		code = write_bytes_at(writer->fd, end, pieces[i].data, pieces[i].size);

	uint64_t data_size = end - writer->data_offset;
	if (!code)
		code = write_bytes_at(writer->fd, DATA_SIZE_AT, &data_size, sizeof(data_size));
	if (code) {
		(void)!ftruncate(writer->fd, (off_t)writer->size);
		return code;
	}
	writer->plain_bytes += end - writer->size;
	writer->size = writer->data_end = end;
	lseek(writer->fd, (off_t)end, SEEK_SET);
	return 0;
}

static void compose_file_start(struct writer *writer, struct written_events events,
			       const struct payloads *payloads, struct buffer *out)
{
	SCOPED(buffer) tables = { 0 };

	compose_file_tables(writer, events, payloads, &tables);
	compose_header(writer, false, out);
	buffer_add(out, tables.data, tables.size);
	out->failed |= tables.failed;
}

static void describe_compression(const struct writer *writer, struct payloads *payloads)
{
	enum { VERSION = 0, METHOD_ZSTD = 1 };
	uint64_t stored = MAX(writer->size - writer->data_offset, 1);
	const uint32_t words[] = { VERSION, METHOD_ZSTD, (uint32_t)writer->compression,
				   (uint32_t)((writer->plain_bytes + stored / 2) / stored),
				   LARGEST_EXPANSION };

	if (writer->compression)
		buffer_add(payloads_set(payloads, FEATURE_COMPRESSED), words, sizeof(words));
}

struct error *writer_begin(struct writer *writer, struct written_events events,
			   struct payloads *payloads)
{
	SCOPED(buffer) start = { 0 };

	if (writer->compression) {
		writer->compressor = ZSTD_createCCtx();
		TRY_ALLOC(writer->compressor);
		writer->ns_per_kib = SLOWEST_NS_PER_KIB;
	}
	describe_compression(writer, payloads);
	describe_events(events, SIZE_MAX, payloads_set(payloads, FEATURE_EVENT_DESC));
	describe_groups(events, payloads);
	if (writer->pipe_form)
		TRY(compose_pipe_start(events, payloads, &start));
	else
		compose_file_start(writer, events, payloads, &start);
	writer->size = start.size;
	return buffer_write(&start, writer->fd, writer->name);
}

static MUST_USE struct error *write_payloads(struct writer *writer, struct payloads *payloads)
{
	for (size_t i = 0; i < FEATURE_LIMIT; i++) {
		if (!payloads->has[i] || writer->sections[i].offset)
			continue;
		TRY(write_at(writer, writer->size, &payloads->of[i]));
		writer->sections[i].offset = writer->size;
		writer->sections[i].size = payloads->of[i].size;
		writer->size += payloads->of[i].size;
	}
	return NULL;
}

struct error *writer_finish(struct writer *writer, struct payloads *payloads)
{
	SCOPED(buffer) table = { 0 };
	bool had_table = writer->has_table;

	TRY(writer_flush(writer));
	if (writer->pipe_form)
		return NULL;
	if (!had_table) {
		describe_compression(writer, payloads);
		for (size_t i = 0; i < FEATURE_LIMIT; i++)
			writer->size += payloads->has[i] ? FILE_SECTION_SIZE : 0;
		writer->size += (uint64_t)SPARE_SECTIONS * FILE_SECTION_SIZE;
		writer->has_table = true;
	}

	uint64_t whole_size = had_table ? writer->size : writer->data_end;
	struct error *error = write_payloads(writer, payloads);
	if (error) {
		if (!ftruncate(writer->fd, (off_t)whole_size))
			writer->size = whole_size;
		return error;
	}
	for (size_t i = 0; i < FEATURE_LIMIT; i++)
		if (writer->sections[i].offset)
			buffer_add(&table, &writer->sections[i], FILE_SECTION_SIZE);
	/* In this order, the header's feature bits agree with the table wherever a kill strikes. */
	if (had_table)
		TRY(write_header(writer, false));
	TRY(write_at(writer, writer->data_end, &table));
	return write_header(writer, true);
}
