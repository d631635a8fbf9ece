/* A flame graph without a script. Its colours are those of page/colors.js, on white. */
#include <inttypes.h>
#include <math.h>

#include "analysis/profile/statistics.h"
#include "base/text.h"
#include "view/export/flame.h"
#include "view/format/flame_layout.h"
#include "view/format/markup.h"

enum { WIDTH = 1200, MARGIN = 10, SPAN = WIDTH - 2 * MARGIN, TOP = 56, ROW = 18, PADDING = 4 };
enum { NOTE_COLUMNS = 160 };
#define CHARACTER_WIDTH 6.7
#define NARROWEST_BOX 0.4

struct hsl {
	double hue, saturation, lightness;
};

struct flame_svg_drawing {
	const struct export_model *model;
	const struct stack_event *event;
	double total;
	struct buffer *out;
};

/* Past the set's frames, a label stands for the text of a command's name. */
static struct stack_frame frame_of(const struct stack_set *set, const struct tree_node *node)
{
	if (node->depth && node->label < set->frames.count)
		return set->frames.items[node->label];
	return (struct stack_frame){ .name = node->depth ? node->label - (uint32_t)set->frames.count
							 : 0,
				     .kind = CODE_KINDS };
}

static MUST_USE struct error *make_tree(const struct export_model *model, bool inverted,
					struct call_tree *tree)
{
	const struct stack_set *set = &model->set;
	bool commands = export_model_shows_commands(model);

	TRY(call_tree_init(tree, NULL, inverted));
	vec_for_each(row, &set->rows) {
		uint32_t command =
			(uint32_t)set->frames.count + set->threads.items[row->thread].name;

		for (struct stack_walk walk = { .set = set, .left = row->stack };
		     stack_walk_next(&walk);)
			TRY_ALLOC(vec_push(&tree->labels, walk.frame));
		TRY_ALLOC(!commands || vec_push(&tree->labels, command));
		TRY(call_tree_end_stack(tree, &row->weight, set->events.items[row->event].is_base));
	}
	return NULL;
}

static struct hsl color_of_kind(const struct stack_frame *frame, const char *name)
{
	static const struct hsl colors[CODE_KINDS + 1] = {
		[CODE_USER] = { 18, 92, 72 },
		[CODE_LIBRARY] = { 42, 90, 68 },
		[CODE_KERNEL] = { 158, 42, 66 },
		[CODE_UNNAMED] = { 30, 6, 78 },
		[CODE_OF(TIME_BLOCKED)] = { 212, 82, 74 },
		[CODE_OF(TIME_PREEMPTED)] = { 272, 66, 78 },
		[CODE_OF(TIME_ALREADY_WAITING)] = { 200, 32, 74 },
		[CODE_OF(TIME_RUNNABLE)] = { 312, 62, 78 },
		[CODE_OF(TIME_UNINTERRUPTIBLE)] = { 186, 62, 62 },
		[CODE_OF(TIME_DISK)] = { 236, 70, 80 },
		[CODE_KINDS] = { 222, 16, 86 },
	};
	struct hsl color = colors[frame->kind];
	uint32_t hash = 0;

	for (const char *at = name; *at; at++)
		hash = hash * 31 + (uint8_t)*at;
	if (frame->kind < CODE_UNNAMED) {
		color.hue += (double)(hash % 13) - 6;
		color.lightness += (double)(hash / 13 % 7) - 3 + (frame->inline_depth ? 8 : 0);
	}
	return color;
}

static double variance_of(struct weight weight, const struct stack_event *event)
{
	return (double)weight.period * (event->grain ? (double)event->grain : mean_period(weight));
}

/* Red for more and blue for less, and grey within twice the sampling error. */
static struct hsl color_of_change(const struct flame_svg_drawing *drawing,
				  const struct tree_node *node)
{
	double scale = drawing->model->base_scale;
	double now = (double)node->total.period, before = (double)node->base.period * scale;
	double variance = variance_of(node->total, drawing->event) +
			  variance_of(node->base, drawing->model->set.events.items) * scale * scale;

	if (fabs(now - before) <= 2 * sqrt(variance))
		return (struct hsl){ .hue = 222, .saturation = 8, .lightness = 86 };

	double strength = fmin(1, 2 * fabs(now - before) / fmax(now, before));
	return (struct hsl){ .hue = now > before ? 4 : 212,
			     .saturation = 85,
			     .lightness = 88 - 22 * strength };
}

