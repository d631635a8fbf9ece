/*
 * Prints what a recording says about itself, as the comment lines of `--header`. It keeps no state,
 * so any thread may call it.
 */
#pragma once

#include "base/buffer.h"
#include "perfdata/recording.h"

/* `extended` adds the topology of processors, caches and memory (-I). */
MUST_USE struct error *view_header(const struct recording *recording, bool extended,
				   struct buffer *out);
