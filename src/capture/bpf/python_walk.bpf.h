/*
 * Reads a thread's Python frames, and sends the messages of python_messages.h. The BPF program does
 * so at a sample, and the recorder for a thread that sleeps, so this is compiled for both.
 *
 * It needs no symbol, and nothing from the recorder, and so works from a process's first sample on.
 * CPython keeps each thread's state under a pthread key, whether or not the thread has the GIL.
 * That state is told by the pthread_t in it, and the version by the size of its code objects.
 *
 * The includer defines the type python_reader; python_state_of, python_read, python_send and
 * python_loop, which take one; and PYTHON_STEP, the attributes of the larger functions.
 */
#pragma once

#include <stddef.h>

#include "capture/bpf/python_state.h"

enum { WALK_ON, WALK_ENDS }; /* what a loop's body returns */
enum { FIRST_PYTHON_WITH_ENTRY_FRAMES = 12 }; /* one of which ends each call of the interpreter */
enum { NO_PYTHON_SLOT = PYTHON_SLOTS, PYTHON_WAYS = 4 };

static inline uint64_t python_word(const union python_fields *fields, uint8_t offset)
{
	return fields->words[offset / sizeof(uint64_t)];
}

static inline uint64_t python_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

static inline struct python_code *python_code_of(struct python_state *state)
{
	return (struct python_code *)state->code;
}

static inline uint64_t *python_code_end(struct python_state *state)
{
	return &state->code[state->code_end % PYTHON_CODE_WORDS];
}

/* With its header. */
static inline uint64_t python_object_size(const struct python_layout *layout,
					  const uint64_t *object, bool is_text)
{
	uint64_t length = object[PYTHON_LENGTH_AT / sizeof(*object)];
	uint64_t flags = object[PYTHON_TEXT_STATE_AT / sizeof(*object)];

	if (!is_text)
		return PYTHON_BYTES_AT + length;
	return (flags & PYTHON_TEXT_ASCII ? layout->ascii_text : layout->other_text) +
	       length * (flags >> PYTHON_TEXT_WIDTH_SHIFT & PYTHON_TEXT_WIDTH_MASK);
}

/* Adds a str or a bytes to the description. Each read is costly, so the first guesses the size. */
static PYTHON_STEP void python_add_part(python_reader *reader, struct python_part *part,
					uint64_t address, bool is_text)
{
	enum { USUAL_SIZE = 256, PAGE = 4096 };
	struct python_state *state = python_state_of(reader);
	uint64_t *object = python_code_end(state);
	uint64_t longest = is_text ? LONGEST_PYTHON_TEXT : LONGEST_PYTHON_LINES;
	uint32_t guess = address % PAGE + USUAL_SIZE > PAGE ? PYTHON_OBJECT_READ : USUAL_SIZE;

	*part = (struct python_part){ .absent = address };
	if (!python_read(reader, object, guess, address))
		return;

	uint64_t size = python_object_size(&state->layout, object, is_text);
	if (size > longest)
		size = longest;
	if (size > guess && !python_read(reader, object, (uint32_t)size, address))
		return;
	object[0] = object[PYTHON_HASH_AT / sizeof(*object)] = 0;
	object[size / sizeof(*object)] &= (UINT64_C(1) << size % sizeof(*object) * 8) - 1;
	*part = (struct python_part){ .size = size };
	state->code_end += size / sizeof(*object) + 1;
}

static long python_hash_block(uint32_t turn, python_reader *reader)
{
	struct python_state *state = python_state_of(reader);
	const uint64_t *words =
		&state->code[(uint64_t)turn * PYTHON_HASH_WORDS % PYTHON_CODE_WORDS];
	uint64_t a = state->hash, b = turn;

	/* In two lanes, whose multiplications overlap. */
	a = python_mix(python_mix(python_mix(python_mix(a, words[0]), words[2]), words[4]),
		       words[6]);
	b = python_mix(python_mix(python_mix(python_mix(b, words[1]), words[3]), words[5]),
		       words[7]);
	state->hash = python_mix(python_mix(0, a), b);
	return WALK_ON;
}

/* From state->fields, which holds a code object. */
static inline void python_describe(python_reader *reader)
{
	struct python_state *state = python_state_of(reader);
	const struct python_layout *layout = &state->layout;
	struct python_code *code = python_code_of(state);
	uint64_t file = python_word(&state->fields, layout->code_file);

	code->process = state->process;
	code->first_line = state->fields.ints[layout->code_first_line / sizeof(int32_t)];
	if (!file || file != state->file) {
		state->code_end = sizeof(*code) / sizeof(*code->words);
		python_add_part(reader, &code->parts[PYTHON_FILE], file, true);
		state->file = file;
		state->file_end = state->code_end;
	}
	state->code_end = state->file_end;
	python_add_part(reader, &code->parts[PYTHON_NAME],
			python_word(&state->fields, layout->code_name), true);
	python_add_part(reader, &code->parts[PYTHON_LINES],
			python_word(&state->fields, layout->code_lines), false);
	__builtin_memset(python_code_end(state), 0, PYTHON_HASH_WORDS * sizeof(*code->words));
	state->hash = 0;
	python_loop((uint32_t)((state->code_end + PYTHON_HASH_WORDS - 1) / PYTHON_HASH_WORDS),
		    python_hash_block, reader);
	state->hash |= 1;
}

