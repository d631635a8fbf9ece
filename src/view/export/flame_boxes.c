#include "view/export/flame_boxes.h"

#include "base/sort.h"

struct drawn_stack {
	uint64_t key; /* its frame at the level being divided, plus one; 0 if it has ended */
	const struct stack_row *row;
	size_t start, length; /* in the paths */
};

struct flame_boxes_layout {
	const struct stack_set *set;
	struct stack_path paths; /* past the set's frames, a number stands for a command's name */
	VEC(struct drawn_stack) stacks;
	double least;
};

static void flame_boxes_layout_release(struct flame_boxes_layout *layout)
{
	stack_path_release(&layout->paths);
	vec_release(&layout->stacks);
}

static MUST_USE struct error *list_stacks(struct flame_boxes_layout *layout, bool commands,
					  bool inverted)
{
	const struct stack_set *set = layout->set;
	struct stack_path *paths = &layout->paths;

	vec_for_each(row, &set->rows) {
		size_t start = paths->frames.count;
		uint32_t command =
			(uint32_t)set->frames.count + set->threads.items[row->thread].name;

		TRY_ALLOC((!commands || vec_push(&paths->frames, command)) &&
			  stack_path_add(paths, set, row->stack));
		if (inverted)
			stack_path_reverse(paths, start);
		TRY_ALLOC(vec_push(
			&layout->stacks,
			(struct drawn_stack){ 0, row, start, paths->frames.count - start }));
	}
	return NULL;
}

static void weigh(const struct flame_boxes_layout *layout, struct flame_box *box)
{
	for (size_t i = box->first; i < box->end; i++) {
		const struct stack_row *row = layout->stacks.items[i].row;

		weight_add(layout->set->events.items[row->event].is_base ? &box->base
									 : &box->weight,
			   row->weight);
	}
}

static struct flame_box box_of_frame(const struct stack_set *set, uint32_t number)
{
	if (number >= set->frames.count)
		return (struct flame_box){ .name = stack_text(set,
							      number - (uint32_t)set->frames.count),
					   .dso = "",
					   .kind = CODE_KINDS };

	const struct stack_frame *frame = &set->frames.items[number];
	return (struct flame_box){ .name = stack_text(set, frame->name),
				   .dso = stack_text(set, frame->dso),
				   .kind = frame->kind,
				   .inlined = frame->inline_depth };
}

static MUST_USE struct error *divide(struct flame_boxes_layout *layout, struct flame_box parent,
				     struct flame_boxes *out)
{
	struct drawn_stack *stacks = layout->stacks.items;
	uint64_t left = parent.left;

	for (struct drawn_stack *stack = stacks + parent.first; stack < stacks + parent.end;
	     stack++)
		stack->key = parent.depth < stack->length
				     ? layout->paths.frames.items[stack->start + parent.depth] + 1
				     : 0;
	TRY_ALLOC(sort_by_first_word(stacks + parent.first, parent.end - parent.first,
				     sizeof(*stacks)));
	for (size_t first = parent.first, end = first; first < parent.end; first = end) {
		while (end < parent.end && stacks[end].key == stacks[first].key)
			end++;
		if (!stacks[first].key)
			continue;

		struct flame_box box = box_of_frame(layout->set, (uint32_t)stacks[first].key - 1);
		box.depth = parent.depth + 1;
		box.left = left;
		box.first = first;
		box.end = end;
		weigh(layout, &box);
		left += box.weight.period;
		if ((double)box.weight.period > layout->least)
			TRY_ALLOC(vec_push(&out->list, box));
	}
	return NULL;
}

struct error *flame_boxes_make(const struct export_model *model, bool inverted, double least_share,
			       struct flame_boxes *out)
{
	SCOPED(flame_boxes_layout) layout = { .set = &model->set };
	struct flame_box root = { .name = "all", .dso = "", .kind = CODE_KINDS };

	TRY(list_stacks(&layout, export_model_shows_commands(model), inverted));
	root.end = layout.stacks.count;
	weigh(&layout, &root);
	layout.least = least_share * (double)root.weight.period;
	TRY_ALLOC(vec_push(&out->list, root));
	for (size_t i = 0; root.end && i < out->list.count; i++)
		TRY(divide(&layout, out->list.items[i], out));
	return NULL;
}
