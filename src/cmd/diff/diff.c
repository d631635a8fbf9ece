/* tacho diff: what changed between recordings, and whether that is more than noise. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>

#include "analysis/pipeline/caveats.h"
#include "base/text.h"
#include "cmd/diff/request.h"

static MUST_USE struct error *assign_sides(struct diff_request *request)
{
	size_t count = request->files.count;

	TRY(refuse_if(request->versus > 1, "--vs: there can be only two sides"));
	if (request->versus) {
		if (!count || request->files.items->side || !vec_last(&request->files).side)
			return error_new(
				ERROR_USAGE,
				"--vs needs files before it and after it\n"
				"For example: tacho diff old-1.data old-2.data --vs new-1.data new-2.data");
		return NULL;
	}
	if (count > MAX_SIDES)
		return error_new(ERROR_USAGE,
				 "at most %d files can stand side by side\n"
				 "If they are runs of two versions, put --vs between the two.",
				 MAX_SIDES);
	if (count < 2) {
		const char *newer = count ? request->files.items->path : request->default_paths[1];

		request->files.count = 0;
		TRY_ALLOC(vec_push(&request->files,
				   (struct diff_file){ request->default_paths[0] }) &&
			  vec_push(&request->files, (struct diff_file){ newer }));
	}
	vec_for_each(file, &request->files)
		file->side = (size_t)(file - request->files.items);
	return NULL;
}

/* A file given twice on one side would pass for two runs that agree perfectly. */
static MUST_USE struct error *check_files(const struct diff_request *request)
{
	SCOPED(keyset) seen = { 0 };

	vec_for_each(file, &request->files) {
		bool is_input = text_equal(file->path, "-");
		struct stat status = { 0 };

		if (!is_input && stat(file->path, &status))
			return error_explain(
				error_system(errno, "cannot open %s", file->path),
				"Name two recordings, the older first: tacho diff old.data new.data");

		uint64_t key[] = { status.st_dev, status.st_ino, is_input ? 0 : file->side };
		uint32_t known = seen.count, number = keyset_add(&seen, key, COUNT_OF(key));
		TRY_ALLOC(number != KEY_NONE);
		if (number < known)
			return error_new(ERROR_USAGE, "%s is given twice%s", file->path,
					 is_input ? "" : " on one side");
	}
	return NULL;
}

static MUST_USE struct error *check_request(const struct diff_request *request)
{
	size_t spans = 1;

	for (const char *at = request->times; at && *at; at++)
		spans += *at == ':';
	if (spans > 1 && spans != request->files.count)
		return error_new(ERROR_USAGE, "--time has %zu spans for %zu files", spans,
				 request->files.count);
	if (request->query.order > vec_last(&request->files).side)
		return error_new(ERROR_USAGE, "-o: there is no comparison number %" PRIu64,
				 request->query.order);
	if (request->json && (request->style.separator || request->style.show_formula))
		return error_new(ERROR_USAGE, "%s is for text, and cannot be combined with --json",
				 request->style.separator ? "-t" : "-F");
	return check_files(request);
}

/* `times` moves on to the next file's span, if that has its own. */
static MUST_USE struct error *read_file(struct diff_request *request, struct diff_file file,
					const char **times, struct invocation *invocation,
					struct comparison *comparison)
{
	AUTO(pipeline) *pipeline = NULL;
	AUTO_FREE char *span = *times ? strndup(*times, strcspn(*times, ":")) : NULL;

