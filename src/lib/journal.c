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

struct error *journal_catch_up(const struct tacho_sampler *sampler,
			       struct sideband_tracker *sideband, uint64_t *position)
{
	uint64_t size = sampler->journal.size;

	if (!sideband->tracker.dsos) {
		sideband_tracker_release(sideband);
		TRY(sideband_tracker_init(sideband, &sampler->session));
	}
	if (LIKELY(*position == size))
		return NULL;

	SCOPED(buffer) records = { 0 };
	TRY(read_part(&sampler->journal, *position, size, &records));
	*position = size;

	struct error *error = sideband_tracker_take_round(sideband, &records, 1);
	if (!error)
		error = sideband_tracker_take_round(sideband, NULL, 0);
	sideband->waiting.count = 0; /* after an error, they would outlast their bytes */
	dsos_poll(sideband->tracker.dsos);
	return error;
}
