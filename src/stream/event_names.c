#include "stream/event_names.h"

#include "events/attr_name.h"
#include "tracefmt/formats.h"

/* Whoever prints tracepoints explains damaged formats; here they only cost a name. */
static bool spell_tracepoint(const struct recording *recording, uint64_t id,
			     struct trace_formats **formats, struct buffer *out)
{
	const struct trace_format *format = NULL;

	if (!*formats)
		error_free(trace_formats_read(recording->features[FEATURE_TRACING_DATA], NULL,
					      formats));
	if (*formats)
		error_free(trace_formats_find(*formats, id, &format));
	if (format)
		buffer_printf(out, "%s:%s", trace_format_system(format), trace_format_name(format));
	return format;
}

struct error *name_unnamed_events(struct recording *recording)
{
	AUTO(trace_formats) *formats = NULL;
	bool has_formats = recording_has(recording, FEATURE_TRACING_DATA);

	vec_for_each(event, &recording->events) {
		SCOPED(buffer) name = { 0 };
		bool traced = has_formats && event->attr.type == EVENT_TYPE_TRACEPOINT;

		if (event->name)
			continue;
		if (!traced || !spell_tracepoint(recording, event->attr.config, &formats, &name))
			attr_name(&event->attr, &name);
		if (traced && !formats)
			has_formats = false;
		event->name = arena_text(&recording->arena, buffer_as_text(&name));
		TRY_ALLOC(event->name && !name.failed);
	}
	return NULL;
}