/* Not every program that shows SVG knows hsl(). */
static void add_color(struct hsl color, struct buffer *out)
{
	double light = color.lightness / 100;
	double reach = color.saturation / 100 * fmin(light, 1 - light);

	buffer_char(out, '#');
	for (int channel = 0; channel < 3; channel++) {
		double phase = fmod(12 - 4 * channel + color.hue / 30, 12);
		double level = light - reach * fmax(-1, fmin(fmin(phase - 3, 9 - phase), 1));

		buffer_hex(out, (uint64_t)lround(255 * level), 2, '0');
	}
}

/* How many bytes hold the first `characters`. */
static size_t bytes_of(const char *text, size_t characters)
{
	size_t at = 0;

	for (; text[at]; at++)
		if ((text[at] & 0xc0) != 0x80 && !characters--)
			break;
	return at;
}

static void add_amount(const struct flame_svg_drawing *drawing, double period)
{
	if (!drawing->event->is_time)
		buffer_printf(drawing->out, "%.0f", period);
	else if (period >= NS_PER_SECOND)
		buffer_printf(drawing->out, "%.3f s", period / NS_PER_SECOND);
	else
		buffer_printf(drawing->out, "%.3f ms", period / NS_PER_MS);
}

static void add_figures(const struct flame_svg_drawing *drawing, const struct tree_node *node)
{
	add_amount(drawing, (double)node->total.period);
	buffer_printf(drawing->out, ", %.2f%%, %" PRIu64 " %s",
		      100 * (double)node->total.period / drawing->total, node->total.samples,
		      node->total.samples == 1 ? "sample" : "samples");
	if (drawing->model->base_path) {
		buffer_text(drawing->out, "; before: ");
		add_amount(drawing, (double)node->base.period * drawing->model->base_scale);
	}
}

static bool fits(const char *text, size_t room)
{
	return !text[bytes_of(text, room)];
}

/* How many characters here only look like brackets: an arrow, or the sign of an operator. */
static size_t sign_length(const char *name, const char *at)
{
	size_t word = strlen("operator");

	if (text_starts(at, "->"))
		return strlen("->");
	return at >= name + word && text_starts(at - word, "operator") ? strspn(at, "<=>") : 0;
}

/* Empties the brackets of template arguments and of parameters. */
static const char *without_arguments(const char *name, struct buffer *scratch)
{
	size_t depth = 0;

	for (const char *at = name; *at;) {
		size_t sign = sign_length(name, at), length = sign ?: 1;

		depth -= !sign && depth && strchr(">)", *at);
		if (!depth)
			buffer_add(scratch, at, length);
		depth += !sign && strchr("<(", *at);
		at += length;
	}
	return depth ? name : buffer_as_text(scratch);
}

/* As page/names.js does it for C++ and Rust. The result may still be too long. */
static const char *shorten(const char *name, size_t room, struct buffer *scratch)
{
	if (!fits(name, room))
		name = without_arguments(name, scratch);
	for (const char *at = name; !fits(name, room) && (at = strstr(at, "::"));) {
		at += strlen("::");
		if (*at != '{' && !text_starts(at, "<>"))
			name = at;
	}
	return name;
}

static void add_label(const char *name, double x, double width, uint64_t y, struct buffer *out)
{
	size_t room = (size_t)fmax(0, (width - 2 * PADDING) / CHARACTER_WIDTH);
	SCOPED(buffer) scratch = { 0 };

	if (room < 3)
		return;
	name = shorten(name, room, &scratch);
	buffer_printf(out, "<text x=\"%.1f\" y=\"%" PRIu64 "\">", x + PADDING, y + 12);
	markup_text(name, bytes_of(name, fits(name, room) ? room : room - 1), out);
	buffer_text(out, fits(name, room) ? "</text>" : "…</text>");
	out->failed |= scratch.failed;
}

