/*
 * A recording's lines, spelled by all workers. The one whose turn it is only copies the calls of
 * its slice, and spells them while the next has its turn. The rarer entries are spelled in turn.
 */
#include "view/trace/trace.h"

struct put_off_line {
	struct call_line line;
	size_t after; /* so many bytes of `spelled_in_turn` come before it */
};

struct batch {
	VEC(struct put_off_line) lines;
	struct arena texts; /* of their calls */
	struct buffer spelled_in_turn;
	struct trace_printer printer; /* only for the lines that were put off */
} PER_WORKER;

struct batches {
	struct trace_printer *printer;
	struct batch *of_worker;
	unsigned workers;
};

static void batches_release(struct batches *batches)
{
	for (unsigned i = 0; i < batches->workers; i++) {
		struct batch *batch = &batches->of_worker[i];

		vec_release(&batch->lines);
		arena_release(&batch->texts);
		buffer_release(&batch->spelled_in_turn);
		trace_printer_release(&batch->printer);
	}
	free(batches->of_worker);
}

/* Field by field: a copy of the whole would wait for the narrow stores that have just made it. */
static inline void copy_numbers(struct syscall_call *to, const struct syscall_call *call)
{
	to->syscall = call->syscall;
	to->number = (int32_t)call->number;
	to->result = call->result;
	memcpy(to->arguments, call->arguments, sizeof(to->arguments));
	memset(to->texts, 0, sizeof(to->texts));
	to->abi = call->abi;
	to->has_arguments = to->has_result = true;
	to->swapped = call->swapped;
}

/* The thread's next call overwrites those that it has lent. */
static MUST_USE struct error *copy_texts(struct syscall_call *to, const struct syscall_call *call,
					 struct arena *arena)
{
	for (size_t i = 0; i < COUNT_OF(call->texts); i++) {
		const struct call_text *text = call->texts[i];

		if (!text)
			continue;

		struct call_text *copy = arena_alloc(arena, sizeof(*copy) + text->bytes.size);
		TRY_ALLOC(copy);
		copy->bytes = (struct buffer){ .data = memcpy(copy + 1, text->bytes.data,
							      text->bytes.size),
					       .size = text->bytes.size };
		copy->is_cut = text->is_cut;
		to->texts[i] = copy;
	}
	return NULL;
}

static __attribute__((noinline)) MUST_USE struct error *
spell_in_turn(struct trace_printer *printer, const struct tracer_entry *entry, struct batch *batch)
{
	TRY(trace_printer_spell(printer, entry));
	buffer_add(&batch->spelled_in_turn, printer->out.data, printer->out.size);
	printer->out.size = 0;
	TRY_ALLOC(!printer->out.failed && !batch->spelled_in_turn.failed);
	return NULL;
}

static MUST_USE struct error *take_entry(void *context, const struct tracer_entry *entry)
{
	struct batches *batches = context;
	struct trace_printer *printer = batches->printer;
	struct batch *batch = &batches->of_worker[printer->tracer->reader.worker_in_turn];
	const struct calling_thread *thread = entry->thread;

	if (UNLIKELY(entry->kind != ENTRY_CALL || entry->event->stack || call_error(&thread->call)))
		return spell_in_turn(printer, entry, batch);
	TRY_ALLOC(vec_reserve(&batch->lines, 1));

	struct put_off_line *put_off = &batch->lines.items[batch->lines.count++];
	struct call_line *line = &put_off->line;

	put_off->after = batch->spelled_in_turn.size;
	copy_numbers(&line->call, &thread->call);
	line->time = trace_printer_time(printer, entry);
	line->duration = entry->duration;
	line->cpu = tracer_entry_cpu(entry);
	line->tid = thread->base.task.tid;
	memcpy(line->name, thread->name, sizeof(line->name));
	line->has_texts = thread->texts;
	return line->has_texts ? copy_texts(&line->call, &thread->call, &batch->texts) : NULL;
}

static inline void catch_up(struct batch *batch, size_t *done, size_t end)
{
	if (UNLIKELY(*done < end))
		buffer_add(&batch->printer.out, batch->spelled_in_turn.data + *done, end - *done);
	*done = end;
}

static MUST_USE struct error *spell_batch(void *context, unsigned worker)
{
	struct batch *batch = &((struct batches *)context)->of_worker[worker];
	size_t done = 0;

	vec_for_each(put_off, &batch->lines) {
		catch_up(batch, &done, put_off->after);
		trace_printer_spell_call(&batch->printer, &put_off->line);
	}
	catch_up(batch, &done, batch->spelled_in_turn.size);
	batch->lines.count = batch->spelled_in_turn.size = 0;
	arena_release(&batch->texts);
	return NULL;
}

static MUST_USE struct error *write_batch(void *context, unsigned worker)
{
	return trace_printer_flush(&((struct batches *)context)->of_worker[worker].printer);
}

struct error *trace_printer_read_lines(struct trace_printer *printer, struct tracer *tracer,
				       struct pipeline *pipeline)
{
	const struct pool *pool = pipeline_pool(pipeline);
	SCOPED(batches) batches = { .printer = printer };
	struct slice_output output = { .context = &batches,
				       .spell = spell_batch,
				       .write = write_batch };

	TRY_ALLOC(batches.of_worker = pool_worker_array(pool, sizeof(*batches.of_worker)));
	batches.workers = pool_workers(pool);
	for (unsigned i = 0; i < batches.workers; i++)
		batches.of_worker[i].printer = (struct trace_printer){ .style = printer->style,
								       .fd = printer->fd,
								       .name = printer->name };
	tracer->context = &batches;
	tracer->listen = take_entry;
	tracer->reader.output = &output;

	struct error *error = tracer_read(tracer, pipeline);
	tracer->context = printer;
	tracer->listen = trace_printer_add_line;
	tracer->reader.output = NULL;
	return error;
}
