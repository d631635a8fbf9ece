/* tacho stat: counts events while a command runs, or on running tasks or CPUs. */
#include <errno.h>
#include <sys/wait.h>

#include "base/text.h"
#include "cmd/stat/output.h"
#include "cmd/stat/smi.h"
#include "count/stat_file.h"

struct stat_job {
	struct invocation *invocation;
	void *all_settings;
	struct stat_settings *settings;
	struct target target;
	struct metrics metrics;
	struct counting counting;
	struct stat_output output;
	bool records;
	struct stat_file files[2]; /* a file, a pipe, or both */
	size_t file_count;
	struct smi_freeze freeze;
	struct notes reasons;
	size_t reasons_said;
	VEC(uint64_t) run_times; /* for --table */
};

static void stat_job_release(struct stat_job *job)
{
	smi_freeze_release(&job->freeze);
	counting_release(&job->counting);
	for (size_t i = 0; i < COUNT_OF(job->files); i++)
		stat_file_release(&job->files[i]);
	stat_output_release(&job->output);
	metrics_release(&job->metrics);
	target_release(&job->target);
	notes_release(&job->reasons);
	vec_release(&job->run_times);
}

/* In -x and -j lines the marks say enough, and sentences would break the reader. */
static void say_new_reasons(struct stat_job *job)
{
	const struct stat_output_settings *settings = &job->settings->output;
	bool is_parsed = job->output.fd == STDERR_FILENO && (settings->json || settings->separator);

	if (settings->quiet || (is_parsed && !settings->verbosity))
		return;
	while (job->reasons_said < job->reasons.texts.count)
		say("%s", job->reasons.texts.items[job->reasons_said++]);
}

static MUST_USE struct error *begin_run(void *context)
{
	struct stat_job *job = context;

	TRY(stat_view_check(&job->output.view));
	/* From here on, a signal ends the run in good order, and so puts the setting back. */
	if (job->settings->smi_cost)
		TRY(smi_freeze_begin(&job->freeze, &job->settings->events));
	for (size_t i = 0; i < job->file_count; i++)
		TRY(stat_file_begin(&job->files[i], &job->counting));
	return NULL;
}

static MUST_USE struct error *print_interval(void *context, uint64_t time)
{
	struct stat_job *job = context;

	for (size_t i = 0; i < job->file_count; i++)
		TRY(stat_file_add_round(&job->files[i], &job->counting, time));
	say_new_reasons(job);
	return stat_output_interval(&job->output, time);
}

static void spell_subject(const struct target_request *target, char **command, struct buffer *out)
{
	if (target->pids && target->tids) {
		buffer_printf(out, "process id '%s' and thread id '%s'", target->pids,
			      target->tids);
	} else if (target->pids || target->tids) {
		buffer_printf(out, "%s id '%s'", target->pids ? "process" : "thread",
			      target->pids ? target->pids : target->tids);
	} else if (target->user) {
		buffer_printf(out, "user '%s'", target->user);
	} else if (target->cpus) {
		buffer_printf(out, "'CPU(s) %s'", target->cpus);
	} else if (target_requested(target)) {
		buffer_text(out, "'system wide'");
	} else {
		for (char **word = command; *word; word++)
			buffer_printf(out, "%c%s", word == command ? '\'' : ' ', *word);
		buffer_char(out, '\'');
	}
}

static MUST_USE struct error *print_totals(struct stat_job *job)
{
	SCOPED(buffer) subject = { 0 };
	const struct counting_plan *plan = &job->counting.plan;

	spell_subject(&job->settings->target, plan->command, &subject);
	job->output.view.run_times = job->run_times.items;
	if (!plan->interval || job->settings->summary)
		TRY(stat_output_totals(&job->output,
				       plan->interval ? NULL : buffer_as_text(&subject)));
	say_new_reasons(job);
	for (size_t i = 0; i < job->file_count; i++) {
		if (!plan->interval)
			TRY(stat_file_add_round(&job->files[i], &job->counting,
						(uint64_t)job->counting.counts.elapsed.mean));
		TRY(stat_file_finish(&job->files[i], &job->invocation->notes));
	}
	counts_restart(&job->counting.counts);
	return NULL;
}

