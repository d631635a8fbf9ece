/* What works on this machine, on one screen or as JSON. */
#pragma once

#include "explain/checkup.h"

void doctor_text(const struct diagnosis *diagnosis, struct buffer *out);
void doctor_json(const struct diagnosis *diagnosis, struct buffer *out);
