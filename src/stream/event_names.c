#include "stream/event_names.h"

#include "events/attr_name.h"

struct error *name_unnamed_events(struct recording *recording)
{
	vec_for_each(event, &recording->events) {
		if (event->name)
			continue;

		/*
		 * Whoever prints tracepoints explains damaged formats; here they only cost a name.
		 */
		const struct trace_format *format = recording_format(recording, &event->attr);
		SCOPED(buffer) name = { 0 };
		if (format)
			buffer_printf(&name, "%s:%s", format->system, format->name);
		else
			attr_name(&event->attr, &name);
		event->name = arena_text(&recording->arena, buffer_as_text(&name));
		TRY_ALLOC(event->name && !name.failed);
	}
	return NULL;
}

void hide_event(struct recorded_event *event)
{
	event->attr.type = EVENT_TYPE_SOFTWARE;
	event->attr.config = SOFTWARE_DUMMY;
	event->attr.sample_type &= ~SAMPLE_RAW;
	event->name = "dummy";
}
