/* tacho lock contention and tacho lock report: two layouts of the same sums. */
#include "analysis/lock/kernel.h"
#include "analysis/lock/libraries.h"
#include "analysis/lock/user.h"
#include "analysis/pipeline/caveats.h"
#include "analysis/pipeline/ordered_events.h"
#include "base/text.h"
#include "cmd/cli/destination.h"
#include "cmd/common/input.h"
#include "cmd/common/output.h"
#include "cmd/common/shrinking.h"
#include "cmd/lock/lock.h"
#include "perfdata/output_file.h"
#include "view/lock/lock.h"

enum { USUAL_KERNEL_FRAMES = 8, USUAL_USER_FUNCTIONS = 3 };

#define NOT_GIVEN UINT64_MAX

struct lock_settings {
	struct pipeline_options input;
	struct lock_query query;
	struct lock_view view;
	const char *output;
	bool user, json, dump, by_thread, by_address, by_name, by_cgroup;
	bool records, all_cpus;
};

static void lock_settings_release(struct lock_settings *settings)
{
	pipeline_options_release(&settings->input);
	lock_query_release(&settings->query);
}

static const struct option_word figures[] = {
	{ "acquired", LOCK_ACQUIRED },
	{ "contended", LOCK_CONTENDED },
	{ "avg_wait", LOCK_MEAN },
	{ "wait_total", LOCK_TOTAL },
	{ "wait_max", LOCK_MOST },
	{ "wait_min", LOCK_LEAST },
	{ NULL },
};

static MUST_USE struct error *parse_fields(void *fields, const char *list)
{
	for (const char *at = list;; at++) {
		const struct option_word *word = figures;
		size_t length = strcspn(at, ",");

		while (word->text && (strlen(word->text) != length || !text_starts(at, word->text)))
			word++;
		if (!word->text)
			return error_new(
				ERROR_USAGE,
				"there is no field '%.*s'\n"
				"Choose from acquired, contended, avg_wait, wait_total, wait_max and wait_min.",
				(int)length, at);
		lock_fields_add(fields, word->value);
		at += length;
		if (!*at)
			return NULL;
	}
}

static MUST_USE struct error *parse_lock_separator(void *separator, const char *text)
{
	TRY(refuse_if(!*text || strpbrk(text, ":+.*"),
		      "a separator cannot be empty, or hold one of : + . *, which stand in names"));
	*(const char **)separator = text;
	return NULL;
}

#define S struct lock_settings
static const struct option common_options[] = {
	INPUT_OPTION(S, input.path, "perf.data; - is standard input"),
	TEXT(0, "output", "FILE", S, output, "write the result to FILE"),
	ENUM('k', "key", S, query.order, figures, "sort by this"),
	CALL('F', "field", "NAME,...", S, view.fields, parse_fields,
	     "the columns, named as the keys are"),
	NUMBER('E', "entries", "N", S, view.entries, 1, INT32_MAX, "only the first N rows"),
	FLAG('t', "threads", S, by_thread, "a row for each thread"),
	FLAG('q', "quiet", S, view.quiet, "no titles"),
	JSON_OPTION(S, json),
	GROUP(S, input, symbol_options),
	LETTER(0, "vmlinux"),
	TEXT(0, "symfs", "DIR", S, input.symbols.symfs,
	     "look for programs and libraries under DIR"),
	FORCE_OPTION(S, input.stream.force),
	JOBS_OPTION(S, input.jobs),
	DUMP_OPTION(S, dump),
	UNABBREVIATED("dump-raw-trace"),
	END_OF_OPTIONS,
};

static const struct option live_options[] = {
	FLAG('b', "use-bpf", S, records,
	     "measure now, while COMMAND runs or until Ctrl-C, and read no file"),
	FLAG('a', "all-cpus", S, all_cpus, "with -b, the whole machine, even with a command"),
	CALL('C', "cpu", "CPU,...", S, query.cpus, parse_numbers,
	     "only waits that began on these CPUs"),
	CALL('G', "cgroup-filter", "NAME,...", S, query.cgroups, parse_names,
	     "only waits in these cgroups, and in those below"),
	END_OF_OPTIONS,
};

