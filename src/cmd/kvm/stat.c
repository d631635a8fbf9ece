/* tacho kvm stat, and its report. */
#include "cmd/kvm/stat.h"

#include "analysis/pipeline/caveats.h"
#include "cmd/common/input.h"
#include "cmd/common/output.h"
#include "view/kvm/stat.h"

static const struct option_word subjects[] = {
	{ "vmexit", KVM_EXITS },
	{ "mmio", KVM_MMIO },
	{ "ioport", KVM_PORTS },
	{ "msr", KVM_MSRS },
	{ NULL },
};

static const struct option_word orders[] = {
	{ "sample", ORDER_COUNT },
	{ "time", ORDER_MEAN },
	{ "total", ORDER_TOTAL },
	{ "min", ORDER_LEAST },
	{ "max", ORDER_MOST },
	{ "p99", ORDER_P99 },
	{ "name", ORDER_NAME },
	{ "percent_sample", ORDER_COUNT, .is_alias = true },
	{ "mean_t", ORDER_MEAN, .is_alias = true },
	{ "percent_time", ORDER_TOTAL, .is_alias = true },
	{ "min_t", ORDER_LEAST, .is_alias = true },
	{ "max_t", ORDER_MOST, .is_alias = true },
	{ "ev_name", ORDER_NAME, .is_alias = true },
	{ NULL },
};

#define S struct kvm_stat_view
const struct option kvm_stat_view_options[] = {
	ENUM(0, "event", S, query.subject, subjects, "what to count; exits by default"),
	NUMBER(0, "vcpu", "N", S, query.vcpu, 0, INT32_MAX, "only this vCPU"),
	ENUM('k', "key", S, query.order, orders, "sort by this; time is the mean"),
	NUMBER(0, "duration", "MICROSECONDS", S, query.slow_us, 1, UINT32_MAX,
	       "also list those that took longer, but for halts"),
	FLAG(0, "stdio", S, stdio, "plain text (the default)"),
	JSON_OPTION(S, json),
	END_OF_OPTIONS,
};
#undef S

void kvm_stat_show(const struct kvm_stat_view *view, const struct kvm_summary *summary,
		   const struct kvm_stat *stat, const struct pipeline *pipeline,
		   struct notes *notes, struct buffer *out)
{
	explain_caveats(pipeline, notes);
	kvm_summary_explain(summary, stat, notes);
	if (view->json)
		view_kvm_json(summary, stream_lost(&pipeline_counts(pipeline)->records), notes,
			      stat->has_intervals, out);
	else
		view_kvm_text(summary, out);
}

struct error *kvm_stat_nothing_seen(const struct kvm_summary *summary)
{
	if (!summary->any_guest)
		return error_new(
			ERROR_NOT_FOUND,
			"no guest was running\n"
			"Choose the VMM (-p PID) or the whole host (-a), while a guest has work to do.");
	return error_new(ERROR_NOT_FOUND, "guests were running, but no vCPU passes -p and --vcpu\n"
					  "Without them, each VM is listed with its vCPUs.");
}

struct kvm_stat_settings {
	struct kvm_sides sides;
	struct kvm_stat_view view;
	struct pipeline_options input;
};

static void kvm_stat_settings_release(struct kvm_stat_settings *settings)
{
	ranges_release(&settings->view.query.pids);
	pipeline_options_release(&settings->input);
}

struct kvm_stat_pass {
	struct pipeline *pipeline;
	struct kvm_stat stat;
};

static void kvm_stat_pass_release(struct kvm_stat_pass *pass)
{
	kvm_stat_release(&pass->stat);
	cleanup_pipeline(&pass->pipeline);
}

static MUST_USE struct error *read_through(struct kvm_stat_pass *pass,
					   struct kvm_stat_settings *settings,
					   struct invocation *invocation)
{
	pass->stat.query = &settings->view.query;
	TRY(input_open(&settings->input, invocation, &pass->pipeline));
	TRY(kvm_stat_begin(&pass->stat, pass->pipeline));
	return kvm_stat_read(&pass->stat, pass->pipeline);
}

