/*
 * The kernel reports only changes. These synthesize the records for what was there before, from
 * /proc. They keep no state and only read the session, so any thread may call them.
 */
#pragma once

#include "record/session/session.h"

/* Takes whole records, and empties the buffer. */
typedef MUST_USE struct error *record_sink(void *context, struct buffer *records);

/* The kernel and its modules, then the names and mappings of the target's processes. */
MUST_USE struct error *synthesize_existing(const struct session *session, record_sink *sink,
					   void *context, struct notes *notes);

/* A command's name: it is sampled for a moment before the kernel reports that. */
void synthesize_command(const struct session *session, struct buffer *out);

/* These append to `out`. The kernel comes with its cgroups, and its code only if an event can
 * sample it. */
MUST_USE struct error *synthesize_kernel(const struct session *session, struct buffer *out,
					 struct notes *notes);
/* At *deadline, unless that is NEVER, it stops listing and sets *deadline to 0. */
MUST_USE struct error *synthesize_process(const struct session *session, int32_t pid,
					  uint64_t *deadline, struct buffer *out,
					  struct notes *notes);