static const struct option rarer_options[] = {
	FLAG(0, "lock-cgroup", S, by_cgroup, "a row for each cgroup"),
	NO_NEED('M', "map-nr-entries", "N", "no effect: there is no limit on locks or stacks"),
	REFUSED('o', "lock-owner",
		"The kernel's events do not name the owner. For a program's own locks, --user shows the holders."),
	REFUSED('J', "inject-delay",
		"tacho does not change how the kernel runs. Use perf, built with BPF."),
	END_OF_OPTIONS,
};

static const struct option contention_options[] = {
	FLAG(0, "user", S, user, "a program's own locks, from a recording of record --off-cpu"),
	INCLUDE(common_options),
	FLAG('l', "lock-addr", S, by_address, "a row for each lock"),
	FLAG('v', "verbose", S, view.verbose,
	     "a row for each stack, with its frames; with --user,\nall waiters and holders"),
	CALL('Y', "type-filter", "TYPE,...", S, query.types, parse_names,
	     "only locks of these types"),
	CALL('L', "lock-filter", "LOCK,...", S, query.locks, parse_names,
	     "only the locks of these names or addresses"),
	CALL('S', "callstack-filter", "TEXT,...", S, query.functions, parse_names,
	     "only waits under a function whose name holds a TEXT"),
	CALL('p', "pid", "PID,...", S, input.filter.pids, parse_numbers,
	     "only waits of these processes"),
	CALL(0, "tid", "TID,...", S, input.filter.tids, parse_numbers,
	     "only waits of these threads"),
	NUMBER(0, "max-stack", "N", S, query.depth, 1, INT32_MAX,
	       "use N frames of each stack (8); with --user, name\nN functions (3)"),
	NUMBER(0, "stack-skip", "N", S, query.stack_skip, 0, INT32_MAX,
	       "seek the caller beyond N frames, and tell stacks apart"),
	CALL('x', "field-separator", "TEXT", S, view.separator, parse_lock_separator,
	     "part the columns by TEXT, with times in nanoseconds"),
	INCLUDE(live_options),
	INCLUDE_UNABBREVIATED(rarer_options),
	END_OF_OPTIONS,
};

static const struct option report_options[] = {
	INCLUDE(common_options),
	FLAG('c', "combine-locks", S, by_name, "one row for the locks of one name"),
	VERBOSE_OPTION(S, input),
	END_OF_OPTIONS,
};
#undef S

static MUST_USE struct error *check_types(struct lock_settings *settings)
{
	struct textset *types = &settings->query.types;

	/* perf's manual has other spellings than its output. */
	if (textset_find(types, "rtmutex", strlen("rtmutex")) != KEY_NONE)
		TRY(parse_names(types, "rt-mutex"));
	vec_for_each(type, &types->texts)
		if (settings->user ? !futex_type_exists(type->text)
				   : !kernel_lock_type_exists(type->text) &&
					     !text_equal(type->text, "rtmutex"))
			return error_new(
				ERROR_USAGE,
				"-Y: there is no type of lock '%s'\n"
				"Name it as the column 'type' does: mutex or rwlock, for example.",
				type->text);
	return NULL;
}

static MUST_USE struct error *complete_settings(struct lock_settings *settings,
						const struct lock_fields *usual_fields)
{
	struct lock_query *query = &settings->query;
	struct lock_view *view = &settings->view;
	bool skips = query->stack_skip != NOT_GIVEN;

	TRY(refuse_if(settings->by_thread && (settings->by_address || settings->by_name),
		      "-t has a row for each thread, so it cannot go with -l or -c"));
	TRY(refuse_if(
		settings->by_cgroup &&
			(settings->by_thread || settings->by_address || view->verbose),
		"--lock-cgroup has a row for each cgroup, so it cannot go with -t, -l or -v"));
	TRY(refuse_if(settings->user && (settings->by_cgroup || query->cgroups.texts.count ||
					 query->cpus.spans.count),
		      "-C, -G and --lock-cgroup are for the kernel's locks, not for --user"));
	TRY(refuse_if(settings->records && settings->input.path,
		      "-b measures now, so it cannot go with -i"));
	TRY(refuse_if(settings->json && view->separator, "--json cannot go with -x"));
	TRY(refuse_if(settings->user && skips,
		      "--stack-skip is for the kernel's locks, not for --user"));
	TRY(refuse_if(!settings->user && view->verbose &&
			      (settings->by_thread || settings->by_address),
		      "-v has a row for each stack, so it cannot go with -t or -l\n"
		      "For the stacks of one thread or lock, use -v with --tid or -L."));
	TRY(check_types(settings));
	if (settings->by_thread)
		query->grouping = LOCKS_BY_THREAD;
	else if (settings->by_cgroup)
		query->grouping = LOCKS_BY_CGROUP;
	else if (settings->by_name)
		query->grouping = LOCKS_BY_NAME;
	else if (settings->by_address || settings->user)
		query->grouping = LOCKS_BY_ADDRESS;
	query->by_stack = skips || view->verbose;
	query->stack_skip = skips ? query->stack_skip : 0;
	if (settings->user) {
		view->layout = LAYOUT_USER;
		query->depth = query->depth ?: USUAL_USER_FUNCTIONS;
	} else {
		/* The function that -S seeks may be in any frame that was recorded. */
		query->depth = query->depth
				       ?: query->functions.texts.count ? INT32_MAX
								       : USUAL_KERNEL_FRAMES;
		ordered_events_prepare(&settings->input);
	}
	if (!view->fields.count)
		view->fields = *usual_fields;
	lock_fields_add(&view->fields, query->order);
	return NULL;
}

