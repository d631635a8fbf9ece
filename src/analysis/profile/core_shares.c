#include "analysis/profile/core_shares.h"

#include <math.h>

#include "base/text.h"
#include "perfdata/hybrid.h"

struct core_shares core_shares_of(const struct recorded_event *event,
				  const struct event_stats *stats)
{
	struct core_shares shares = { 0 };
	uint64_t all = event_stats_period(stats);

	if (!hybrid_is_merged(event) || !all)
		return shares;
	for (; event; event = event->hybrid.next)
		shares.of[shares.count++] = (struct core_share){
			event->hybrid.kind, percent_of(stats->period_on[event->hybrid.place], all)
		};
	return shares;
}

double core_shares_moved(const struct core_shares *a, const struct core_shares *b)
{
	double common = 0;

	for (size_t i = 0; i < a->count; i++)
		for (size_t j = 0; j < b->count; j++)
			if (text_equal(a->of[i].kind, b->of[j].kind))
				common += fmin(a->of[i].percent, b->of[j].percent);
	return a->count && b->count ? 100 - common : 0;
}

void core_shares_spell(const struct core_shares *shares, struct buffer *out)
{
	for (size_t i = 0; i < shares->count; i++) {
		buffer_text(out, i ? ", " : "");
		buffer_printable_text(out, shares->of[i].kind);
		buffer_printf(out, " %.1f%%", shares->of[i].percent);
	}
}
