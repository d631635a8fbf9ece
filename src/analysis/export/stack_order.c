/* Renumbers a stack set by its contents, so that nothing shows how the work was divided. */
#include "analysis/export/stack_set.h"
#include "base/sort.h"

/* Each gives the new number for an old one. */
struct renumbering {
	uint32_t *text, *frame, *node, *thread, *row;
};

static void renumbering_release(struct renumbering *to)
{
	free(to->text);
	free(to->frame);
	free(to->node);
	free(to->thread);
	free(to->row);
}

typedef int comparison(const void *a, const void *b);

struct sorting {
	const char *items;
	size_t size;
	comparison *compare;
};

static int by_item(const void *a, const void *b, void *context)
{
	const struct sorting *sorting = context;

	return sorting->compare(sorting->items + *(const uint32_t *)a * sorting->size,
				sorting->items + *(const uint32_t *)b * sorting->size);
}

/* Sorts distinct items, and returns where each went. NULL without memory. */
static uint32_t *sort_and_renumber(void *items, size_t count, size_t size, comparison *compare)
{
	AUTO_FREE uint32_t *order = calloc(count + 1, sizeof(*order));
	AUTO_FREE uint32_t *places = calloc(count + 1, sizeof(*places));
	AUTO_FREE char *copy = reallocarray(NULL, count + 1, size);

	if (!order || !places || !copy)
		return NULL;
	for (uint32_t i = 0; i < count; i++) {
		order[i] = i;
		memcpy(copy + i * size, (char *)items + i * size, size);
	}
	qsort_r(order, count, sizeof(*order), by_item,
		&(struct sorting){ .items = copy, .size = size, .compare = compare });
	for (uint32_t i = 0; i < count; i++) {
		memcpy((char *)items + i * size, copy + order[i] * size, size);
		places[order[i]] = i;
	}
	return TAKE(places);
}

#define SORT_AND_RENUMBER(vec, compare) \
	sort_and_renumber((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), compare)

#define DECIDE_BY(field)          \
	if (a->field != b->field) \
	return COMPARE(a->field, b->field)

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_frames(const void *first, const void *second)
{
	const struct stack_frame *a = first, *b = second;

	DECIDE_BY(name);
	DECIDE_BY(dso);
	DECIDE_BY(kind);
	DECIDE_BY(binary);
	DECIDE_BY(address);
	DECIDE_BY(inline_depth);
	DECIDE_BY(linkage_name);
	DECIDE_BY(file);
	return COMPARE(a->line, b->line);
}

static int compare_threads(const void *first, const void *second)
{
	const struct stack_thread *a = first, *b = second;

	DECIDE_BY(task.pid);
	DECIDE_BY(task.tid);
	return COMPARE(a->name, b->name);
}

static MUST_USE struct error *order_frames(struct stack_set *set, struct renumbering *to)
{
	for (uint32_t i = 0; i < set->known_frames.count; i++) {
		struct stack_frame *frame = vec_add(&set->frames);

		TRY_ALLOC(frame);
		memcpy(frame, keyset_key(&set->known_frames, i, STACK_FRAME_WORDS), sizeof(*frame));
		frame->name = to->text[frame->name];
		frame->dso = to->text[frame->dso];
		frame->linkage_name = to->text[frame->linkage_name];
		frame->file = to->text[frame->file];
	}
	keyset_release(&set->known_frames);
	TRY_ALLOC(to->frame = SORT_AND_RENUMBER(&set->frames, compare_frames));
	return NULL;
}

static MUST_USE struct error *order_threads(struct stack_set *set, struct renumbering *to)
{
	for (uint32_t i = 0; i < set->known_threads.count; i++) {
		struct stack_thread *thread = vec_add(&set->threads);

		TRY_ALLOC(thread);
		memcpy(thread, keyset_key(&set->known_threads, i, STACK_THREAD_WORDS),
		       sizeof(*thread));
		thread->name = to->text[thread->name];
		thread->process_name = to->text[thread->process_name];
	}
	TRY_ALLOC(to->thread = SORT_AND_RENUMBER(&set->threads, compare_threads));
	return NULL;
}

struct keyed_number {
	uint64_t key, number;
};

/*
 * Depth first, without a walk: a node lies behind its caller by the sizes of the subtrees before
 * it. Callers came before their callees.
 */
