/* Unwinds each copy of a stack, and stores the call chain in its place. */
#include "analysis/pipeline/caveats.h"
#include "record/inject/passes.h"
#include "record/inject/sample_edit.h"
#include "record/unwind/round_unwinder.h"

#define STACK_FIELDS (SAMPLE_REGS_USER | SAMPLE_STACK_USER)

struct chain_pass {
	struct textset chains; /* each as a sample stores it */
	MAP(uint32_t) chain_of_sample;
	VEC(uint64_t) addresses;
	struct buffer chain, rest;
};

static void chain_pass_release(struct chain_pass *chains)
{
	textset_release(&chains->chains);
	map_release(&chains->chain_of_sample);
	vec_release(&chains->addresses);
	buffer_release(&chains->chain);
	buffer_release(&chains->rest);
}

static bool has_stack_copies(const struct event_attr *attr)
{
	uint64_t needed = STACK_FIELDS | SAMPLE_CALLCHAIN;

	return (attr->sample_type & needed) == needed;
}

#define KEY_OF(sample) MAP_KEY((sample).time, (uint32_t)(sample).tid, (sample).ip, (sample).id)

/* Of a sample without its copy of the stack, all but the call chain. */
static size_t room_for_frames(struct chain_pass *chains, const struct sample_ctx *ctx)
{
	struct split_sample sample = { .record = &ctx->record,
				       .layout = &ctx->event->layout,
				       .tail = ctx->tail };
	size_t marks = (1 + STACK_END_KINDS) * sizeof(uint64_t);

	chains->rest.size = 0;
	split_sample_copy(&sample, ctx->record.body.at, STACK_FIELDS, &chains->rest);
	return (RECORD_MAX_SIZE -
		MIN(RECORD_MAX_SIZE, RECORD_HEADER_SIZE + chains->rest.size + marks)) /
	       sizeof(uint64_t);
}

static MUST_USE struct error *unwind_sample(void *context, const struct sample_ctx *ctx)
{
	struct chain_pass *chains = context;
	const struct stack *stack;

	if (!has_stack_copies(&ctx->event->attr))
		return NULL;
	TRY(sample_ctx_stack(ctx, &stack));
	chains->addresses.count = chains->chain.size = 0;
	vec_for_each(entry, &stack->entries)
		TRY_ALLOC(entry->mode != MODE_USER || vec_push(&chains->addresses, entry->address));

	size_t count = MIN(chains->addresses.count, room_for_frames(chains, ctx));
	callchain_write(&chains->chain, ctx->tail.callchain,
			&(struct unwound){ .addresses = chains->addresses.items,
					   .count = count,
					   .end = count < chains->addresses.count ? STACK_CUT_DEPTH
										  : stack->end });
	TRY_ALLOC(!chains->chain.failed && !chains->rest.failed);

	uint32_t chain = textset_add(&chains->chains, chains->chain.data, chains->chain.size);
	TRY_ALLOC(chain != KEY_NONE &&
		  map_put(&chains->chain_of_sample, KEY_OF(ctx->sample), chain));
	return NULL;
}

static void edit_attr(struct event_attr *attr)
{
	if (!has_stack_copies(attr))
		return;
	attr_drop_fields(attr, STACK_FIELDS);
	attr->flags &= ~ATTR_EXCLUDE_CALLCHAIN_USER;
}

static MUST_USE struct error *edit(void *context, const struct recorded_event *event,
				   const struct record *record, struct buffer *out)
{
	const struct chain_pass *chains = context;
	struct split_sample sample;

	if (record->type != RECORD_SAMPLE || !has_stack_copies(&event->attr)) {
		compose_record(out, record);
		return NULL;
	}
	TRY(split_sample_read(event, record, &sample));

	/* A sample that adds nothing to its group's counts is never visited, and keeps its own. */
	const uint32_t *chain = map_find(&chains->chain_of_sample, KEY_OF(sample.head));
	const uint8_t *count = sample.tail.callchain.at - sizeof(uint64_t);
	size_t start = record_begin(out, RECORD_SAMPLE, record->misc);
	buffer_add(out, record->body.at, (size_t)(count - record->body.at));
	if (chain)
		buffer_add(out, textset_text(&chains->chains, *chain),
			   chains->chains.texts.items[*chain].length);
	split_sample_copy(&sample, chain ? sample.tail.callchain.end : count, STACK_FIELDS, out);
	record_end(out, start);
	return NULL;
}

struct error *chain_pass_run(const struct pass *pass)
{
	const struct recording *recording = pipeline_recording(pass->pipeline);
	SCOPED(chain_pass) chains = { 0 };

	vec_for_each(event, &recording->events)
		if (has_stack_copies(&event->attr) && !(event->attr.sample_type & SAMPLE_TIME))
			return error_new(ERROR_UNSUPPORTED,
					 "the samples of %s have no times to tell them apart by\n"
					 "Record without --no-timestamp.",
					 event->name);
	TRY(pipeline_run(pass->pipeline,
			 &(struct visitor){ .context = &chains, .sample = unwind_sample }));
	/* What cut a stack short now, does so for good. */
	if (chains.chain_of_sample.count)
		explain_caveats(pass->pipeline, pass->request.notes);
	if (pass->verbose)
		notes_add(pass->request.notes, "stacks unwound: %zu", chains.chain_of_sample.count);
	return pass_copy(pass, &(struct record_editor){
				       .context = &chains, .edit = edit, .edit_attr = edit_attr });
}
