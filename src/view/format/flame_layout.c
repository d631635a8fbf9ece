#include "view/format/flame_layout.h"

static uint64_t scale(uint64_t part, uint64_t whole, uint64_t width)
{
	if (whole == width)
		return part;
	return whole ? (uint64_t)((double)part / (double)whole * (double)width + 0.5) : 0;
}

static MUST_USE struct error *place_children(struct flame_layout *layout, struct call_tree *tree,
					     size_t index)
{
	struct flame_box parent = layout->boxes.items[index];

	TRY(call_tree_divide(tree, parent.node));

	const struct tree_node *nodes = tree->nodes.items, *own = &nodes[parent.node];
	bool zoomed = own->depth < nodes[layout->zoom].depth;
	uint32_t first =
		zoomed ? call_tree_ancestor(tree, layout->zoom, own->depth + 1) : own->first_child;
	uint64_t whole = (zoomed ? &nodes[first] : own)->total.period, before = 0;

	for (uint32_t child = first; child < first + (zoomed ? 1 : own->child_count); child++) {
		struct flame_box box = { .node = child, .parent = index };

		box.start = parent.start + scale(before, whole, parent.end - parent.start);
		before += nodes[child].total.period;
		box.end = parent.start + scale(before, whole, parent.end - parent.start);
		if ((double)(box.end - box.start) > layout->too_narrow)
			TRY_ALLOC(vec_push(&layout->boxes, box));
		else if (tree->heaviest_first)
			break; /* lighter ones could only be wider by rounding */
	}
	return NULL;
}

struct error *flame_layout_make(struct flame_layout *layout, struct call_tree *tree)
{
	layout->boxes.count = 0;
	TRY_ALLOC(vec_push(&layout->boxes, (struct flame_box){ .end = layout->width }));
	for (size_t i = 0; i < layout->boxes.count; i++)
		TRY(place_children(layout, tree, i));
	return NULL;
}
