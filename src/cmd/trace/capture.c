#include "cmd/trace/capture.h"

#include "base/text.h"
#include "cmd/common/input.h"
#include "record/session/copy_sizer.h"

/* The length of a list's first item. A comma between slashes or braces is part of it. */
static size_t item_length(const char *list)
{
	bool in_terms = false, in_group = false;
	size_t length = 0;

	for (; list[length] && (list[length] != ',' || in_terms || in_group); length++) {
		in_terms ^= list[length] == '/';
		in_group = list[length] == '{' || (in_group && list[length] != '}');
	}
	return length;
}

static MUST_USE struct error *refuse_item(const char *item, struct error *as_event)
{
	struct suggestion nearest = { .typed = item };

	if (as_event->kind == ERROR_NO_MEMORY || strpbrk(item, ":/{"))
		return as_event;
	error_free(as_event);
	for (size_t row = 0; row < syscall_count; row++)
		suggestion_offer(&nearest, syscall_table[row].name);

	struct error *error = error_new(ERROR_USAGE, "'%s' is no system call, and no event", item);
	return nearest.best ? error_explain(error, "Did you mean %s?", nearest.best)
			    : error_explain(error, "'tacho list' shows the events.");
}

static MUST_USE struct error *parse_choices(void *settings, const char *value)
{
	struct trace_capture *capture = settings;
	struct event_list *events = &capture->record.events;
	bool excludes = *value == '!';
	size_t first = events->events.count;

	capture->names_syscalls = false;
	for (const char *rest = value + excludes;; rest++) {
		size_t length = item_length(rest);
		AUTO_FREE char *item = strndup(rest, length);

		TRY_ALLOC(item);
		if (syscall_selection_add(&capture->query.syscalls, item, excludes)) {
			capture->names_syscalls = true;
		} else if (excludes) {
			return error_new(ERROR_USAGE,
					 "'%s' is no system call, so ! cannot leave it out", item);
		} else {
			struct error *error = events_parse(events, item);

			if (error)
				return refuse_item(item, error);
		}
		rest += length;
		if (!*rest)
			break;
	}
	events->newest = first;
	return NULL;
}

static MUST_USE struct error *parse_filter(void *settings, const char *value)
{
	struct trace_capture *capture = settings;

	TRY(refuse_if(capture->names_syscalls,
		      "it is for tracepoints, and the -e before it names system calls\n"
		      "To choose by an argument, use -e syscalls:sys_enter_NAME."));
	return events_add_filter(&capture->record.events, value);
}

static MUST_USE struct error *parse_faults(void *field, const char *value)
{
	enum tracer_faults *faults = field;

	if (!value || text_equal(value, "maj"))
		*faults |= FAULTS_MAJOR;
	else if (text_equal(value, "min"))
		*faults |= FAULTS_MINOR;
	else if (text_equal(value, "all"))
		*faults |= FAULTS_MAJOR | FAULTS_MINOR;
	else
		return error_new(ERROR_USAGE, "'%s' is none of all, maj and min", value);
	return NULL;
}

#define S struct trace_capture
const struct option trace_capture_options[] = {
	CALL_WITH_ALL('e', "event", "NAME,...", parse_choices,
		      "system calls, patterns such as '*stat*', 'file', and events;\n"
		      "a list that starts with ! leaves those system calls out"),
	CALL_WITH_ALL(0, "expr", "NAME,...", parse_choices, NULL),
	CALL_WITH_ALL(0, "filter", "EXPRESSION", parse_filter,
		      "for the tracepoints of the -e before it"),
	CALL(0, "filter-pids", "PID,...", S, query.hidden_pids, parse_numbers,
	     "leave these out, such as the terminal's"),
	CALL('F', "pf", "[all|maj|min]", S, faults, parse_faults, "page faults (major ones)"),
	TRISTATE(0, "syscalls", S, syscalls, "system calls too, beside events or faults",
		 "no system calls"),
	FLAG(0, "no-strings", S, no_strings, "read no paths, addresses or files, and use no BPF"),
	FLAG(0, "kernel-syscall-graph", S, kernel_frames, "the kernel's frames in a call's stack"),
	FLAG(0, "sched", S, runtime, "each thread's time on a CPU, in the summary"),
	END_OF_OPTIONS,
};
#undef S

