/* Counting around a region of the calling program. */
#include <pthread.h>

#include "count/counts.h"
#include "explain/cause.h"
#include "explain/failure.h"
#include "lib/boundary.h"
#include "os/counter_page.h"

/* One descriptor's part in a count. */
struct counters_part {
	size_t event;
	const struct descriptor *descriptor;
	struct perf_event_mmap_page *page; /* or NULL */
	struct counter_totals at_start;
};

struct tacho_counters {
	struct opener opener;
	pthread_t thread;
	struct system system;
	struct event_list list;
	struct target target;
	struct opened_events opened;
	struct counts counts;
	/* For each counter, its parts: several threads, kinds of core or boxes may add up. */
	VEC(struct counters_part) *parts;
	struct notes notes;
	struct buffer notes_text;
};

static void tacho_counters_free(struct tacho_counters *counters)
{
	for (size_t i = 0; counters->parts && i < counters->counts.counters.count; i++) {
		vec_for_each(part, &counters->parts[i])
			if (opener_is_here(&counters->opener))
				counter_page_unmap(part->page);
		vec_release(&counters->parts[i]);
	}
	free(counters->parts);
	counts_release(&counters->counts);
	opened_events_release(&counters->opened);
	target_release(&counters->target);
	event_list_release(&counters->list);
	notes_release(&counters->notes);
	buffer_release(&counters->notes_text);
	opener_release(&counters->opener);
	free(counters);
}
DEFINE_AUTO(tacho_counters)

static bool may_read_directly(const struct tacho_counters *counters, const struct event *event)
{
	return !counters->target.inherit && event_needs_counter(event) && !event->cpu_wide;
}

static MUST_USE struct error *prepare_event(struct tacho_counters *counters, struct event *event)
{
	struct pmus *pmus;

	if (event->tool)
		return error_new(
			ERROR_UNSUPPORTED,
			"%s is not a kernel event\nUse clock_gettime or getrusage, or count task-clock.",
			event->name);
	event->attr.read_format = READ_TIME_ENABLED | READ_TIME_RUNNING;
	if (!may_read_directly(counters, event))
		return NULL;
	TRY(events_pmus(&counters->list, &pmus));
	counter_page_request(&counters->system, pmus, &event->attr);
	return NULL;
}

static MUST_USE struct error *find_parts(struct tacho_counters *counters)
{
	struct counts_rules rules = {
		.grouping = BY_NOTHING, .merge_boxes = true, .merge_hybrid = true, .scale = true
	};

	TRY(counts_init(&counters->counts, rules, &counters->list, NULL));
	TRY_ALLOC(counters->parts =
			  calloc(counters->counts.counters.count, sizeof(*counters->parts)));
	for (size_t i = 0; i < counters->opened.count; i++) {
		vec_for_each(descriptor, &counters->opened.of[i].descriptors) {
			struct counters_part *part =
				vec_add(&counters->parts[counters->counts.counter_of.items[i]]);

			TRY_ALLOC(part);
			*part = (struct counters_part){ .event = i, .descriptor = descriptor };
			if (may_read_directly(counters, &counters->list.events.items[i]))
				part->page = counter_page_map(&counters->system, descriptor->fd);
		}
	}
	return NULL;
}

struct tacho_error *tacho_counters_open(const char *events,
					const struct tacho_counters_options *options,
					struct tacho_counters **out)
{
	struct tacho_counters_options accepted = { 0 };
	AUTO(tacho_counters) *counters = calloc(1, sizeof(*counters));

	TRY_PUBLIC(CHECK_GIVEN(out));
	*out = NULL;
	TRY_PUBLIC_ALLOC(counters);
	TRY_PUBLIC(options_accept(options, SIZE_THROUGH(struct tacho_counters_options, scope),
				  &accepted, sizeof(accepted)));
	TRY_PUBLIC(opener_init(&counters->opener));
	counters->thread = pthread_self();
	counters->system = embedded_system();
	counters->list.system = &counters->system;
	TRY_PUBLIC(events_parse(&counters->list, events ? events : ""));
	TRY_PUBLIC(target_of_scope(&counters->system, accepted.scope, &counters->target));
	vec_for_each(event, &counters->list.events)
		TRY_PUBLIC(prepare_event(counters, event));
	TRY_PUBLIC(opened_events_open(&counters->opened, &counters->list, &counters->target,
				      (struct open_setup){ .all_or_nothing = true }));
	TRY_PUBLIC(explain_opened(&counters->opened, "counted", &counters->notes));
	TRY_PUBLIC(refuse_blinded(&counters->list));
	TRY_PUBLIC(find_parts(counters));
	*out = TAKE(counters);
	return NULL;
}

size_t tacho_counters_size(const struct tacho_counters *counters)
{
	return counters ? counters->counts.counters.count : 0;
}

static MUST_USE struct error *explain_no_counter(const struct tacho_counters *counters,
						 size_t event)
{
	struct cause cause = cause_of_no_counter(&counters->system, 1);

	return error_new(ERROR_UNSUPPORTED, "%s: %s\n%s\n%s",
			 counters->list.events.items[event].name, cause.what, cause.why,
			 cause.cure);
}