static inline bool python_spend(struct python_state *state, uint64_t bytes)
{
	if (bytes > state->budget)
		return false;
	state->budget -= bytes;
	return true;
}

/* The slot that has the description. If none has, it is sent to one that has long been idle. */
static PYTHON_STEP uint32_t python_find_slot(python_reader *reader)
{
	struct python_state *state = python_state_of(reader);
	uint32_t first = (uint32_t)(state->hash >> 32) % PYTHON_SLOTS & -(uint32_t)PYTHON_WAYS;
	uint32_t idlest = first;

	for (uint32_t way = 0; way < PYTHON_WAYS; way++) {
		if (state->slots[first + way].hash == state->hash)
			return first + way;
		if (state->slots[first + way].walk < state->slots[idlest].walk)
			idlest = first + way;
	}

	uint64_t size = sizeof(state->code_header) +
			state->code_end % PYTHON_CODE_WORDS * sizeof(*state->code);
	state->code_header.count = idlest;
	if (state->slots[idlest].walk == state->walks || !python_spend(state, size) ||
	    !python_send(reader, MESSAGE_PYTHON_CODE, &state->code_header, size))
		return NO_PYTHON_SLOT;
	state->slots[idlest].hash = state->hash;
	return idlest;
}

/* Reads the object into state->fields. */
static PYTHON_STEP bool python_is_code(python_reader *reader, uint64_t address)
{
	struct python_state *state = python_state_of(reader);

	if (!python_read(reader, &state->fields, PYTHON_CODE_READ, address))
		return false;

	uint64_t type = python_word(&state->fields, PYTHON_TYPE_AT), *sizes = state->type_sizes;
	if (!state->code_type &&
	    python_read(reader, sizes, 2 * sizeof(*sizes), type + PYTHON_TYPE_SIZES_AT) &&
	    sizes[0] == state->layout.code_instructions && sizes[1] == PYTHON_INSTRUCTION_SIZE)
		state->code_type = type;
	return type && type == state->code_type;
}

/* From 3.13, a frame of the interpreter's own checks what __init__ returns. No traceback has it. */
static inline bool python_is_shim(const struct python_state *state)
{
	return !state->fields.ints[state->layout.code_first_line / sizeof(int32_t)] &&
	       python_word(&state->fields, state->layout.code_name) ==
		       python_word(&state->fields, state->layout.code_file);
}

static inline void python_add_item(struct python_state *state, uint64_t item)
{
	state->frames.items[state->frames.header.count++ % MOST_PYTHON_ITEMS] = item;
}

/* False if the walk cannot go on. */
static PYTHON_STEP bool python_add_frame(python_reader *reader, uint64_t code, uint64_t running)
{
	struct python_state *state = python_state_of(reader);
	struct python_memo *memo = &state->memos[python_mix(0, code) % PYTHON_MEMOS];

	if (memo->code != code || memo->walk != state->walks) {
		if (!python_is_code(reader, code))
			return false;
		if (python_is_shim(state))
			return true;
		python_describe(reader);
		memo->slot = python_find_slot(reader);
		memo->code = code;
		memo->walk = state->walks;
	}
	if (memo->slot == NO_PYTHON_SLOT) {
		state->frames.truncated = true;
		return false;
	}
	state->slots[memo->slot % PYTHON_SLOTS].walk = state->walks;

	uint64_t offset = running - code - state->layout.code_instructions;
	python_add_item(state, memo->slot << 32 | (uint32_t)(offset / PYTHON_INSTRUCTION_SIZE));
	return true;
}

/* Goes on to the call of the interpreter that came before, and looks at the one before that. */
static PYTHON_STEP bool python_next_call(python_reader *reader)
{
	struct python_state *state = python_state_of(reader);

	state->call = state->outer_call;
	state->frame = state->outer_frame;
	/* The first is a stand-in, without frames. */
	return !state->frame || (python_read(reader, &state->outer_call, sizeof(uint64_t),
					     state->call + state->layout.call_previous) &&
				 python_read(reader, &state->outer_frame, sizeof(uint64_t),
					     state->outer_call + state->layout.call_frame));
}

