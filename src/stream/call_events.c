#include "stream/call_events.h"

#include "stream/event_names.h"
#include "timing/call_probes.h"

bool call_events_find(struct recording *recording, bool hides)
{
	bool any = false;

	vec_for_each(event, &recording->events) {
		event->times_calls = event->attr.sample_type & SAMPLE_REGS_USER &&
				     call_event_roles(event->name, &(const char *){ NULL });
		any |= event->times_calls;
		if (event->times_calls && hides)
			hide_event(event);
	}
	return any && hides;
}

void call_events_drop(const struct recording *recording, struct record_refs *items)
{
	size_t kept = 0;

	vec_for_each(ref, &items->list) {
		struct record record = record_at(ref->at, recording->swapped);
		uint32_t event = record.type == RECORD_SAMPLE
					 ? recording_event_of(recording, &record)
					 : KEY_NONE;

		if (event == KEY_NONE || !recording->events.items[event].times_calls)
			items->list.items[kept++] = *ref;
	}
	items->list.count = kept;
}
