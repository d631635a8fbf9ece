/* Event text and metrics. The PMUs and tracepoints are those of the machine at hand; none is
 * opened. */
#include "events/events.h"
#include "count/metrics.h"
#include "events/attr_name.h"
#include "fuzz.h"

static void check(const struct event_list *list)
{
	SCOPED(buffer) name = { 0 };

	for (size_t i = 0; i < list->events.count; i++) {
		const struct event *event = &list->events.items[i];

		if (!event->name[0] || !event->unit || event->attr.size < ATTR_SIZE_PORTABLE ||
		    (event->leader != i && (!i || event->leader != event[-1].leader)))
			abort();
		attr_name(&event->attr, &name);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* A real tracefs would make each wildcard, and each unknown name, cost milliseconds. */
	const struct system system = system_here("/nonexistent");
	AUTO_FREE char *text = strndup((const char *)data, size);
	SCOPED(event_list) list = { &system };
	SCOPED(metrics) metrics = { 0 };
	SCOPED(counts) counts = { 0 };

	if (!text)
		return 0;
	/* So would libpfm4's larger tables. */
	setenv("LIBPFM_FORCE_PMU", "ix86arch", 1); // NOLINT(concurrency-mt-unsafe): one thread

	AUTO(error) *error = strncmp(text, "-M", 2) == 0
				     ? metrics_request(&metrics, text + 2, &list, "task-clock")
				     : events_parse(&list, text);
	if (!error)
		error = metrics_finish(&metrics, &list);
	check(&list);
	if (!error)
		error = counts_init(&counts, (struct counts_rules){ 0 }, &list, NULL);
	if (!error)
		error = metrics_bind(&metrics, &counts);
	if (error)
		return 0;
	for (size_t i = 0; i < list.events.count; i++)
		counts_add(&counts, i, 0, (struct counter_reading){ i, 2, 1 }, true);
	counts_close_round(&counts, 1, 1);
	vec_for_each(binding, &metrics.bindings)
		metrics_value(&metrics, binding, &counts, 0);
	return 0;
}
