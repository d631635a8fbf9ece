#include "events/arm.h"

#include "base/text.h"
#include "events/generic.h"

/*
 * What the kernel counts for each generic event. Of two rows for one event, the first is preferred.
 */
static const struct arm_event arm_events[] = {
	{ "cycles", "cpu_cycles" },
	{ "instructions", "inst_retired" },
	{ "cache-references", "l1d_cache" },
	{ "cache-misses", "l1d_cache_refill" },
	{ "branches", "br_retired" },
	{ "branches", "pc_write_retired" },
	{ "branch-misses", "br_mis_pred" },
	{ "bus-cycles", "bus_cycles" },
	{ "stalled-cycles-frontend", "stall_frontend" },
	{ "stalled-cycles-backend", "stall_backend" },
	{ "L1-dcache-loads", "l1d_cache" },
	{ "L1-dcache-load-misses", "l1d_cache_refill" },
	{ "L1-icache-loads", "l1i_cache" },
	{ "L1-icache-load-misses", "l1i_cache_refill" },
	{ "LLC-loads", "ll_cache_rd" },
	{ "LLC-load-misses", "ll_cache_miss_rd" },
	{ "dTLB-loads", "l1d_tlb" },
	{ "dTLB-load-misses", "l1d_tlb_refill" },
	{ "iTLB-loads", "l1i_tlb" },
	{ "iTLB-load-misses", "l1i_tlb_refill" },
	{ "branch-loads", "br_pred" },
	{ "branch-load-misses", "br_mis_pred" },
};

/* The aliases in these first rows are shown under their generic names. */
enum { SYNONYMS = 2 };

const struct arm_event *arm_event_next(const struct event_attr *attr, const struct arm_event *after)
{
	for (size_t i = after ? (size_t)(after - arm_events) + 1 : 0; i < COUNT_OF(arm_events);
	     i++) {
		struct event same = { 0 };

		if (generic_find(arm_events[i].generic, &same) && same.attr.type == attr->type &&
		    same.attr.config == attr->config)
			return &arm_events[i];
	}
	return NULL;
}

const char *arm_generic_name(const char *alias)
{
	for (size_t i = 0; i < SYNONYMS; i++)
		if (text_equal(alias, arm_events[i].alias))
			return arm_events[i].generic;
	return NULL;
}
