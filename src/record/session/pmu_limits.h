/*
 * What a PMU accepts and then does not deliver. Opening the event would show nothing wrong, so the
 * plan has to ask beforehand. These run on the thread that makes the plan, and own nothing.
 */
#pragma once

#include "record/session/plan.h"

/* For an event whose sampling is set: refuses it, adds a note, or lowers a precision of :P. */
MUST_USE struct error *pmu_limits_apply(const struct plan_input *in, struct event *event);
/*
 * Some hypervisors let counters open, and deliver no samples. In such a guest, default events give
 * way to cpu-clock, and those that the user named get a note.
 */
MUST_USE struct error *pmu_limits_check_delivery(const struct plan_input *in);
