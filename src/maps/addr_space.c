/* A treap ordered by address, copied along the path of each change. */
#include "maps/addr_space.h"

#include "base/hash.h"

struct space {
	struct mapping mapping;
	const struct space *below, *above;
	uint32_t priority, edition;
};

struct halves {
	const struct space *below, *above;
};

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	while (space) {
		if (address < space->mapping.start)
			space = space->below;
		else if (address >= space->mapping.end)
			space = space->above;
		else
			return &space->mapping;
	}
	return NULL;
}

const struct mapping *space_next(const struct space *space, uint64_t address)
{
	const struct mapping *found = NULL;

	while (space) {
		if (space->mapping.start < address) {
			space = space->above;
		} else {
			found = &space->mapping;
			space = space->below;
		}
	}
	return found;
}

static struct space *new_node(struct space_editor *editor, const struct space *contents)
{
	struct space *node = arena_new(editor->arena, struct space);

	if (!node) {
		editor->failed = true;
		return NULL;
	}
	*node = *contents;
	node->edition = editor->edition;
	return node;
}

static const struct space *new_leaf(struct space_editor *editor, const struct mapping *mapping)
{
	uint32_t priority = (uint32_t)hash_u64(hash_u64(++editor->leaves));

	return new_node(editor, &(struct space){ .mapping = *mapping, .priority = priority });
}

static const struct space *with_children(struct space_editor *editor, const struct space *node,
					 const struct space *below, const struct space *above)
{
	if (node->below == below && node->above == above)
		return node;

	struct space *own =
		node->edition == editor->edition ? (struct space *)node : new_node(editor, node);
	if (own) {
		own->below = below;
		own->above = above;
	}
	return own;
}

/* Mappings that start before `address`, and the others. */
static struct halves split(struct space_editor *editor, const struct space *node, uint64_t address)
{
	struct halves halves = { 0 };

	if (!node)
		return halves;
	if (node->mapping.start < address) {
		halves = split(editor, node->above, address);
		halves.below = with_children(editor, node, node->below, halves.below);
	} else {
		halves = split(editor, node->below, address);
		halves.above = with_children(editor, node, halves.above, node->above);
	}
	return halves;
}

static const struct space *join(struct space_editor *editor, const struct space *below,
				const struct space *above)
{
	if (!below || !above)
		return below ? below : above;
	if (below->priority > above->priority)
		return with_children(editor, below, below->below,
				     join(editor, below->above, above));
	return with_children(editor, above, join(editor, below, above->below), above->above);
}

static bool holds_already(const struct space *space, const struct mapping *mapping)
{
	const struct mapping *there = space_find(space, mapping->start);

	return there && there->end >= mapping->end && there->object == mapping->object &&
	       there->bias == mapping->bias && there->generated == mapping->generated;
}

const struct space *space_map(struct space_editor *editor, const struct space *space,
			      const struct mapping *mapping)
{
	/* No record tells of munmap, so an allocator maps the same range again and again. */
	if (mapping->start >= mapping->end || holds_already(space, mapping))
		return space;

	/* The mappings that stick out at either end are taken out whole, and put back shorter. */
	const struct mapping *first = space_find(space, mapping->start),
			     *last = space_find(space, mapping->end - 1);
	struct mapping head = first ? *first : *mapping, tail = last ? *last : *mapping;
	head.end = mapping->start;
	tail.start = mapping->end;

	struct halves outer = split(editor, space, head.start);
	const struct space *result = outer.below,
			   *above = split(editor, outer.above, mapping->end).above;
	const struct mapping *pieces[] = { &head, mapping, &tail };
	for (size_t i = 0; i < COUNT_OF(pieces); i++)
		if (pieces[i]->object && pieces[i]->start < pieces[i]->end)
			result = join(editor, result, new_leaf(editor, pieces[i]));
	return join(editor, result, above);
}

const struct space *space_move(struct space_mover *mover, const struct space *space)
{
	struct space_editor *editor = mover->editor;
	uint64_t key = (uintptr_t)space;

	if (!space || editor->failed)
		return NULL;

	uint32_t number = keyset_add(&mover->moved, &key, 1);
	if (number < mover->copies.count)
		return mover->copies.items[number];

	struct space *copy = number == KEY_NONE ? NULL : new_node(editor, space);
	if (!copy || !vec_push(&mover->copies, copy)) {
		editor->failed = true;
		return NULL;
	}
	mover->seen(space->mapping.object);
	copy->below = space_move(mover, space->below);
	copy->above = space_move(mover, space->above);
	return copy;
}

void space_mover_release(struct space_mover *mover)
{
	keyset_release(&mover->moved);
	vec_release(&mover->copies);
}