	if (*times) {
		TRY_ALLOC(span);
		TRY(filter_set_times(&request->input.filter, span));
		*times += (*times)[strlen(span)] ? strlen(span) + 1 : 0;
	}
	request->input.path = file.path;
	TRY(input_open(&request->input, invocation, &pipeline));
	if (request->query.computation == COMPUTE_COST || request->gate.cost >= 0)
		pipeline_prefer_merged(pipeline);
	TRY(comparison_add(comparison, pipeline, file.side, &invocation->notes));
	if (span && vec_last(&comparison->files).run_count > 1 &&
	    (request->query.computation == COMPUTE_COST || request->gate.cost >= 0))
		return error_new(
			ERROR_USAGE,
			"--time would cut across the runs of %s, and count those outside it as costing nothing\n"
			"Record each run into a file of its own and give them with --vs, or compare shares with -c delta-abs.",
			file.path);
	explain_caveats(pipeline, &invocation->notes);
	if (!vec_last(&comparison->files).has_samples)
		notes_add(&invocation->notes, "%s has no samples to compare", file.path);
	return NULL;
}

static MUST_USE struct error *read_files(struct diff_request *request,
					 struct invocation *invocation,
					 struct comparison *comparison)
{
	const char *times = request->times;

	vec_for_each(file, &request->files) {
		struct invocation of_file = *invocation;

		of_file.notes = (struct notes){ 0 };

		struct error *error = read_file(request, *file, &times, &of_file, comparison);
		notes_add_all_of(&invocation->notes, file->path, &of_file.notes);
		notes_release(&of_file.notes);
		TRY(error);
	}
	return NULL;
}

static MUST_USE struct error *show(struct diff_request *request,
				   const struct comparison *comparison,
				   struct invocation *invocation)
{
	struct notes *notes = &invocation->notes;

	request->style.colored = terminal_colors(invocation->terminal, request->color);
	terminal_page(invocation->terminal);
	/* A reader that has seen enough, such as head, must not change the exit status. */
	if (gate_is_set(request->gate))
		signal(SIGPIPE, SIG_IGN);

	struct error *error =
		request->json ? view_diff_json(comparison, notes, STDOUT_FILENO)
			      : view_diff_text(comparison, &request->style, notes, STDOUT_FILENO);
	/* The notes stand in the output. They are said as well, unless it is on the same screen. */
	if (request->style.quiet || invocation->terminal->shows_output)
		notes_release(notes);
	if (!gate_is_set(request->gate) || (error && error->system_code != EPIPE))
		return error;
	error_free(error);
	if (gate_finds_regression(comparison, request->gate, notes))
		invocation->status = STATUS_REGRESSION;
	return NULL;
}

static MUST_USE struct error *dump_files(struct diff_request *request,
					 struct invocation *invocation)
{
	vec_for_each(file, &request->files) {
		request->input.path = file->path;
		TRY(input_dump(&request->input, invocation));
	}
	return NULL;
}

struct error *diff_request_run(struct diff_request *request, struct invocation *invocation)
{
	SCOPED(comparison) comparison = { .query = &request->query };

	request->query.of_spans = request->times;
	TRY(assign_sides(request));
	TRY(check_request(request));
	if (request->dump)
		return dump_files(request, invocation);
	TRY(read_files(request, invocation, &comparison));
	TRY(comparison_finish(&comparison, &invocation->notes));
	if (gate_is_set(request->gate))
		TRY(gate_check_evidence(&comparison, request->gate));
	return show(request, &comparison, invocation);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(diff_request) request = diff_request_default();

	TRY(parse_arguments(invocation, &request));
	return diff_request_run(&request, invocation);
}

const struct command command_diff = {
	.name = "diff",
	.usage = "[OPTION...] [[BASELINE] FILE... | BASELINE... --vs FILE...]",
	.summary = "Show what changed between recordings, and whether it is noise",
	.examples = "  tacho diff                                     perf.data.old and perf.data\n"
		    "  tacho record --repeat 5 -o old.data ./app-v1\n"
		    "  tacho record --repeat 5 -o new.data ./app-v2\n"
		    "  tacho diff old.data new.data --fail-above 5%\n"
		    "  tacho diff a1.data a2.data a3.data --vs b1.data b2.data b3.data\n"
		    "  tacho diff -c ratio old.data new.data          perf's table\n",
	.options = diff_request_options,
	.not_built = diff_not_built,
	.run = run,
};
