/*
 * Checks what perf can be given: it abandons a whole file at one damaged record or feature. These
 * keep no state, so any thread may call them.
 */
#pragma once

#include "perfdata/recording.h"

/* Fills *where with as much as the record says of its time and task. */
bool record_is_valid(const struct recording *recording, const struct record *record,
		     struct sample *where);
/* Features that few recordings have are taken on trust. */
bool feature_is_valid(const struct recording *recording, enum feature feature);
