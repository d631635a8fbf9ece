/* The flame graph, with the outermost callers on top and the heaviest on the left. */
#include <inttypes.h>

#include "view/tui/browser_state.h"

static size_t depth_of(const struct flame_view *view, size_t box)
{
	return view->tree.nodes.items[view->layout.boxes.items[box].node].depth;
}

static const struct cell *label_of(const struct browser *browser, uint32_t node)
{
	return node ? report_label(browser_report(browser),
				   browser->flame.tree.nodes.items[node].label)
		    : NULL;
}

/* Goes down the path for as long as the tree has its frames. */
static MUST_USE struct error *follow_path(struct browser *browser, uint32_t *node)
{
	struct call_tree *tree = &browser->flame.tree;

	vec_for_each(id, &browser->flame.path) {
		TRY(call_tree_divide(tree, *node));

		uint32_t child = tree->nodes.items[*node].first_child,
			 end = child + tree->nodes.items[*node].child_count;
		while (child < end && cell_id(0, label_of(browser, child)) != *id)
			child++;
		if (child == end)
			break;
		*node = child;
	}
	return NULL;
}

/* The cursor is on the last frame of the path that has a box. */
static MUST_USE struct error *lay_out(struct browser *browser)
{
	struct flame_view *view = &browser->flame;
	uint32_t wanted = 0;

	if (!view->tree.nodes.count)
		TRY(call_tree_of_all(browser_report(browser), browser_event(browser), browser->dso,
				     &view->tree));
	TRY(follow_path(browser, &wanted));
	view->layout.width = browser->screen.width;
	view->layout.zoom = call_tree_ancestor(&view->tree, wanted, (uint32_t)view->zoom_depth);
	TRY(flame_layout_make(&view->layout, &view->tree));
	view->cursor = 0;
	for (size_t i = 0; i < view->layout.boxes.count; i++)
		if (view->layout.boxes.items[i].parent == view->cursor &&
		    view->layout.boxes.items[i].node ==
			    call_tree_ancestor(&view->tree, wanted, (uint32_t)depth_of(view, i)))
			view->cursor = i;
	return NULL;
}

static struct screen_style style_of(const struct browser *browser, const struct cell *label,
				    bool selected)
{
	static const enum color warm[] = { COLOR_YELLOW, COLOR_GREEN, COLOR_RED };

	if (selected)
		return (struct screen_style){ COLOR_BOLD, true };
	if (label && *browser->search && strcasestr(label->text, browser->search))
		return (struct screen_style){ browser->screen.colored ? COLOR_MAGENTA : COLOR_BOLD,
					      browser->screen.colored };
	if (*browser->search)
		return STYLE(DIM);
	if (!browser->screen.colored)
		return STYLE(PLAIN);
	if (!label || !label->level || label->level == 'k')
		return (struct screen_style){ label && label->level ? COLOR_CYAN : COLOR_BLUE,
					      true };
	return (struct screen_style){ warm[hash_bytes(label->text, label->length) % COUNT_OF(warm)],
				      true };
}

static void add_name(struct buffer *out, const struct cell *label)
{
	if (label)
		add_graph_label(out, label);
	else
		buffer_text(out, "all");
}

static void put_box(struct browser *browser, const struct flame_box *box, bool selected)
{
	const struct cell *label = label_of(browser, box->node);
	struct screen_style style = style_of(browser, label, selected);
	struct screen *screen = &browser->screen;
	unsigned width = (unsigned)(box->end - box->start);
	struct buffer *out = browser_scratch(browser);

	screen_pad(screen, STYLE(PLAIN), (unsigned)box->start);
	buffer_char(out, '|');
	add_name(out, label);
	out->size = screen_fitting_bytes(screen, buffer_as_text(out), width);
	/* Without a background, dots show how far a box goes. */
	buffer_repeat(out, style.reverse ? ' ' : '.',
		      width - screen_width_of(screen, buffer_as_text(out)));
	browser_put(browser, style);
}

