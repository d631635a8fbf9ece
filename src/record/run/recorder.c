#include "record/run/recorder.h"
#include "os/priority.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>

#include "capture/probe_heirs.h"
#include "explain/failure.h"
#include "record/output/embed_symbols.h"
#include "record/run/state.h"
#include "record/run/triggers.h"
#include "record/session/multiplexing.h"

#define PATIENCE (2 * NS_PER_SECOND)

void recorder_free(struct recorder *recorder)
{
	opened_events_release(&recorder->triggers);
	writer_thread_release(&recorder->writer);
	record_output_release(&recorder->output);
	buffer_release(&recorder->marks.pending);
	call_trigger_release(&recorder->call_trigger);
	session_release(&recorder->session);
	workload_release(&recorder->workload);
	left_out_release(&recorder->left_out);
	repeats_release(&recorder->repeats);
	runtimes_release(&recorder->runtimes);
	watch_release(&recorder->watch);
	free(recorder);
}

static MUST_USE struct error *prepare_workload(struct recorder *recorder)
{
	const struct record_settings *settings = recorder->session.settings;
	struct target *target = &recorder->session.target;
	struct workload_setup setup = { .command = settings->command,
					.signal_mask = &recorder->watch.former_mask,
					.output_to_stderr = output_is_stdout(settings->output) };

	recorder->watch.workload = &recorder->workload;
	if (!settings->command && target->kind == TARGET_COMMAND)
		return error_new(
			ERROR_USAGE,
			"nothing to record\n"
			"Give a command (tacho record -- ./program), a process (-p PID), or -a for everything.");
	TRY(runtimes_init(&recorder->runtimes, &recorder->session, &setup, recorder->notes));
	recorder->runtimes.reads_meanwhile = rotation_wanted(&settings->rotation);
	TRY(workload_prepare(&recorder->workload, &setup, target));
	return repeats_prepare(&recorder->repeats, settings, &setup, target);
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
	TRY(priority_take_realtime(pthread_self(), settings->realtime_priority));
	TRY(left_out_find(&recorder->left_out, events->system, &session->target));
	TRY(session_open(session, notes));
	if (settings->snapshot_over)
		TRY(call_trigger_init(&recorder->call_trigger, session));
	TRY(writer_thread_init(&recorder->writer, session, &recorder->output));
	recorder->writer.runtimes = &recorder->runtimes;

	/* Opening a FIFO waits for its reader, and Ctrl-C must be able to end that. */
	watch_suspend(&recorder->watch, output_may_wait(settings->output));
	struct error *error = record_output_open(&recorder->output, session);
	watch_suspend(&recorder->watch, false);
	TRY(error);
	TRY(triggers_open(&recorder->triggers, session, notes));
	*out = TAKE(recorder);
	return NULL;
}

static MUST_USE struct error *explain_write_failure(const struct recorder *recorder,
						    struct error *error)
{
	const struct output_file *file = &recorder->output.series.file;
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
	if (file->path && error->kind != ERROR_DAMAGED &&
	    output_is_descriptor(file->path, file->fd) && !file->is_stream)
		error = error_explain(error,
				      "Recording has stopped. What reached %s can be reported.",
				      file->path);
	return error;
}

/* From here on Ctrl-C ends tacho. Signals that never ended a recording are still harmless. */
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
	struct writer_thread *writer = &recorder->writer;
	struct record_output *output = &recorder->output;

	/* A reader that has stalled must not make us deaf to Ctrl-C. */
	if (!writer_thread_ends_within(writer, PATIENCE))
		stop_watching(recorder);
	TRY(writer_thread_join(writer));
	if (writer->is_full)
		notes_add(recorder->notes, "recording stopped at --max-size, %" PRIu64 " bytes",
			  recorder->session.settings->max_size);
	TRY(file_series_add_losses(&output->series, &output->outcome.lost_by_reading));
	repeats_describe(&recorder->repeats, &output->series.payloads, recorder->notes);
	arguments_describe(&writer->arguments, &output->series.payloads);
	arguments_explain(&writer->arguments, recorder->notes);
	return record_output_finish(output);
}

