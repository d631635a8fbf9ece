/*
 * The #constants of formulas, such as #num_cores and #smt_on. Each is read when it is asked for.
 * There is no state, so any thread may ask.
 */
#pragma once

#include "capture/target.h"

struct constant_setting {
	const struct system *system;
	const struct target *target; /* or NULL for a command */
	bool by_cpu; /* a core's threads are shown apart */
	const char *core_pmu; /* or NULL */
};

/* `name` has no '#', and may be in any case. NaN if it is not known. */
MUST_USE struct error *constant_value(const struct constant_setting *setting, const char *name,
				      double *out);
bool smt_is_on(const struct system *system);
