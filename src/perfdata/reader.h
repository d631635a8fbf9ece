/*
 * The records of a recording in the order stored, from a file, a pipe or a directory, with
 * compressed ones unpacked. Damage becomes a note, and reading goes on after it where it can. The
 * reader owns its recording and its mappings. One thread at a time reads from it.
 */
#pragma once

#include "base/notes.h"
#include "perfdata/feed.h"
#include "perfdata/framing.h"
#include "perfdata/recording.h"

struct reader_file {
	struct bytes all, records;
	size_t released; /* pages before this offset have been given back */
	uint64_t start_hash; /* of the first records, to notice a file that is overwritten */
};

struct reader {
	struct recording recording;
	bool several_files; /* then round markers order nothing */

	struct notes *notes;
	struct cursor stored; /* over a mapping, or over what was read from the pipe */
	struct unpacker *unpacker; /* NULL until a compressed record comes */
	bool unpacking;
	bool lost_unpacking; /* nothing has unpacked since a compressed record failed to */
	VEC(struct reader_file) files;
	size_t current_file;
	struct pipe_input *pipe;
	struct record_feed *feed;
	unsigned damage_count;
	uint64_t unpacked_description_bytes;
};

/*
 * "-" is standard input. Without `force`, a file must belong to this user or to root. `path` and
 * `notes` outlive the reader. Release it even after an error. A file's events are known once this
 * returns; a pipe's come as records, for recording_absorb.
 */
MUST_USE struct error *reader_open(struct reader *reader, const char *path, bool force,
				   struct notes *notes);
/* The feed outlives the reader. Its end is only the end for now. */
MUST_USE struct error *reader_open_feed(struct reader *reader, struct record_feed *feed,
					struct notes *notes);
void reader_release(struct reader *reader);

/* For reader_open: sets `records`, and notes how they start. */
void reader_file_set_records(struct reader_file *file, struct bytes records);
MUST_USE struct error *reader_next_slowly(struct reader *reader, struct framed_record *out);

/* out->at is NULL at the end. The bytes last until the next call, unless reader_is_lasting. */
static inline MUST_USE struct error *reader_next(struct reader *reader, struct framed_record *out)
{
	if (LIKELY(!reader->unpacking) && framing_take_plain(&reader->stored, out))
		return NULL;
	return reader_next_slowly(reader, out);
}

/* Whether the record just read stays where it is until the reader is released. */
static inline bool reader_is_lasting(const struct reader *reader)
{
	return !reader->unpacking && reader->files.count;
}

/* Where the record just read lies in its file; for an unpacked one, where its container ends. */
uint64_t reader_offset(const struct reader *reader, const struct framed_record *record);

/* How much has been read, from 0 to 1. Of a pipe, 0. */
double reader_share(const struct reader *reader);

/* Mapped pages count as memory. This gives back those more than `keep` bytes behind the reader. */
void reader_release_behind(struct reader *reader, size_t keep);
/* The same, but it leaves the call of pages_release to the caller. */
struct bytes reader_give_up_behind(struct reader *reader, size_t keep);
/* Gives back again those from address `first` to `last`, which a worker has touched since. */
void reader_release_again(const struct reader *reader, uintptr_t first, uintptr_t last);
