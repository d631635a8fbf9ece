#include "perfdata/reader.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/hash.h"
#include "base/pages.h"
#include "perfdata/pipe_input.h"
#include "perfdata/unpacker.h"

enum { DAMAGE_NOTES = 5 };

/* A record and its payload must fit in memory when they come through a pipe. */
#define LARGEST_PIPED_RECORD (1024 * MIB)

/* What describes events stays in memory. Recorders compress none of it. */
#define MOST_UNPACKED_DESCRIPTION (16 * MIB)

static uint64_t offset_of(const struct reader *reader, const uint8_t *at)
{
	if (reader->feed)
		return 0;
	if (reader->pipe)
		return reader->pipe->offset + reader->pipe->bytes.size -
		       (uint64_t)(reader->stored.end - at);

	const struct bytes *all = &reader->files.items[reader->current_file].all;
	return all->size ? (uint64_t)(at - all->data) : 0;
}

uint64_t reader_offset(const struct reader *reader, const struct framed_record *record)
{
	return offset_of(reader, reader->unpacking ? reader->stored.at : record->at);
}

double reader_share(const struct reader *reader)
{
	uint64_t all = 0, left = cursor_left(&reader->stored);

	for (size_t i = 0; i < reader->files.count; i++) {
		all += reader->files.items[i].records.size;
		left += i > reader->current_file ? reader->files.items[i].records.size : 0;
	}
	return percent_of(all - MIN(left, all), all) / 100;
}

static bool may_note_damage(struct reader *reader)
{
	reader->recording.damaged = true;
	if (reader->damage_count == DAMAGE_NOTES)
		notes_add(reader->notes, "%s is damaged in further places", reader->recording.path);
	return reader->damage_count++ < DAMAGE_NOTES;
}

static void note_cut(struct reader *reader, uint64_t offset)
{
	if (!reader->recording.unfinished && may_note_damage(reader))
		notes_add(reader->notes,
			  "%s is incomplete: it is cut short in the record at byte %" PRIu64
			  "\nWhat comes before the cut is used.",
			  reader->recording.path, offset);
	reader->recording.unfinished = true;
}

static void skip_damage(struct reader *reader, enum framing_result result)
{
	uint64_t from = offset_of(reader, reader->stored.at);

	framing_resume(&reader->stored, result);
	if (result == FRAMING_PARTIAL && reader->stored.at == reader->stored.end)
		note_cut(reader, from);
	else if (may_note_damage(reader))
		notes_add(reader->notes,
			  "%s is damaged: there is no record at byte %" PRIu64 "\n%" PRIu64
			  " bytes are passed over, and all else is used.",
			  reader->recording.path, from,
			  offset_of(reader, reader->stored.at) - from);
}

static uint64_t hash_of_start(struct bytes records)
{
	return records.size ? hash_bytes(records.data, MIN(records.size, 4 * KIB)) : 0;
}

void reader_file_set_records(struct reader_file *file, struct bytes records)
{
	file->records = records;
	file->start_hash = hash_of_start(records);
}

/* A mapping shows what is copied over its file. A recorder that is still at work only appends. */
static MUST_USE struct error *check_not_overwritten(const struct reader *reader)
{
	vec_for_each(file, &reader->files)
		if (hash_of_start(file->records) != file->start_hash)
			return error_new(
				ERROR_DAMAGED,
				"%s was overwritten while it was being read\n"
				"The output mixes two files. Try again when nothing is writing to it.",
				reader->recording.path);
	return NULL;
}

/* Each file of a directory has a zstd stream of its own. */
static bool next_file(struct reader *reader)
{
	if (reader->unpacker && unpacker_holds_part(reader->unpacker))
		note_cut(reader, offset_of(reader, reader->stored.at));
	unpacker_free(TAKE(reader->unpacker));
	reader->lost_unpacking = false;
	if (reader->current_file + 1 >= reader->files.count)
		return false;
	reader_release_behind(reader, 0);

	reader->stored = cursor_from(reader->files.items[++reader->current_file].records, 0,
				     reader->stored.swapped);
	return true;
}

static bool next_from_feed(struct reader *reader)
{
	reader->stored = cursor_from(reader->feed->next(reader->feed), 0, reader->stored.swapped);
	return cursor_left(&reader->stored);
}