struct lock_pass {
	struct pipeline *pipeline;
	struct lock_summary summary;
};

static void lock_pass_release(struct lock_pass *pass)
{
	lock_summary_release(&pass->summary);
	cleanup_pipeline(&pass->pipeline);
}

static MUST_USE struct error *begin_pass(struct lock_pass *pass, struct lock_settings *settings,
					 struct invocation *invocation)
{
	lock_pass_release(pass);
	*pass = (struct lock_pass){ .summary.query = &settings->query };
	return input_open(&settings->input, invocation, &pass->pipeline);
}

static MUST_USE struct error *read_waits(struct lock_pass *pass, struct lock_settings *settings,
					 struct invocation *invocation)
{
	SCOPED(losses) first = { 0 };
	SCOPED(losses) second = { 0 };

	TRY(begin_pass(pass, settings, invocation));
	if (settings->user)
		return user_locks_read(pass->pipeline, &pass->summary, &invocation->notes);
	TRY(kernel_locks_read(pass->pipeline, &first, &pass->summary));
	if (ordered_events_need_second_pass(pass->pipeline)) {
		TRY(ordered_events_keep_losses(pass->pipeline, &first, &second));
		TRY(begin_pass(pass, settings, invocation));
		TRY(kernel_locks_read(pass->pipeline, &second, &pass->summary));
	}
	kernel_locks_explain(&pass->summary, &invocation->notes);
	return NULL;
}

/* "1,2,3", or NULL for none. */
static const char *spell_ids(const struct ranges *ids, struct buffer *out)
{
	enum { MOST_BYTES = 64 * KIB };

	vec_for_each(span, &ids->spans)
		for (uint32_t id = span->first; id <= span->last && out->size < MOST_BYTES; id++)
			buffer_printf(out, "%s%u", out->size ? "," : "", id);
	return out->size ? buffer_as_text(out) : NULL;
}

/* For -b. Nothing is summed in the kernel: the waits go to a temporary file, which is then read. */
static MUST_USE struct error *record_waits(const struct lock_settings *settings, const char *path,
					   struct invocation *invocation)
{
	SCOPED(record_request) request = record_request_default(invocation->system);
	SCOPED(buffer) pids = { 0 };
	SCOPED(buffer) tids = { 0 };
	const struct lock_query *query = &settings->query;
	struct record_settings *record = &request.settings;
	struct target_request *target = &record->target;

	if (!settings->all_cpus) {
		target->pids = spell_ids(&settings->input.filter.pids, &pids);
		target->tids = spell_ids(&settings->input.filter.tids, &tids);
	}
	TRY_ALLOC(!pids.failed && !tids.failed);
	target->all_cpus = !target_requested(target) &&
			   (settings->all_cpus || !invocation_workload(invocation) ||
			    query->cpus.spans.count || query->cgroups.texts.count);
	record->sampling.cgroups = settings->by_cgroup || query->cgroups.texts.count;
	record->sampling.off_cpu = settings->user;
	record->output = path;
	record->no_buildid = record->no_command_lines = request.is_scratch = true;
	request.quiet = settings->view.quiet;
	if (!settings->user) {
		/* Beyond the kernel's usual limit, the events would not open. */
		enum { MOST_FRAMES = 127 };

		record->sampling.call_graph =
			(struct call_graph){ .mode = CALL_GRAPH_FP,
					     .max_frames =
						     (uint16_t)MIN(query->depth, MOST_FRAMES) };
		TRY(lock_record_prepare(&request));
	}
	TRY(record_request_run(&request, invocation));
	shrinking_ends_command();
	/* Ctrl-C is then the usual end. */
	if (!record->command)
		invocation->status = 0;
	return NULL;
}

