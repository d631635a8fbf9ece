/* A whole recording, through the commands that read one. */
#include "fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include "analysis/caveats.h"
#include "cmd/report_request.h"
#include "view/script.h"

/* No file that a recording names is found under here, so runs are quick and alike everywhere. */
static const struct name_sources nowhere = { .symfs = "/proc", .kallsyms = "/dev/null" };

static struct error *report(const char *path, char *const *words)
{
	SCOPED(report_request) request = report_request_default();
	struct invocation invocation = { .arguments = (char **)words };
	char **operands;

	if (command_parse(&command_report, &invocation, &request, &operands))
		abort();
	request.input.path = path;
	request.input.names = nowhere;
	request.input.jobs = 1;

	struct error *error = report_request_run(&request, &invocation);
	notes_release(&invocation.notes);
	return error;
}

static struct error *script(const char *path, bool all_records)
{
	struct pipeline_options input = { .path = path, .names = nowhere, .jobs = 1 };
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

/* The size picks the second report, since every byte of the input has a meaning already. */
static void read_in_several_ways(const char *path, size_t size)
{
	char *const *const reports[] = {
		(char *[]){ "--header", "-I", "--stats", NULL },
		(char *[]){ "--json", "--no-branch-stack", "-s", "pid,cpu,symoff,srcline", NULL },
		(char *[]){ "--mem-mode", NULL },
		(char *[]){ "--hierarchy", "--group", "--time", "10%-90%", NULL },
		(char *[]){ "--no-branch-stack", "--no-children", "-g", "fractal,callee", NULL },
		(char *[]){ "--mem-mode", "--json", "-s", "mem,dcacheline", NULL },
		(char *[]){ "-D", NULL },
	};

	error_free(report(path, (char *[]){ NULL }));
	error_free(report(path, reports[size % COUNT_OF(reports)]));
	error_free(script(path, size % 3));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int file = memfd_create("recording", MFD_CLOEXEC);
	AUTO_CLOSE int output = dup(STDOUT_FILENO);
	AUTO_CLOSE int sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
	char path[sizeof("/proc/self/fd/-2147483648")];

	if (file < 0 || write_all(file, data, size, "the input") || dup2(sink, STDOUT_FILENO) < 0)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	read_in_several_ways(path, size);
	dup2(output, STDOUT_FILENO);
	return 0;
}
