#include "arch/lookahead.h"

#include "arch/instruction.h"

enum { MOST_INSTRUCTIONS = 8192, MOST_JUMPS = 128, MOST_FORKS = 16, LARGEST_FRAME = 1 << 24 };

/* In terms of the registers as they were at the start: base + offset, or the word stored there. */
struct traced_value {
	int32_t offset;
	uint8_t base; /* UNTRACKED if the value is unknown */
	bool is_loaded;
};

struct code_path {
	uint64_t address;
	struct traced_value values[UNTRACKED];
	/* The first store of each register: a later one is of something else that it came to hold.
	 */
	struct {
		struct traced_value place, value;
	} saved[UNTRACKED];
	struct traced_value highest_call; /* the stack pointer, at a call */
};

struct path_search {
	const struct code_reader *reader;
	struct code_path path, forks[MOST_FORKS];
	uint64_t jumps[MOST_JUMPS]; /* those passed: a path that comes to one again is a loop */
	unsigned fork_count, jump_count, instructions;
	struct decoded_instruction instruction; /* at path.address */
};

static const struct traced_value unknown = { .base = UNTRACKED };

static void begin(struct path_search *search, const struct code_reader *reader, uint64_t address)
{
	*search = (struct path_search){ .reader = reader,
					.path = { .address = address, .highest_call = unknown } };
	for (unsigned each = 0; each < UNTRACKED; each++) {
		search->path.values[each].base = (uint8_t)each;
		search->path.saved[each].place = unknown;
	}
}

static bool is_new_jump(struct path_search *search)
{
	for (unsigned i = 0; i < search->jump_count; i++)
		if (search->jumps[i] == search->path.address)
			return false;
	if (search->jump_count == MOST_JUMPS)
		return false;
	search->jumps[search->jump_count++] = search->path.address;
	return true;
}

/* Of too many forks the oldest is dropped: the later ones are nearer to the function's end. */
static void fork_to(struct path_search *search, uint64_t target)
{
	if (search->fork_count == MOST_FORKS)
		memmove(search->forks, search->forks + 1,
			--search->fork_count * sizeof(*search->forks));
	search->forks[search->fork_count] = search->path;
	search->forks[search->fork_count++].address = target;
}

/*
 * After a computed jump most likely comes one of its cases; or, after a tail call, a function that
 * returns just as the one called would. That is a guess, so every other path goes first.
 */
static void put_off(struct path_search *search)
{
	if (search->fork_count == MOST_FORKS)
		return;
	memmove(search->forks + 1, search->forks, search->fork_count++ * sizeof(*search->forks));
	search->forks[0] = search->path;
	search->forks[0].address += search->instruction.length;
}

/* Goes past the current instruction. False where its path ends. */
static bool advance(struct path_search *search)
{
	const struct decoded_instruction *instruction = &search->instruction;
	uint64_t target = search->path.address + (uint64_t)instruction->distance;
	enum flow flow = instruction->flow;

	if (flow == FLOW_COMPUTED)
		put_off(search);
	if (flow == FLOW_COMPUTED || flow == FLOW_RETURN || flow == FLOW_STOP)
		return false;
	if ((flow == FLOW_JUMP || flow == FLOW_BRANCH) && !is_new_jump(search))
		return false;
	if (flow == FLOW_BRANCH)
		fork_to(search, target);
	search->path.address =
		flow == FLOW_JUMP ? target : search->path.address + instruction->length;
	return true;
}

/* Decodes the next instruction of this path, or else of one that forked off. */
static bool next_instruction(struct path_search *search)
{
	const struct code_reader *reader = search->reader;

	if (reader->arch != ARCH_X86_64 && reader->arch != ARCH_ARM64)
		return false;
	if (search->instructions++ == MOST_INSTRUCTIONS)
		return false;
	if (!advance(search)) {
		if (!search->fork_count)
			return false;
		search->path = search->forks[--search->fork_count];
	}
	instruction_decode(reader->arch, reader->read(reader->context, search->path.address),
			   &search->instruction);
	return true;
}

static bool is_address(struct traced_value value)
{
	return value.base <= TRACKED_FP && !value.is_loaded;
}

