/* A treap ordered by address, copied along the path of each change. */
#include "maps/addr_space.h"

#include "base/hash.h"

struct addr_space {
	struct mapping mapping;
	const struct addr_space *below, *above;
	uint32_t priority, edition;
};

struct halves {
	const struct addr_space *below, *above;
};

const struct mapping *addr_space_find(const struct addr_space *space, uint64_t address)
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

const struct mapping *addr_space_next(const struct addr_space *space, uint64_t address)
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

static struct addr_space *new_node(struct addr_space_editor *editor,
				   const struct addr_space *contents)
{
	struct addr_space *node = arena_new(editor->arena, struct addr_space);

	if (!node) {
		editor->failed = true;
		return NULL;
	}
	*node = *contents;
	node->edition = editor->edition;
	return node;
}

static const struct addr_space *new_leaf(struct addr_space_editor *editor,
					 const struct mapping *mapping)
{
	uint32_t priority = (uint32_t)hash_u64(hash_u64(++editor->leaves));

	assert(mapping->dso && mapping->start < mapping->end);

	return new_node(editor, &(struct addr_space){ .mapping = *mapping, .priority = priority });
}

static const struct addr_space *with_children(struct addr_space_editor *editor,
					      const struct addr_space *node,
					      const struct addr_space *below,
					      const struct addr_space *above)
{
	if (node->below == below && node->above == above)
		return node;

	struct addr_space *own = node->edition == editor->edition ? (struct addr_space *)node
								  : new_node(editor, node);
	if (own) {
		own->below = below;
		own->above = above;
	}
	return own;
}

/* Mappings that start before `address`, and the others. */
static struct halves split(struct addr_space_editor *editor, const struct addr_space *node,
			   uint64_t address)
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

static const struct addr_space *join(struct addr_space_editor *editor,
				     const struct addr_space *below, const struct addr_space *above)
{
	if (!below || !above)
		return below ? below : above;
	if (below->priority > above->priority)
		return with_children(editor, below, below->below,
				     join(editor, below->above, above));
	return with_children(editor, above, join(editor, below, above->below), above->above);
}

static bool holds_already(const struct addr_space *space, const struct mapping *mapping)
{
	const struct mapping *there = addr_space_find(space, mapping->start);

	return there && there->end >= mapping->end && there->dso == mapping->dso &&
	       there->bias == mapping->bias && there->generated == mapping->generated &&
	       there->file == mapping->file;
}

const struct addr_space *addr_space_map(struct addr_space_editor *editor,
					const struct addr_space *space,
					const struct mapping *mapping)
{
	/* No record tells of munmap, so an allocator maps the same range again and again. */
	if (mapping->start >= mapping->end || holds_already(space, mapping))
		return space;

	/* The mappings that stick out at either end are taken out whole, and put back shorter. */
	const struct mapping *first = addr_space_find(space, mapping->start),
			     *last = addr_space_find(space, mapping->end - 1);
	struct mapping head = first ? *first : *mapping, tail = last ? *last : *mapping;
	head.end = mapping->start;
	tail.start = mapping->end;

	struct halves outer = split(editor, space, head.start);
	const struct addr_space *result = outer.below,
				*above = split(editor, outer.above, mapping->end).above;
	const struct mapping *pieces[] = { &head, mapping, &tail };
	for (size_t i = 0; i < COUNT_OF(pieces); i++)
		if (pieces[i]->dso && pieces[i]->start < pieces[i]->end)
			result = join(editor, result, new_leaf(editor, pieces[i]));
	return join(editor, result, above);
}

const struct addr_space *addr_space_move(struct addr_space_mover *mover,
					 const struct addr_space *space)
{
	struct addr_space_editor *editor = mover->editor;
	uint64_t key[] = { (uintptr_t)space };

	if (!space || editor->failed)
		return NULL;

	const struct addr_space **moved = map_find(&mover->copies, key);
	if (moved)
		return *moved;

	struct addr_space *copy = new_node(editor, space);
	if (!copy || !map_put(&mover->copies, key, copy)) {
		editor->failed = true;
		return NULL;
	}
	mover->seen(space->mapping.dso);
	if (space->mapping.file)
		mover->seen(space->mapping.file);
	copy->below = addr_space_move(mover, space->below);
	copy->above = addr_space_move(mover, space->above);
	return copy;
}

void addr_space_mover_release(struct addr_space_mover *mover)
{
	map_release(&mover->copies);
}
