/*
 * joined_stacks FILE BYTES: how often the recorder's guess at cut stacks is wrong. FILE was
 * recorded with --call-graph dwarf,65528. Its whole stacks are cut at BYTES, joined, and compared.
 */
#include <stdio.h>

#include "analysis/pipeline/pipeline.h"
#include "record/unwind/joiner.h"

struct trial {
	uint64_t bytes;
	struct unwinder *unwinder;
	struct stack_joiner joiner;
	struct buffer records;
	uint64_t addresses[MAX_UNWOUND_FRAMES];
	struct frame_place places[MAX_UNWOUND_FRAMES];
	size_t whole, cut, joined, wrong;
};

static MUST_USE struct error *try_sample(void *context, const struct sample_ctx *ctx)
{
	struct trial *trial = context;
	struct unwound truth = { .addresses = trial->addresses,
				 .places = trial->places,
				 .capacity = MAX_UNWOUND_FRAMES };

	unwind(trial->unwinder, ctx->snapshot->user, ctx->event->attr.user_regs, &ctx->tail,
	       &truth);
	if (!truth.count || truth.end != STACK_WHOLE)
		return NULL;

	struct unwound stack = truth;
	for (; truth.places[stack.count - 1].sp - truth.places[0].sp > trial->bytes; stack.count--)
		stack.end = STACK_CUT_COPY;

	size_t kept = stack.count, dropped = truth.count - kept;
	TRY(stack_joiner_run(
		&trial->joiner,
		&(struct join_site){ .task = ctx->snapshot->task, .records = &trial->records },
		&stack));
	trial->records.size = 0;
	trial->whole++;
	trial->cut += dropped > 0;
	if (stack.count == kept)
		return NULL;
	trial->joined++;
	trial->wrong += stack.count != truth.count + 1 ||
			memcmp(stack.addresses + kept + 1, truth.addresses + kept,
			       dropped * sizeof(uint64_t)) != 0;
	return NULL;
}

static MUST_USE struct error *run(struct trial *trial, const char *path)
{
	struct pipeline_options options = { .path = path, .jobs = 1 };
	SCOPED(notes) notes = { 0 };
	AUTO(pipeline) *pipeline = NULL;

	TRY(pipeline_open(&options, &notes, &pipeline));

	AUTO(unwinder) *unwinder = trial->unwinder = unwinder_new(pipeline_arch(pipeline));
	TRY_ALLOC(unwinder);
	return pipeline_run(pipeline, &(struct visitor){ .context = trial, .sample = try_sample });
}

int main(int argc, char **argv)
{
	AUTO_FREE struct trial *trial = calloc(1, sizeof(*trial));

	if (argc != 3 || !trial)
		return 2;
	trial->bytes = strtoull(argv[2], NULL, 10);

	AUTO(error) *error = run(trial, argv[1]);
	if (error)
		fprintf(stderr, "%s\n", error->text);
	else
		printf("%zu whole, %zu cut, %zu joined, %zu wrong\n", trial->whole, trial->cut,
		       trial->joined, trial->wrong);
	stack_joiner_release(&trial->joiner);
	buffer_release(&trial->records);
	return error != NULL;
}
