/* What the two kinds of entry share. */
#include "view/trace/trace.h"

struct error *trace_printer_begin(struct trace_printer *printer, const struct tracer *tracer,
				  const struct pipeline *pipeline)
{
	const struct recording *recording = pipeline_recording(pipeline);

	printer->tracer = tracer;
	printer->demangles = !pipeline_options(pipeline)->no_demangle;
	free(printer->formats);
	TRY_ALLOC(printer->formats = calloc(recording->events.count + 1, sizeof(void *)));
	for (size_t i = 0; i < recording->events.count; i++) {
		const struct event_attr *attr = &recording->events.items[i].attr;

		if (attr->type != EVENT_TYPE_TRACEPOINT)
			continue;

		/* Without its format an event is still shown, by name. */
		AUTO(error) *error = recording_find_format(recording, attr, &printer->formats[i]);
		TRY_ALLOC(!error || error->kind != ERROR_NO_MEMORY);
	}
	return NULL;
}

struct error *trace_printer_name(struct trace_printer *printer, const struct ordered_frame *frame,
				 struct printed_frame *out)
{
	struct symbolized found;

	symbolize(frame->location, frame->is_return, SYMBOLIZE_FUNCTIONS, &found);
	*out = (struct printed_frame){ .function = found.symbol.name,
				       .dso = frame->location.dso ? dso_path(frame->location.dso)
								  : "[unknown]",
				       .offset = frame->location.offset - found.symbol.start };
	if (out->function && printer->demangles)
		TRY_ALLOC(out->function = name_cache_readable(&printer->names, out->function));
	return NULL;
}

struct error *trace_printer_flush(struct trace_printer *printer)
{
	name_cache_release(&printer->names);
	TRY_ALLOC(!printer->scratch.failed && !printer->label.failed);
	return buffer_write(&printer->out, printer->fd, printer->name);
}

void trace_printer_release(struct trace_printer *printer)
{
	free(printer->formats);
	buffer_release(&printer->out);
	buffer_release(&printer->scratch);
	buffer_release(&printer->label);
	name_cache_release(&printer->names);
}
