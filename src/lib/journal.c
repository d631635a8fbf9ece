/* Mappings and names wait in a file: adding to it needs no allocation, and causes no page fault. */
#include <errno.h>
#include <sys/mman.h>

#include "base/new_file.h"
#include "lib/sampler.h"

struct error *journal_open(struct journal *journal)
{
	journal->fd = memfd_create("tacho-journal", MFD_CLOEXEC);
	return journal->fd < 0 ? error_system(errno, "cannot make a file in memory") : NULL;
}

void journal_add(struct journal *journal, struct bytes records)
{
	if (write_bytes_at(journal->fd, journal->size, records.data, records.size))
		journal->dropped++;
	else
		journal->size += records.size;
}

static MUST_USE struct error *read_part(const struct journal *journal, uint64_t from, uint64_t to,
					struct buffer *out)
{
	TRY_ALLOC(buffer_room(out, to - from));
	while (out->size < to - from) {
		ssize_t got =
			TEMP_FAILURE_RETRY(pread(journal->fd, out->data + out->size,
						 to - from - out->size, (off_t)(from + out->size)));

		if (got <= 0)
			return error_system(got ? errno : EIO, "cannot read back the mappings");
		out->size += (size_t)got;
	}
	return NULL;
}

struct error *journal_catch_up(const struct journal *journal, const struct session *session,
			       struct journal_reader *reader)
{
	uint64_t size = journal->size;

	if (!reader->sideband.tracker.dsos) {
		sideband_tracker_release(&reader->sideband);
		TRY(sideband_tracker_init(&reader->sideband, session));
	}
	if (LIKELY(reader->position == size))
		return NULL;

	SCOPED(buffer) records = { 0 };

	TRY(read_part(journal, reader->position, size, &records));
	reader->position = size;

	struct error *error = sideband_tracker_take_round(&reader->sideband, &records, 1);
	if (!error)
		error = sideband_tracker_take_round(&reader->sideband, NULL, 0);
	reader->sideband.waiting.count = 0; /* after an error, they would outlast their bytes */
	dsos_poll(reader->sideband.tracker.dsos);
	return error;
}

void journal_reader_release(struct journal_reader *reader)
{
	sideband_tracker_release(&reader->sideband);
}
