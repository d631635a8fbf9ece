#include "analysis/annotate/annotation.h"

#include <inttypes.h>

#include "base/sort.h"
#include "base/text.h"
#include "resolve/dso/code.h"

/* One function, from finding its code until its annotation is whole. */
struct annotation_job {
	const struct sampled_function *function;
	struct annotation *annotation;
	struct code_run code;
	bool sent; /* to the disassembler */
	VEC(struct annotated_line) instructions;
};

struct annotation_batch {
	struct annotator *annotator;
	struct notes *notes;
	VEC(struct annotation_job) jobs;
	VEC(struct annotation_job *) sent; /* by the number of their run */
	struct buffer text;
};

static void annotation_batch_release(struct annotation_batch *batch)
{
	vec_for_each(job, &batch->jobs)
		vec_release(&job->instructions);
	vec_release(&batch->jobs);
	vec_release(&batch->sent);
	buffer_release(&batch->text);
}

static void add_without_tabs(struct buffer *out, struct bytes text)
{
	enum { MNEMONIC_WIDTH = 7 };

	for (size_t i = 0; i < text.size; i++) {
		if (text.data[i] != '\t')
			buffer_char(out, (char)text.data[i]);
		else
			buffer_repeat(out, ' ',
				      out->size < MNEMONIC_WIDTH ? MNEMONIC_WIDTH - out->size : 1);
	}
}

static void add_target_name(struct annotation_batch *batch, const struct annotation_job *job,
			    uint64_t target)
{
	struct dso *dso = job->function->dso;
	struct symbol symbol = job->function->symbol;
	uint64_t offset;

	if (!dso_code_offset(dso, symbol, &job->code, target, &offset) ||
	    (offset - symbol.start >= symbol.size && !dso_symbol(dso, offset, &symbol)))
		return;
	buffer_text(&batch->text, " <");
	buffer_text(&batch->text, annotator_readable(batch->annotator, symbol.name));
	if (offset != symbol.start) {
		buffer_text(&batch->text, "+0x");
		buffer_hex(&batch->text, offset - symbol.start, 0, ' ');
	}
	buffer_char(&batch->text, '>');
}

static MUST_USE struct error *take_instruction(void *context,
					       const struct objdump_line *instruction)
{
	struct annotation_batch *batch = context;
	struct annotation_job *job = batch->sent.items[instruction->run];
	const struct code_run *code = &job->code;
	uint64_t into = instruction->address - code->address;
	struct annotated_line line = {
		.is_instruction = true,
		.address = instruction->address,
		.encoding = { code->bytes.data + into, code->bytes.size - into },
	};

	batch->text.size = 0;
	add_without_tabs(&batch->text, instruction->text);
	if (instruction->has_target) {
		add_target_name(batch, job, instruction->target);
		if (instruction->target - code->address < code->bytes.size)
			line.target = instruction->target;
	}
	add_without_tabs(&batch->text, instruction->rest);
	line.instruction = arena_text(&job->annotation->arena, buffer_as_text(&batch->text));
	if (job->instructions.count)
		vec_last(&job->instructions).encoding.size -= line.encoding.size;
	TRY_ALLOC(line.instruction && !batch->text.failed && vec_push(&job->instructions, line));
	return NULL;
}

/* Sends `first` and the later jobs for the same machine. */
static MUST_USE struct error *disassemble_alike(struct annotation_batch *batch,
						const struct annotation_job *first)
{
	AUTO_VEC(const struct code_run *) runs = { 0 };

	batch->sent.count = 0;
	vec_for_each(job, &batch->jobs) {
		if (job->sent || runs.count == MOST_CODE_SECTIONS ||
		    job->code.machine != first->code.machine ||
		    job->code.is_64_bit != first->code.is_64_bit)
			continue;
		job->sent = true;
		TRY_ALLOC(vec_push(&runs, &job->code) && vec_push(&batch->sent, job));
	}
	return disassemble(&batch->annotator->disassembler, runs.items, runs.count,
			   take_instruction, batch);
}

static struct annotated_line *instruction_at(const struct annotation_job *job, uint64_t address)
{
	struct annotated_line *lines = job->instructions.items;
	size_t before = count_up_to(lines, job->instructions.count, sizeof(*lines), address);

	return &lines[before ? before - 1 : 0];
}

static void spread_hits(const struct annotation_job *job, struct notes *notes)
{
	const struct sampled_function *function = job->function;
	uint64_t astray = 0;

	for (const struct code_hit *hit = function->hits;
	     hit < function->hits + function->hit_count; hit++) {
		uint64_t address = job->code.address + (hit->offset - function->symbol.start);
		struct annotated_line *line = instruction_at(job, address);

		weight_add(&line->weight, hit->weight);
		astray += line->address == address ? 0 : hit->weight.samples;
	}
	if (astray)
		notes_add(
			notes,
			"in %s, samples fall inside an instruction, and are shown on it: %" PRIu64
			"\n"
			"The code was patched while it ran, or has data in it that misled the disassembler.",
			job->annotation->name, astray);
}

