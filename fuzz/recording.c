/* A whole recording, through the commands that read one. */
#include "fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include "analysis/pipeline/caveats.h"
#include "cmd/commands.h"
#include "cmd/diff/request.h"
#include "cmd/report/request.h"
#include "view/script/script.h"

/* Bytes that can be opened by a path. */
struct memory_file {
	int fd;
	char path[sizeof("/proc/self/fd/-2147483648")];
};

static struct memory_file memory_file_of(const void *data, size_t size)
{
	struct memory_file file = { .fd = memfd_create("input", MFD_CLOEXEC) };

	if (file.fd < 0 || write_all(file.fd, data, size, "the input"))
		abort();
	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	return file;
}

static void memory_file_release(struct memory_file *file)
{
	close(file->fd);
}

static struct error *report(struct pipeline_options input, char *const *words)
{
	SCOPED(report_request) request = { .profile = profile_request_default() };
	struct invocation invocation = { .command = &command_report,
					 .arguments.words = (char **)words,
					 .terminal = &(struct terminal){ 0 } };

	request.profile.input = input;
	if (parse_arguments(&invocation, &request))
		abort();

	struct error *error = report_request_run(&request, &invocation);
	notes_release(&invocation.notes);
	return error;
}

static struct error *diff(struct pipeline_options input, char *format)
{
	SCOPED(diff_request) request = diff_request_default();
	struct invocation invocation = { .command = &command_diff,
					 .arguments.words = (char *[]){ format, NULL },
					 .terminal = &(struct terminal){ 0 } };

	request.input = input;
	request.default_paths[0] = request.default_paths[1] = input.path;
	if (parse_arguments(&invocation, &request))
		abort();

	struct error *error = diff_request_run(&request, &invocation);
	notes_release(&invocation.notes);
	return error;
}

static struct error *script(struct pipeline_options input, bool all_records)
{
	struct script_options options = { 0 };
	SCOPED(notes) notes = { 0 };
	SCOPED(buffer) preamble = { 0 };
	AUTO(pipeline) *pipeline = NULL;

	options.tasks = options.mmaps = options.switches = options.losses = options.rounds =
		options.namespaces = options.cgroups = options.bpf = options.text_pokes =
			all_records;
	script_prepare(&options, &input.stream);
	TRY(pipeline_open(&input, &notes, &pipeline));
	TRY(view_script(pipeline, &options, &preamble, &notes, STDOUT_FILENO));
	explain_caveats(pipeline, &notes);
	return NULL;
}

static struct error *model(struct pipeline_options input, size_t way)
{
	char *const formats[] = { "html", "svg", "folded", "pprof", "firefox", "trace-event" };
	size_t format = way % COUNT_OF(formats);
	struct invocation invocation = {
		.arguments.words =
			(char *[]){ "--format", formats[format], "-qo", "-", "--jobs", "1", "-i",
				    (char *)input.path, "--symfs", (char *)input.symbols.symfs,
				    "--kallsyms", (char *)input.symbols.kallsyms, NULL },
		.buildid_dir = input.symbols.buildid_dir,
		.terminal = &(struct terminal){ 0 },
	};
	struct error *error =
		command_run(format < 2 ? &command_flame : &command_export, &invocation);

	notes_release(&invocation.notes);
	return error;
}

static struct error *sched(struct pipeline_options input, size_t way)
{
	char *const ways[][2] = { { "latency", "-p" },	     { "latency", "--json" },
				  { "timehist", "-SMVwnP" }, { "timehist", "--json" },
				  { "timehist", "-Is" },     { "map", "--compact" } };
	char *const *words = ways[way % COUNT_OF(ways)];
	struct invocation invocation = {
		.arguments.words = (char *[]){ words[0], words[1], "--jobs", "1", "-i",
					       (char *)input.path, NULL },
		.terminal = &(struct terminal){ 0 },
	};
	struct error *error = command_run(&command_sched, &invocation);

	arguments_release(&invocation.arguments);
	notes_release(&invocation.notes);
	return error;
}

/* The size picks the second report, since every byte of the input has a meaning already. */
static void read_in_several_ways(struct pipeline_options input, size_t size)
{
	char *const *const reports[] = {
		(char *[]){ "--header", "-I", "--stats", NULL },
		(char *[]){ "--json", "--no-branch-stack", "-s", "pid,cpu,symoff,srcline", NULL },
		(char *[]){ "--mem-mode", NULL },
		(char *[]){ "--hierarchy", "--group", "--time", "10%-90%", NULL },
		(char *[]){ "--no-branch-stack", "--no-children", "-g", "fractal,callee", NULL },
		(char *[]){ "--mem-mode", "--json", "-s", "mem,dcacheline", NULL },
		(char *[]){ "-D", NULL },
		(char *[]){ "--latency", "-s", "parallelism,comm", "--show-cpu-utilization", NULL },
		(char *[]){ "-s", "cmdline", NULL },
		(char *[]){ "--calls", NULL },
		(char *[]){ "--slower-than", "p50", "--vs-others", NULL },
	};

	error_free(report(input, (char *[]){ NULL }));
	error_free(report(input, reports[size % COUNT_OF(reports)]));
	error_free(script(input, size % 3));
	error_free(sched(input, size / 8));
	if (size % 5 == 1)
		error_free(model(input, size / 5));
	if (size % 5 == 0)
		error_free(diff(input, size % 2 ? "--json" : "-p"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char symbols[] = "ffff0000 T _text\nffff0008 T entry\nffff0800 T _etext\n";
	SCOPED(memory_file) kallsyms = memory_file_of(symbols, strlen(symbols));
	SCOPED(memory_file) recording = memory_file_of(data, size);
	AUTO_CLOSE int output = dup(STDOUT_FILENO);
	AUTO_CLOSE int sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
	/* No recorded file is under this symfs: runs are quick, and alike anywhere. */
	struct symbol_options lookup = { .symfs = "/proc", .kallsyms = kallsyms.path };
	AUTO(dsos) *dsos = NULL;

	/* If the sources were refused, every input would end early, and nothing would be tested. */
	if (dsos_new(&lookup, &(struct recording_origin){ 0 }, &dsos) ||
	    dup2(sink, STDOUT_FILENO) < 0)
		abort();
	read_in_several_ways(
		(struct pipeline_options){ recording.path, .symbols = lookup, .jobs = 1 }, size);
	dup2(output, STDOUT_FILENO);
	return 0;
}