static MUST_USE struct error *read_again_if_lost(struct kvm_stat_pass *pass,
						 struct kvm_stat_settings *settings,
						 struct invocation *invocation)
{
	SCOPED(losses) losses = { 0 };

	if (!ordered_events_need_second_pass(pass->pipeline))
		return NULL;
	TRY(ordered_events_keep_losses(pass->pipeline, &pass->stat.tracker.losses, &losses));
	kvm_stat_pass_release(pass);
	*pass = (struct kvm_stat_pass){ .stat.tracker.losses = losses };
	losses = (struct losses){ 0 };
	return read_through(pass, settings, invocation);
}

static MUST_USE struct error *run_report(struct invocation *invocation)
{
	SCOPED(kvm_stat_settings) settings = { .view = KVM_STAT_VIEW_DEFAULTS };
	SCOPED(kvm_stat_pass) pass = { 0 };
	SCOPED(kvm_summary) summary = { 0 };
	SCOPED(buffer) out = { 0 };
	enum kvm_side side;

	TRY(parse_arguments(invocation, &settings));
	TRY(kvm_choose_side(settings.sides, &side));
	if (!settings.input.path)
		settings.input.path = kvm_default_path(side);
	ordered_events_prepare(&settings.input);
	TRY(read_through(&pass, &settings, invocation));
	TRY(read_again_if_lost(&pass, &settings, invocation));
	TRY(kvm_summary_make(&pass.stat, pass.pipeline, false, &summary));
	if (!summary.machines.count)
		return error_context(kvm_stat_nothing_seen(&summary), "%s", settings.input.path);
	kvm_stat_show(&settings.view, &summary, &pass.stat, pass.pipeline, &invocation->notes,
		      &out);
	return print_paged(invocation, &out);
}

#define S struct kvm_stat_settings
const struct command command_kvm_stat_report = {
	.name = "kvm stat report",
	.usage = "[OPTION...]",
	.summary = "Show why guests exited, and where their vCPUs' time went",
	.examples = "  tacho kvm stat report -k total\n"
		    "  tacho kvm stat report --event mmio --vcpu 0 --json\n",
	.options =
		(const struct option[]){
			INPUT_OPTION(S, input.path, "perf.data.guest"),
			FORCE_OPTION(S, input.stream.force),
			CALL('p', "pid", "PID,...", S, view.query.pids, parse_numbers,
			     "only these VMMs"),
			GROUP(S, view, kvm_stat_view_options),
			JOBS_OPTION(S, input.jobs),
			VERBOSE_OPTION(S, input),
			GROUP(S, sides, kvm_side_options),
			/* perf's users repeat these with every subcommand. */
			GROUP(S, input.symbols.guest, guest_options),
			END_OF_OPTIONS,
		},
	.run = run_report,
};
#undef S

/* As in perf, whatever is no subcommand is for `stat`, which reads the words in its own way. */
static MUST_USE struct error *run(struct invocation *invocation)
{
	struct arguments *arguments = &invocation->arguments;
	char **words = arguments->words;
	size_t held = arguments->held.count;
	AUTO(error) *error = parse_arguments(invocation, NULL);

	if (arguments->wants_help || (error && error->kind != ERROR_USAGE))
		return TAKE(error);
	if (!error && !*arguments->words)
		return subcommand_run(invocation, "record, report or live");

	const struct command *subcommand = error ? NULL : subcommand_take(invocation);
	if (subcommand)
		return command_run(subcommand, invocation);
	arguments->words = words;
	arguments->held.count = held;
	arguments->after_dashes = false;
	return kvm_stat_count(invocation);
}

const struct command command_kvm_stat = {
	.name = "kvm stat",
	.usage = "record|report|live [OPTION...]",
	.summary = "Count and time the exits of guests; anything else is passed to stat",
	.examples = "  tacho kvm stat record -p 1234 --duration 10s\n"
		    "  tacho kvm stat report\n"
		    "  tacho kvm stat live\n",
	.options = kvm_prefix_options,
	.takes_operands = true,
	.run = run,
	.subcommands =
		(const struct command *const[]){ &command_kvm_stat_record, &command_kvm_stat_report,
						 &command_kvm_stat_live, NULL },
	.other_form = kvm_stat_count_options,
};
