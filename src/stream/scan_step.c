#include "stream/scan_step.h"

#include "base/pages.h"

enum chore { CHORE_SCAN, CHORE_PREPARE, CHORE_RELEASE, CHORES };

struct page_chores {
	const struct scan_step *step;
	struct bytes to_map, to_release;
	struct record_ref *to_prepare;
};

static MUST_USE struct error *do_chore(void *context, size_t chore, unsigned worker)
{
	const struct page_chores *chores = context;
	const struct scan_step *step = chores->step;

	(void)worker;
	if (chore == CHORE_SCAN)
		return step->scan(step->context);
	if (chore == CHORE_PREPARE) {
		pages_map(chores->to_map.data, chores->to_map.size);
		pages_prepare(chores->to_prepare, step->refs * sizeof(*chores->to_prepare));
	} else {
		pages_release(chores->to_release.data, chores->to_release.size);
	}
	return NULL;
}

struct error *scan_step_run(const struct scan_step *step, struct pool *pool)
{
	struct page_chores chores = { .step = step };
	struct cursor ahead = step->reader->stored;

	TRY_ALLOC(vec_reserve(&step->held->list, 2 * step->refs + 1));
	chores.to_prepare = step->held->list.items + step->held->list.count + step->refs;
	cursor_skip(&ahead, step->bytes);
	if (!step->reader->unpacker)
		chores.to_map = (struct bytes){ ahead.at, MIN(step->bytes, cursor_left(&ahead)) };
	chores.to_release = reader_give_up_behind(step->reader, step->kept_bytes);
	return pool_run(pool, CHORES, do_chore, &chores);
}
