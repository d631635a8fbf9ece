/*
 * Metrics whose events come from the event plan, as the vendors' do. Each operand is one member of
 * the plan, and the sum of that member's counters, however the boxes are shown. The functions run
 * on the thread that has the metrics.
 */
#pragma once

#include "count/metrics.h"

/* Puts the events of all such metrics into the plan's groups. Call it once. */
MUST_USE struct error *planned_arrange(struct metrics *metrics, struct event_list *list);
/* Call it before any is bound. */
MUST_USE struct error *planned_link_parts(struct metrics *metrics, const struct counts *counts);
MUST_USE struct error *planned_bind(struct metrics *metrics, const struct counts *counts,
				    size_t index);
struct formula_result planned_value(const struct metrics *metrics,
				    const struct metric_binding *binding,
				    const struct counts *counts, size_t aggregate);

/* A zeroed one has no count. */
struct operand_reading {
	struct operand_value value;
	uint64_t running, enabled;
	bool multiplexed, unscaled;
};

void operand_reading_add(struct operand_reading *reading, const struct counts *counts,
			 size_t aggregate, size_t counter);
struct operand_reading operand_reading_of_duration(const struct counts *counts);
/* In the metric's unit. There is a reading for each operand. */
struct formula_result planned_evaluate(const struct metric *metric,
				       const struct operand_reading *readings);
