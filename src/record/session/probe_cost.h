/*
 * The most that it costs a thread to pass a probe, which differs tenfold between machines. It is
 * measured on a function of tacho's own, on the calling thread, in a few milliseconds.
 */
#pragma once

#include "os/system.h"

/* In nanoseconds, or 0 if it cannot be measured. `attr` is that of a probe of user code. */
uint32_t probe_cost_measure(const struct system *system, struct event_attr attr);
