/* The header features that describe a session. */
#pragma once

#include "record/session/session.h"

/* The features that a recording starts with: the machine, the clock, tracepoint formats. */
MUST_USE struct error *describe_recording(const struct session *session, struct payloads *payloads);
