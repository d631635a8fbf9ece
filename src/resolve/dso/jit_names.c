/*
 * Names for generated code, from the process's jitdump or else its perf map. A map's code has its
 * address for an offset. A dump's pieces, which may share addresses, lie end to end from DUMPED on.
 */

#include "base/sort.h"
#include "base/text.h"
#include "resolve/dso/internal.h"

#define DUMPED BIT(58)

/* A dump that is still there may have grown since its pieces were stored. */
static void prefer_whole_dump(const struct object *object)
{
	struct jit_code whole = { 0 };
	AUTO(error) *error = jit_read_dump(object, &whole);

	if (error || whole.pieces.count < object->jit->dumped.pieces.count) {
		jit_code_release(&whole);
		return;
	}
	jit_code_release(&object->jit->dumped);
	object->jit->dumped = whole;
}

static struct error *index_code(struct jit_names *jit)
{
	uint64_t offset = DUMPED;

	if (!vec_reserve(&jit->dumped_offsets, jit->dumped.pieces.count))
		jit_code_release(&jit->dumped);

	struct error *error = jit_code_finish(&jit->dumped);
	vec_for_each(piece, &jit->dumped.pieces) {
		jit->dumped_offsets.items[jit->dumped_offsets.count++] = offset;
		offset += piece->size;
	}
	if (error)
		jit_code_release(&jit->listed);
	return error ?: jit_code_finish(&jit->listed);
}

void objects_reread_jits(struct objects *objects)
{
	vec_for_each(each, &objects->watched_jits) {
		struct object *object = *each;
		struct jit_names *jit = object->jit;

		if (!once_done(&jit->loaded) || jit_size_of_files(object) == jit->loaded_bytes)
			continue;
		jit_code_release(&jit->listed);
		jit_code_release(&jit->dumped);
		jit->dumped_offsets.count = 0;
		jit->loaded.state = ONCE_IDLE;
		/* The last line may have been half written. */
		object->damaged = false;
		free(atomic_exchange(&object->trouble, NULL));
	}
}

struct jit_names *jit_names_of(struct object *object)
{
	struct jit_names *jit = object->jit;

	if (once_begin(&jit->loaded)) {
		if (object->owner->origin.watched)
			jit->loaded_bytes = jit_size_of_files(object);
		if (object->stored)
			object_fails(object, stored_jit_read(object));
		/* Java writes its map when asked, which may be after the recording. */
		if (!jit->listed.pieces.count && !jit->dumped.pieces.count &&
		    !(object->stored && (object->stored->flags & STORED_HAD_FILE))) {
			object_fails(object, jit_read_dump(object, &jit->dumped));
			object_fails(object, jit_read_map(object));
		} else if (object->stored && (object->stored->flags & STORED_DUMP_UNFINISHED)) {
			prefer_whole_dump(object);
		}
		object_fails(object, index_code(jit));
		once_end(&jit->loaded);
	}
	return jit;
}

void jit_names_release(struct jit_names *jit)
{
	jit_names_close(jit);
	jit_code_release(&jit->listed);
	jit_code_release(&jit->dumped);
	vec_release(&jit->dumped_offsets);
}

struct object *object_generator(struct object *object, uint64_t address, uint64_t *time)
{
	while (object->jit && object->jit->parent) {
		const struct jit_names *jit = jit_names_of(object);

		if (jit_code_find(&jit->dumped, address, *time) ||
		    jit_code_find(&jit->listed, address, UINT64_MAX))
			break;
		*time = MIN(*time, object->since);
		object = jit->parent;
	}
	return object;
}

uint64_t object_generated_offset(struct object *object, uint64_t address, uint64_t time)
{
	if (!object->jit)
		return address;

	const struct jit_names *jit = jit_names_of(object);
	const struct jit_piece *piece = jit_code_find(&jit->dumped, address, time);
	/* Where two clocks were only matched up, code may seem to run just before it was made. */
	if (!piece && !object->owner->origin.monotonic_clock)
		piece = jit_code_find_first(&jit->dumped, address);
	if (!piece)
		return address;
	if (!object->owner->origin.monotonic_clock && !jit->dump_time && !jit->unclocked &&
	    !text_equal(jit_code_find_first(&jit->dumped, address)->name,
			jit_code_find(&jit->dumped, address, UINT64_MAX)->name))
		object->jit->unclocked = true;
	return jit->dumped_offsets.items[piece - jit->dumped.pieces.items] +
	       (address - piece->address);
}

/* Also gives the offset at which the piece starts. */
static const struct jit_piece *piece_at(struct object *object, uint64_t offset, uint64_t *start)
{
	const struct jit_names *jit = jit_names_of(object);
	size_t before = count_up_to(jit->dumped_offsets.items, jit->dumped_offsets.count,
				    sizeof(uint64_t), offset);
	const struct jit_piece *piece = before ? &jit->dumped.pieces.items[before - 1]
					       : jit_code_find(&jit->listed, offset, UINT64_MAX);

	if (!piece)
		return NULL;
	*start = before ? jit->dumped_offsets.items[before - 1] : piece->address;
	return offset - *start < piece->size ? piece : NULL;
}

bool jit_symbol(struct object *object, uint64_t offset, struct symbol *out)
{
	uint64_t start;
	const struct jit_piece *piece = piece_at(object, offset, &start);

	if (!piece)
		return false;
	*out = (struct symbol){ piece->name, start, piece->size };

	const struct jit_piece *first =
		offset < DUMPED ? jit_code_find_first(&object->jit->listed, offset) : NULL;
	if (first && first != piece && !text_equal(first->name, piece->name))
		object->jit->ambiguous = true;
	return true;
}

size_t jit_source(struct object *object, uint64_t offset, struct source_frame *out)
{
	uint64_t start;
	const struct jit_piece *piece = piece_at(object, offset, &start);
	const struct jit_line *line = piece ? jit_piece_line(piece, offset - start) : NULL;

	if (line)
		*out = (struct source_frame){ piece->name, line->file, line->line };
	return line ? 1 : 0;
}

uint64_t jit_address(struct object *object, uint64_t offset)
{
	uint64_t start;
	const struct jit_piece *piece = offset >= DUMPED ? piece_at(object, offset, &start) : NULL;

	return piece ? piece->address + (offset - start) : offset;
}
