#include "resolve/probe/call_exits.h"

#include "abi/calls.h"
#include "arch/instruction.h"
#include "object/elf/plt.h"
#include "object/elf/symbols.h"
#include "resolve/go/table.h"
#include "resolve/probe/returns.h"

/* A callee's probes slow its other callers too, and each takes descriptors for every thread. */
enum { MOST_CALLEE_POINTS = 32 };

struct exit_walk {
	struct call_points *points;
	struct program_files *files;
	size_t room; /* for more points in callees */
};

struct error *call_points_add(struct call_points *points, const struct probe_file *file,
			      const struct probe_site *site, unsigned roles)
{
	struct call_point *point = map_find_or_put(
		&points->list, MAP_KEY((uintptr_t)file, site->offset),
		(struct call_point){
			.file = file, .offset = site->offset, .semaphore = site->semaphore });

	TRY_ALLOC(point);
	point->roles |= roles;
	return NULL;
}

static MUST_USE struct error *add_address(struct exit_walk *walk, const struct probe_file *file,
					  uint64_t address, unsigned roles)
{
	struct probe_site site = { 0 };

	return probe_file_code_offset(file, address, &site.offset)
		       ? call_points_add(walk->points, file, &site, roles)
		       : NULL;
}

static struct decoded_instruction decode_at(const struct probe_file *file, uint64_t address)
{
	struct decoded_instruction instruction;

	instruction_decode(arch_of_host(), elf_file_loaded_at(file->elf, address), &instruction);
	return instruction;
}

/* The decoder has some tail calls for returns too. */
static bool is_return(const struct probe_file *file, uint64_t address)
{
	enum { ARM64_RET = 0xd65f, RET = 0xc3, RET_AND_POP = 0xc2, BND = 0xf2, REP = 0xf3 };
	struct cursor in = elf_file_cursor(file->elf, elf_file_loaded_at(file->elf, address));

	if (arch_of_host() == ARCH_ARM64)
		return cursor_u32(&in) >> 16 == ARM64_RET;

	uint8_t opcode = cursor_u8(&in);
	if (opcode == BND || opcode == REP)
		opcode = cursor_u8(&in);
	return opcode == RET || opcode == RET_AND_POP;
}

/* The stack pointer must be as at the return, and a Go function's site may be past its frame. */
static uint64_t before_frame(const struct probe_file *file, uint64_t site)
{
	const struct go_table *table = dso_go_table(file->dso);
	struct go_function function;

	if (!table || !go_function_at(table, site, &function) ||
	    go_frame_size(table, &function, site) <= 0)
		return site;

	uint64_t at = function.start;
	for (unsigned length; (length = decode_at(file, at).length) && at + length < site;)
		at += length;
	return at;
}

/* A loop can begin with a function's first instruction, and its turns are no calls. */
static MUST_USE struct error *add_loops(struct exit_walk *walk, const struct probe_file *file,
					const struct probe_site *entry, unsigned roles)
{
	struct decoded_instruction instruction = { .length = 1 };
	struct symbol symbol;

	if (!dso_symbol(file->dso, entry->offset, &symbol) || symbol.start != entry->offset)
		return NULL;
	for (uint64_t at = 0; at < symbol.size && instruction.length; at += instruction.length) {
		instruction = decode_at(file, entry->address + at);
		if ((instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH) &&
		    instruction.distance == -(int64_t)at && !walk->points->is_go)
			TRY(add_address(walk, file, entry->address + at, roles | CALL_LOOPS));
	}
	return NULL;
}

static MUST_USE struct error *add_exits(struct exit_walk *walk, const struct probe_file *file,
					const struct probe_sites *exits, unsigned roles);

static MUST_USE struct error *follow_to(struct exit_walk *walk, const struct probe_file *file,
					uint64_t address, bool *followed)
{
	struct probe_site entry = { .address = address, .kind = SITE_ENTRY, .name = "" };
	const struct probe_sites entries = { .list = { .items = &entry, .count = 1 } };
	SCOPED(probe_sites) exits = { 0 };

	*followed = false;
	if (!probe_file_code_offset(file, address, &entry.offset))
		return NULL;

	const struct call_point *known =
		map_find(&walk->points->list, MAP_KEY((uintptr_t)file, entry.offset));
	if ((*followed = known && known->roles & CALL_ENTERS))
		return NULL;

	AUTO(error) *uncertain = probe_returns_find(file, &entries, &exits);
	TRY_ALLOC(!uncertain || uncertain->kind != ERROR_NO_MEMORY);
	if (uncertain || exits.list.count >= walk->room)
		return NULL;
	*followed = true;
	walk->room -= exits.list.count + 1;
	TRY(call_points_add(walk->points, file, &entry, CALL_IN_CALLEE | CALL_ENTERS));
	TRY(add_loops(walk, file, &entry, CALL_IN_CALLEE));
	return add_exits(walk, file, &exits, CALL_IN_CALLEE);
}

struct definitions {
	const char *name;
	size_t length;
	VEC(uint64_t) addresses; /* one for each version, and some twice */
	bool is_indirect, no_memory;
};

DEFINE_RELEASE(definitions, vec, addresses)