/* The kernel gives nothing for a pinned event that has lost its counter. */
static ALWAYS_INLINE MUST_USE struct error *ask_kernel(const struct tacho_counters *counters,
						       const struct counters_part *part,
						       struct counter_totals *out)
{
	ssize_t got = counters->system.read_event(&counters->system, part->descriptor->fd, out,
						  sizeof(*out));

	if (LIKELY(got == sizeof(*out)))
		return NULL;
	return got < 0 ? error_system((int)-got, "cannot read a counter")
		       : explain_no_counter(counters, part->event);
}

/* The kernel's own reset would clear neither the times nor what ended threads have counted. */
struct tacho_error *tacho_counters_start(struct tacho_counters *counters)
{
	TRY_PUBLIC(CHECK_HANDLE(counters));
	for (size_t i = 0; i < counters->counts.counters.count; i++)
		vec_for_each(part, &counters->parts[i])
			TRY_PUBLIC(ask_kernel(counters, part, &part->at_start));
	opened_events_enable(&counters->opened, NULL, true);
	return NULL;
}

struct tacho_error *tacho_counters_stop(struct tacho_counters *counters)
{
	TRY_PUBLIC(CHECK_HANDLE(counters));
	opened_events_enable(&counters->opened, NULL, false);
	return NULL;
}

/* The register's clock and the kernel's may differ by a rounding. */
static inline uint64_t time_between(uint64_t earlier, uint64_t later)
{
	return later - MIN(earlier, later);
}

/* Clears out->direct if it takes a system call. */
static ALWAYS_INLINE MUST_USE struct error *read_rise(const struct tacho_counters *counters,
						      const struct counters_part *part,
						      struct counter_reading *rise,
						      struct tacho_count *out)
{
	const struct counter_totals *before = &part->at_start;
	struct counter_totals now;

	if (!part->page || !pthread_equal(counters->thread, pthread_self()) ||
	    !counter_page_read(part->page, &now)) {
		out->direct = false;
		TRY(ask_kernel(counters, part, &now));
	}
	*rise = (struct counter_reading){
		.value = now.value -
			 (counters->list.events.items[part->event].snapshot ? 0 : before->value),
		.enabled = time_between(before->enabled, now.enabled),
		.running = time_between(before->running, now.running),
	};
	out->raw += rise->value;
	return NULL;
}

static inline MUST_USE struct error *read_alone(const struct tacho_counters *counters,
						const struct counters_part *part,
						struct tacho_count *out)
{
	struct counter_reading rise;

	TRY(read_rise(counters, part, &rise, out));
	out->value = stretch(rise.value, rise.enabled, rise.running);
	out->enabled_ns = rise.enabled;
	out->running_ns = rise.running;
	return NULL;
}

static MUST_USE struct error *read_sum(struct tacho_counters *counters, size_t index,
				       struct tacho_count *out)
{
	struct counts *counts = &counters->counts;
	const struct count_cell *cell = counts_cell(counts, 0, index);
	struct counter_reading rise;

	counts_restart(counts);
	vec_for_each(part, &counters->parts[index]) {
		TRY(read_rise(counters, part, &rise, out));
		counts_add(counts, part->event, 0, rise, part->descriptor->cpu < 0);
	}
	counts_close_round(counts, 0, 0);
	out->value = (uint64_t)cell->value.mean;
	out->enabled_ns = cell->enabled;
	out->running_ns = cell->running;
	return NULL;
}

struct tacho_error *tacho_counters_read(struct tacho_counters *counters, size_t index,
					struct tacho_count *out)
{
	TRY_PUBLIC(CHECK_HANDLE(counters));
	TRY_PUBLIC(CHECK_GIVEN(out));
	if (UNLIKELY(index >= counters->counts.counters.count))
		return published(error_new(ERROR_USAGE, "there is no count %zu: the last is %zu",
					   index, counters->counts.counters.count - 1));

	const struct counter *counter = &counters->counts.counters.items[index];

	*out = (struct tacho_count){ .name = counter->name,
				     .unit = counter->event->unit,
				     .scale = counter->event->scale,
				     .direct = true };
	TRY_PUBLIC(counters->parts[index].count == 1 && !counter->event->hybrid
			   ? read_alone(counters, counters->parts[index].items, out)
			   : read_sum(counters, index, out));
	out->share = out->running_ns >= out->enabled_ns
			     ? 1
			     : (double)out->running_ns / (double)out->enabled_ns;
	return NULL;
}

const char *tacho_counters_notes(struct tacho_counters *counters)
{
	return counters ? notes_as_text(&counters->notes, &counters->notes_text) : "";
}

void tacho_counters_close(struct tacho_counters *counters)
{
	if (!counters)
		return;
	/* A forked child's descriptors would keep them counting. */
	if (opener_is_here(&counters->opener))
		opened_events_enable(&counters->opened, NULL, false);
	tacho_counters_free(counters);
}