static long python_take_frame(uint32_t turn, python_reader *reader)
{
	struct python_state *state = python_state_of(reader);
	const struct python_layout *layout = &state->layout;
	uint64_t frame = state->frame;

	/* A frame that is being pushed may still have an old link, and so lead in a circle. */
	if (frame == state->landmark)
		return WALK_ENDS;
	if (!(turn & (turn - 1)))
		state->landmark = frame;
	if (state->frames.header.count + 2 > MOST_PYTHON_ITEMS) {
		state->frames.truncated = true;
		return WALK_ENDS;
	}
	if (!python_read(reader, &state->fields, PYTHON_FRAME_READ, frame))
		return WALK_ENDS;
	state->frame = python_word(&state->fields, layout->frame_previous);

	bool is_entry = state->fields.bytes[layout->frame_owner] >= PYTHON_FIRST_ENTRY_OWNER;
	if (!is_entry && !python_add_frame(reader,
					   python_word(&state->fields, layout->frame_code) &
						   ~(uint64_t)PYTHON_REFERENCE_TAGS,
					   python_word(&state->fields, layout->frame_instruction)))
		return WALK_ENDS;
	if (layout->call_previous ? state->frame != state->outer_frame : !is_entry)
		return WALK_ON;
	if (!is_entry && layout->minor >= FIRST_PYTHON_WITH_ENTRY_FRAMES)
		return WALK_ENDS;
	python_add_item(state, PYTHON_CALL_MARK | (layout->call_previous ? state->call : frame));
	state->complete = !state->frame;
	if (state->complete || (layout->call_previous && !python_next_call(reader)))
		return WALK_ENDS;
	return WALK_ON;
}

/*
 * For a moment after the interpreter is called, its _PyCFrame holds a stray pointer. So when no
 * layout has fitted, each is tried again from the call before.
 */
static long python_try_layout(uint32_t turn, python_reader *reader)
{
	struct python_state *state = python_state_of(reader);
	const struct python_layout *layout = &state->layout;
	uint32_t number = (state->fitted + turn) % PYTHON_LAYOUTS;
	bool skips_call = turn >= PYTHON_LAYOUTS;

	state->layout = python_layouts[number];
	if (python_word(&state->thread_fields, layout->thread_id) != state->descriptor ||
	    (skips_call && !layout->call_previous))
		return WALK_ON;
	state->frame = state->outer_call = python_word(&state->thread_fields, layout->top);
	if (layout->call_previous) {
		if (skips_call && !python_read(reader, &state->outer_call, sizeof(uint64_t),
					       state->outer_call + layout->call_previous))
			return WALK_ON;
		if (!python_read(reader, &state->outer_frame, sizeof(uint64_t),
				 state->outer_call + layout->call_frame) ||
		    !python_next_call(reader))
			return WALK_ON;
	}
	state->walks++;
	state->file = state->code_type = state->frames.header.count = state->frames.truncated = 0;
	state->landmark = 0;
	state->complete = false;
	python_loop(2 * MOST_PYTHON_ITEMS, python_take_frame, reader);
	if (!state->code_type || !(state->complete || state->frames.truncated))
		return WALK_ON;
	state->fitted = number;
	state->found = true;
	return WALK_ENDS;
}

static long python_try_key(uint32_t key, python_reader *reader)
{
	struct python_state *state = python_state_of(reader);
	uint64_t value = state->keys[key % THREAD_KEYS].value;

	if (value && python_read(reader, &state->thread_fields, PYTHON_THREAD_READ, value))
		python_loop(2 * PYTHON_LAYOUTS, python_try_layout, reader);
	return state->found ? WALK_ENDS : WALK_ON;
}

/* Where glibc has things in a thread's descriptor, from the end of its architecture's header. */
enum { X86_THREAD_HEADER = 704, ARM64_THREAD_HEADER = 192, ROBUST_LIST_AT = 32, KEYS_AT = 80 };

/* False if there is no descriptor at that address. */
static PYTHON_STEP bool python_read_keys(python_reader *reader, uint64_t descriptor,
					 uint64_t header_size)
{
	struct python_state *state = python_state_of(reader);
	uint64_t keys = descriptor + header_size + KEYS_AT;

	state->descriptor = descriptor;
	return python_read(reader, (uint8_t *)state + offsetof(struct python_state, keys),
			   sizeof(state->keys) + sizeof(state->first_keys), keys) &&
	       state->first_keys == keys;
}

/* Call it after python_read_keys. It sends nothing for a thread that is in no Python function. */
static inline void python_send_frames(python_reader *reader)
{
	struct python_state *state = python_state_of(reader);
	struct python_frames_message *message = &state->frames;

	state->found = false;
	python_loop(THREAD_KEYS, python_try_key, reader);
	if (!state->found)
		return;

	uint64_t count = message->header.count, room = state->budget / sizeof(*message->items);
	if (count > room) {
		count = message->header.count = (uint32_t)room;
		message->truncated = true;
	}
	message->minor = state->layout.minor;
	if (count <= MOST_PYTHON_ITEMS && python_spend(state, count * sizeof(*message->items)))
		python_send(reader, MESSAGE_PYTHON_FRAMES, &message->header,
			    offsetof(struct python_frames_message, items) +
				    count * sizeof(*message->items));
}
