/* Reading a recording: the tool's pipeline, on the caller's thread. */
#include "analysis/pipeline/caveats.h"
#include "lib/boundary.h"
#include "lib/frames.h"

struct tacho_recording {
	struct opener opener;
	char *path;
	struct pipeline_options options;
	struct pipeline *pipeline;
	struct frame_namer namer;
	VEC(uint64_t) addresses;
	int (*visit)(void *context, const struct tacho_sample *sample,
		     const struct tacho_frame *frames, size_t count);
	void *context;
	bool left_early;
	struct notes notes;
	struct buffer notes_text;
};

static void tacho_recording_free(struct tacho_recording *recording)
{
	/* A child lacks the threads that the pipeline would wait for. */
	if (recording->pipeline && opener_is_here(&recording->opener))
		pipeline_free(recording->pipeline);
	frame_namer_release(&recording->namer);
	vec_release(&recording->addresses);
	notes_release(&recording->notes);
	buffer_release(&recording->notes_text);
	opener_release(&recording->opener);
	free(recording->path);
	free(recording);
}
DEFINE_AUTO(tacho_recording)

struct tacho_error *tacho_recording_open(const char *path,
					 const struct tacho_recording_options *options,
					 struct tacho_recording **out)
{
	struct tacho_recording_options accepted = { 0 };
	AUTO(tacho_recording) *recording = calloc(1, sizeof(*recording));

	TRY_PUBLIC(CHECK_GIVEN(out));
	*out = NULL;
	TRY_PUBLIC_ALLOC(recording);
	TRY_PUBLIC(options_accept(options, SIZE_THROUGH(struct tacho_recording_options, any_owner),
				  &accepted, sizeof(accepted)));
	if (accepted.fields & ~(uint64_t)TACHO_SOURCE)
		return published(error_new(ERROR_USAGE,
					   "of the fields, a recording takes only TACHO_SOURCE"));
	if (!path)
		return published(error_new(ERROR_USAGE, "a recording needs a path"));
	TRY_PUBLIC(opener_init(&recording->opener));
	TRY_PUBLIC_ALLOC(recording->path = strdup(path));
	recording->namer.with_source = accepted.fields & TACHO_SOURCE;
	recording->options = (struct pipeline_options){
		.path = recording->path,
		.stream = { .force = accepted.any_owner, .ordered = true },
		.jobs = 1,
	};
	TRY_PUBLIC(pipeline_open(&recording->options, &recording->notes, &recording->pipeline));
	*out = TAKE(recording);
	return NULL;
}

static MUST_USE struct error *visit_sample(void *context, const struct sample_ctx *ctx)
{
	static const struct stack no_stack = { 0 };
	struct tacho_recording *recording = context;
	struct frame_namer *namer = &recording->namer;
	struct read_sample read = { .event_name = ctx->event->name,
				    .attr = &ctx->event->attr,
				    .head = &ctx->sample,
				    .tail = &ctx->tail,
				    .stack = &no_stack };

	if (event_has_stacks(read.attr))
		TRY(sample_ctx_stack(ctx, &read.stack));
	namer->frames.count = 0;
	vec_for_each(entry, &read.stack->entries)
		TRY(frame_namer_add(namer, ctx->snapshot, ctx->time, *entry));
	if (!namer->frames.count)
		TRY(frame_namer_add(namer, ctx->snapshot, ctx->time,
				    (struct stack_entry){ .address = ctx->sample.ip,
							  .mode = ctx->sample.mode }));
	TRY_ALLOC(vec_reserve(&recording->addresses, read.stack->entries.count));

	struct tacho_sample sample = sample_publish(&read, recording->addresses.items);
	recording->left_early = recording->visit(recording->context, &sample, namer->frames.items,
						 namer->frames.count);
	/* Only an error ends the pipeline. This one is not passed on. */
	return recording->left_early ? error_new(ERROR_USAGE, "the caller has seen enough") : NULL;
}

struct tacho_error *
tacho_recording_read(struct tacho_recording *recording,
		     int (*visit)(void *context, const struct tacho_sample *sample,
				  const struct tacho_frame *frames, size_t count),
		     void *context)
{
	struct visitor visitor = { .context = recording,
				   .sample = visit_sample,
				   .wants_names = true };

	TRY_PUBLIC(CHECK_HANDLE(recording));
	if (!visit)
		return published(error_new(ERROR_USAGE, "reading needs a function to call"));
	if (recording->visit)
		return published(error_new(ERROR_USAGE, "%s has been read\nOpen it again.",
					   recording->path));
	recording->visit = visit;
	recording->context = context;

	AUTO(error) *error = pipeline_run(recording->pipeline, &visitor);
	if (error && !recording->left_early)
		return published(TAKE(error));
	explain_caveats(recording->pipeline, &recording->notes);
	return NULL;
}

const char *tacho_recording_notes(struct tacho_recording *recording)
{
	return recording ? notes_as_text(&recording->notes, &recording->notes_text) : "";
}

void tacho_recording_close(struct tacho_recording *recording)
{
	cleanup_tacho_recording(&recording);
}
