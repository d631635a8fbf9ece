/* tacho diff: what changed between recordings, and whether that is more than noise. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>

#include "analysis/diff/gate.h"
#include "analysis/pipeline/caveats.h"
#include "base/text.h"
#include "cmd/diff/request.h"

struct operand {
	const char *path;
	size_t side;
};

struct diff_operands {
	VEC(struct operand) list;
};

static void diff_operands_release(struct diff_operands *operands)
{
	vec_release(&operands->list);
}

/* Until assign_sides, a file's side is whether it follows --vs. */
static MUST_USE struct error *parse(const struct command *command, struct diff_request *request,
				    struct invocation invocation, struct diff_operands *out,
				    bool *wants_help)
{
	for (bool only_files = false; *invocation.arguments;) {
		char **words = invocation.arguments;

		if (!only_files)
			TRY(command_parse(command, &invocation, request, &words));
		*wants_help = !words;
		if (!words || !*words)
			break;
		only_files |= words > invocation.arguments && text_equal(words[-1], "--");
		TRY_ALLOC(vec_push(&out->list, (struct operand){ *words, request->versus }));
		invocation.arguments = words + 1;
	}
	return NULL;
}

static MUST_USE struct error *assign_sides(const struct diff_request *request,
					   struct diff_operands *operands)
{
	size_t count = operands->list.count;

	if (request->versus) {
		if (!count || operands->list.items->side || !vec_last(&operands->list).side)
			return error_explain(
				error_new(ERROR_USAGE, "--vs needs files before it and after it"),
				"For example: tacho diff old-1.data old-2.data --vs new-1.data new-2.data");
		return NULL;
	}
	if (count > MAX_SIDES)
		return error_explain(error_new(ERROR_USAGE,
					       "at most %d files can stand side by side",
					       MAX_SIDES),
				     "If they are runs of two versions, put --vs between the two.");
	if (count < 2) {
		const char *newer = count ? operands->list.items->path : request->default_paths[1];

		operands->list.count = 0;
		TRY_ALLOC(
			vec_push(&operands->list, (struct operand){ request->default_paths[0] }) &&
			vec_push(&operands->list, (struct operand){ newer }));
	}
	vec_for_each(operand, &operands->list)
		operand->side = (size_t)(operand - operands->list.items);
	return NULL;
}

/* A file given twice on one side would pass for two runs that agree perfectly. */
static MUST_USE struct error *check_files(const struct diff_operands *operands)
{
	SCOPED(keyset) seen = { 0 };

	vec_for_each(operand, &operands->list) {
		bool is_input = text_equal(operand->path, "-");
		struct stat status = { 0 };

		if (!is_input && stat(operand->path, &status))
			return error_explain(
				error_system(errno, "cannot open %s", operand->path),
				"Name two recordings, the older first: tacho diff old.data new.data");

		uint64_t key[] = { status.st_dev, status.st_ino, is_input ? 0 : operand->side };
		uint32_t known = seen.count, number = keyset_add(&seen, key, COUNT_OF(key));
		TRY_ALLOC(number != KEY_NONE);
		if (number < known)
			return error_new(ERROR_USAGE, "%s is given twice%s", operand->path,
					 is_input ? "" : " on one side");
	}
	return NULL;
}

static MUST_USE struct error *check_request(const struct diff_request *request,
					    const struct diff_operands *operands)
{
	size_t spans = 1;

	for (const char *at = request->times; at && *at; at++)
		spans += *at == ':';
	if (spans > 1 && spans != operands->list.count)
		return error_new(ERROR_USAGE, "--time has %zu spans for %zu files", spans,
				 operands->list.count);
	if (request->query.order > vec_last(&operands->list).side)
		return error_new(ERROR_USAGE, "-o: there is no comparison number %" PRIu64,
				 request->query.order);
	if (request->json && (request->style.separator || request->style.show_formula))
		return error_new(ERROR_USAGE, "%s is for text, and cannot be combined with --json",
				 request->style.separator ? "-t" : "-F");
	return check_files(operands);
}

static void pass_on_notes(const struct notes *of_file, const char *path, struct notes *out)
{
	vec_for_each(text, &of_file->texts)
		notes_add(out, "%s%s%s", text_starts(*text, path) ? "" : path,
			  text_starts(*text, path) ? "" : ": ", *text);
	out->incomplete |= of_file->incomplete;
}

/* `times` moves on to the next file's span, if that has its own. */
static MUST_USE struct error *read_file(struct diff_request *request, struct operand operand,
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
	request->input.path = operand.path;
	TRY(input_open(&request->input, invocation, &pipeline));
	TRY(comparison_add(comparison, pipeline, operand.side, &invocation->notes));
	if (span && vec_last(&comparison->files).run_count > 1 &&
	    (request->query.computation == COMPUTE_COST || request->fail_above >= 0))
		return error_new(
			ERROR_USAGE,
			"--time would cut across the runs of %s, and count those outside it as costing nothing\n"
			"Record each run into a file of its own and give them with --vs, or compare shares with -c delta-abs.",
			operand.path);
	explain_caveats(pipeline, &invocation->notes);
	if (!vec_last(&comparison->files).has_samples)
		notes_add(&invocation->notes, "%s has no samples to compare", operand.path);
	return NULL;
}

static MUST_USE struct error *read_files(struct diff_request *request,
					 const struct diff_operands *operands,
					 struct invocation *invocation,
					 struct comparison *comparison)
{
	const char *times = request->times;

	vec_for_each(operand, &operands->list) {
		struct invocation of_file = *invocation;

		of_file.notes = (struct notes){ 0 };

		struct error *error = read_file(request, *operand, &times, &of_file, comparison);
		pass_on_notes(&of_file.notes, operand->path, &invocation->notes);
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
	if (request->fail_above >= 0)
		signal(SIGPIPE, SIG_IGN);

	struct error *error =
		request->json ? view_diff_json(comparison, notes, STDOUT_FILENO)
			      : view_diff_text(comparison, &request->style, notes, STDOUT_FILENO);
	/* The notes stand in the output. They are said as well, unless it is on the same screen. */
	if (request->style.quiet || invocation->terminal->shows_output)
		notes_release(notes);
	if (request->fail_above < 0 || (error && error->system_code != EPIPE))
		return error;
	error_free(error);
	if (gate_finds_regression(comparison, request->fail_above, notes))
		invocation->status = STATUS_REGRESSION;
	return NULL;
}

struct error *diff_request_run(const struct command *command, struct diff_request *request,
			       struct invocation *invocation)
{
	SCOPED(diff_operands) operands = { 0 };
	SCOPED(comparison) comparison = { .query = &request->query };
	bool wants_help = false;

	TRY(parse(command, request, *invocation, &operands, &wants_help));
	if (wants_help)
		return NULL;
	if (request->complete)
		TRY(request->complete(request));
	TRY(assign_sides(request, &operands));
	TRY(check_request(request, &operands));
	TRY(read_files(request, &operands, invocation, &comparison));
	TRY(comparison_finish(&comparison, &invocation->notes));
	if (request->fail_above >= 0)
		TRY(gate_check_evidence(&comparison, request->fail_above));
	return show(request, &comparison, invocation);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(diff_request) request = diff_request_default();

	return diff_request_run(&command_diff, &request, invocation);
}

const struct command command_diff = {
	.syntax = {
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
		.takes_operands = true,
	},
	.run = run,
};
