/*
 * How many branch records the recording's processor had: a call stack that fills them all was cut.
 * It only reads the recording, so any thread may call it.
 */
#pragma once

#include "perfdata/recording.h"

uint32_t branch_depth_of(const struct recording *recording, const struct event_attr *attr);
