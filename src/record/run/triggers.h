/*
 * --switch-output-event: events that are not recorded, and at each occurrence make the kernel send
 * SIGUSR2 to this process. The main thread owns the descriptors, and must release them while that
 * signal is still blocked or ignored.
 */
#pragma once

#include "record/session/session.h"

/* Opens the settings' triggers, if there are any, on the session's target. Release *out in any
 * case. */
MUST_USE struct error *triggers_open(struct opened_events *out, const struct session *session,
				     struct notes *notes);
