#include "analysis/lock/summary.h"

#include "base/text.h"

void lock_query_release(struct lock_query *query)
{
	textset_release(&query->types);
	textset_release(&query->locks);
	textset_release(&query->functions);
	textset_release(&query->cgroups);
	ranges_release(&query->cpus);
}

bool lock_query_takes_type(const struct lock_query *query, const char *type)
{
	return filter_takes_name(&query->types, type) ||
	       textset_find(&query->types, type, strcspn(type, ":")) != KEY_NONE;
}

static bool spells_address(const char *text, uint64_t address)
{
	char *end;

	return address && strtoull(text, &end, 16) == address && !*end;
}

bool lock_query_takes_lock(const struct lock_query *query, const char *name, uint64_t address)
{
	vec_for_each(wanted, &query->locks.texts) {
		bool begins_name = name && text_starts(name, wanted->text);

		/* A variable stands for the locks at all offsets in it. */
		if ((begins_name && (!name[wanted->length] || name[wanted->length] == '+')) ||
		    spells_address(wanted->text, address))
			return true;
	}
	return !query->locks.texts.count;
}

bool lock_query_takes_cgroup(const struct lock_query *query, const char *path)
{
	vec_for_each(wanted, &query->cgroups.texts) {
		const char *name = wanted->text + (*wanted->text == '/');
		size_t length = strlen(name) - text_ends(name, "/");

		if (path && *path == '/' && !strncmp(path + 1, name, length) &&
		    (!length || strchr("/", path[1 + length])))
			return true;
	}
	return !query->cgroups.texts.count;
}

bool lock_query_takes_stack(const struct lock_query *query, const struct lock_stack *stack)
{
	vec_for_each(wanted, &query->functions.texts)
		for (size_t i = 0; i < stack->count; i++)
			if (stack->frames[i].function &&
			    strstr(stack->frames[i].function, wanted->text))
				return true;
	return !query->functions.texts.count;
}

struct error *lock_summary_add(struct lock_summary *summary, struct lock_key key,
			       const struct lock_row *blank, uint64_t duration,
			       struct lock_row **row)
{
	TRY_ALLOC(*row = map_find_or_put(&summary->rows, key.words, *blank));
	(*row)->number = (uint32_t)(*row - summary->rows.items);
	TRY_ALLOC(histogram_add_rounded(&(*row)->waits, duration));
	return NULL;
}

struct error *lock_summary_add_part(struct lock_summary *summary, const struct lock_row *row,
				    enum lock_side side, const char *name, uint64_t duration)
{
	uint64_t key[] = { row->number, side, (uintptr_t)name };
	struct lock_row *part =
		map_find_or_put(&summary->parts, key,
				(struct lock_row){ .name = name,
						   .number = (uint32_t)summary->parts.count,
						   .whole = row->number,
						   .side = side });

	TRY_ALLOC(part && histogram_add_rounded(&part->waits, duration));
	return NULL;
}

struct error *lock_summary_keep(struct lock_summary *summary, struct buffer *text, const char **out)
{
	const char *bytes = buffer_as_text(text);

	TRY_ALLOC(!text->failed && (*out = textset_intern(&summary->texts, bytes, text->size)));
	text->size = 0;
	return NULL;
}

uint64_t lock_figure_of(const struct histogram *waits, enum lock_figure figure)
{
	switch (figure) {
	case LOCK_MEAN:
		return waits->total / (waits->count ?: 1);
	case LOCK_TOTAL:
		return waits->total;
	case LOCK_MOST:
		return waits->most;
	case LOCK_LEAST:
		return waits->least;
	default:
		return waits->count;
	}
}

static int in_shown_order(const void *first, const void *second)
{
	const struct lock_row *a = first, *b = second;
	int group = COMPARE(a->whole, b->whole) ?: COMPARE(a->side, b->side);

	if (group || a->section != b->section)
		return group ?: COMPARE(a->section, b->section);
	return COMPARE(b->rank, a->rank) ?: COMPARE(a->number, b->number);
}

void lock_summary_finish(struct lock_summary *summary)
{
	vec_for_each(part, &summary->parts)
		part->rank = lock_figure_of(&part->waits, summary->query->order);
	vec_sort(&summary->parts, in_shown_order);
	vec_for_each(part, &summary->parts) {
		struct lock_parts *parts = &summary->rows.items[part->whole].parts[part->side];

		if (!parts->count++)
			parts->items = part;
	}
	vec_for_each(row, &summary->rows)
		row->rank = lock_figure_of(&row->waits, summary->query->order);
	vec_sort(&summary->rows, in_shown_order);
}

void lock_summary_release(struct lock_summary *summary)
{
	vec_for_each(row, &summary->rows)
		histogram_release(&row->waits);
	vec_for_each(part, &summary->parts)
		histogram_release(&part->waits);
	map_release(&summary->rows);
	map_release(&summary->parts);
	lock_stacks_release(&summary->stacks);
	textset_release(&summary->texts);
}