/* One failed run among several fails the whole. */
static void take_status(struct stat_job *job)
{
	const struct workload *workload = &job->counting.workload;
	int status = workload_exit_status(workload);

	if (status && WIFSIGNALED(workload->wait_status) &&
	    WTERMSIG(workload->wait_status) != job->counting.interrupt)
		notes_add(&job->invocation->notes, "'%s' was killed by signal %d (%s)",
			  workload->name, WTERMSIG(workload->wait_status),
			  strsignal(WTERMSIG(workload->wait_status)));
	if (job->counting.interrupt)
		status = STATUS_SIGNAL_BASE + job->counting.interrupt;
	if (status)
		job->invocation->status = status;
}

static MUST_USE struct error *run_once(struct stat_job *job)
{
	struct counting *counting = &job->counting;

	TRY(counting_run_hook(counting, "--pre", job->settings->pre));
	if (counting->interrupt)
		return NULL;
	if (job->settings->sync)
		sync();
	TRY(counting_run(counting));
	TRY_ALLOC(!job->settings->table || vec_push(&job->run_times, counting->elapsed));
	return NULL;
}

/* The counts of the runs before a failure are shown too. */
static MUST_USE struct error *run_all(struct stat_job *job)
{
	struct counting *counting = &job->counting;
	uint64_t runs = job->settings->runs;
	AUTO(error) *error = NULL;

	for (uint64_t done = 1; !error && !counting->interrupt && (!runs || done <= runs); done++) {
		error = run_once(job);
		if (error)
			break;
		if (counting->counts.elapsed.count &&
		    (done == runs || !runs || counting->interrupt))
			TRY(print_totals(job));
		workload_stop(&counting->workload, SIGTERM);
		error = counting_run_hook(counting, "--post", job->settings->post);
		take_status(job);
	}
	if (runs > 1 && counting->counts.elapsed.count)
		TRY(print_totals(job));
	return TAKE(error);
}

/*
 * Under `stat record`, -o names the recording, and the counts are printed as well. Without -o a
 * pipe gets the recording, as in perf. It may only lead to a log, so perf.data is written all the
 * same.
 */
static MUST_USE struct error *create_file(struct stat_job *job)
{
	struct stat_settings *settings = job->settings;
	bool to_reader = !settings->output.path && descriptor_is_pipe(STDOUT_FILENO);
	bool is_parsed = settings->output.json || settings->output.separator;
	const char *path = TAKE(settings->output.path) ?: "perf.data";
	char **command_line = job->invocation->command_line;

	TRY(refuse_if(job->target.kind == TARGET_THREADS && job->target.cpus_chosen,
		      "a file of counts has no room for -C with -p, -t or -u"));
	if (settings->runs != 1 || settings->target.cgroups.count || settings->each_cgroup ||
	    settings->output.append)
		return error_new(
			ERROR_USAGE,
			"a file of counts has no room for -r, -G, --for-each-cgroup or --append");
	if (to_reader && !settings->output.quiet && !is_parsed)
		say("standard output is a pipe, so the counts go there too\nFor the file alone, give -o perf.data.");
	job->output.left_to_reader = to_reader && !is_parsed;
	job->counting.plan.output_to_stderr = to_reader || output_is_stdout(path);
	if (!to_reader || access(".", W_OK) == 0)
		TRY(stat_file_create(&job->files[job->file_count++], path, command_line));
	return to_reader ? stat_file_create(&job->files[job->file_count++], "-", command_line)
			 : NULL;
}

