/* How many branch records the recording's processor had. A call stack that fills them is cut. */
#pragma once

#include "perfdata/recording.h"

uint32_t branch_depth_of(const struct recording *recording, const struct event_attr *attr);
