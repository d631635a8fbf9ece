#include "view/script/script.h"
#include "analysis/pipeline/caveats.h"
#include "cmd/common/input.h"
#include "view/records/header.h"

struct script_settings {
	struct pipeline_options input;
	struct script_options view;
	enum color_choice color;
	bool header, header_only, extended_header;
};

static void script_settings_release(struct script_settings *settings)
{
	pipeline_options_release(&settings->input);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(script_settings) settings = { 0 };
	AUTO(pipeline) *pipeline = NULL;
	SCOPED(buffer) header = { 0 };
	char **operands;

	TRY(command_parse(&command_script, invocation, &settings, &operands));
	if (!operands)
		return NULL;
	if (settings.view.relative_time && settings.view.delta_time)
		return error_new(ERROR_USAGE, "--reltime and --deltatime exclude each other");
	settings.view.colored = terminal_colors(invocation->terminal, settings.color);
	script_prepare(&settings.view, &settings.input.stream);
	if (settings.header_only)
		settings.input.stream.off_cpu = OFF_CPU_RAW;
	TRY(input_open(&settings.input, invocation, &pipeline));
	if (settings.header || settings.header_only || settings.extended_header)
		TRY(view_header(pipeline_recording(pipeline), settings.extended_header, &header));
	terminal_page(invocation->terminal);
	if (settings.header_only)
		return print(&header);
	TRY(view_script(pipeline, &settings.view, &header, &invocation->notes, STDOUT_FILENO));
	explain_caveats(pipeline, &invocation->notes);
	return NULL;
}

#define SHOW(name, field, help) \
	FLAG(0, "show-" name "-events", struct script_settings, view.field, help)

static const struct option options[] = {
	CALL('F', "fields", "[TYPE:]FIELD,...", struct script_settings, view.fields,
	     field_request_parse,
	     "what to print; +FIELD adds to the defaults, -FIELD takes away.\n"
	     "Types: hw sw trace raw break. Fields: comm pid tid cpu misc tod\n"
	     "time period event trace addr data_src weight ins_lat retire_lat\n"
	     "cgroup ip sym symoff dso dsoff srcline iregs uregs brstack\n"
	     "brstacksym brstackoff phys_addr data_page_size code_page_size"),
	FLAG('G', "hide-call-graph", struct script_settings, view.hide_call_graph,
	     "one line per sample, without its stack"),
	FLAG(0, "ns", struct script_settings, view.nanoseconds, "times to the nanosecond"),
	FLAG(0, "reltime", struct script_settings, view.relative_time,
	     "times since the first line"),
	FLAG(0, "deltatime", struct script_settings, view.delta_time,
	     "times since the line before"),
	FLAG(0, "full-source-path", struct script_settings, view.full_source_path,
	     "source files with their folders"),
	FLAG(0, "show-kernel-path", struct script_settings, view.kernel_path,
	     "name the kernel by the path that --vmlinux gives"),
	FLAG(0, "header", struct script_settings, header,
	     "first say where and how it was recorded"),
	FLAG(0, "header-only", struct script_settings, header_only, "say only that"),
	FLAG('I', "show-info", struct script_settings, extended_header,
	     "the header, with processors, caches and memory"),
	SHOW("task", tasks, "also forks, exits and new names"),
	SHOW("mmap", mmaps, "also new mappings"),
	SHOW("switch", switches, "also context switches"),
	SHOW("lost", losses, "also where records were lost"),
	SHOW("round", rounds, "also the recorder's passes over its buffers"),
	SHOW("namespace", namespaces, "also namespaces"),
	SHOW("cgroup", cgroups, "also new cgroups"),
	SHOW("bpf", bpf, "also BPF programs and their symbols"),
	SHOW("text-poke", text_pokes, "also changes to the kernel's code"),
	CALL(0, "no-itrace", NULL, struct script_settings, view, accept_default,
	     "do not decode hardware traces (they never are)"),
	CALL('a', "all-cpus", NULL, struct script_settings, view, accept_default,
	     "the samples of all CPUs (the default)"),
	TABLE(struct script_settings, color, color_options),
	TABLE(struct script_settings, input, input_options),
	END_OF_OPTIONS,
};

const struct command command_script = {
	.syntax = {
		.name = "script",
		.usage = "[OPTIONS]",
		.summary = "Print every sample of a recording, in time order",
		.examples = "  tacho script\n"
			    "  tacho script -F comm,tid,time,ip,sym --ns\n"
			    "  tacho script -F +srcline -G --comms python3\n"
			    "  tacho record -g -o - -- ./app | tacho script\n",
		.options = options,
		.not_built =
			"-d --debug-mode -D --dump-raw-trace --dump-unsorted-raw-trace "
			"-g --gen-script -L --Latency -l --list -s --script -v --verbose --addr-range "
			"--addr2line --call-ret-trace --call-trace --demangle-kernel --dlarg --dlfilter "
			"--graph-function --guest-code "
			"--insn-trace --itrace --list-dlfilters --max-blocks "
			"--merge-callchains --no-merge-callchains --per-event-dump --show-on-off-events "
			"--stitch-lbr --stop-bt --switch-off --switch-on --unwind-style --xed",
	},
	.run = run,
};
