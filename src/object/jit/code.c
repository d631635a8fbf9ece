#include "object/jit/code.h"

#include "base/sort.h"

struct error *jit_code_add(struct jit_code *code, struct jit_piece piece)
{
	if (piece.size > UINT32_MAX || piece.address + piece.size < piece.address) {
		code->bad_entries++;
		return NULL;
	}
	if (code->pieces.count == JIT_MOST_PIECES)
		return error_new(ERROR_LIMIT, "more than %d pieces of generated code",
				 JIT_MOST_PIECES);
	TRY_ALLOC(!piece.size || vec_push(&code->pieces, piece));
	return NULL;
}

/* The leaves follow the inner nodes. 0 below the first bound. */
static size_t leaf_of(const struct jit_code *code, uint64_t address)
{
	size_t before =
		count_up_to(code->bounds.items, code->bounds.count, sizeof(uint64_t), address);

	return before ? code->bounds.count + before - 1 : 0;
}

static MUST_USE struct error *find_bounds(struct jit_code *code)
{
	vec_for_each(piece, &code->pieces)
		TRY_ALLOC(vec_push(&code->bounds, piece->address) &&
			  vec_push(&code->bounds, piece->address + piece->size));
	TRY_ALLOC(sort_distinct_words(code->bounds.items, &code->bounds.count));
	return NULL;
}

static void enter(struct jit_code *code, size_t node, uint32_t piece)
{
	if (code->listed)
		code->listed[code->node_ends[node]] = piece;
	code->node_ends[node]++;
}

/* Runs twice: first to count each node's pieces, then to list them. */
static void enter_pieces(struct jit_code *code)
{
	for (uint32_t i = 0; i < code->pieces.count; i++) {
		const struct jit_piece *piece = &code->pieces.items[i];
		size_t low = leaf_of(code, piece->address);
		size_t high = leaf_of(code, piece->address + piece->size);

		for (; low < high; low /= 2, high /= 2) {
			if (low % 2)
				enter(code, low++, i);
			if (high % 2)
				enter(code, --high, i);
		}
	}
}

static MUST_USE struct error *build_tree(struct jit_code *code)
{
	uint32_t total = 0;

	TRY_ALLOC(sort_by_first_word(code->pieces.items, code->pieces.count,
				     sizeof(struct jit_piece)));
	TRY(find_bounds(code));
	TRY_ALLOC(code->node_ends = calloc(2 * code->bounds.count + 1, sizeof(uint32_t)));
	enter_pieces(code);
	for (size_t node = 0; node < 2 * code->bounds.count; node++) {
		uint32_t count = code->node_ends[node];

		code->node_ends[node] = total;
		total += count;
	}
	TRY_ALLOC(code->listed = calloc((size_t)total + 1, sizeof(uint32_t)));
	enter_pieces(code);
	return NULL;
}

struct error *jit_code_finish(struct jit_code *code)
{
	struct error *error = build_tree(code);

	if (error)
		jit_code_release(code);
	return error;
}

void jit_code_release(struct jit_code *code)
{
	vec_release(&code->pieces);
	vec_release(&code->bounds);
	arena_release(&code->arena);
	free(code->node_ends);
	free(code->listed);
	*code = (struct jit_code){ 0 };
}

const struct jit_piece *jit_code_find(const struct jit_code *code, uint64_t address, uint64_t time)
{
	const struct jit_piece *pieces = code->pieces.items;
	uint32_t newest = 0; /* plus one */

	for (size_t node = leaf_of(code, address); node; node /= 2) {
		size_t first = code->node_ends[node - 1], low = first, high = code->node_ends[node];

		while (low < high) {
			size_t middle = low + (high - low) / 2;

			if (pieces[code->listed[middle]].since <= time)
				low = middle + 1;
			else
				high = middle;
		}
		if (low > first)
			newest = MAX(newest, code->listed[low - 1] + 1);
	}
	return newest ? &pieces[newest - 1] : NULL;
}

const struct jit_piece *jit_code_find_first(const struct jit_code *code, uint64_t address)
{
	uint32_t oldest = UINT32_MAX;

	for (size_t node = leaf_of(code, address); node; node /= 2)
		if (code->node_ends[node - 1] < code->node_ends[node])
			oldest = MIN(oldest, code->listed[code->node_ends[node - 1]]);
	return oldest == UINT32_MAX ? NULL : &code->pieces.items[oldest];
}

const struct jit_line *jit_piece_line(const struct jit_piece *piece, uint64_t offset)
{
	size_t before = count_up_to(piece->lines, piece->line_count, sizeof(*piece->lines), offset);

	return before ? &piece->lines[before - 1] : NULL;
}
