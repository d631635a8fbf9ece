#include "cmd/script/reports.h"

#include "analysis/pipeline/caveats.h"
#include "base/text.h"
#include "cmd/cli/destination.h"
#include "cmd/common/shrinking.h"
#include "cmd/export/input.h"
#include "cmd/record/request.h"
#include "view/export/export.h"
#include "view/trace/call_counts.h"

extern const struct command command_flame;

struct report_script_settings {
	struct export_request request;
	const char *output;
	struct folded_style folded;
	struct gecko_colors colors;
};

DEFINE_RELEASE(report_script_settings, pipeline_options, request.input)

/* perf wants "--" between its own options and the script's. `operand` may be NULL. */
static MUST_USE struct error *parse_both_sides(struct invocation *invocation, void *settings,
					       const char **operand)
{
	struct arguments *arguments = &invocation->arguments;

	do {
		TRY(parse_arguments(invocation, settings));
		if (!*arguments->words || arguments->after_dashes)
			continue;
		if (!operand || *operand)
			return error_new(ERROR_USAGE, "unexpected word '%s'", *arguments->words);
		*operand = *arguments->words++;
	} while (*arguments->words);
	return NULL;
}

static MUST_USE struct error *check_format(void *unused, const char *format)
{
	(void)unused;
	return refuse_if(!text_equal(format, "html"),
			 "only html is built\n'tacho export' has formats for other programs.");
}

struct flamegraph_settings {
	const char *input, *output, *event;
};

static MUST_USE struct error *draw(struct invocation *invocation)
{
	struct flamegraph_settings settings = { .output = "flamegraph.html" };

	TRY(parse_both_sides(invocation, &settings, NULL));

	const struct held_option for_flame[] = { { "input", settings.input },
						 { "output", settings.output },
						 { "event", settings.event } };
	for (size_t i = 0; i < COUNT_OF(for_flame); i++)
		TRY_ALLOC(!for_flame[i].value ||
			  vec_push(&invocation->arguments.held, for_flame[i]));
	return command_run(&command_flame, invocation);
}

#define OWN_PAGE "The page is tacho's own. 'tacho export --format folded' feeds other ones."
#define S struct flamegraph_settings
static const struct command command_flamegraph = {
	.name = "script report flamegraph",
	.usage = "[OPTION...]",
	.summary = "Draw a flame graph, as 'tacho flame' does",
	.examples = "  tacho script report flamegraph\n",
	.options =
		(const struct option[]){
			INPUT_OPTION(S, input, "perf.data"),
			TEXT('o', "output", "FILE", S, output, "where to write (flamegraph.html)"),
			TEXT('e', "event", "EVENT", S, event, "only this event"),
			CALL_WITH_ALL('f', "format", "html", check_format, "a page (the default)"),
			ALWAYS_SO(0, "allow-download", "there is nothing to download"),
			REFUSED(0, "template", OWN_PAGE),
			REFUSED(0, "colorscheme", OWN_PAGE),
			END_OF_OPTIONS,
		},
	.takes_operands = true,
	.run = draw,
};
#undef S

static MUST_USE struct error *write_gecko(struct invocation *invocation)
{
	SCOPED(report_script_settings)
	settings = { .request = { .detail = DETAIL_FUNCTIONS, .one_event = true, .times = true },
		     .output = "gecko_profile.json",
		     .colors = { "yellow", "orange" } };
	SCOPED(export_model) model = { 0 };
	SCOPED(destination) to = { 0 };
	SCOPED(buffer) out = { 0 };

	TRY(parse_both_sides(invocation, &settings, NULL));
	TRY(export_input_read(&model, &settings.request, invocation));
	TRY(export_gecko(&model, settings.colors, &out));
	TRY(destination_open(&to, settings.output));
	TRY(buffer_write(&out, to.fd, to.name));
	TRY(destination_commit(&to));
	if (to.real_path)
		notes_add(&invocation->notes, "wrote %s\nLoad it at profiler.firefox.com.",
			  to.name);
	return NULL;
}

#define COLOR(name) OPTION_ROW(.text = (name), .descriptor = (name))
static const struct option_word colors[] = {
	COLOR("yellow"), COLOR("blue"), COLOR("purple"),  COLOR("green"), COLOR("orange"),
	COLOR("red"),	 COLOR("grey"), COLOR("magenta"), { NULL },
};

#define S struct report_script_settings
#define EVENT_OPTION TEXT('e', "event", "EVENT", S, request.event, "this event, not the first")

