/*
 * These show what works on this machine, on one screen or as JSON. They keep no state, so any
 * thread may call them.
 */
#pragma once

#include "explain/checkup.h"

void doctor_text(const struct checkup *checkup, struct buffer *out);
void doctor_json(const struct checkup *checkup, struct buffer *out);
