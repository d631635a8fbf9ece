/* tacho script: every sample of a recording, in time order. */
#include "cmd/script/script.h"

#include <fcntl.h>
#include <inttypes.h>

#include "analysis/pipeline/caveats.h"
#include "base/text.h"
#include "cmd/common/input.h"
#include "cmd/common/output.h"
#include "cmd/script/event_dumps.h"
#include "cmd/script/handlers.h"
#include "cmd/script/reports.h"
#include "perfdata/output_file.h"
#include "view/records/header.h"
#include "view/script/counts.h"
#include "view/script/script.h"

struct script_settings {
	struct pipeline_options input;
	struct script_options view;
	enum color_choice color;
	struct header_request header;
	bool dump, checks, per_event;
	struct handlers_request handlers;
	bool lists_scripts;
};

DEFINE_RELEASE(script_settings, pipeline_options, input)

static MUST_USE struct error *check_order(struct pipeline *pipeline, struct notes *notes)
{
	TRY(pipeline_skim(pipeline));
	explain_caveats(pipeline, notes);
	say("Misordered timestamps: %" PRIu64, pipeline_counts(pipeline)->records.late);
	return NULL;
}

/* Programs such as llvm-profgen take both streams for data. The notes then go to the terminal, if
 * any. */
static void keep_notes_apart(struct notes *notes)
{
	AUTO_CLOSE int terminal = open("/dev/tty", O_WRONLY | O_NOCTTY | O_CLOEXEC);

	if (terminal < 0 || dup2(terminal, STDERR_FILENO) < 0)
		notes_release(notes);
}

struct error *script_command_run(struct invocation *invocation)
{
	SCOPED(script_settings) settings = { 0 };
	SCOPED(script_counts) counts = { 0 };
	AUTO(pipeline) *pipeline = NULL;
	SCOPED(buffer) header = { 0 };
	SCOPED(event_dumps) dumps = { 0 };

	TRY(parse_arguments(invocation, &settings));
	if (settings.lists_scripts)
		return script_reports_list();
	if (settings.dump)
		return input_dump(&settings.input, invocation);
	if (handlers_are_wanted(&settings.handlers) && !settings.header.only)
		return handlers_run(&settings.handlers, &settings.input, invocation);
	if (settings.view.relative_time && settings.view.delta_time)
		return error_new(ERROR_USAGE, "--reltime and --deltatime exclude each other");
	settings.view.colored =
		!settings.per_event && terminal_colors(invocation->terminal, settings.color);
	script_prepare(&settings.view, &settings.input.stream);
	if (settings.header.only)
		settings.input.stream.off_cpu = OFF_CPU_RAW;

	bool with_header =
		settings.header.first || settings.header.only || settings.header.extended;
	bool shares_stream =
		!settings.per_event && output_is_descriptor("/dev/stderr", STDOUT_FILENO);
	counts.holds_back = with_header || settings.checks;
	settings.input.stream.take_own = script_counts_take;
	settings.input.stream.context = &counts;
	TRY(input_open(&settings.input, invocation, &pipeline));
	if (settings.checks)
		return check_order(pipeline, &invocation->notes);
	if (with_header)
		TRY(view_header(pipeline_recording(pipeline), settings.header.extended, &header));
	terminal_page(invocation->terminal);
	if (settings.header.only)
		return print(&header);
	if (counts.any)
		return print(&header) ?: print(&counts.out);
	if (settings.per_event)
		TRY(event_dumps_open(&dumps, settings.input.path, pipeline_recording(pipeline)));
	settings.view.dumps = dumps.of_event.items;
	TRY(view_script(pipeline, &settings.view, &header, &invocation->notes, STDOUT_FILENO));
	explain_caveats(pipeline, &invocation->notes);
	if (shares_stream)
		keep_notes_apart(&invocation->notes);
	return event_dumps_commit(&dumps);
}

#define SHOW(name, field, help) FLAG(0, "show-" name "-events", S, view.field, help)

#define S struct script_settings
#define NO_DLFILTERS \
	"Filter by --comms, --dsos, -S and --time, or in Python with 'tacho script -s'."

