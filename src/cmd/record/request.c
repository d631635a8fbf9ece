#include "cmd/record/request.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#include "base/text.h"
#include "cmd/common/sampling.h"
#include "perfdata/output_file.h"
#include "record/output/kernel_copy.h"
#include "record/run/recorder.h"
#include "view/records/attr_text.h"

struct record_request record_request_default(const struct system *system)
{
	return (struct record_request){ .settings = RECORD_DEFAULTS,
					.events.system = system,
					.triggers.system = system,
					.timestamps = true };
}

void record_request_release(struct record_request *request)
{
	event_list_release(&request->events);
	textset_release(&request->settings.calls);
	event_list_release(&request->triggers);
}

static uint64_t sample_fields(const struct field_flags *has)
{
	return (has->data ? SAMPLE_ADDR | SAMPLE_DATA_SRC : 0) |
	       (has->phys_data ? SAMPLE_PHYS_ADDR : 0) |
	       (has->data_page_size ? SAMPLE_DATA_PAGE_SIZE : 0) |
	       (has->code_page_size ? SAMPLE_CODE_PAGE_SIZE : 0) |
	       (has->mem_info ? SAMPLE_DATA_SRC : 0) | (has->weight ? SAMPLE_WEIGHT_STRUCT : 0) |
	       (has->transaction ? SAMPLE_TRANSACTION : 0) | (has->cpu ? SAMPLE_CPU : 0) |
	       (has->period ? SAMPLE_PERIOD : 0) | (has->raw ? SAMPLE_RAW : 0) |
	       (has->identifier ? SAMPLE_IDENTIFIER : 0);
}

static MUST_USE struct error *check_calls(const struct record_settings *settings)
{
	const char *option = settings->control		      ? "--control"
			     : settings->delay.count > 2      ? "-D with several spans"
			     : settings->target.cpus	      ? "-C"
			     : settings->target.cgroups.count ? "-G"
							      : NULL;

	if (settings->calls.texts.count && option)
		return error_new(
			ERROR_USAGE,
			"--calls cannot go with %s, which could keep one end of a call and not the other",
			option);
	return refuse_if(settings->snapshot_over &&
				 !(settings->overwrite && settings->calls.texts.count),
			 "--snapshot-over needs --overwrite and --calls");
}

static MUST_USE struct error *check_request(const struct record_request *request)
{
	const struct record_settings *settings = &request->settings;
	const struct sampling *sampling = &settings->sampling;

	TRY(check_calls(settings));
	TRY(refuse_if(sampling->frequency && sampling->period, "-F cannot go with -c"));
	TRY(refuse_if(sampling->all_user && sampling->all_kernel,
		      "--all-user cannot go with --all-kernel"));
	TRY(refuse_if(sampling->user_callchains && sampling->kernel_callchains,
		      "--user-callchains cannot go with --kernel-callchains"));
	TRY(refuse_if(settings->no_buildid && settings->buildid_all,
		      "-B cannot go with --buildid-all"));
	TRY(refuse_if(
		settings->overwrite && settings->rotation.size,
		"--overwrite writes only when asked, so --switch-output takes a time or no value"));
	TRY(refuse_if(settings->repeat && !settings->command,
		      "--repeat needs a command to repeat"));
	TRY(refuse_if(
		settings->repeat && (settings->overwrite || rotation_wanted(&settings->rotation) ||
				     settings->delay.starts_off),
		"--repeat keeps whole runs in one file, so it cannot go with -D, --overwrite or --switch-output"));
	TRY(refuse_if(
		sampling->off_cpu && settings->overwrite,
		"--off-cpu cannot go with --overwrite, which would keep one end of a wait and not the other"));
	TRY(refuse_if(
		sampling->off_cpu && (settings->target.cpus || settings->target.cgroups.count),
		"--off-cpu cannot go with -C or -G: a thread that moved elsewhere would seem to wait. Use -p or -a"));
	TRY(refuse_if(
		sampling->off_cpu &&
			(sampling->no_samples || settings->unsynthesized & SYNTHESIZE_TASKS),
		"--off-cpu needs samples and the threads' names, so it cannot go with -n or --synth=no"));
	TRY(refuse_if(
		settings->triggers && settings->target.cgroups.count &&
			strchr(settings->target.cgroups.texts[0], ','),
		"--switch-output-event goes with one cgroup for all events, not with one for each"));
	TRY(refuse_if(!request->timestamps,
		      "times cannot be left out: they tell which program a sample belongs to"));
	TRY(refuse_if(settings->max_files && !rotation_wanted(&settings->rotation),
		      "--switch-max-files needs --switch-output"));
	return refuse_if(settings->delay.starts_off && !settings->delay.count && !settings->control,
			 "-D -1 needs --control, or nothing would ever be recorded");
}

