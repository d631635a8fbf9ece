/* The flame graph, with the outermost callers on top and the heaviest on the left. */
#include <inttypes.h>

#include "view/tui/browser_state.h"

static const struct tree_node *node_of(const struct flame_view *view,
				       const struct browser_flame_box *box)
{
	return &view->tree.nodes.items[box->node];
}

static const struct cell *label_of(const struct browser *browser, uint32_t node)
{
	return node ? report_label(browser_report(browser),
				   browser->flame.tree.nodes.items[node].label)
		    : NULL;
}

static unsigned scale(uint64_t part, uint64_t whole, unsigned width)
{
	return whole ? (unsigned)((double)part / (double)whole * width + 0.5) : 0;
}

/* The child that the path goes on with, or 0. */
static uint32_t child_on_path(const struct browser *browser, const struct browser_flame_box *box)
{
	const struct flame_view *view = &browser->flame;
	uint32_t child = box->depth < view->path.count ? node_of(view, box)->first_child : 0;

	while (child && cell_id(0, label_of(browser, child)) != view->path.items[box->depth])
		child = view->tree.nodes.items[child].next_sibling;
	return child;
}

/* Boxes that would be narrower than a column are left out, as gaps. */
static MUST_USE struct error *lay_out_children(struct browser *browser, size_t index,
					       struct node_list *children)
{
	struct flame_view *view = &browser->flame;
	struct browser_flame_box parent = view->boxes.items[index];
	uint32_t on_path = index == view->cursor ? child_on_path(browser, &parent) : 0;
	uint64_t whole = node_of(view, &parent)->total.period, before = 0;

	TRY(call_tree_children(&view->tree, browser_report(browser), parent.node, children));
	if (on_path && parent.depth < view->zoom_depth) {
		children->of.items[0] = on_path;
		children->of.count = 1;
		whole = view->tree.nodes.items[on_path].total.period;
	}
	vec_for_each(child, &children->of) {
		uint64_t after = before + view->tree.nodes.items[*child].total.period;
		struct browser_flame_box box = {
			.node = *child,
			.parent = index,
			.depth = parent.depth + 1,
			.start = parent.start + scale(before, whole, parent.end - parent.start),
			.end = parent.start + scale(after, whole, parent.end - parent.start)
		};

		if (box.start == box.end)
			break;
		if (*child == on_path)
			view->cursor = view->boxes.count;
		TRY_ALLOC(vec_push(&view->boxes, box));
		before = after;
	}
	return NULL;
}

/* The cursor follows the path down for as long as there are boxes for it. */
static MUST_USE struct error *lay_out(struct browser *browser)
{
	struct flame_view *view = &browser->flame;
	SCOPED(node_list) children = { 0 };

	if (!view->tree.nodes.count)
		TRY(call_tree_of_all(browser_report(browser), browser_event(browser), browser->dso,
				     &view->tree));
	view->boxes.count = view->cursor = 0;
	TRY_ALLOC(
		vec_push(&view->boxes, (struct browser_flame_box){ .end = browser->screen.width }));
	for (size_t i = 0; i < view->boxes.count; i++)
		TRY(lay_out_children(browser, i, &children));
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

static void put_box(struct browser *browser, const struct browser_flame_box *box, bool selected)
{
	const struct cell *label = label_of(browser, box->node);
	struct screen_style style = style_of(browser, label, selected);
	struct screen *screen = &browser->screen;
	struct buffer *out = browser_scratch(browser);

	screen_pad(screen, STYLE(PLAIN), box->start);
	buffer_char(out, '|');
	add_name(out, label);
	out->size = screen_fitting_bytes(screen, buffer_as_text(out), box->end - box->start);
	/* Without a background, dots show how far a box goes. */
	buffer_repeat(out, style.reverse ? ' ' : '.',
		      box->end - box->start - screen_width_of(screen, buffer_as_text(out)));
	browser_put(browser, style);
}

static void draw_selected(struct browser *browser)
{
	const struct browser_flame_box *box = &browser->flame.boxes.items[browser->flame.cursor];
	const struct cell *label = label_of(browser, box->node);
	struct weight total = node_of(&browser->flame, box)->total;
	struct buffer *out = browser_scratch(browser);

	add_percent(out, total.period, browser_whole(browser).period, 0);
	buffer_printf(out, "  %" PRIu64 " sample%s  ", total.samples,
		      total.samples == 1 ? "" : "s");
	add_name(out, label);
	if (label && *label->dso)
		buffer_printf(out, "  in %s", label->dso);
	browser_put(browser, STYLE(BOLD));
	screen_end_line(&browser->screen, STYLE(PLAIN));
}

struct error *flame_view_draw(struct browser *browser)
{
	struct flame_view *view = &browser->flame;
	size_t height = browser->body_height - 1;

	TRY(lay_out(browser));
	draw_selected(browser);

	/* Some of the callees stay in sight. */
	size_t depth = view->boxes.items[view->cursor].depth,
	       depths = vec_last(&view->boxes).depth + 1;
	struct scroller scroller = { depth, view->top };
	scroller_move(&scroller, (ptrdiff_t)height / 2, depths, height);
	view->top = MIN(scroller.top, depth);
	for (size_t i = 0; i < view->boxes.count; i++) {
		const struct browser_flame_box *box = &view->boxes.items[i];

		if (box->depth < view->top || box->depth >= view->top + height)
			continue;
		put_box(browser, box, i == view->cursor);
		if (box == &vec_last(&view->boxes) || box[1].depth != box->depth)
			screen_end_line(&browser->screen, STYLE(PLAIN));
	}
	return NULL;
}

static MUST_USE struct error *select_box(struct browser *browser, size_t index)
{
	struct flame_view *view = &browser->flame;
	const struct browser_flame_box *box = &view->boxes.items[index];

	view->path.count = 0;
	TRY_ALLOC(vec_reserve(&view->path, box->depth));
	view->path.count = box->depth;
	view->zoom_depth = MIN(view->zoom_depth, box->depth);
	for (; box->depth; box = &view->boxes.items[box->parent])
		view->path.items[box->depth - 1] = cell_id(0, label_of(browser, box->node));
	return NULL;
}

static size_t go_vertically(const struct flame_view *view, ptrdiff_t motion)
{
	size_t at = view->cursor;

	for (; motion < 0 && at; motion++)
		at = view->boxes.items[at].parent;
	for (size_t i = at + 1; motion > 0 && i < view->boxes.count; i++)
		if (view->boxes.items[i].parent == at) {
			at = i;
			motion--;
		}
	return at;
}

struct error *flame_view_obey(struct browser *browser, int key, bool *taken)
{
	struct flame_view *view = &browser->flame;
	ptrdiff_t motion = key_motion(key, browser->body_height / 2);
	size_t depth = view->boxes.items[view->cursor].depth;

	*taken = true;
	if (motion)
		return select_box(browser, go_vertically(view, motion));
	if (key == KEY_LEFT || key == KEY_RIGHT) {
		size_t next = key == KEY_LEFT ? view->cursor - 1 : view->cursor + 1;

		return next < view->boxes.count && view->boxes.items[next].depth == depth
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
		view->boxes.count ? label_of(browser, view->boxes.items[view->cursor].node) : NULL;

	return label && label->level ? label : NULL;
}

void flame_view_release(struct flame_view *view)
{
	call_tree_release(&view->tree);
	vec_release(&view->boxes);
	vec_release(&view->path);
}
