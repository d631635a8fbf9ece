/* Where a recording says that a CPU was. */
#pragma once

#include "count/counts.h"
#include "perfdata/recording.h"

/* Completes what the grouping needs to know of location->cpu. */
MUST_USE struct error *stored_topology_locate(const struct recording *recording,
					      enum grouping grouping,
					      struct reading_origin *origin);