static struct traced_value address_of(const struct code_path *path,
				      const struct register_move *move)
{
	struct traced_value value = move->base == UNTRACKED ? unknown : path->values[move->base];
	int64_t offset = value.offset + move->offset;

	if (!is_address(value) || offset < -LARGEST_FRAME || offset > LARGEST_FRAME)
		return unknown;
	value.offset = (int32_t)offset;
	return value;
}

static struct traced_value load(const struct code_path *path, enum tracked_register subject,
				struct traced_value place)
{
	struct traced_value saved_at = path->saved[subject].place;

	if (!is_address(place))
		return unknown;
	if (place.base == saved_at.base && place.offset == saved_at.offset)
		return path->saved[subject].value;
	/* A sample's copy begins at the stack pointer. */
	place.is_loaded = true;
	return place.base == TRACKED_SP && place.offset < 0 ? unknown : place;
}

static void apply(struct code_path *path, const struct register_move *move)
{
	struct traced_value place = address_of(path, move);
	enum tracked_register subject = move->subject;

	if (move->kind == MOVE_SET) {
		path->values[subject] = place;
	} else if (move->kind == MOVE_LOAD) {
		path->values[subject] = load(path, subject, place);
	} else if (!is_address(path->saved[subject].place)) {
		path->saved[subject].place = place;
		path->saved[subject].value = path->values[subject];
	}
}

static void note_call(struct code_path *path)
{
	struct traced_value sp = path->values[TRACKED_SP];

	if (sp.base != path->highest_call.base || sp.offset > path->highest_call.offset)
		path->highest_call = sp;
}

static bool find_saved(const struct code_path *path, enum tracked_register subject, int32_t *offset)
{
	struct traced_value value = path->values[subject], cfa = path->values[TRACKED_SP];

	*offset = value.is_loaded ? value.offset - cfa.offset : 0;
	if (value.is_loaded)
		return value.base == cfa.base && *offset < 0;
	return value.base == subject && !value.offset;
}

static bool shape_at_return(const struct code_path *path, struct frame_shape *out)
{
	struct traced_value cfa = path->values[TRACKED_SP], call = path->highest_call;

	*out = (struct frame_shape){ .cfa_offset = cfa.offset, .from_fp = cfa.base == TRACKED_FP };
	if (!is_address(cfa) || cfa.offset < 0 ||
	    !find_saved(path, TRACKED_LINK, &out->return_offset))
		return false;
	out->loses_fp = !find_saved(path, TRACKED_FP, &out->fp_offset);
	/*
	 * A function that calls has a frame. If there seems to be none, the call never returns, and
	 * the path has run on into the next function.
	 */
	return call.base != cfa.base || cfa.offset - call.offset > (int32_t)sizeof(uint64_t);
}

bool lookahead_frame(const struct code_reader *reader, uint64_t address, bool is_return,
		     struct frame_shape *out)
{
	struct path_search search;

	begin(&search, reader, address);
	if (is_return)
		note_call(&search.path);
	while (next_instruction(&search)) {
		const struct decoded_instruction *instruction = &search.instruction;

		for (unsigned i = 0; i < instruction->move_count; i++)
			apply(&search.path, &instruction->moves[i]);
		if (instruction->flow == FLOW_CALL)
			note_call(&search.path);
		if (instruction->flow == FLOW_RETURN && shape_at_return(&search.path, out))
			return true;
	}
	return false;
}

enum caller_place lookahead_caller(const struct code_reader *reader, uint64_t address)
{
	struct path_search search;

	begin(&search, reader, address);
	while (next_instruction(&search)) {
		for (unsigned i = 0; i < search.instruction.move_count; i++) {
			const struct register_move *move = &search.instruction.moves[i];

			if (move->subject == TRACKED_LINK && move->kind != MOVE_STORE)
				return CALLER_IN_RECORD;
			/* The record is only about to join the chain. */
			if (move->subject == TRACKED_FP && move->kind == MOVE_SET &&
			    move->base == TRACKED_SP)
				return CALLER_IN_LINK;
		}
		if (search.instruction.flow == FLOW_RETURN)
			return CALLER_IN_LINK;
	}
	return CALLER_UNKNOWN;
}