struct error *record_refuse_gaps(const struct record_settings *settings, const char *own,
				 const char *timed, const char *advice)
{
	const char *option = settings->sampling.frequency    ? "-F"
			     : settings->sampling.period > 1 ? "-c"
			     : settings->sampling.no_samples ? "-n"
			     : settings->sampling.all_user   ? "--all-user"
			     : settings->overwrite	     ? "--overwrite"
			     : settings->control	     ? "--control"
			     : settings->delay.count > 1     ? "-D with spans"
							     : own;

	if (!option)
		return NULL;
	return error_new(ERROR_USAGE, "%s would leave events out, and %s could not be timed\n%s",
			 option, timed, advice);
}

void record_request_spare_names(struct record_request *request)
{
	struct record_settings *settings = &request->settings;

	if (!request->events.events.count && !settings->buildid_all &&
	    settings->sampling.call_graph.mode == CALL_GRAPH_NONE)
		settings->no_symbols = settings->no_buildid = true;
}

static void say_events(const struct event_list *list)
{
	vec_for_each(event, &list->events) {
		SCOPED(buffer) text = { 0 };

		attr_text(&event->attr, (struct attr_labels){ event->pmu }, ": ", &text);
		say("%s: %s", event->name, buffer_as_text(&text));
	}
}

static void say_outcome(const struct outcome *outcome)
{
	SCOPED(buffer) line = { 0 };

	buffer_printf(&line, "wrote %s (%" PRIu64 " samples), %" PRIu64 " lost, %.3f MB",
		      outcome->path, outcome->samples,
		      outcome_lost(outcome) + outcome->dropped_by_hardware,
		      (double)outcome->bytes / (double)MIB);
	if (outcome->plain_bytes > outcome->bytes)
		buffer_printf(&line, " compressed from %.3f MB",
			      (double)outcome->plain_bytes / (double)MIB);
	if (outcome->files > 1)
		buffer_printf(&line, ", counting all %" PRIu64 " files", outcome->files);
	say("%s", buffer_as_text(&line));
}

static void pass_on_notes(const struct record_request *request, struct notes *notes)
{
	if (request->quiet)
		notes_release(notes);
	say_notes(notes);
}

static MUST_USE struct error *record(struct record_request *request, struct invocation *invocation)
{
	AUTO(recorder) *recorder = NULL;

	TRY(recorder_new(&request->settings, &request->events, &invocation->notes, &recorder));
	pass_on_notes(request, &invocation->notes);
	if (request->verbosity)
		say_events(&request->events);
	TRY(recorder_run(recorder));

	const struct outcome *outcome = recorder_finish(recorder);
	outcome_explain(outcome, &invocation->notes);
	pass_on_notes(request, &invocation->notes);
	if (!request->quiet && !request->is_scratch)
		say_outcome(outcome);
	invocation->status = recorder_wait(recorder);
	return NULL;
}

static MUST_USE struct error *record_with_kernel(struct record_request *request,
						 struct invocation *invocation)
{
	struct record_settings *settings = &request->settings;
	const char *path = settings->output;
	AUTO_FREE char *inside = text_format("%s/data", path);
	struct stat status;