static MUST_USE struct error *start_meter(struct recorder *recorder)
{
	struct cpu_meter *meter = &recorder->output.meter;

	if (recorder->workload.pid)
		TRY_ALLOC(vec_push(&meter->use.commands, recorder->workload.pid));
	for (size_t i = 0; i < recorder->repeats.waiting_count; i++)
		TRY_ALLOC(vec_push(&meter->use.commands, recorder->repeats.waiting[i].pid));
	cpu_meter_enable(meter, !recorder->session.settings->delay.starts_off);
	return NULL;
}

struct error *recorder_run(struct recorder *recorder)
{
	struct output_file *file = &recorder->output.series.file;

	recorder->interrupt = watch_take_interrupt(&recorder->watch);
	if (recorder->interrupt)
		return error_new(ERROR_SYSTEM,
				 "interrupted before the start: nothing was recorded");
	TRY(start_meter(recorder));
	vec_for_each(pid, &recorder->output.meter.use.commands)
		TRY(runtimes_adopt(&recorder->runtimes, *pid));
	session_start(&recorder->session);
	off_cpu_marks_init(&recorder->marks, &recorder->session);
	repeats_begin(&recorder->repeats);
	TRY(workload_start(&recorder->workload));
	TRY(writer_thread_start(&recorder->writer));
	TRY(output_file_publish_on_trial(file));

	AUTO(error) *draining = collector_run(recorder);
	opened_events_release(&recorder->triggers);
	struct error *writing = complete_file(recorder);
	notes_add_all(recorder->notes, &recorder->writer.notes);
	if ((writing || draining) && output_file_withdraw(file))
		return error_explain(writing ?: TAKE(draining),
				     "Nothing was recorded, and %s is as it was.", file->path);
	if (writing)
		return explain_write_failure(recorder, writing);
	runtimes_finish(&recorder->runtimes, recorder->notes);
	stop_watching(recorder);
	return TAKE(draining);
}

/* A hypervisor may accept branch records, and then deliver none. */
static void explain_missing_branches(const struct recorder *recorder)
{
	const struct event_list *list = recorder->session.list;

	if (!recorder->output.awaits_branches || !recorder->output.outcome.samples)
		return;
	vec_for_each(event, &list->events)
		if (event->attr.branch_sample_type)
			explain_silent(list->system, event->name, &event->attr, recorder->notes);
}

/* Notes on work that the user may take to be in the recording, and that is not. */
static void explain_missed_processes(const struct recorder *recorder)
{
	const struct session *session = &recorder->session;
	const struct lives *lives = &recorder->writer.sideband.lives;

	left_out_explain(&recorder->left_out, session->list->system, &session->target,
			 recorder->notes);
	if (!outcome_lost(&recorder->output.outcome))
		lives_explain_cuts(lives, recorder->notes);
	if (session->target.kind == TARGET_COMMAND && session->target.inherit &&
	    recorder->workload.ended && !recorder->workload.stopped_by_us && !recorder->interrupt)
		lives_explain_survivors(lives, session->list->system, recorder->notes);
}

const struct outcome *recorder_finish(struct recorder *recorder)
{
	struct writer_thread *writer = &recorder->writer;
	struct session *session = &recorder->session;
	struct record_output *output = &recorder->output;
	struct outcome *outcome = &output->outcome;

	vec_for_each(ring, &session->rings.all)
		outcome->ring_was_full |= ring->was_full;
	outcome->path = file_series_path(&output->series);
	explain_missing_branches(recorder);
	explain_missed_processes(recorder);
	probe_heirs_explain(session->opened.heirs, recorder->notes);
	call_trigger_explain(&recorder->call_trigger, recorder->notes);
	multiplexing_explain(session, recorder->notes);
	cpus_explain_missed(&output->meter.use.missed, recorder->notes);
	target_explain_new_cgroups(session->list->system, &session->target, recorder->notes);
	session_close(session);
	runtimes_await_exit(&recorder->runtimes, &recorder->workload);
	recorder->runtimes.removes_maps =
		embed_symbols(&output->series.writer, outcome->path,
			      writer->rotates ? &writer->embedder.sideband : &writer->sideband,
			      session->settings->progress, recorder->notes);
	file_series_close(&output->series, recorder->notes);
	round_unwinder_count_ends(&writer->unwinder, outcome->stack_ends);
	round_unwinder_count_python(&writer->unwinder, &outcome->python);
	record_output_count_file(output);
	outcome->bytes += writer->embedder.added_bytes;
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
