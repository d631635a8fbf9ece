#include "resolve/probe/returns.h"

#include <inttypes.h>

#include "arch/instruction.h"
#include "arch/registers.h"

enum { MOST_PARTS = 16 };

struct function_part {
	uint64_t start, end;
};

struct exit_search {
	const struct probe_file *file;
	const struct probe_site *entry;
	bool is_x86;
	struct function_part
		parts[MOST_PARTS]; /* the function, and what was split off it as cold */
	size_t part_count;
	struct probe_sites *out;
};

static RETURNS_ERROR struct error *uncertain(const struct exit_search *search, const char *what,
					     uint64_t address)
{
	return error_new(ERROR_UNSUPPORTED,
			 "cannot find every return of %s: %s at %#" PRIx64 "\n"
			 "Probe its entry, or a line of its caller.",
			 search->entry->name, what, address);
}

static bool symbol_at(const struct probe_file *file, uint64_t address, struct symbol *out)
{
	uint64_t offset;

	return elf_file_offset_of(file->elf, address, &offset) &&
	       dso_symbol(file->dso, offset, out);
}

static bool is_known(const struct exit_search *search, uint64_t address)
{
	for (size_t i = 0; i < search->part_count; i++)
		if (address >= search->parts[i].start && address < search->parts[i].end)
			return true;
	return false;
}

static MUST_USE struct error *add_part(struct exit_search *search, uint64_t address)
{
	struct function_part part = { 0 };
	struct symbol symbol;
	struct cfi_row row;

	if (dso_find_cfi(search->file->dso, address, &row) && !row.signal_frame) {
		part = (struct function_part){ row.start, row.end };
	} else if (symbol_at(search->file, address, &symbol) && !symbol.is_label) {
		part.start = dso_link_address(search->file->dso, symbol.start);
		part.end = part.start + symbol.size;
	}
	if (part.start >= part.end || search->part_count == MOST_PARTS)
		return uncertain(search, "code of unknown extent", address);
	search->parts[search->part_count++] = part;
	return NULL;
}

/* A jump that is taken with the function's frame on the stack is no tail call. */
static bool has_frame(const struct exit_search *search, uint64_t address)
{
	const struct frame_layout *layout = frame_layout_of(arch_of_host(), false);
	struct cfi_row row;

	return dso_find_cfi(search->file->dso, address, &row) &&
	       (row.cfa.how != CFI_IS_REGISTER || row.cfa.number != layout->sp ||
		row.cfa.offset != (search->is_x86 ? layout->word_size : 0));
}

/* x86 jumps through a table of addresses, or adds the table's address to an entry just before. */
static bool is_switch(const struct exit_search *search, const uint8_t *jump, size_t bytes_before)
{
	enum {
		NOTRACK = 0x3e,
		JUMP = 0xff,
		INDEXED = 0x24,
		REX_W = 0x48,
		ADD = 0x01,
		ADD_LENGTH = 3
	};

	if (!search->is_x86 || dso_go_table(search->file->dso))
		return true; /* Arm's tail calls go through x16 or x17, and decode as returns */

	const uint8_t *opcode = jump + (jump[0] != JUMP);
	return jump[0] == NOTRACK || (opcode[1] == INDEXED && (opcode[2] & 7) == 5) ||
	       (bytes_before >= ADD_LENGTH && (jump[-3] & 0xf8) == REX_W && jump[-2] == ADD);
}

static MUST_USE struct error *add_exit(struct exit_search *search, uint64_t address)
{
	struct probe_site site = { .address = address,
				   .kind = SITE_RETURN,
				   .name = search->entry->name };

	TRY_ALLOC(probe_sites_add(search->out, search->file, site));
	return NULL;
}

static MUST_USE struct error *follow_jump(struct exit_search *search, uint64_t at,
					  const struct decoded_instruction *jump)
{
	uint64_t target = at + (uint64_t)jump->distance;
	struct symbol symbol;

	if (is_known(search, target))
		return NULL;
	if (has_frame(search, at) ||
	    (symbol_at(search->file, target, &symbol) && strstr(symbol.name, ".cold")))
		return add_part(search, target);
	return jump->flow == FLOW_JUMP ? add_exit(search, at)
				       : uncertain(search, "a conditional tail call", at);
}

/* The traps that compilers put after calls that never return: int3, hlt and ud2. */
static unsigned trap_length(struct bytes code)
{
	if (code.data[0] == 0xcc || code.data[0] == 0xf4)
		return 1;
	return code.size >= 2 && code.data[0] == 0x0f && code.data[1] == 0x0b ? 2 : 0;
}

static MUST_USE struct error *sweep(struct exit_search *search, struct function_part part)
{
	struct bytes code = elf_file_loaded_at(search->file->elf, part.start);
	struct decoded_instruction instruction;

	if (code.size < part.end - part.start)
		return uncertain(search, "code that is not in the file", part.start);
	for (uint64_t at = part.start; at < part.end; at += instruction.length) {
		struct bytes rest = { code.data + (at - part.start), part.end - at };

		instruction_decode(arch_of_host(), rest, &instruction);
		if (!instruction.length && search->is_x86)
			instruction.length = trap_length(rest);
		if (!instruction.length)
			return uncertain(search, "an unknown instruction", at);
		if (instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH)
			TRY(follow_jump(search, at, &instruction));
		else if (instruction.flow == FLOW_RETURN ||
			 (instruction.flow == FLOW_COMPUTED && !has_frame(search, at) &&
			  !is_switch(search, rest.data, at - part.start)))
			TRY(add_exit(search, at));
	}
	return NULL;
}

struct error *probe_returns_find(const struct probe_file *file, const struct probe_sites *entries,
				 struct probe_sites *out)
{
	uint16_t machine = elf_file_facts(file->elf)->machine;

	if (machine != (arch_of_host() == ARCH_ARM64 ? EM_AARCH64 : EM_X86_64))
		return error_new(ERROR_UNSUPPORTED,
				 "%s: returns are found only in this machine's 64-bit code",
				 file->path);
	vec_for_each(entry, &entries->list) {
		struct exit_search search = {
			.file = file, .entry = entry, .is_x86 = machine == EM_X86_64, .out = out
		};

		if (entry->kind != SITE_ENTRY)
			continue;
		TRY(add_part(&search, entry->address));
		for (size_t i = 0; i < search.part_count; i++)
			TRY(sweep(&search, search.parts[i]));
	}
	probe_sites_finish(out);
	return NULL;
}
