/*
 * Names for generated code, from the process's jitdump or else its perf map. A map's code has its
 * address for an offset. A dump's pieces, which may share addresses, lie end to end from DUMPED on.
 */

#include "base/sort.h"
#include "base/text.h"
#include "resolve/dso/internal.h"

#define DUMPED BIT(58)

/* A dump that is still there may have grown since its pieces were stored. */
static void prefer_whole_dump(const struct dso *dso)
{
	struct jit_code whole = { 0 };
	AUTO(error) *error = jit_read_dump(dso, &whole);

	if (error || whole.pieces.count < dso->jit->dumped.pieces.count) {
		jit_code_release(&whole);
		return;
	}
	jit_code_release(&dso->jit->dumped);
	dso->jit->dumped = whole;
}

static MUST_USE struct error *index_code(struct jit_names *jit)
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

void dsos_reread_jits(struct dsos *dsos)
{
	vec_for_each(each, &dsos->watched_jits) {
		struct dso *dso = *each;
		struct jit_names *jit = dso->jit;

		if (!once_done(&jit->loaded) || jit_size_of_files(dso) == jit->loaded_bytes)
			continue;
		jit_code_release(&jit->listed);
		jit_code_release(&jit->dumped);
		jit->dumped_offsets.count = 0;
		jit->loaded.state = ONCE_IDLE;
		/* The last line may have been half written. */
		dso->damaged = false;
		free(atomic_exchange(&dso->trouble, NULL));
	}
}

struct jit_names *jit_names_of(struct dso *dso)
{
	struct jit_names *jit = dso->jit;

	if (once_begin(&jit->loaded)) {
		if (dso->owner->origin.watched)
			jit->loaded_bytes = jit_size_of_files(dso);
		if (dso->stored)
			dso_fails(dso, stored_jit_read(dso));
		/* Java writes its map when asked, which may be after the recording. */
		if (!jit->listed.pieces.count && !jit->dumped.pieces.count &&
		    !(dso->stored && (dso->stored->flags & STORED_HAD_FILE))) {
			dso_fails(dso, jit_read_dump(dso, &jit->dumped));
			dso_fails(dso, jit_read_map(dso));
		} else if (dso->stored && (dso->stored->flags & STORED_DUMP_UNFINISHED)) {
			prefer_whole_dump(dso);
		}
		dso_fails(dso, index_code(jit));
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

struct dso *dso_generator(struct dso *dso, uint64_t address, uint64_t *time)
{
	while (dso->jit && dso->jit->parent) {
		const struct jit_names *jit = jit_names_of(dso);

		if (jit_code_find(&jit->dumped, address, *time) ||
		    jit_code_find(&jit->listed, address, UINT64_MAX))
			break;
		*time = MIN(*time, dso->since);
		dso = jit->parent;
	}
	return dso;
}

uint64_t dso_generated_offset(struct dso *dso, uint64_t address, uint64_t time)
{
	if (!dso->jit)
		return address;

	const struct jit_names *jit = jit_names_of(dso);
	const struct jit_piece *piece = jit_code_find(&jit->dumped, address, time);
	/* Where two clocks were only matched up, code may seem to run just before it was made. */
	if (!piece && !dso->owner->origin.monotonic_clock)
		piece = jit_code_find_first(&jit->dumped, address);
	if (!piece)
		return address;
	if (!dso->owner->origin.monotonic_clock && !jit->dump_time && !jit->unclocked &&
	    !text_equal(jit_code_find_first(&jit->dumped, address)->name,
			jit_code_find(&jit->dumped, address, UINT64_MAX)->name))
		dso->jit->unclocked = true;
	return jit->dumped_offsets.items[piece - jit->dumped.pieces.items] +
	       (address - piece->address);
}

/* Also gives the offset at which the piece starts. */
static const struct jit_piece *piece_at(struct dso *dso, uint64_t offset, uint64_t *start)
{
	const struct jit_names *jit = jit_names_of(dso);
	size_t before = count_up_to(jit->dumped_offsets.items, jit->dumped_offsets.count,
				    sizeof(uint64_t), offset);
	const struct jit_piece *piece = before ? &jit->dumped.pieces.items[before - 1]
					       : jit_code_find(&jit->listed, offset, UINT64_MAX);

	if (!piece)
		return NULL;
	*start = before ? jit->dumped_offsets.items[before - 1] : piece->address;
	return offset - *start < piece->size ? piece : NULL;
}

bool jit_symbol(struct dso *dso, uint64_t offset, struct symbol *out)
{
	uint64_t start;
	const struct jit_piece *piece = piece_at(dso, offset, &start);

	if (!piece)
		return false;
	*out = (struct symbol){ .name = piece->name, .start = start, .size = piece->size };

	const struct jit_piece *first =
		offset < DUMPED ? jit_code_find_first(&dso->jit->listed, offset) : NULL;
	if (first && first != piece && !text_equal(first->name, piece->name))
		dso->jit->ambiguous = true;
	return true;
}

size_t jit_source(struct dso *dso, uint64_t offset, struct source_frame *out)
{
	uint64_t start;
	const struct jit_piece *piece = piece_at(dso, offset, &start);
	const struct jit_line *line = piece ? jit_piece_line(piece, offset - start) : NULL;

	if (line)
		*out = (struct source_frame){ .function = piece->name,
					      .file = line->file,
					      .line = line->line };
	return line ? 1 : 0;
}

uint64_t jit_address(struct dso *dso, uint64_t offset)
{
	uint64_t start;
	const struct jit_piece *piece = offset >= DUMPED ? piece_at(dso, offset, &start) : NULL;

	return piece ? piece->address + (offset - start) : offset;
}