/* The names of sampled addresses come from the recording, and their neighbours' from the file. */
static bool same_name(const char *a, const char *b)
{
	return a == b || (a && b && text_equal(a, b));
}

static bool same_line(const struct source_line *a, const struct source_line *b)
{
	return a->number == b->number && same_name(a->inlined, b->inlined) &&
	       same_name(a->file, b->file);
}

static MUST_USE struct error *interleave_source(struct annotator *annotator,
						struct annotation_job *job)
{
	const struct sampled_function *function = job->function;
	struct annotation *annotation = job->annotation;
	struct source_line current = { 0 };
	size_t heading = SIZE_MAX;

	vec_for_each(line, &job->instructions) {
		struct source_line source = annotator_locate(
			annotator, function->dso,
			function->symbol.start + (line->address - job->code.address));

		if (!same_line(&source, &current)) {
			current = source;
			TRY(annotator_read_source(annotator, function->dso, &current));
			heading = annotator->no_source ? SIZE_MAX : annotation->lines.count;
			TRY_ALLOC(annotator->no_source ||
				  vec_push(&annotation->lines,
					   (struct annotated_line){ .source = current,
								    .address = line->address }));
		}
		line->source = current;
		if (heading != SIZE_MAX)
			weight_add(&annotation->lines.items[heading].weight, line->weight);
		TRY_ALLOC(vec_push(&annotation->lines, *line));
	}
	return NULL;
}

static int heaviest_first(const void *first, const void *second)
{
	const struct hot_spot *a = first, *b = second;

	return weight_compare(b->weight, a->weight) ?: COMPARE(a->line, b->line);
}

struct error *annotation_find_spots(struct annotation *annotation)
{
	const struct annotated_line *lines = annotation->lines.items;
	SCOPED(keyset) keys = { 0 };

	annotation->spots.count = 0;
	for (size_t i = 0; i < annotation->lines.count; i++) {
		if (!lines[i].is_instruction || !lines[i].weight.samples)
			continue;

		uint32_t number = source_line_number(&keys, &lines[i].source, lines[i].address);
		TRY_ALLOC(number != KEY_NONE &&
			  (number < annotation->spots.count ||
			   vec_push(&annotation->spots, (struct hot_spot){ .line = i })));

		struct hot_spot *spot = &annotation->spots.items[number];
		weight_add(&spot->weight, lines[i].weight);
		if (lines[i].weight.period > lines[spot->line].weight.period)
			spot->line = i;
	}
	vec_sort(&annotation->spots, heaviest_first);
	return NULL;
}

static MUST_USE struct error *add_job(struct annotation_batch *batch,
				      const struct sampled_function *function,
				      struct annotation *out)
{
	struct annotation_job job = { .function = function, .annotation = out };

	out->name = annotator_readable(batch->annotator, function->symbol.name);
	for (size_t i = 0; i < function->hit_count; i++)
		weight_add(&out->total, function->hits[i].weight);
	out->refusal =
		dso_code(function->dso, function->symbol, &out->arena, batch->notes, &job.code);
	TRY_ALLOC(out->refusal || vec_push(&batch->jobs, job));
	return NULL;
}

static MUST_USE struct error *finish_job(struct annotation_batch *batch, struct annotation_job *job)
{
	if (!job->instructions.count) {
		job->annotation->refusal =
			error_new(ERROR_SYSTEM, "The disassembler gave no instructions for it.");
		return NULL;
	}
	spread_hits(job, batch->notes);
	TRY(interleave_source(batch->annotator, job));
	vec_release(&job->instructions);
	return annotation_find_spots(job->annotation);
}

struct error *annotations_make(struct annotator *annotator,
			       const struct sampled_function *functions, size_t count,
			       struct notes *notes, struct annotation *out)
{
	SCOPED(annotation_batch) batch = { .annotator = annotator, .notes = notes };

	for (size_t i = 0; i < count; i++)
		TRY(add_job(&batch, &functions[i], &out[i]));
	vec_for_each(job, &batch.jobs) {
		if (!job->sent)
			TRY(disassemble_alike(&batch, job));
		TRY(finish_job(&batch, job));
	}
	return NULL;
}

void annotation_release(struct annotation *annotation)
{
	error_free(annotation->refusal);
	vec_release(&annotation->lines);
	vec_release(&annotation->spots);
	arena_release(&annotation->arena);
	*annotation = (struct annotation){ 0 };
}
