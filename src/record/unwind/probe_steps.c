#include "record/unwind/probe_steps.h"

#include "abi/probe_slots.h"
#include "arch/instruction.h"
#include "arch/registers.h"
#include "base/sort.h"
#include "base/text.h"
#include "events/probes.h"
#include "object/elf/file.h"
#include "perfdata/user_registers.h"
#include "record/session/rounds.h"
#include "resolve/common/dso.h"

/* Bounds the memory. No thread waits longer for a CPU in the middle of a step. */
#define LONGEST_STEP (5 * NS_PER_SECOND)
#define NO_PLACE SIZE_MAX

enum { MOST_PROBES = 65536, STACK_ALIGNMENT = 16 };
enum { WORD_IP, WORD_CHAIN, WORD_REGISTER, PC_WORDS };

/* Where a sample shows a thread in user space. */
struct thread_place {
	uint64_t time, pc;
	uint64_t sp; /* 0 if it was not sampled */
	char *pc_words[PC_WORDS]; /* those of the record that hold `pc`, or NULL */
	size_t previous, hit; /* indexes of the thread's last place and last hit, or NO_PLACE */
	struct task_id task;
	bool is_hit, in_kernel, follows_loss;
	bool comes_again; /* it is of the next round */
};

void probe_steps_release(struct probe_steps *steps)
{
	vec_release(&steps->places);
	map_release(&steps->newest);
	map_release(&steps->probes);
}

static bool is_user_probe(const struct event *event)
{
	return event->probe && event->probe->kind != PROBE_KERNEL &&
	       event->probe->kind != PROBE_KERNEL_RETURN;
}

/* Otherwise the last hit that was seen need not be the last. */
static bool samples_every_hit(const struct session *session)
{
	bool any = false;

	vec_for_each(event, &session->list->events) {
		if (!is_user_probe(event))
			continue;
		if (event->attr.flags & ATTR_FREQ || event->attr.period != 1)
			return false;
		any = true;
	}
	return any;
}

static void find_pc_words(const struct event_attr *attr, const struct sample_tail *tail,
			  const uint8_t **words, uint64_t *sp)
{
	const struct frame_layout *layout = frame_layout_of(arch_of_host(), false);
	uint64_t pc_bit = BIT(layout->sample_bit[layout->pc]);

	for (struct cursor in = tail->callchain; cursor_left(&in) && !words[WORD_CHAIN];)
		if (cursor_u64(&in) == CONTEXT_USER && cursor_left(&in))
			words[WORD_CHAIN] = in.at;
	if (!cursor_left(&tail->user_regs))
		return;
	if (attr->user_regs & pc_bit)
		words[WORD_REGISTER] = tail->user_regs.at +
				       sizeof(uint64_t) * (size_t)__builtin_popcountll(
								  attr->user_regs & (pc_bit - 1));
	if (!sample_user_register(tail, attr->user_regs, layout->sample_bit[layout->sp], sp))
		*sp = 0;
}

/* False unless the record is a sample with an address in user space. */
static bool read_place(const struct session *session, const struct buffer *chunk,
		       const struct record *record, struct thread_place *out)
{
	struct cursor body = record->body;
	/* The messages of the BPF program name no source. */
	const struct record_source *source =
		record->type == RECORD_SAMPLE
			? map_find(&session->sources, MAP_KEY(cursor_u64(&body)))
			: NULL;
	const uint8_t *words[PC_WORDS] = { 0 };
	struct sample_tail tail;
	struct sample sample;

	if (!source)
		return false;

	const struct sample_layout *layout = &session->layouts.items[source->event];
	const struct event *event = &session->list->events.items[source->event];
	if (!sample_read(layout, record, &sample) || !sample_read_tail(layout, record, &tail))
		return false;
	*out = (struct thread_place){ .time = sample.time,
				      .task = { sample.pid, sample.tid },
				      .is_hit = is_user_probe(event),
				      .in_kernel = sample.mode == MODE_KERNEL };
	if (sample.mode == MODE_USER && layout->type & SAMPLE_IP)
		words[WORD_IP] = record->body.at + layout->ip;
	find_pc_words(&event->attr, &tail, words, &out->sp);
	for (size_t i = 0; i < PC_WORDS; i++)
		if (words[i])
			out->pc = load_u64(words[i], false);
	/* A precise sample's address is older than its registers. */
	for (size_t i = 0; i < PC_WORDS; i++)
		if (words[i] && load_u64(words[i], false) == out->pc)
			out->pc_words[i] = chunk->data + ((const char *)words[i] - chunk->data);
	return out->pc;
}