static MUST_USE struct error *refuse_operand(const char *word)
{
	if (!access(word, F_OK) && access(word, X_OK))
		return options_refuse_file(word);
	return error_new(ERROR_USAGE,
			 "unexpected word '%s'\nTo measure while that command runs, give -b.",
			 word);
}

static MUST_USE struct error *show(struct lock_settings *settings,
				   const struct lock_fields *usual_fields,
				   struct invocation *invocation)
{
	SCOPED(output_file) scratch = { 0 };
	SCOPED(lock_pass) pass = { 0 };
	SCOPED(destination) file = { 0 };
	SCOPED(buffer) out = { 0 };

	TRY(parse_arguments(invocation, settings));
	if (settings->dump)
		return input_dump(&settings->input, invocation);
	if (invocation_workload(invocation) && !settings->records)
		return refuse_operand(*invocation->arguments.words);
	TRY(complete_settings(settings, usual_fields));
	if (settings->output)
		TRY(destination_open(&file, settings->output));
	if (settings->records) {
		TRY(output_file_create_scratch(&scratch));
		output_file_unlock(&scratch);
		TRY(record_waits(settings, scratch.path, invocation));
		settings->input.path = scratch.path;
	}
	TRY(read_waits(&pass, settings, invocation));
	if (!pass.summary.rows.count)
		notes_add(&invocation->notes,
			  "%s has no wait for a lock, or none that passes the filters",
			  settings->records ? "the run" : settings->input.path);
	explain_caveats(pass.pipeline, &invocation->notes);
	if (settings->json)
		view_locks_json(&settings->view, &pass.summary,
				stream_lost(&pipeline_counts(pass.pipeline)->records),
				&invocation->notes, &out);
	else
		view_locks_text(&settings->view, &pass.summary, &out);
	if (!settings->output)
		return print_paged(invocation, &out);
	TRY(buffer_write(&out, file.fd, file.name));
	return destination_commit(&file);
}

static MUST_USE struct error *run_contention(struct invocation *invocation)
{
	static const struct lock_fields fields = {
		{ LOCK_CONTENDED, LOCK_TOTAL, LOCK_MOST, LOCK_MEAN }, 4
	};
	SCOPED(lock_settings)
	settings = { .query = { .order = LOCK_TOTAL, .stack_skip = NOT_GIVEN } };

	return show(&settings, &fields, invocation);
}

static MUST_USE struct error *run_report(struct invocation *invocation)
{
	static const struct lock_fields fields = {
		{ LOCK_ACQUIRED, LOCK_CONTENDED, LOCK_MEAN, LOCK_TOTAL, LOCK_MOST, LOCK_LEAST }, 6
	};
	SCOPED(lock_settings)
	settings = { .query = { .grouping = LOCKS_BY_ADDRESS,
				.order = LOCK_ACQUIRED,
				.stack_skip = NOT_GIVEN },
		     .view.layout = LAYOUT_REPORT };

	return show(&settings, &fields, invocation);
}

const struct command command_lock_contention = {
	.name = "lock contention",
	.usage = "[OPTION...] [-b [--] [COMMAND [ARGUMENT...]]]",
	.takes_operands = true,
	.summary = "Show where threads waited for locks, and for how long",
	.examples = "  tacho lock contention -E 10\n"
		    "  tacho lock contention -l -Y mutex,rwsem\n"
		    "  tacho lock contention -ab -- sleep 5\n"
		    "  tacho lock contention --user\n",
	.options = contention_options,
	.run = run_contention,
};

const struct command command_lock_report = {
	.name = "lock report",
	.usage = "[OPTION...]",
	.summary = "Show the waits for each of the kernel's locks",
	.examples = "  tacho lock report -k wait_total\n"
		    "  tacho lock report -t -F contended,avg_wait\n",
	.options = report_options,
	.run = run_report,
};