static void add_box(const struct flame_svg_drawing *drawing, const struct tree_node *node,
		    uint64_t left)
{
	const struct export_model *model = drawing->model;
	struct stack_frame frame = frame_of(&model->set, node);
	const char *name = node->depth ? stack_text(&model->set, frame.name) : "all";
	const char *dso = stack_text(&model->set, frame.dso);
	double x = MARGIN + SPAN * (double)left / drawing->total;
	double width = SPAN * (double)node->total.period / drawing->total;
	uint64_t y = TOP + (uint64_t)node->depth * ROW;
	struct buffer *out = drawing->out;

	buffer_text(out, "<g><title>");
	markup_text(name, strlen(name), out);
	buffer_text(out, frame.inline_depth ? " (inlined)\n" : "\n");
	markup_text(dso, strlen(dso), out);
	buffer_text(out, *dso ? "\n" : "");
	add_figures(drawing, node);
	buffer_printf(out,
		      "</title><rect x=\"%.1f\" y=\"%" PRIu64
		      "\" width=\"%.1f\" height=\"%d\" fill=\"",
		      x, y, width > 2 ? width - 0.6 : width, ROW - 1);
	add_color(model->base_path ? color_of_change(drawing, node) : color_of_kind(&frame, name),
		  out);
	buffer_text(out, "\"/>");
	add_label(name, x, width, y, out);
	buffer_text(out, "</g>\n");
}

static void add_heading(const struct flame_svg_drawing *drawing, const struct tree_node *root,
			bool inverted)
{
	SCOPED(buffer) title = { 0 };
	struct buffer *out = drawing->out;

	export_model_title(drawing->model, &title);
	buffer_printf(out, "<text x=\"%d\" y=\"24\" font-size=\"16\" font-weight=\"bold\">",
		      MARGIN);
	markup_text(title.data, title.size, out);
	buffer_printf(out, "</text>\n<text x=\"%d\" y=\"44\" fill=\"#555\">", MARGIN);
	markup_text(drawing->event->name, strlen(drawing->event->name), out);
	buffer_text(out, ": ");
	add_figures(drawing, root);
	buffer_text(out, inverted ? ". Callers are below" : ". Callees are below");
	if (drawing->model->base_path)
		buffer_text(out, ". Red is more, blue is less, grey is within sampling error");
	buffer_text(out, ".</text>\n");
	out->failed |= title.failed;
}

/* Returns where they end. */
static uint64_t add_notes(const struct notes *notes, uint64_t y, struct buffer *out)
{
	SCOPED(buffer) text = { 0 };

	vec_for_each(note, &notes->texts) {
		export_model_note(*note, &text);
		buffer_char(&text, '\n');
	}
	for (const char *line = buffer_as_text(&text); *line; line += *line == '\n') {
		size_t length = MIN(strcspn(line, "\n"), bytes_of(line, NOTE_COLUMNS));

		buffer_printf(out, "<text x=\"%d\" y=\"%" PRIu64 "\" fill=\"#555\">", MARGIN,
			      y += ROW);
		markup_text(line, length, out);
		buffer_text(out, "</text>\n");
		line += length;
	}
	out->failed |= text.failed;
	return y;
}

struct error *flame_svg(const struct export_model *model, bool inverted, struct buffer *out)
{
	SCOPED(call_tree) tree = { 0 };
	SCOPED(flame_layout) layout = { 0 };
	SCOPED(buffer) notes = { 0 };

	TRY(make_tree(model, inverted, &tree));
	layout.width = tree.nodes.items->total.period;
	layout.too_narrow = NARROWEST_BOX / SPAN * (double)layout.width;
	TRY(flame_layout_make(&layout, &tree));

	const struct tree_node *root = tree.nodes.items;
	struct flame_svg_drawing drawing = { .model = model,
					     .event = &vec_last(&model->set.events),
					     .total = (double)MAX(root->total.period, 1),
					     .out = out };
	uint64_t bottom =
		TOP + (tree.nodes.items[vec_last(&layout.boxes).node].depth + UINT64_C(1)) * ROW;
	uint64_t height = add_notes(model->notes, bottom, &notes) + MARGIN;
	buffer_printf(out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu64
		      "\" viewBox=\"0 0 %d %" PRIu64
		      "\" font-family=\"monospace\" font-size=\"11\" fill=\"#1c1917\">\n"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		      WIDTH, height, WIDTH, height);
	add_heading(&drawing, root, inverted);
	vec_for_each(box, &layout.boxes)
		add_box(&drawing, &tree.nodes.items[box->node], box->start);
	buffer_add(out, notes.data, notes.size);
	buffer_text(out, "</svg>\n");
	TRY_ALLOC(!notes.failed && !out->failed);
	return NULL;
}
