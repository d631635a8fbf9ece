#include "view/records/event_listing.h"

#include <inttypes.h>

#include "base/text.h"
#include "perfdata/hybrid.h"
#include "tracefmt/formats.h"
#include "view/format/color.h"
#include "view/format/wrap.h"
#include "view/records/attr_text.h"

static void add_fields(const struct trace_format *format, struct buffer *out)
{
	const struct trace_field *fields = format->fields;
	size_t shown = 0;

	for (size_t i = 0; i < format->field_count; i++)
		if (!fields[i].is_common)
			buffer_printf(out, "%s%s",
				      shown++ ? "," : "trace_fields: ", fields[i].name);
	if (!shown)
		buffer_text(out, "(no trace field)");
}

static MUST_USE struct error *add_event(const struct recording *recording,
					const struct event_attr *attr, struct event_details details,
					struct buffer *out)
{
	const struct trace_format *format = details.attributes || details.trace_fields
						    ? recording_format(recording, attr)
						    : NULL;
	AUTO_FREE char *tracepoint =
		format ? text_format("%s:%s", format->system, format->name) : NULL;
	struct attr_labels labels = { recording_pmu_name(recording, attr->type), tracepoint };

	TRY_ALLOC(tracepoint || !format);
	if (details.attributes || details.rate)
		buffer_text(out, ": ");
	if (details.attributes)
		attr_text(attr, labels, ": ", out);
	else if (details.rate)
		buffer_printf(out, "sample_%s=%" PRIu64,
			      attr->flags & ATTR_FREQ ? "freq" : "period", attr->period);
	if (!details.trace_fields)
		return NULL;
	buffer_text(out, details.attributes || details.rate ? ", " : ": ");
	if (format)
		add_fields(format, out);
	else
		buffer_text(out, attr->type == EVENT_TYPE_TRACEPOINT
					 ? "(its format is missing or damaged)"
					 : "(not a tracepoint)");
	return NULL;
}

size_t event_listing_group(const struct recording *recording, size_t leader, struct buffer *out)
{
	const struct recorded_event *events = recording->events.items;
	size_t next = leader;

	buffer_printable_text(out, events[leader].group_name ?: "");
	do
		format_printable(out, next == leader ? "{%s" : ",%s",
				 hybrid_stored_name(&events[next]) ?: "");
	while (++next < recording->events.count && events[next].leader == leader);
	buffer_text(out, "}\n");
	return next;
}

struct error *event_listing(const struct recording *recording, struct event_details details,
			    struct buffer *out)
{
	bool has_tracepoints = false, has_groups = false;

	vec_for_each(event, &recording->events) {
		has_tracepoints |= event->attr.type == EVENT_TYPE_TRACEPOINT;
		has_groups |= event->group_size > 1;
	}
	for (size_t i = 0; i < recording->events.count;) {
		const struct recorded_event *event = &recording->events.items[i];

		if (details.groups && event->group_size > 1) {
			i = event_listing_group(recording, i, out);
			continue;
		}
		color_begin(out, details.colored, COLOR_BOLD);
		buffer_printable_text(out, hybrid_stored_name(event));
		color_end(out, details.colored, COLOR_BOLD);
		TRY(add_event(recording, &event->attr, details, out));
		buffer_char(out, '\n');
		i++;
	}
	if (has_tracepoints && !details.trace_fields)
		buffer_text(
			out,
			"# 'tacho evlist --trace-fields' lists the fields of the tracepoints\n");
	if (has_groups && !details.groups)
		buffer_text(out, "# 'tacho evlist -g' shows the groups\n");
	return NULL;
}