static const struct command command_gecko = {
	.name = "script report gecko",
	.usage = "[OPTION...]",
	.summary = "Write a profile in Gecko's format, for the Firefox Profiler",
	.examples = "  tacho script report gecko --save-only profile.json\n",
	.options =
		(const struct option[]){
			TEXT(0, "save-only", "FILE", S, output,
			     "where to write (gecko_profile.json)"),
			ENUM(0, "user-color", S, colors.user, colors, "of user code (yellow)"),
			ENUM(0, "kernel-color", S, colors.kernel, colors, "of the kernel (orange)"),
			EVENT_OPTION,
			GROUP(S, request.input, input_options),
			END_OF_OPTIONS,
		},
	.takes_operands = true,
	.run = write_gecko,
};

static MUST_USE struct error *collapse(struct invocation *invocation)
{
	SCOPED(report_script_settings)
	settings = { .request = { .detail = DETAIL_NAMES, .one_event = true },
		     .folded.count_samples = true };
	SCOPED(export_model) model = { 0 };

	TRY(parse_both_sides(invocation, &settings, NULL));
	TRY(refuse_if(settings.folded.no_comm && (settings.folded.pid || settings.folded.tid),
		      "an id stands beside the command, which --no-comm leaves out"));
	TRY(export_input_read(&model, &settings.request, invocation));
	terminal_page(invocation->terminal);
	return export_folded(&model.set, settings.folded, STDOUT_FILENO, "standard output");
}

static const struct command command_stackcollapse = {
	.name = "script report stackcollapse",
	.usage = "[OPTION...]",
	.summary = "Print folded stacks, with their numbers of samples",
	.examples = "  tacho script report stackcollapse --include-tid\n",
	.options =
		(const struct option[]){
			FLAG(0, "include-pid", S, folded.pid, "tell processes apart"),
			FLAG(0, "include-tid", S, folded.tid, "tell threads apart"),
			FLAG(0, "no-comm", S, folded.no_comm, "leave the command out"),
			FLAG(0, "kernel", S, folded.marks_kernel,
			     "put _[k] after kernel functions"),
			FLAG(0, "tidy-java", S, folded.tidies_java, "shorten Java's signatures"),
			EVENT_OPTION,
			GROUP(S, request.input, input_options),
			END_OF_OPTIONS,
		},
	.takes_operands = true,
	.run = collapse,
};

static MUST_USE struct error *count_calls(struct invocation *invocation)
{
	SCOPED(report_script_settings) settings = { 0 };
	struct pipeline_options *input = &settings.request.input;
	AUTO(pipeline) *pipeline = NULL;
	SCOPED(call_counts) counts = { 0 };
	SCOPED(buffer) out = { 0 };
	const char *comm = NULL;

	TRY(parse_both_sides(invocation, &settings, &comm));
	TRY_ALLOC(!comm || textset_intern(&input->filter.comms, comm, strlen(comm)));
	ordered_events_prepare(input);
	TRY(input_open(input, invocation, &pipeline));
	TRY(call_counts_read(pipeline, &counts));
	if (!counts.rows.count)
		explain_emptiness(pipeline, &invocation->notes);
	explain_caveats(pipeline, &invocation->notes);
	view_call_counts(&counts, comm, &out);
	return print_paged(invocation, &out);
}

static const struct command command_syscall_counts = {
	.name = "script report syscall-counts",
	.usage = "[OPTION...] [COMMAND'S NAME]",
	.summary = "Count system calls, of all commands or of one",
	.examples = "  tacho script report syscall-counts\n",
	.options =
		(const struct option[]){ GROUP(S, request.input, input_options), END_OF_OPTIONS },
	.takes_operands = true,
	.run = count_calls,
};

/* perf's other scripts, by how their names start. */
static const struct {
	char start[16], advice[80];
} substitutes[] = {
	{ "syscall-counts-", "'tacho trace -s' counts each thread's system calls." },
	{ "failed-syscalls", "'tacho trace --failure' and '--errno-summary' show failed calls." },
	{ "sctop", "'tacho top -e raw_syscalls:sys_enter -s id' counts system calls live." },
	{ "rw", "'tacho trace -s --summary-mode file' sums reads and writes by file." },
	{ "futex-", "'tacho lock contention --user' shows the waits for a program's locks." },
	{ "wakeup-latency", "'tacho sched latency' shows how long woken threads waited." },
	{ "sched-migration", "'tacho sched timehist -M' shows migrations." },
	{ "task-analyzer", "'tacho sched timehist' shows each thread's runs and waits." },
	{ "export-to-", "'tacho data convert --to-json' writes every sample." },
	{ "mem-phys-addr", "'tacho mem report' shows where loads were served." },
};

