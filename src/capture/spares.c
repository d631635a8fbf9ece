#include "capture/spares.h"

#include "capture/fallback.h"

bool spares_are_wanted(const struct opened_events *events, size_t index)
{
	return events->setup.extras && events->setup.extras[index].spare_stack_size;
}

void spares_open(struct opened_events *events, size_t index, struct descriptor where,
		 struct event_scope scope)
{
	struct opened_event *opened = &events->of[index];
	struct event_attr attr = events->list->events.items[index].attr;

	if (!spares_are_wanted(events, index))
		return;
	attr.flags = (attr.flags | ATTR_DISABLED) & ~ATTR_ENABLE_ON_EXEC;
	attr.user_stack_size = events->setup.extras[index].spare_stack_size;
	where.fd = open_with_room(events->list->system, &attr, scope);
	where.is_spare = true;
	if (where.fd >= 0)
		opened->descriptors.items[opened->descriptors.count++] = where;
}

/* Both are on for a moment, so that no mapping goes unreported. A second pass reaches the children
 * that were born during the first. */
static void hand_over(const struct opened_events *events, const struct descriptor *from,
		      const struct descriptor *to)
{
	for (unsigned pass = 0; pass <= events->target->inherit; pass++)
		descriptor_switch(events, to, true);
	for (unsigned pass = 0; pass <= events->target->inherit; pass++)
		descriptor_switch(events, from, false);
}

void spares_swap(const struct opened_events *events)
{
	for (struct opened_event *opened = events->of; opened < events->of + events->count;
	     opened++) {
		for (size_t i = 1; i < opened->descriptors.count; i++) {
			struct descriptor *second = &opened->descriptors.items[i],
					  *first = second - 1;

			if (first->cpu != second->cpu || first->thread.tid != second->thread.tid)
				continue;
			first->is_spare = !first->is_spare;
			second->is_spare = !second->is_spare;
			if (!opened->paused)
				hand_over(events, first->is_spare ? first : second,
					  first->is_spare ? second : first);
		}
	}
}
