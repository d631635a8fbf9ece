#include "os/modules.h"

#include "base/sort.h"

struct error *module_spans_read(struct mapping_list *list, struct module_spans *out)
{
	for (struct listed_mapping listed; mapping_list_next_module(list, &listed);) {
		struct module_span span = { .start = listed.start, .end = listed.end };

		snprintf(span.name, sizeof(span.name), "[%s]", listed.path);
		TRY_ALLOC(vec_push(&out->list, span));
	}
	/* A module's size includes its data, so it may seem to reach the next one. */
	TRY_ALLOC(sort_by_first_word(out->list.items, out->list.count, sizeof(*out->list.items)));
	vec_for_each(span, &out->list)
		if (span != &vec_last(&out->list))
			span->end = MIN(span->end, span[1].start);
	return NULL;
}