static MUST_USE struct error *add_places(struct probe_steps *steps, const struct session *session,
					 const struct buffer *chunk, bool comes_again)
{
	bool follows_loss = false;

	chunk_for_each(record, chunk) {
		struct thread_place place;

		follows_loss |= record.type == RECORD_LOST;
		if (!read_place(session, chunk, &record, &place) || (comes_again && !place.is_hit))
			continue;
		place.follows_loss = follows_loss && !comes_again;
		place.comes_again = comes_again;
		follows_loss = false;
		TRY_ALLOC(vec_push(&steps->places, place));
	}
	return NULL;
}

static void move_place(struct thread_place *place, uint64_t pc)
{
	place->pc = pc;
	for (size_t i = 0; i < PC_WORDS; i++)
		if (place->pc_words[i])
			memcpy(place->pc_words[i], &pc, sizeof(pc));
}

static bool differ_in_sp(const struct thread_place *a, const struct thread_place *b)
{
	return a->sp && b->sp && a->sp != b->sp;
}

/* The samples between the trap and its hit. */
static void mend_trap(struct probe_steps *steps, const struct thread_place *hit)
{
	for (size_t at = hit->previous; at != NO_PLACE && arch_of_host() == ARCH_X86_64;) {
		struct thread_place *place = &steps->places.items[at];

		if (place->is_hit || !place->in_kernel || differ_in_sp(place, hit) ||
		    place->pc - hit->pc > X86_TRAP_LENGTH)
			return;
		move_place(place, hit->pc);
		at = place->previous;
	}
}

/*
 * A thread is often preempted just after the trap, and its hit comes rounds later. An earlier hit
 * tells where the probe is, and the stack's alignment whether a one-byte push has been done.
 */
static void mend_last_traps(struct probe_steps *steps)
{
	vec_for_each(newest, &steps->newest) {
		const struct thread_place *place = &steps->places.items[*newest];
		struct thread_place hit = { .pc = place->pc - X86_TRAP_LENGTH,
					    .sp = place->sp,
					    .previous = *newest };
		const uint64_t *sp =
			map_find(&steps->probes, MAP_KEY((uint64_t)place->task.pid, hit.pc));

		if (sp && (!*sp || !hit.sp || (*sp - hit.sp) % STACK_ALIGNMENT == 0))
			mend_trap(steps, &hit);
	}
}

static MUST_USE struct error *take_hit(struct probe_steps *steps, const struct thread_place *hit)
{
	if (steps->probes.count == MOST_PROBES)
		map_clear(&steps->probes);
	TRY_ALLOC(map_put(&steps->probes, MAP_KEY((uint64_t)hit->task.pid, hit->pc), hit->sp));
	mend_trap(steps, hit);
	return NULL;
}

static bool decode_probed(const struct addr_space *space, uint64_t pc,
			  struct decoded_instruction *out)
{
	const struct mapping *mapping = addr_space_find(space, pc);
	const struct elf_file *file = mapping ? dso_file(mapping->dso) : NULL;
	uint64_t address;

	if (!file || !elf_file_address_of(file, pc - mapping->bias, &address))
		return false;
	instruction_decode(arch_of_host(), elf_file_loaded_at(file, address), out);
	return out->length;
}