/* For a system call's frames, the kernel's copy of the stack is all there is: make it large. */
static void choose_stacks(struct call_graph *graph)
{
	if (graph->mode == CALL_GRAPH_BEST ||
	    (graph->mode == CALL_GRAPH_DWARF && !graph->stack_size))
		graph->mode = CALL_GRAPH_UNWIND;
	if (graph->mode == CALL_GRAPH_UNWIND && !graph->stack_size)
		graph->stack_size = LARGEST_STACK_COPY;
}

static MUST_USE struct error *add_fault_event(struct event_list *events, const char *name)
{
	TRY(events_parse(events, name));
	vec_last(&events->events).attr.sample_type |= SAMPLE_ADDR;
	return NULL;
}

static MUST_USE struct error *add_syscall_events(struct trace_capture *capture)
{
	struct event_list *events = &capture->record.events;
	SCOPED(buffer) filter = { 0 };

	capture->reader.entries = events->events.count;
	TRY(events_parse(events, "raw_syscalls:sys_enter,raw_syscalls:sys_exit"));

	struct event *exit = &vec_last(&events->events);
	exit[-1].terms.call_graph = "no";
	if (!capture->kernel_frames && capture->record.settings.sampling.call_graph.mode)
		exit->attr.flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;
	syscall_selection_filter(&capture->query.syscalls, &filter);
	if (filter.size)
		TRY(events_add_filter(events, buffer_as_text(&filter)));
	TRY_ALLOC(!filter.failed);
	return NULL;
}

/* Without the program the trace goes on, and says what it lacks. */
static MUST_USE struct error *add_reader(struct trace_capture *capture, struct notes *notes)
{
	struct record_settings *settings = &capture->record.settings;
	struct error *refusal =
		argument_reader_load(&capture->reader, &capture->record.events, &settings->target);

	if (refusal &&
	    (refusal->kind == ERROR_NO_MEMORY || capture->query.summary == SUMMARY_BY_FILE))
		return error_context(refusal, "cannot tell which files are used");
	if (refusal) {
		notes_add(notes, "paths, addresses and files are not read: %s", refusal->text);
		error_free(refusal);
		argument_reader_release(&capture->reader);
		return NULL;
	}
	capture->reader.selection = &capture->query.syscalls;
	capture->reader.skips_command_lines = settings->no_command_lines;
	settings->argument_reader = &capture->reader;
	return argument_reader_add_event(&capture->reader, &capture->record.events);
}

struct error *trace_capture_prepare(struct trace_capture *capture, bool wants_texts,
				    struct notes *notes)
{
	struct event_list *events = &capture->record.events;
	struct sampling *sampling = &capture->record.settings.sampling;
	bool has_others = events->events.count || capture->faults;
	bool has_syscalls = capture->syscalls == CHOICE_YES ||
			    (capture->syscalls != CHOICE_NO &&
			     (capture->query.syscalls.is_given || !has_others));

	TRY(refuse_if(!has_syscalls && !has_others, "--no-syscalls leaves nothing to trace\n"
						    "Name events with -e, or faults with -F."));
	choose_stacks(&sampling->call_graph);
	/* Where no code is named, a runtime makes the calls that it would make alone. */
	capture->record.settings.no_runtime_flags |= !sampling->call_graph.mode;
	sampling->period = 1;
	sampling->fields |= SAMPLE_CPU;
	sampling->cgroups |= capture->query.summary == SUMMARY_BY_CGROUP;
	vec_for_each(event, &events->events)
		if (!event->terms.period && !event->terms.frequency &&
		    (attr_is_clock(&event->attr) || event_needs_counter(event)))
			return error_new(ERROR_USAGE,
					 "%s happens too often to show each\n"
					 "Give it a period, as in -e 'cpu-clock/period=1000000/'.",
					 event->name);
	if (capture->faults & FAULTS_MAJOR)
		TRY(add_fault_event(events, "major-faults"));
	if (capture->faults & FAULTS_MINOR)
		TRY(add_fault_event(events, "minor-faults"));
	if (capture->runtime) {
		TRY(events_parse(events, "sched:sched_stat_runtime"));
		vec_last(&events->events).terms.call_graph = "no";
		/* Without this the kernel would take a sample for each nanosecond. */
		vec_last(&events->events).attr.sample_type |= SAMPLE_PERIOD;
	}
	if (!has_syscalls)
		return NULL;
	TRY(add_syscall_events(capture));
	return wants_texts && !capture->no_strings ? add_reader(capture, notes) : NULL;
}

void trace_capture_release(struct trace_capture *capture)
{
	argument_reader_release(&capture->reader);
	record_request_release(&capture->record);
	ranges_release(&capture->query.hidden_pids);
	vec_release(&capture->query.most_of_event);
}
