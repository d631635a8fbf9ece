/* tacho topdown: finds what limits a program in the processor, and where. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cmd/cli/destination.h"
#include "cmd/common/input.h"
#include "cmd/common/shrinking.h"
#include "cmd/record/request.h"
#include "events/tables.h"
#include "view/stat/topdown.h"

struct topdown_settings {
	struct event_list events;
	const char *output, *recording;
	uint64_t deepest;
	bool sample, multiplex, json, quiet;
};

DEFINE_RELEASE(topdown_settings, event_list, events)

static MUST_USE struct error *choose_core(void *events, const char *kind)
{
	return events_choose_core(events, kind);
}

#define S struct topdown_settings
static const struct option options[] = {
	NUMBER('l', "level", "N", S, deepest, 1, DEEPEST_LEVEL, "go no deeper than level N"),
	FLAG(0, "sample", S, sample, "find the functions and lines (--no-sample: do not)"),
	FLAG(0, "multiplex", S, multiplex, "one run for each level, with estimates"),
	CALL(0, "cputype", "KIND", S, events, choose_core,
	     "the kind of core to study, such as atom (default: the big one)"),
	TEXT(0, "recording", "FILE", S, recording, "keep the samples in FILE"),
	FLAG(0, "json", S, json, "print JSON; the command's output goes to standard error"),
	TEXT('o', "output", "FILE", S, output, "print to FILE"),
	FLAG('q', "quiet", S, quiet, "do not announce each run"),
	END_OF_OPTIONS,
};

struct topdown_job {
	struct invocation *invocation;
	const struct topdown_settings *settings;
	struct topdown topdown;
	struct hot_lines hot;
	struct topdown_view view;
	off_t input_start; /* of standard input; negative if it cannot be read again */
	int own_output; /* standard output, while the command's goes elsewhere; or -1 */
	char *folder, *scratch_recording;
};

static void restore_output(struct topdown_job *job)
{
	AUTO_CLOSE int own = take_descriptor(&job->own_output);

	if (own >= 0)
		dup2(own, STDOUT_FILENO);
}

static void remove_scratch(const struct topdown_job *job)
{
	if (job->scratch_recording)
		unlink(job->scratch_recording);
	if (job->folder)
		rmdir(job->folder);
}

static void topdown_job_release(struct topdown_job *job)
{
	restore_output(job);
	remove_scratch(job);
	free(job->scratch_recording);
	free(job->folder);
	hot_lines_release(&job->hot);
	topdown_release(&job->topdown);
}

static void begin_run(void *context, unsigned number, const char *purpose)
{
	struct topdown_job *job = context;
	struct stat input;

	if (!job->settings->quiet)
		say("run %u: %s", number, purpose);
	if (number == 1)
		return;
	if (job->input_start >= 0)
		lseek(STDIN_FILENO, job->input_start, SEEK_SET);
	else if (fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode))
		notes_add(&job->invocation->notes,
			  "standard input is a pipe, so the runs did not get the same input\n"
			  "If the command reads it, give a file: tacho topdown -- COMMAND <FILE");
}

static MUST_USE struct error *make_scratch(struct topdown_job *job)
{
	AUTO_FREE char *folder = text_format("%s/tacho-topdown-XXXXXX", temporary_folder());

	TRY_ALLOC(folder);
	if (!mkdtemp(folder))
		return error_system(errno, "cannot make a folder in %s", temporary_folder());
	job->folder = TAKE(folder);
	TRY_ALLOC(job->scratch_recording = text_format("%s/perf.data", job->folder));
	return NULL;
}

static MUST_USE struct error *record(struct topdown_job *job, const char *path)
{
	SCOPED(record_request) request = record_request_default(job->invocation->system);

	request.quiet = true;
	request.settings.output = path;
	request.settings.no_buildid_cache = job->scratch_recording;
	TRY(events_parse(&request.events, job->view.locator.event));
	begin_run(job, ++job->topdown.runs, job->view.locator.event);
	TRY(record_request_run(&request, job->invocation));
	job->topdown.status = job->invocation->status;

	const struct event_attr *attr = &request.events.events.items[0].attr;
	const struct pmu *pmu = pmus_find_server(job->topdown.list->pmus, attr);
	job->view.precise = attr_precision(attr) && pmu && !pmu_ignores_precision(pmu);
	return NULL;
}