static MUST_USE struct error *order_nodes(struct stack_set *set, struct renumbering *to)
{
	const uint64_t *keys = set->known_nodes.keys; /* of node 1 and up */
	uint32_t count = set->known_nodes.count;
	AUTO_FREE struct keyed_number *by_frame = calloc(count + 1, sizeof(*by_frame));
	AUTO_FREE uint32_t *below = calloc(count + 1, sizeof(*below));
	AUTO_FREE uint32_t *used = calloc(count + 1, sizeof(*used));

	to->node = calloc(count + 1, sizeof(*to->node));
	TRY_ALLOC(by_frame && below && used && to->node && vec_reserve(&set->nodes, count + 1));
	for (uint32_t node = count; node; node--) {
		below[keys[node - 1] >> 32] += 1 + below[node];
		by_frame[node - 1] =
			(struct keyed_number){ to->frame[(uint32_t)keys[node - 1]], node };
	}
	TRY_ALLOC(sort_by_first_word(by_frame, count, sizeof(*by_frame)));
	for (uint32_t i = 0; i < count; i++) {
		uint64_t node = by_frame[i].number, caller = keys[node - 1] >> 32;

		to->node[node] = 1 + used[caller];
		used[caller] += 1 + below[node];
	}
	set->nodes.items[0] = (struct stack_node){ 0 };
	for (uint32_t node = 1; node <= count; node++) {
		uint32_t caller = to->node[keys[node - 1] >> 32];

		to->node[node] += caller;
		set->nodes.items[to->node[node]] =
			(struct stack_node){ caller, to->frame[(uint32_t)keys[node - 1]] };
	}
	set->nodes.count = count + 1;
	keyset_release(&set->known_nodes);
	return NULL;
}

static bool same_row(const struct stack_row *a, const struct stack_row *b)
{
	return a->event == b->event && a->thread == b->thread && a->stack.outer == b->stack.outer &&
	       a->stack.inner == b->stack.inner;
}

static MUST_USE struct error *order_rows(struct stack_set *set, struct renumbering *to)
{
	size_t count = set->rows.count;
	AUTO_FREE struct stack_row *rows = TAKE(set->rows.items);
	AUTO_FREE struct keyed_number *order = reallocarray(NULL, count + 1, sizeof(*order));

	set->rows.count = set->rows.capacity = 0;
	to->row = calloc(count + 1, sizeof(*to->row));
	TRY_ALLOC(order && to->row && vec_reserve(&set->rows, count));
	for (size_t i = 0; i < count; i++) {
		struct stack_row *row = &rows[i];

		row->thread = to->thread[row->thread];
		row->stack = (struct split_stack){ to->node[row->stack.outer],
						   to->node[row->stack.inner] };
		order[i] = (struct keyed_number){
			(uint64_t)row->stack.inner * set->threads.count + row->thread, i
		};
	}
	TRY_ALLOC(sort_by_first_word(order, count, sizeof(*order)));
	for (size_t i = 0; i < count; i++)
		order[i].key = (uint64_t)rows[order[i].number].event * set->nodes.count +
			       rows[order[i].number].stack.outer;
	TRY_ALLOC(sort_by_first_word(order, count, sizeof(*order)));
	for (size_t i = 0; i < count; i++) {
		const struct stack_row *row = &rows[order[i].number];

		if (i && same_row(row, &vec_last(&set->rows)))
			weight_add(&vec_last(&set->rows).weight, row->weight);
		else
			set->rows.items[set->rows.count++] = *row;
		to->row[order[i].number] = (uint32_t)set->rows.count - 1;
	}
	return NULL;
}

struct error *stack_set_finish(struct stack_set *set)
{
	SCOPED(renumbering) to = { 0 };

	vec_for_each(text, &set->known_texts.texts)
		TRY_ALLOC(vec_push(&set->texts, text->text));
	TRY_ALLOC(to.text = SORT_AND_RENUMBER(&set->texts, compare_texts));
	TRY(order_frames(set, &to));
	TRY(order_threads(set, &to));
	TRY(order_nodes(set, &to));
	TRY(order_rows(set, &to));
	vec_for_each(log, &set->logs)
		vec_for_each(row, &log->named_tally)
			if (*row != KEY_NONE)
				*row = to.row[*row];
	return NULL;
}
