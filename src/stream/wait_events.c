/* The events under which a recording's waits are shown. */
#include "abi/off_cpu.h"
#include "base/text.h"
#include "stream/event_names.h"
#include "stream/waits.h"

/* Of a clock, in nanoseconds. */
static uint64_t clock_period_of(const struct event_attr *attr)
{
	uint64_t period = MAX(attr->period, 1);

	return attr->flags & ATTR_FREQ ? MAX(NS_PER_SECOND / period, 1) : period;
}

static bool samples_switches(const struct recorded_event *event)
{
	return event->attr.type == EVENT_TYPE_SOFTWARE &&
	       event->attr.config == SOFTWARE_CONTEXT_SWITCHES &&
	       event->attr.sample_type & SAMPLE_TID && text_starts(event->name, SWITCH_EVENT_NAME);
}

static bool samples_time(const struct recorded_event *event)
{
	return attr_is_clock(&event->attr) && event->attr.period &&
	       event->attr.sample_type & SAMPLE_TID;
}

static uint32_t first_that(const struct recording *recording,
			   bool (*holds)(const struct recorded_event *))
{
	vec_for_each(event, &recording->events)
		if (holds(event))
			return (uint32_t)(event - recording->events.items);
	return KEY_NONE;
}

static void show_waits_in(struct recorded_event *event, const char *name)
{
	event->name = name;
	event->timed = "waits";
	event->grain = clock_period_of(&event->attr);
	event->attr.sample_type |= SAMPLE_PERIOD;
}

static MUST_USE struct error *add_event(struct recording *recording,
					const struct wait_events *events, const char *name,
					uint32_t *out)
{
	struct event_attr attr = recording->events.items[events->switches].attr;

	attr.config = SOFTWARE_CPU_CLOCK;
	/* Intervals go by the period. The switches' own would make each nanosecond significant. */
	attr.period = events->clock == KEY_NONE
			      ? NS_PER_MS
			      : clock_period_of(&recording->events.items[events->clock].attr);
	TRY(recording_add_event(recording, &attr, (struct cursor){ 0 }));
	show_waits_in(&vec_last(&recording->events), name);
	*out = (uint32_t)recording->events.count - 1;
	return NULL;
}

static void hide(struct recording *recording, uint32_t index)
{
	if (index != KEY_NONE)
		hide_event(&recording->events.items[index]);
}

struct error *wait_events_derive(struct recording *recording, enum off_cpu_view view,
				 struct wait_events *out)
{
	uint32_t switches = first_that(recording, samples_switches), *shown_as = out->shown_as;

	if (switches == KEY_NONE)
		return NULL;
	*out = (struct wait_events){
		.present = true,
		.follows_heirs = recording->events.items[switches].attr.flags & ATTR_INHERIT,
		.switches = switches,
		.clock = first_that(recording, samples_time),
	};
	recording->waits_have_causes = wait_causes_find(recording, &out->causes);
	for (size_t category = 0; category < TIME_CATEGORIES; category++)
		shown_as[category] = out->clock;
	if (view == OFF_CPU_JOINED && out->clock != KEY_NONE) {
		struct recorded_event *clock = &recording->events.items[out->clock];

		show_waits_in(clock, "wall-time");
		out->clock_period = clock->grain;
	} else {
		shown_as[TIME_UNSAMPLED] = KEY_NONE;
		TRY(add_event(recording, out, "blocked", &shown_as[TIME_BLOCKED]));
		TRY(add_event(recording, out, "preempted", &shown_as[TIME_PREEMPTED]));
		shown_as[TIME_RUNNABLE] = shown_as[TIME_PREEMPTED];
		if (recording->waits_have_causes)
			TRY(add_event(recording, out, "runnable", &shown_as[TIME_RUNNABLE]));
		shown_as[TIME_ALREADY_WAITING] = shown_as[TIME_UNINTERRUPTIBLE] =
			shown_as[TIME_DISK] = shown_as[TIME_BLOCKED];
	}

	const struct event_attr *attr = &recording->events.items[switches].attr;
	recording->waits_lack_stacks =
		attr->flags & ATTR_EXCLUDE_KERNEL || !(attr->sample_type & SAMPLE_CALLCHAIN);
	recording->has_timed = true;
	hide(recording, switches);
	hide(recording, out->causes.handovers);
	hide(recording, out->causes.wakeups);
	return NULL;
}