static const struct option further_options[] = {
	NUMBER(0, "addr-range", "N", S, input.filter.address_range, 1, INT64_MAX,
	       "an address in -S stands for N bytes from there"),
	CALL(0, "stop-bt", "NAME,...", S, input.filter.last_frames, parse_names,
	     "end each stack at these functions"),
	FLAG('L', "Latency", S, view.narrow, "less room for the command and the CPU"),
	FLAG(0, "per-event-dump", S, per_event, "write each event's samples to INPUT.EVENT.dump"),
	FLAG('d', "debug-mode", S, checks, "only say how many records are out of order, or lost"),
	VERBOSE_OPTION(S, input),
	DUMP_OPTION(S, dump),
	FLAG(0, "dump-unsorted-raw-trace", S, dump, NULL),
	ALWAYS_SO(0, "merge-callchains", NULL),
	REFUSED(0, "no-merge-callchains",
		"A sample's stack is always shown whole. -D lists the records of its parts."),
	REFUSED(0, "dlfilter", NO_DLFILTERS),
	REFUSED(0, "dlarg", NO_DLFILTERS),
	REFUSED(0, "list-dlfilters", NO_DLFILTERS),
	END_OF_OPTIONS,
};

const struct option script_command_options[] = {
	OPTION_ROW(OPTION_CALL, 'F', "fields", "[TYPE:]FIELD,...",
		   "what to print; +FIELD adds to the defaults, -FIELD takes away.\n"
		   "Types: hw sw trace raw break. Fields:",
		   .offset = offsetof(struct script_settings, view.fields),
		   .parse = field_request_parse, .more_help = script_fields_help),
	FLAG('G', "hide-call-graph", S, view.hide_call_graph,
	     "one line per sample, without its stack"),
	FLAG(0, "ns", S, view.nanoseconds, "times to the nanosecond"),
	FLAG(0, "reltime", S, view.relative_time, "times since the first line"),
	FLAG(0, "deltatime", S, view.delta_time, "times since the line before"),
	FLAG(0, "full-source-path", S, view.full_source_path, "source files with their folders"),
	FLAG(0, "show-kernel-path", S, view.kernel_path,
	     "name the kernel by the path that --vmlinux gives"),
	GROUP(S, header, header_options),
	SHOW("task", tasks, "also forks, exits and new names"),
	SHOW("mmap", mmaps, "also new mappings"),
	SHOW("switch", switches, "also context switches"),
	SHOW("lost", losses, "also where records were lost"),
	SHOW("round", rounds, "also the recorder's passes over its buffers"),
	SHOW("namespace", namespaces, "also namespaces"),
	SHOW("cgroup", cgroups, "also new cgroups"),
	SHOW("bpf", bpf, "also BPF programs and their symbols"),
	SHOW("text-poke", text_pokes, "also changes to the kernel's code"),
	ALWAYS_SO(0, "no-itrace", "do not decode hardware traces (they never are)"),
	ALWAYS_SO('a', "all-cpus", "the samples of all CPUs (the default)"),
	GROUP(S, handlers, handlers_options),
	FLAG('l', "list", S, lists_scripts, "list the scripts that are built in"),
	GROUP(S, color, color_options),
	GROUP(S, input, input_options),
	INCLUDE_UNABBREVIATED(further_options),
	END_OF_OPTIONS,
};

const char script_not_built[] =
	"--call-ret-trace --call-trace --graph-function --insn-trace --itrace "
	"--max-blocks --stitch-lbr --xed";

static bool only_shapes_text(const char *name)
{
	return name &&
	       (text_has_word("fields hide-call-graph ns reltime deltatime full-source-path "
			      "header Latency per-event-dump debug-mode",
			      name) ||
		(text_starts(name, "show-") && !text_equal(name, "show-switch-events") &&
		 !text_equal(name, "show-on-off-events")));
}

/* Operands are the arguments of -s, or else begin with a subcommand or a built-in script. */
static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(given_options) given = { 0 };

	TRY(options_survey(invocation->command, &invocation->arguments, &given));

	bool has_handlers = false;
	vec_for_each(option, &given.all)
		has_handlers |= option->letter == 's';
	vec_for_each(option, &given.all)
		if (has_handlers && only_shapes_text(option->name))
			notes_add(&invocation->notes,
				  "--%s is for script's text, and does nothing with -s",
				  option->name);
	if (has_handlers || !given.operands || !*given.operands)
		return script_command_run(invocation);
	TRY(parse_arguments(invocation, NULL));
	return script_reports_run(invocation);
}

const struct command command_script = {
	.name = "script",
	.usage = "[OPTION...] [-s FILE [ARGUMENT...] | [record|report] SCRIPT...]",
	.summary = "Print every sample of a recording, in time order",
	.examples = "  tacho script\n"
		    "  tacho script -F comm,tid,time,ip,sym --ns\n"
		    "  tacho script -F +srcline -G --comms python3\n"
		    "  tacho script -s handlers.py\n"
		    "  tacho script report flamegraph\n"
		    "  tacho record -g -o - -- ./app | tacho script\n",
	.options = script_command_options,
	.not_built = script_not_built,
	.takes_operands = true,
	.run = run,
	.subcommands = (const struct command *const[]){ &command_script_record,
							&command_script_report, NULL },
};
