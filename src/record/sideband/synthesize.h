/* The kernel reports only changes. These make up the records for what was there before. */
#pragma once

#include "record/session/session.h"

/* Takes whole records, and empties the buffer. */
typedef MUST_USE struct error *record_sink(void *context, struct buffer *records);

/* The kernel and its modules, then the names and mappings of the target's processes. */
MUST_USE struct error *synthesize_existing(const struct session *session, record_sink *sink,
					   void *context, struct notes *notes);

/* A command's name: it is sampled for a moment before the kernel reports that. */
void synthesize_command(const struct session *session, struct buffer *out);

/* For describing one part at a time. */
struct partial_listing {
	struct buffer *records; /* they are appended */
	struct notes *notes;
	uint64_t hurry; /* if not 0: when to stop listing maps, and set `cut_short` */
	bool cut_short;
};

MUST_USE struct error *describe_kernel(const struct session *session,
				       struct partial_listing *listing);
MUST_USE struct error *describe_process(const struct session *session, int32_t pid,
					struct partial_listing *listing);