static MUST_USE struct error *find_script(const char *name, const struct command **out)
{
	if (!name)
		return error_new(ERROR_USAGE,
				 "a script's name must follow\n'tacho script -l' lists them.");
	if ((*out = subcommand_named(&command_script_report, name)))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(substitutes); i++)
		if (text_starts(name, substitutes[i].start))
			return error_new(ERROR_USAGE, "perf's script '%s' is not built\n%s", name,
					 substitutes[i].advice);
	return error_new(ERROR_USAGE,
			 "unexpected word '%s', which names no script\n"
			 "'tacho script -l' lists them, and 'tacho script -s FILE' runs any other.",
			 name);
}

/* Takes the script's name from the operands. */
static MUST_USE struct error *take_script(struct invocation *invocation, const struct command **out)
{
	TRY(find_script(*invocation->arguments.words, out));
	invocation->arguments.words++;
	return NULL;
}

static MUST_USE struct error *report(struct invocation *invocation)
{
	const struct command *script;

	TRY(parse_arguments(invocation, NULL));
	TRY(take_script(invocation, &script));
	return command_run(script, invocation);
}

const struct command command_script_report = {
	.name = "script report",
	.usage = "flamegraph|gecko|stackcollapse|syscall-counts [OPTION...]",
	.summary = "Run one of the built-in scripts on a recording",
	.examples = "  tacho script report flamegraph\n",
	.options = (const struct option[]){ FOR_SUBCOMMAND('i', "input", "FILE",
							   "the recording (default: perf.data)"),
					    END_OF_OPTIONS },
	.takes_operands = true,
	.run = report,
	.subcommands = (const struct command *const[]){ &command_flamegraph, &command_gecko,
							&command_stackcollapse,
							&command_syscall_counts, NULL },
};

/* Parses the options, and adds what the script needs. */
static MUST_USE struct error *prepare(const struct command *script, struct record_request *request,
				      struct invocation *invocation)
{
	struct call_graph *graph = &request->settings.sampling.call_graph;

	TRY(parse_arguments_as(&command_script_record, invocation, request));
	if (script == &command_syscall_counts)
		return events_parse(&request->events, CALL_COUNTS_EVENT);
	if (!graph->named)
		graph->mode = CALL_GRAPH_BEST;
	return NULL;
}

static MUST_USE struct error *record(struct invocation *invocation)
{
	SCOPED(record_request) request = record_request_default(invocation->system);
	const struct command *script;

	TRY(parse_arguments(invocation, &request));
	TRY(take_script(invocation, &script));
	TRY(prepare(script, &request, invocation));
	return record_request_run(&request, invocation);
}

const struct command command_script_record = {
	.name = "script record",
	.usage =
		"flamegraph|gecko|stackcollapse|syscall-counts [OPTION...] [--] [COMMAND [ARGUMENT...]]",
	.summary = "Record what one of the built-in scripts needs",
	.examples = "  tacho script record syscall-counts -- ./program\n",
	.options = record_request_options,
	.not_built = record_request_not_built,
	.takes_operands = true,
	.run = record,
};

/* The recording is kept, under a name that leaves perf.data alone. */
static MUST_USE struct error *record_and_report(struct invocation *invocation)
{
	static char *const no_words[] = { NULL };
	SCOPED(record_request) request = record_request_default(invocation->system);
	struct record_settings *settings = &request.settings;
	const struct command *script;

	TRY(take_script(invocation, &script));
	TRY(prepare(script, &request, invocation));

	AUTO_FREE char *usual = text_format("%s.data", command_word(script));
	TRY_ALLOC(settings->output = settings->output ?: usual);
	TRY(refuse_if(dates_files(settings) || text_equal(settings->output, "-"),
		      "a script reads one recording, from a file with a known name\n"
		      "Run 'tacho script record', then 'tacho script report'."));
	TRY_ALLOC(vec_push(&invocation->arguments.held,
			   (struct held_option){ "input", settings->output }));
	TRY(record_request_run(&request, invocation));
	shrinking_ends_command(); /* the recorder had chosen to outlive it */
	invocation->arguments.words = (char **)no_words;
	return request.dry_run ? NULL : command_run(script, invocation);
}

struct error *script_reports_run(struct invocation *invocation)
{
	const char *word = *invocation->arguments.words;
	const struct command *chosen = subcommand_take(invocation);

	if (chosen)
		return command_run(chosen, invocation);
	if (!subcommand_named(&command_script_report, word) && !access(word, F_OK))
		return options_refuse_file(word);
	return record_and_report(invocation);
}

struct error *script_reports_list(void)
{
	SCOPED(buffer) out = { 0 };

	buffer_text(&out, "List of available trace scripts:\n");
	for (const struct command *const *each = command_script_report.subcommands; *each; each++)
		buffer_printf(&out, "  %-36s %s\n", command_word(*each), (*each)->summary);
	return print(&out);
}
