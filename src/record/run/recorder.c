#include "record/run/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>

#include "explain/failure.h"
#include "record/run/collector.h"

enum { PATIENCE_SECONDS = 2 };

struct recorder {
	struct notes *notes;
	struct watch watch;
	struct workload workload;
	struct repeats repeats;
	struct session session;
	struct writer_thread writer_thread;
	struct watch_marks marks;
	int interrupt;
};

void recorder_free(struct recorder *recorder)
{
	writer_thread_release(&recorder->writer_thread);
	watch_marks_release(&recorder->marks);
	session_release(&recorder->session);
	workload_release(&recorder->workload);
	repeats_release(&recorder->repeats);
	watch_release(&recorder->watch);
	free(recorder);
}

static MUST_USE struct error *prepare_workload(struct recorder *recorder)
{
	const struct record_settings *settings = recorder->session.settings;
	struct workload_setup setup = { .command = settings->command,
					.signal_mask = &recorder->watch.former_mask,
					.output_to_stderr = output_is_stdout(settings->output) };

	recorder->watch.workload = &recorder->workload;
	if (settings->command) {
		TRY(workload_prepare(&recorder->workload, &setup, &recorder->session.target));
		return repeats_prepare(&recorder->repeats, settings, &setup,
				       &recorder->session.target);
	}
	if (recorder->session.target.kind == TARGET_COMMAND)
		return error_explain(
			error_new(ERROR_USAGE, "nothing to record"),
			"Give a command (tacho record -- ./program), a process (-p PID), or -a for everything.");
	return NULL;
}

static MUST_USE struct error *raise_priority(uint64_t priority)
{
	struct sched_param wish = { .sched_priority = (int)priority };

	if (priority && sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &wish))
		return error_explain(
			error_system(errno, "cannot take real-time priority %" PRIu64, priority),
			"That needs root, or ulimit -r. Or leave -r out.");
	return NULL;
}

static MUST_USE struct error *open_output(struct recorder *recorder)
{
	watch_suspend(&recorder->watch, output_may_wait(recorder->session.settings->output));

	struct error *error = writer_thread_init(&recorder->writer_thread, &recorder->session);
	watch_suspend(&recorder->watch, false);
	return error;
}

struct error *recorder_new(const struct record_settings *settings, struct event_list *events,
			   struct notes *notes, struct recorder **out)
{
	AUTO(recorder) *recorder = calloc(1, sizeof(*recorder));
	TRY_ALLOC(recorder);

	struct session *session = &recorder->session;
	recorder->notes = notes;
	TRY(session_init(session, settings, events));
	TRY(watch_init(&recorder->watch, events->system, settings->control, notes));
	TRY(prepare_workload(recorder));
	TRY(raise_priority(settings->realtime_priority));
	TRY(session_open(session, notes));
	TRY(open_output(recorder));
	*out = TAKE(recorder);
	return NULL;
}

/* The last losses never get a LOST record, but the descriptors count them. */
static MUST_USE struct error *write_losses(struct recorder *recorder)
{
	SCOPED(buffer) records = { 0 };

	recorder->writer_thread.output.outcome.lost_by_reading =
		session_compose_losses(&recorder->session, &records);
	return writer_take(&recorder->writer_thread.output.series.writer, &records);
}

static MUST_USE struct error *explain_write_failure(const struct recorder *recorder,
						    struct error *error)
{
	const struct output_file *file = &recorder->writer_thread.output.series.file;
	int code = error->system_code;

	if (code == ENOSPC || code == EDQUOT || code == EFBIG)
		error = error_explain(
			error,
			"Make room, choose another disk with -o, or write less (-z, a lower -F).");
	if (code == EPIPE) {
		/* Other output may end quietly there, but this is a loss. */
		error->system_code = 0;
		return error_explain(error, "Its reader has gone, so recording has stopped.");
	}
	if (file->path && !file->is_stream)
		error = error_explain(error,
				      "Recording has stopped. What reached %s can be reported.",
				      file->path);
	return error;
}

