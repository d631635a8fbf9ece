#include "view/script/instructions.h"

#include "view/script/fields.h"

/* More than any instruction has, so that the start of the next one tells its length. */
enum { BYTES_READ = 16 };

struct error *sampled_instructions_ask(struct sampled_instructions *instructions,
				       struct dso_offset code)
{
	uint64_t key[] = { (uintptr_t)code.dso, code.offset };
	bool is_new;
	struct sampled_instruction *instruction = map_add(&instructions->all, key, &is_new);

	TRY_ALLOC(instruction);
	if (!is_new || !code.dso)
		return NULL;

	struct symbol extent = { .start = code.offset, .size = BYTES_READ, .name = "" };
	AUTO(error) *refusal = dso_code(code.dso, extent, &instructions->arena,
					&instructions->notes, &instruction->code);
	if (refusal) {
		instruction->code = (struct code_run){ 0 };
		notes_add(&instructions->notes, "instructions of %s are unknown\n%s",
			  dso_short_name(code.dso), refusal->text);
	}
	return NULL;
}

struct instruction_batch {
	struct arena *arena;
	VEC(const struct code_run *) runs;
	VEC(struct sampled_instruction *) owners;
};

static void instruction_batch_release(struct instruction_batch *batch)
{
	vec_release(&batch->runs);
	vec_release(&batch->owners);
}

static MUST_USE struct error *take_line(void *context, const struct objdump_line *line)
{
	struct instruction_batch *batch = context;
	struct sampled_instruction *instruction = batch->owners.items[line->run];

	/* The run ends where its second instruction begins. */
	if (line->address != instruction->code.address) {
		instruction->code.bytes.size = line->address - instruction->code.address;
		return NULL;
	}

	char *text = arena_format(batch->arena, "%.*s%.*s", (int)line->text.size,
				  (const char *)line->text.data, (int)line->rest.size,
				  line->rest.size ? (const char *)line->rest.data : "");
	TRY_ALLOC(instruction->text = text);
	while ((text = strchr(text, '\t')))
		*text = ' ';
	return NULL;
}

static bool has_room_for(const struct instruction_batch *batch, const struct code_run *code)
{
	return !batch->runs.count || (batch->runs.count < MOST_CODE_SECTIONS &&
				      batch->runs.items[0]->machine == code->machine &&
				      batch->runs.items[0]->is_64_bit == code->is_64_bit);
}

static MUST_USE struct error *decode_batch(struct sampled_instructions *instructions)
{
	SCOPED(instruction_batch) batch = { .arena = &instructions->arena };

	for (; instructions->decoded < instructions->all.count; instructions->decoded++) {
		struct sampled_instruction *next = &instructions->all.items[instructions->decoded];

		if (!next->code.bytes.size)
			continue;
		if (!has_room_for(&batch, &next->code))
			break;
		TRY_ALLOC(vec_push(&batch.runs, &next->code) && vec_push(&batch.owners, next));
	}
	return batch.runs.count ? disassemble(&(struct disassembler){ 0 }, batch.runs.items,
					      batch.runs.count, take_line, &batch)
				: NULL;
}

struct error *sampled_instructions_decode(struct sampled_instructions *instructions)
{
	while (instructions->decoded < instructions->all.count)
		TRY(decode_batch(instructions));
	return NULL;
}

void sampled_instructions_spell(const struct sampled_instructions *instructions,
				struct dso_offset code, uint32_t fields, struct buffer *out)
{
	uint64_t key[] = { (uintptr_t)code.dso, code.offset };
	const struct sampled_instruction *instruction = map_find(&instructions->all, key);
	bool is_known = instruction && instruction->text;
	struct bytes bytes = is_known ? instruction->code.bytes : (struct bytes){ 0 };

	if (fields & FIELD_INSNLEN) {
		buffer_text(out, " ilen: ");
		buffer_decimal(out, bytes.size, 0, ' ');
	}
	if (fields & FIELD_INSN && is_known) {
		buffer_text(out, " insn:");
		for (size_t i = 0; i < bytes.size; i++) {
			buffer_char(out, ' ');
			buffer_hex(out, bytes.data[i], 2, '0');
		}
	}
	if (fields & FIELD_DISASM) {
		buffer_text(out, "\t\t");
		buffer_printable_text(out, is_known ? instruction->text : "[unknown]");
	}
}

void sampled_instructions_release(struct sampled_instructions *instructions)
{
	map_release(&instructions->all);
	arena_release(&instructions->arena);
	notes_release(&instructions->notes);
}