static void draw_selected(struct browser *browser)
{
	uint32_t node = browser->flame.layout.boxes.items[browser->flame.cursor].node;
	const struct cell *label = label_of(browser, node);
	struct weight total = browser->flame.tree.nodes.items[node].total;
	struct buffer *out = browser_scratch(browser);

	add_weight_text(out, SHOW_PERCENT, total, browser_whole(browser).period, 0, false);
	buffer_printf(out, "  %" PRIu64 " sample%s  ", total.samples,
		      total.samples == 1 ? "" : "s");
	add_name(out, label);
	if (label && *label->dso)
		buffer_printf(out, "  in %s", label->dso);
	browser_put_line(browser, STYLE(BOLD));
}

struct error *flame_view_draw(struct browser *browser)
{
	struct flame_view *view = &browser->flame;
	size_t height = browser->body_height - 1;

	TRY(lay_out(browser));
	draw_selected(browser);

	/* Some of the callees stay in sight. */
	size_t depth = depth_of(view, view->cursor),
	       depths = depth_of(view, view->layout.boxes.count - 1) + 1;
	struct scroller scroller = { depth, view->top };
	scroller_move(&scroller, (ptrdiff_t)height / 2, depths, height);
	view->top = MIN(scroller.top, depth);
	for (size_t i = 0; i < view->layout.boxes.count; i++) {
		if (depth_of(view, i) < view->top || depth_of(view, i) >= view->top + height)
			continue;
		put_box(browser, &view->layout.boxes.items[i], i == view->cursor);
		if (i + 1 == view->layout.boxes.count || depth_of(view, i + 1) != depth_of(view, i))
			screen_end_line(&browser->screen, STYLE(PLAIN));
	}
	return NULL;
}

static MUST_USE struct error *select_box(struct browser *browser, size_t index)
{
	struct flame_view *view = &browser->flame;

	view->path.count = 0;
	TRY_ALLOC(vec_reserve(&view->path, depth_of(view, index)));
	view->path.count = depth_of(view, index);
	view->zoom_depth = MIN(view->zoom_depth, view->path.count);
	for (; index; index = view->layout.boxes.items[index].parent)
		view->path.items[depth_of(view, index) - 1] =
			cell_id(0, label_of(browser, view->layout.boxes.items[index].node));
	return NULL;
}

static size_t go_vertically(const struct flame_view *view, ptrdiff_t motion)
{
	size_t at = view->cursor;

	for (; motion < 0 && at; motion++)
		at = view->layout.boxes.items[at].parent;
	for (size_t i = at + 1; motion > 0 && i < view->layout.boxes.count; i++)
		if (view->layout.boxes.items[i].parent == at) {
			at = i;
			motion--;
		}
	return at;
}

struct error *flame_view_obey(struct browser *browser, int key, bool *taken)
{
	struct flame_view *view = &browser->flame;
	ptrdiff_t motion = key_motion(key, browser->body_height / 2);
	size_t depth = depth_of(view, view->cursor);

	*taken = true;
	if (motion)
		return select_box(browser, go_vertically(view, motion));
	if (key == KEY_LEFT || key == KEY_RIGHT) {
		size_t next = key == KEY_LEFT ? view->cursor - 1 : view->cursor + 1;

		return next < view->layout.boxes.count && depth_of(view, next) == depth
			       ? select_box(browser, next)
			       : NULL;
	}
	if (key == KEY_ENTER || (key == KEY_ESCAPE && view->zoom_depth))
		view->zoom_depth = key == KEY_ENTER ? depth : 0;
	else
		*taken = false;
	return NULL;
}

const struct cell *flame_view_selected(const struct browser *browser)
{
	const struct flame_view *view = &browser->flame;
	const struct cell *label =
		view->layout.boxes.count
			? label_of(browser, view->layout.boxes.items[view->cursor].node)
			: NULL;

	return label && label->level ? label : NULL;
}

void flame_view_release(struct flame_view *view)
{
	call_tree_release(&view->tree);
	flame_layout_release(&view->layout);
	vec_release(&view->path);
}