/* From here on an interrupt ends tacho. The signals that never meant that still do not. */
static void stop_watching(struct recorder *recorder)
{
	workload_signal(&recorder->workload, SIGTERM);
	signal(SIGUSR2, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	watch_release(&recorder->watch);
}

static MUST_USE struct error *complete_file(struct recorder *recorder)
{
	struct writer_thread *writer_thread = &recorder->writer_thread;

	/* A reader that has stalled must not make us deaf to Ctrl-C. */
	if (!writer_thread_ends_within(writer_thread, PATIENCE_SECONDS))
		stop_watching(recorder);
	TRY(writer_thread_join(writer_thread));
	if (writer_thread->is_full)
		notes_add(recorder->notes, "recording stopped at --max-size, %" PRIu64 " bytes",
			  recorder->session.settings->max_size);
	TRY(write_losses(recorder));
	repeats_describe(&recorder->repeats, &writer_thread->output.series.payloads,
			 recorder->notes);
	return file_series_finish(&writer_thread->output.series);
}

static MUST_USE struct error *start_meter(struct recorder *recorder)
{
	struct cpu_meter *meter = &recorder->writer_thread.output.series.meter;

	TRY(cpu_meter_init(meter, &recorder->session));
	if (recorder->workload.pid)
		TRY(cpu_meter_add_command(meter, recorder->workload.pid));
	for (size_t i = 0; i < recorder->repeats.waiting_count; i++)
		TRY(cpu_meter_add_command(meter, recorder->repeats.waiting[i].pid));
	cpu_meter_switch(meter, !recorder->session.settings->delay.starts_off);
	return NULL;
}

struct error *recorder_run(struct recorder *recorder)
{
	struct writer_thread *writer_thread = &recorder->writer_thread;

	recorder->interrupt = watch_take_interrupt(&recorder->watch);
	if (recorder->interrupt)
		return error_new(ERROR_SYSTEM,
				 "interrupted before the start: nothing was recorded");
	TRY(start_meter(recorder));
	session_start(&recorder->session);
	watch_marks_init(&recorder->marks, &recorder->session);
	repeats_begin(&recorder->repeats);
	TRY(workload_start(&recorder->workload));
	TRY(file_series_publish(&writer_thread->output.series));
	TRY(writer_thread_start(writer_thread));

	AUTO(error) *draining =
		collector_run(&recorder->session, &recorder->watch, writer_thread,
			      &recorder->repeats, &recorder->marks, &recorder->interrupt);
	struct error *writing = complete_file(recorder);
	vec_for_each(text, &writer_thread->notes.texts)
		notes_add(recorder->notes, "%s", *text);
	if (writing)
		return explain_write_failure(recorder, writing);
	stop_watching(recorder);
	return TAKE(draining);
}

/* A hypervisor may accept branch records, and then deliver none. */
static void explain_silence(const struct recorder *recorder)
{
	const struct session *session = &recorder->session;
	const struct writer_thread *writer_thread = &recorder->writer_thread;

	for (size_t i = 0;
	     i < session->opened_events.count && writer_thread->output.outcome.samples; i++) {
		const struct event *event = &session->list->events.items[i];

		if (writer_thread->output.awaits_branches && event->attr.branch_sample_type)
			explain_silent(session->list->system, event->name, &event->attr,
				       recorder->notes);
	}
}

const struct outcome *recorder_finish(struct recorder *recorder)
{
	struct writer_thread *writer_thread = &recorder->writer_thread;
	struct session *session = &recorder->session;
	struct file_series *series = &writer_thread->output.series;
	struct outcome *outcome = &writer_thread->output.outcome;

	outcome->ring_size = session->rings.size;
	outcome->ring_was_limited = session->rings.size < session->plan.ring_size;
	outcome->copies_stacks =
		plan_unwinds(&session->plan) || session_samples(session, SAMPLE_STACK_USER);
	outcome->overwrites = session->settings->overwrite;
	outcome->ring_was_full = rings_were_full(&session->rings);
	explain_silence(recorder);
	target_explain_missed(session->list->system, &session->target, recorder->notes);
	session_close(session);
	writer_thread_add_names(writer_thread, recorder->notes);
	chains_count_ends(&writer_thread->chains, outcome->stack_ends);
	outcome->path = file_series_path(series);
	outcome->files = series->count;
	outcome->bytes = series->earlier_bytes + series->writer.size +
			 writer_thread->embed_thread.added_bytes;
	outcome->plain_bytes = series->earlier_plain_bytes + series->writer.plain_bytes;
	outcome->hurried_bytes = series->earlier_hurried_bytes + series->writer.hurried_bytes;
	return outcome;
}

int recorder_wait(struct recorder *recorder)
{
	workload_stop(&recorder->workload, SIGTERM);
	if (recorder->interrupt)
		return STATUS_SIGNAL_BASE + recorder->interrupt;
	return recorder->repeats.status ? recorder->repeats.status
					: workload_exit_status(&recorder->workload);
}