static bool moves_sp(const struct decoded_instruction *instruction)
{
	for (unsigned i = 0; i < instruction->move_count; i++)
		if (instruction->moves[i].subject == TRACKED_SP)
			return true;
	return false;
}

/* What does not fit the hit's instruction is left alone: it may be another tool's probe. */
static void mend_step(const struct map_history *maps, const struct thread_place *hit,
		      struct thread_place *place)
{
	struct decoded_instruction instruction;
	struct thread_snapshot thread;

	map_history_at(maps, place->task, place->time, &thread);

	const struct mapping *slots = addr_space_find(thread.user, place->pc);
	if (!slots || !text_equal(dso_path(slots->dso), PROBE_SLOTS_NAME) ||
	    !decode_probed(thread.user, hit->pc, &instruction))
		return;

	/* The end of one arm64 slot is the start of the next, so only the stack can tell. */
	bool has_moved = differ_in_sp(place, hit);
	uint64_t done = arch_of_host() == ARCH_ARM64 ? has_moved * instruction.length
						     : place->pc % X86_PROBE_SLOT_SIZE;
	if (done ? done == instruction.length && (!has_moved || moves_sp(&instruction))
		 : !has_moved)
		move_place(place, hit->pc + done);
}

static MUST_USE struct error *follow_threads(struct probe_steps *steps,
					     const struct map_history *maps)
{
	struct thread_place *places = steps->places.items;

	map_clear(&steps->newest);
	for (size_t i = 0; i < steps->places.count; i++) {
		struct thread_place *place = &places[i];
		size_t *newest = map_find_or_put(&steps->newest, MAP_KEY((uint64_t)place->task.tid),
						 NO_PLACE);

		TRY_ALLOC(newest);
		place->previous = *newest;
		place->hit = place->is_hit	   ? i
			     : *newest == NO_PLACE ? NO_PLACE
						   : places[*newest].hit;
		*newest = i;
		if (place->follows_loss)
			steps->whole_since = MAX(steps->whole_since, place->time);
		if (place->is_hit)
			TRY(take_hit(steps, place));
		else if (maps && place->hit != NO_PLACE &&
			 places[place->hit].time >= steps->whole_since)
			mend_step(maps, &places[place->hit], place);
	}
	return NULL;
}

static void keep_last_hits(struct probe_steps *steps)
{
	uint64_t now = steps->places.count ? vec_last(&steps->places).time : 0;
	size_t kept = 0;

	for (size_t i = 0; i < steps->places.count; i++) {
		const struct thread_place *place = &steps->places.items[i];

		if (place->is_hit && !place->comes_again)
			*map_find(&steps->newest, MAP_KEY((uint64_t)place->task.tid)) = i;
	}
	for (size_t i = 0; i < steps->places.count; i++) {
		const struct thread_place *place = &steps->places.items[i];

		if (place->is_hit && !place->comes_again && now - place->time < LONGEST_STEP &&
		    *map_find(&steps->newest, MAP_KEY((uint64_t)place->task.tid)) == i)
			steps->places.items[kept++] = *place;
	}
	steps->places.count = kept;
}

struct error *probe_steps_mend(struct probe_steps *steps, const struct session *session,
			       const struct map_history *maps, struct buffer *chunks,
			       const struct buffer *next)
{
	if (!samples_every_hit(session) || !frame_layout_of(arch_of_host(), false))
		return NULL;
	for (size_t ring = 0; ring < session->rings.all.count; ring++) {
		TRY(add_places(steps, session, &chunks[ring], false));
		if (next)
			TRY(add_places(steps, session, &next[ring], true));
	}
	TRY_ALLOC(sort_by_first_word(steps->places.items, steps->places.count,
				     sizeof(*steps->places.items)));
	TRY(follow_threads(steps, maps));
	mend_last_traps(steps);
	keep_last_hits(steps);
	return NULL;
}