static MUST_USE struct error *find_places(struct topdown_job *job)
{
	SCOPED(pipeline_options) input = { 0 };
	AUTO(pipeline) *pipeline = NULL;

	TRY(topdown_locator(&job->topdown, job->view.bottleneck, &job->view.locator));
	if (!job->settings->recording)
		TRY(make_scratch(job));
	input.path = job->settings->recording ?: job->scratch_recording;
	TRY(record(job, input.path));
	shrinking_ends_command(); /* the recorder had chosen to outlive it */
	TRY(input_open(&input, job->invocation, &pipeline));
	remove_scratch(job); /* now, so that an interrupt leaves nothing behind */
	return hot_lines_find(pipeline, &job->invocation->notes, &job->hot);
}

/* The shares are worth showing even if the places cannot be found. */
static MUST_USE struct error *study(struct topdown_job *job, struct error **sampling)
{
	struct topdown *topdown = &job->topdown;
	struct notes *notes = &job->invocation->notes;

	TRY(topdown_run(topdown));
	job->view.bottleneck = topdown_bottleneck(topdown);
	if (job->settings->sample && !topdown->status && job->view.bottleneck != NO_SHARE)
		*sampling = find_places(job);
	if (*sampling)
		job->view.locator.event = NULL;
	if (topdown->status)
		notes_add(notes, "run %u ended with status %d, so the analysis stops there",
			  topdown->runs, topdown->status);
	if (!topdown->has_tables)
		notes_add(
			notes,
			"deeper levels, and the events that locate them, need the vendor's tables\n" TABLES_CURE);
	if (topdown->core && topdown->core_percent < 90)
		notes_add(
			notes,
			"the shares leave out the time on other kinds of core\n"
			"Keep the command on one kind with taskset, or study another with --cputype.");
	job->invocation->status = topdown->status;
	return NULL;
}

static MUST_USE struct error *show(const struct topdown_job *job, struct destination *to)
{
	SCOPED(buffer) out = { 0 };

	if (job->settings->json)
		topdown_json(&job->view, &job->invocation->notes, &out);
	else if (job->topdown.shares.count)
		topdown_text(&job->view, &out);
	else
		return NULL;
	TRY(buffer_write(&out, to->fd, to->name));
	return destination_commit(to);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(topdown_settings) settings = { .events.system = invocation->system,
					      .output = "-",
					      .deepest = DEEPEST_LEVEL,
					      .sample = true };
	SCOPED(topdown_job) job = { .invocation = invocation,
				    .settings = &settings,
				    .own_output = -1 };
	SCOPED(destination) to = { 0 };
	AUTO(error) *sampling = NULL;

	TRY(parse_arguments(invocation, &settings));
	TRY(refuse_if(
		!invocation_workload(invocation),
		"name the command to study\nIt will run several times: tacho topdown -- ./program"));
	TRY(refuse_if(settings.recording &&
			      (!settings.sample || text_equal(settings.recording, "-") ||
			       text_equal(settings.recording, settings.output)),
		      "--recording needs a file of its own, and cannot go with --no-sample"));
	TRY(destination_open(&to, settings.output));
	job.input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	job.topdown = (struct topdown){ .list = &settings.events,
					.command = invocation_workload(invocation),
					.deepest = (unsigned)settings.deepest,
					.multiplex = settings.multiplex,
					.on_run = begin_run,
					.context = &job,
					.notes = &invocation->notes };
	job.view = (struct topdown_view){ .topdown = &job.topdown, .hot = &job.hot };
	if (settings.json && to.fd == STDOUT_FILENO) {
		job.own_output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
		if (job.own_output < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
			return error_system(errno, "cannot redirect the command's output");
	}
	TRY(study(&job, &sampling));
	restore_output(&job);
	TRY(show(&job, &to));
	return sampling ? error_context(TAKE(sampling), "the places were not found") : NULL;
}

const struct command command_topdown = {
	.name = "topdown",
	.usage = "[OPTION...] [--] COMMAND [ARGUMENT...]",
	.summary = "Find what limits a program in the processor, and where; runs it several times",
	.examples =
		"  tacho topdown -- ./program\n"
		"  tacho topdown --level 2 --no-sample -- ./program\n"
		"  tacho topdown --recording misses.data -- ./program && tacho annotate -i misses.data\n",
	.options = options,
	.takes_operands = true,
	.run = run,
};