static void try_definition(void *context, const struct probe_function *function)
{
	struct definitions *found = context;

	if (strcspn(function->name, "@") != found->length ||
	    memcmp(function->name, found->name, found->length) != 0)
		return;
	found->is_indirect |= function->is_indirect;
	found->no_memory |= !vec_push(&found->addresses, function->address);
}

/* The name may end in "@plt". The first file that defines it has it, as for the loader. */
static MUST_USE struct error *follow_name(struct exit_walk *walk, const char *name, bool *followed)
{
	SCOPED(definitions) found = { .name = name, .length = strcspn(name, "@") };
	const struct probe_file *file = NULL;

	vec_for_each(known, &walk->files->known.list) {
		AUTO(error) *unread = program_files_open(walk->files, known->path, &file);

		if (!unread)
			probe_functions_visit(file, try_definition, &found);
		TRY_ALLOC(!found.no_memory && (!unread || unread->kind != ERROR_NO_MEMORY));
		if (found.addresses.count)
			break;
	}
	*followed = found.addresses.count && !found.is_indirect;
	vec_for_each(address, &found.addresses)
		if (*followed)
			TRY(follow_to(walk, file, *address, followed));
	return NULL;
}

static MUST_USE struct error *follow_jump(struct exit_walk *walk, const struct probe_file *file,
					  uint64_t target, bool *followed)
{
	struct symbol symbol;
	uint64_t offset;

	if (!plt_section_at(file->elf, target))
		return follow_to(walk, file, target, followed);
	if (!elf_file_offset_of(file->elf, target, &offset) ||
	    !dso_symbol(file->dso, offset, &symbol))
		return NULL;
	return follow_name(walk, symbol.name, followed);
}

/* For x86-64's "jmp *N(%rip)": the address that it reads, if only the loader writes there; or 0. */
static uint64_t slot_of_jump(const struct probe_file *file, uint64_t address)
{
	enum { JUMP_BY_RIP = 0x25ff, LENGTH = 6 };
	struct cursor in = elf_file_cursor(file->elf, elf_file_loaded_at(file->elf, address));
	struct elf_section got = elf_file_section(file->elf, ".got");

	if (arch_of_host() != ARCH_X86_64 || cursor_u16(&in) != JUMP_BY_RIP)
		return 0;

	uint64_t slot = address + LENGTH + (uint64_t)(int32_t)cursor_u32(&in);
	return slot - got.address < got.bytes.size ? slot : 0;
}

/* Rust and -fno-plt jump through the GOT, and the slot's relocation says where to. */
static MUST_USE struct error *follow_slot(struct exit_walk *walk, const struct probe_file *file,
					  uint64_t slot, bool *followed)
{
	struct elf_symbols symbols =
		elf_symbols_at(file->elf, elf_file_find_section(file->elf, ".dynsym"));
	struct cursor in =
		elf_file_cursor(file->elf, elf_file_section(file->elf, ".rela.dyn").bytes);

	while (slot && cursor_left(&in) >= sizeof(Elf64_Rela)) {
		uint64_t place = cursor_u64(&in), info = cursor_u64(&in), addend = cursor_u64(&in);

		if (place != slot)
			continue;
		if (ELF64_R_TYPE(info) == R_X86_64_RELATIVE)
			return follow_to(walk, file, addend, followed);

		const char *name = elf_symbols_get(&symbols, ELF64_R_SYM(info)).name;
		if (ELF64_R_TYPE(info) == R_X86_64_GLOB_DAT && name)
			return follow_name(walk, name, followed);
	}
	return NULL;
}

static MUST_USE struct error *add_exits(struct exit_walk *walk, const struct probe_file *file,
					const struct probe_sites *exits, unsigned roles)
{
	vec_for_each(exit, &exits->list) {
		struct decoded_instruction instruction = decode_at(file, exit->address);
		bool followed = false;

		if ((instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH) &&
		    !walk->points->is_go)
			TRY(follow_jump(walk, file, exit->address + (uint64_t)instruction.distance,
					&followed));
		else
			TRY(follow_slot(walk, file, slot_of_jump(file, exit->address), &followed));
		TRY(call_points_add(walk->points, file, exit,
				    roles | (is_return(file, exit->address) ? CALL_RETURNS
					     : followed			    ? CALL_JUMPS
									    : CALL_LEAVES)));
	}
	return NULL;
}

struct error *call_points_add_functions(struct call_points *points, struct program_files *files,
					const struct probe_file *file,
					const struct probe_sites *entries)
{
	struct exit_walk walk = { .points = points, .files = files, .room = MOST_CALLEE_POINTS };
	const struct go_table *table = dso_go_table(file->dso);
	SCOPED(probe_sites) exits = { 0 };

	TRY(probe_returns_find(file, entries, &exits));
	if (!exits.list.count)
		return error_new(ERROR_NOT_FOUND, "the function never returns");
	vec_for_each(entry, &entries->list) {
		if (entry->kind != SITE_ENTRY)
			continue;
		points->is_go |=
			table && go_function_at(table, entry->address, &(struct go_function){ 0 });
		TRY(add_address(&walk, file, before_frame(file, entry->address), CALL_ENTERS));
		TRY(add_loops(&walk, file, entry, 0));
	}
	return add_exits(&walk, file, &exits, 0);
}