	TRY_ALLOC(inside);
	TRY(refuse_if(
		dates_files(settings) || output_is_stdout(path) ||
			(!lstat(path, &status) && !S_ISREG(status.st_mode) &&
			 !S_ISDIR(status.st_mode)),
		"--kcore makes one directory, so it cannot go with a pipe, a link, --switch-output or --timestamp-filename"));
	TRY(kernel_copy_check(invocation->system));
	if (kernel_copy_exists(path))
		settings->output = inside;

	struct error *error = record(request, invocation);
	settings->output = path;
	return error ?: kernel_copy_make(invocation->system, path);
}

/* As in perf. The note is for whoever only meant to keep a log, and would look for a file. */
static const char *default_output(const struct record_settings *settings, struct notes *notes)
{
	if (!descriptor_is_pipe(STDOUT_FILENO) || dates_files(settings) || settings->repeat)
		return "perf.data";
	notes_add(notes, "standard output is a pipe, so the recording goes there\n"
			 "For a file, give -o perf.data.");
	return "-";
}

/* The command's arguments end tacho's own command line, which the header holds. */
static void hide_arguments(struct record_settings *settings, struct notes *notes)
{
	while (settings->command && settings->command[1 + settings->secret_words])
		settings->secret_words++;
	if (settings->sampling.call_graph.mode == CALL_GRAPH_DWARF)
		notes_add(notes,
			  "--call-graph dwarf stores stack memory, which can still hold arguments\n"
			  "Plain -g stores none.");
}

/* Events that ask to be overwritten make a flight recorder, which the others stay out of. */
static void follow_overwrite_terms(struct record_request *request)
{
	bool for_all = request->settings.overwrite;

	vec_for_each(event, &request->events.events) {
		if (event->terms.overwrite == CHOICE_YES)
			request->settings.overwrite = true;
		else if (!for_all)
			event->terms.overwrite = CHOICE_NO;
	}
}

/* Turns the options that imply others into settings. */
static MUST_USE struct error *follow_implications(struct record_request *request)
{
	struct record_settings *settings = &request->settings;

	follow_overwrite_terms(request);
	settings->target.no_inherit |= request->per_thread;
	if (request->triggers.events.count)
		settings->triggers = &request->triggers;
	return request->group ? events_group_all(&request->events) : NULL;
}

struct error *record_request_run(struct record_request *request, struct invocation *invocation)
{
	struct record_settings *settings = &request->settings;
	struct sampling *sampling = &settings->sampling;

	settings->command = invocation_workload(invocation);
	TRY(follow_implications(request));
	TRY(check_request(request));
	/* The kernel's own clock cannot be read from here, to note when runs and waits begin. */
	if ((settings->repeat || sampling->off_cpu ||
	     (settings->overwrite && settings->calls.texts.count)) &&
	    sampling->clock == CLOCK_OF_KERNEL)
		sampling->clock = CLOCK_MONOTONIC;
	if (sampling->off_cpu && !sampling->call_graph.named)
		sampling->call_graph.mode = CALL_GRAPH_BEST;
	/* They name the locks that threads wait for. */
	sampling->data_mmap |= sampling->off_cpu && !sampling->no_data_mmap;
	/* samply cannot read switch records without the CPU. */
	sampling->fields |= sample_fields(&request->fields) | (sampling->off_cpu ? SAMPLE_CPU : 0);
	/* A loss is on one CPU, and spoils only the calls that may have been there. */
	sampling->fields |= settings->calls.texts.count ? SAMPLE_CPU : 0;
	settings->buildid_dir = invocation->buildid_dir;
	settings->command_line = invocation->command_line;
	if (settings->no_command_lines)
		hide_arguments(settings, &invocation->notes);
	settings->tell = request->quiet ? NULL : say_line;
	settings->progress = request->quiet ? NULL : invocation->terminal->progress;
	if (request->dry_run)
		return NULL;
	if (!settings->output)
		settings->output = default_output(settings, &invocation->notes);
	/* The samples mean something else than was asked for, so even -q does not hide this. */
	SCOPED(notes) fallback = { 0 };
	TRY(fall_back_to_clock(sampling, &request->events, &fallback));
	say_notes(&fallback);
	return request->kcore ? record_with_kernel(request, invocation)
			      : record(request, invocation);
}