static MUST_USE struct error *next_stored(struct reader *reader, struct framed_record *out)
{
	for (;;) {
		uint64_t needed;
		enum framing_result result = framing_take(&reader->stored, out, &needed);

		if (result == FRAMING_TAKEN)
			return NULL;
		out->at = NULL;
		if (result == FRAMING_PARTIAL && reader->pipe && !reader->pipe->ended &&
		    needed <= LARGEST_PIPED_RECORD)
			TRY(pipe_input_fill(reader->pipe, &reader->stored, needed,
					    reader->recording.path));
		else if (reader->stored.at < reader->stored.end)
			skip_damage(reader, result);
		else if (!(reader->feed ? next_from_feed(reader) : next_file(reader)))
			return check_not_overwritten(reader);
	}
}

static MUST_USE struct error *count_description(struct reader *reader,
						const struct framed_record *record)
{
	if (record->type != RECORD_ATTR && record->type != RECORD_EVENT_UPDATE &&
	    record->type != RECORD_EVENT_TYPE)
		return NULL;
	reader->unpacked_description_bytes += record->size;
	if (reader->unpacked_description_bytes <= MOST_UNPACKED_DESCRIPTION)
		return NULL;
	return error_new(ERROR_LIMIT,
			 "%s unpacks to more than %d MiB of descriptions of events\n"
			 "No recorder writes that: the file is damaged or made up.",
			 reader->recording.path, (int)(MOST_UNPACKED_DESCRIPTION / MIB));
}

static MUST_USE struct error *next_unpacked(struct reader *reader, struct framed_record *out)
{
	AUTO(error) *error = unpacker_next(reader->unpacker, out);

	if (error && error->kind != ERROR_DAMAGED)
		return TAKE(error);
	if (error && !reader->lost_unpacking && may_note_damage(reader))
		notes_add(
			reader->notes,
			"%s is damaged: the compressed record that ends at byte %" PRIu64
			" does not unpack (%s)\n"
			"All that was packed together with it is lost; if perf packed it, that is every later sample. The rest is used.",
			reader->recording.path, offset_of(reader, reader->stored.at), error->text);
	reader->unpacking = out->at;
	if (error || out->at)
		reader->lost_unpacking = error;
	return out->at && UNLIKELY(out->type >= RECORD_ATTR) ? count_description(reader, out)
							     : NULL;
}

struct error *reader_next_slowly(struct reader *reader, struct framed_record *out)
{
	for (;;) {
		if (reader->unpacking)
			TRY(next_unpacked(reader, out));
		if (reader->unpacking)
			return NULL;
		TRY(next_stored(reader, out));
		if (!out->at || (out->type != RECORD_COMPRESSED && out->type != RECORD_COMPRESSED2))
			return NULL;
		if (!reader->unpacker)
			reader->unpacker = unpacker_new(reader->recording.swapped);
		TRY_ALLOC(reader->unpacker);

		struct record compressed = record_at(out->at, reader->recording.swapped);
		unpacker_feed(reader->unpacker, &compressed);
		reader->unpacking = true;
	}
}

/* The kernel maps pages in runs, so whole runs are given back. A multiple of every page size. */
#define RUN_OF_PAGES (256 * KIB)

static struct bytes pages_between(const struct reader_file *file, size_t from, size_t to)
{
	from &= ~(RUN_OF_PAGES - 1);
	return from < to ? (struct bytes){ file->all.data + from, to - from } : (struct bytes){ 0 };
}

static void release_pages(const struct reader_file *file, size_t from, size_t to)
{
	struct bytes pages = pages_between(file, from, to);

	pages_release(pages.data, pages.size);
}

struct bytes reader_give_up_behind(struct reader *reader, size_t keep)
{
	if (!reader->files.count)
		return (struct bytes){ 0 };

	struct reader_file *file = &reader->files.items[reader->current_file];
	size_t offset = offset_of(reader, reader->stored.at), from = file->released;
	if (offset <= from + keep)
		return (struct bytes){ 0 };
	file->released = offset - keep;
	return pages_between(file, from, file->released);
}

void reader_release_behind(struct reader *reader, size_t keep)
{
	struct bytes pages = reader_give_up_behind(reader, keep);

	pages_release(pages.data, pages.size);
}

void reader_release_again(const struct reader *reader, uintptr_t first, uintptr_t last)
{
	vec_for_each(file, &reader->files) {
		uintptr_t start = (uintptr_t)file->all.data;

		if (last >= start)
			release_pages(file, MAX(first, start) - start,
				      MIN(last - start + RUN_OF_PAGES, file->released));
	}
}