/* Takes "record" or "report" from the operands. After "--" either is a program's name. */
static bool takes_word(struct arguments *arguments, const char *word)
{
	if (arguments->after_dashes || !text_equal(*arguments->words ?: "", word))
		return false;
	arguments->words++;
	return true;
}

static MUST_USE struct error *count(struct stat_job *job, char **command)
{
	struct stat_settings *settings = job->settings;

	job->counting = (struct counting){
		.list = &settings->events,
		.target = &job->target,
		.metrics = &job->metrics,
		.on_open = begin_run,
		.on_interval = print_interval,
		.context = job,
		.notes = &job->invocation->notes,
		.reasons = &job->reasons,
	};
	TRY(stat_plan(settings, command, &job->counting.plan));
	if (settings->output.verbosity > 1)
		settings->events.system =
			open_log_start(&settings->log, settings->events.system, STDERR_FILENO);
	TRY(target_resolve(settings->events.system, &settings->target, &job->target));
	/* Unlike record's, stat's -t takes in what the threads start. */
	job->target.inherit = job->target.kind != TARGET_CPUS && !settings->target.no_inherit;
	TRY(stat_choose_events(settings, &job->target, &job->metrics));
	notes_add_all(&job->reasons, &job->metrics.left_out);
	/* No mark on a line tells of these, so even -x and -j get them. */
	notes_add_all(&job->invocation->notes, &job->metrics.estimates);
	if (settings->amend_events)
		TRY(settings->amend_events(job->all_settings, &job->reasons));
	if (job->records)
		TRY(create_file(job));
	TRY(stat_output_open(&job->output, &settings->output));
	job->output.view.counts = &job->counting.counts;
	job->output.view.metrics = &job->metrics;
	job->output.view.style.hides_zeros = settings->target.all_threads;
	job->output.view.style.repeats = settings->runs > 1;
	TRY(run_all(job));
	if (job->target.kind == TARGET_CPUS)
		target_explain_missed(settings->events.system, &job->target,
				      &job->invocation->notes);
	return NULL;
}

struct error *stat_run(const struct command *self, void *all_settings,
		       struct stat_settings *settings, struct invocation *invocation)
{
	SCOPED(stat_job)
	job = { .invocation = invocation, .all_settings = all_settings, .settings = settings };
	struct arguments *arguments = &invocation->arguments;

	if (takes_word(arguments, "report"))
		return command_run(&command_stat_report, invocation);
	TRY(parse_arguments_as(self, invocation, all_settings));
	TRY(refuse_if(takes_word(arguments, "report"), "options go after 'stat report'"));
	job.records = takes_word(arguments, "record");
	if (job.records)
		TRY(parse_arguments_as(self, invocation, all_settings));

	const char *word = job.records || arguments->after_dashes ? NULL : *arguments->words;
	struct error *error = count(&job, arguments->words);
	if (error && error->system_code == ENOENT && job.counting.workload.started && word &&
	    !strchr(word, '/'))
		return command_suggest(self, word, "record", error);
	return error;
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(stat_settings) settings = stat_default_settings(invocation->system);

	return stat_run(&command_stat, &settings, &settings, invocation);
}

const struct command command_stat = {
	.name = "stat",
	.usage = "[record] [OPTION...] [--] [COMMAND [ARGUMENT...]]",
	.summary = "Count events while a command runs, or on running processes or CPUs",
	.examples = "  tacho stat -- make\n"
		    "  tacho stat -r 10 -e cycles,instructions -- ./program\n"
		    "  tacho stat -e 'syscalls:sys_enter_*' -p 1234 --timeout 5000\n"
		    "  tacho stat -a -A -I 1000 -x, -e context-switches\n"
		    "  tacho stat -M 'faults_per_ms=page-faults / task-clock' -- ./program\n"
		    "  tacho stat record -a -- sleep 5; tacho stat report --per-core\n",
	.options = stat_options,
	.takes_operands = true,
	.run = run,
	.subcommands = (const struct command *const[]){ &command_stat_report, NULL },
};
