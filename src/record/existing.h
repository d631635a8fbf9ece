/* The kernel reports only changes. These make up the records for what was there before. */
#pragma once

#include "record/session.h"

/* Takes whole records, and empties the buffer. */
typedef struct error *record_sink(void *context, struct buffer *records);

/* The kernel and its modules, then the names and mappings of the target's processes. */
struct error *describe_existing(const struct session *session, record_sink *sink, void *context,
				struct notes *notes);
