#include "os/modules.h"

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct module_span *)a)->start,
		       ((const struct module_span *)b)->start);
}

struct error *module_spans_read(struct mapping_list *list, struct module_spans *out)
{
	for (struct listed_mapping listed; mapping_list_next_module(list, &listed);) {
		struct module_span span = { .start = listed.start, .end = listed.end };

		snprintf(span.name, sizeof(span.name), "[%s]", listed.path);
		TRY_ALLOC(vec_push(&out->list, span));
	}
	/* A module's size includes its data, so it may seem to reach the next one. */
	vec_sort(&out->list, by_start);
	vec_for_each(span, &out->list)
		if (span != &vec_last(&out->list))
			span->end = MIN(span->end, span[1].start);
	return NULL;
}
