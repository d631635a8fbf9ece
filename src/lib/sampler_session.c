/* From a sampler's options to the recorder's settings, and on to open events. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include "base/text.h"
#include "lib/sampler.h"

#define LOADS_LEADER "mem-loads-aux"

enum {
	USUAL_RING = 256 * KIB,
	LARGEST_RING = 1024 * MIB,
	USUAL_FILL_PERCENT = 50,
	SIGNAL_FILL_PERCENT = 10, /* only for records that are no samples */
	HIGHEST_FILL_PERCENT = 90,
	WORD_FIELDS = TACHO_ADDRESS | TACHO_LATENCY | TACHO_DATA_SOURCE,
	PLAIN_SAMPLE_WORDS = 6, /* header, id, ip, thread, time and CPU */
	LEAST_STACK_WORDS = 3,
	MOST_STACK_WORDS = 130,
	ATTACH_ATTEMPTS = 4,
};

static MUST_USE struct error *check_delivery(const struct tacho_sampler_options *options)
{
	int number = options->signal_number;

	if (options->delivery > TACHO_BY_SIGNAL)
		return error_new(ERROR_USAGE, "%" PRIu32 " is not a way of delivery",
				 options->delivery);
	if (options->fill_percent > HIGHEST_FILL_PERCENT)
		return error_new(ERROR_USAGE, "fill_percent is %" PRIu32 ", and may be %d at most",
				 options->fill_percent, HIGHEST_FILL_PERCENT);
	if (options->delivery != TACHO_BY_SIGNAL)
		return number || options->signal_every
			       ? error_new(ERROR_USAGE,
					   "signal_number and signal_every are for TACHO_BY_SIGNAL")
			       : NULL;
	if (options->fill_percent)
		return error_new(
			ERROR_USAGE,
			"a signal comes by a count of samples\nSet signal_every, not fill_percent.");
	if (number <= 0 || number > SIGRTMAX || number == SIGKILL || number == SIGSTOP)
		return error_new(
			ERROR_USAGE,
			"signal_number is %d, which no handler can take\nChoose one such as SIGPROF.",
			number);
	if (options->scope != TACHO_THREAD)
		return error_new(
			ERROR_USAGE,
			"signals go to one thread\nOpen a sampler in each, or deliver by poll or thread.");
	return NULL;
}

static MUST_USE struct error *check_options(const struct tacho_sampler_options *options)
{
	uint64_t ring = options->ring_bytes;

	if (options->period && options->frequency)
		return error_new(ERROR_USAGE, "choose a period or a frequency, not both");
	if (options->period > INT64_MAX)
		return error_new(ERROR_USAGE, "the period may be 2^63 - 1 at most");
	if (options->fields & ~(uint64_t)(WORD_FIELDS | TACHO_STACK | TACHO_SOURCE))
		return error_new(ERROR_UNSUPPORTED,
				 "a field is asked for that this libtacho does not know");
	if (ring && ((ring & (ring - 1)) || ring < (uint64_t)getpagesize() || ring > LARGEST_RING))
		return error_new(ERROR_USAGE,
				 "ring_bytes is %" PRIu64 ", not a power of two from %d to 1 GiB",
				 ring, getpagesize());
	if (options->save_as && !*options->save_as)
		return error_new(ERROR_USAGE, "save_as is empty\nName a file, or leave it NULL.");
	if (options->save_as &&
	    (output_is_stdout(options->save_as) || output_may_wait(options->save_as)))
		return error_new(ERROR_USAGE, "save_as must name a plain file, and %s is none",
				 options->save_as);
	return check_delivery(options);
}

static uint64_t sample_bytes(const struct tacho_sampler_options *options, unsigned stack_words)
{
	return sizeof(uint64_t) *
	       (PLAIN_SAMPLE_WORDS + (unsigned)__builtin_popcountll(options->fields & WORD_FIELDS) +
		(options->fields & TACHO_STACK ? stack_words : 0));
}

/* By default, what comes between two signals fills half of the ring at most. */
static MUST_USE struct error *size_ring(struct tacho_sampler_options *options, size_t event_count)
{
	uint64_t roomy =
		2 * event_count * (sample_bytes(options, MOST_STACK_WORDS) + sizeof(uint64_t));
	uint64_t ring = options->ring_bytes ? options->ring_bytes : USUAL_RING;

	while (!options->ring_bytes && ring < LARGEST_RING && ring < options->signal_every * roomy)
		ring *= 2;
	options->ring_bytes = ring;
	if (!options->signal_every)
		options->signal_every = (uint32_t)MAX(ring / roomy, 1);
	if (options->signal_every * sample_bytes(options, LEAST_STACK_WORDS) < ring)
		return NULL;
	return error_new(ERROR_USAGE,
			 "%" PRIu32 " samples do not fit a ring of %" PRIu64 " bytes\n"
			 "Lower signal_every, or raise ring_bytes.",
			 options->signal_every, ring);
}

static struct record_settings settings_for(const struct tacho_sampler_options *options)
{
	struct record_settings settings = RECORD_DEFAULTS;
	struct sampling *sampling = &settings.sampling;
	uint64_t fill = options->fill_percent
				?: options->delivery == TACHO_BY_SIGNAL ? SIGNAL_FILL_PERCENT
									: USUAL_FILL_PERCENT;

	sampling->period = options->period;
	sampling->frequency = options->frequency;
	sampling->no_data_mmap = !options->save_as;
	sampling->clock = CLOCK_MONOTONIC;
	sampling->call_graph.mode = options->fields & TACHO_STACK ? CALL_GRAPH_FP : CALL_GRAPH_NONE;
	sampling->fields = SAMPLE_CPU | (options->fields & TACHO_ADDRESS ? SAMPLE_ADDR : 0) |
			   (options->fields & TACHO_LATENCY ? SAMPLE_WEIGHT_STRUCT : 0) |
			   (options->fields & TACHO_DATA_SOURCE ? SAMPLE_DATA_SRC : 0);
	/* This also gives mappings their own event, so lost samples count apart. */
	settings.delay.starts_off = true;
	settings.ring_size = options->ring_bytes;
	settings.wake_bytes = (uint32_t)(options->ring_bytes * fill / 100);
	settings.one_ring = options->scope == TACHO_THREAD;
	settings.output = options->save_as;
	settings.no_buildid_cache = true;
	settings.jobs = 1;
	return settings;
}

static MUST_USE struct error *try_session(struct tacho_sampler *sampler, const char *events)
{
	struct event_list *list = &sampler->list;

	session_release(&sampler->session);
	event_list_release(list);
	notes_release(&sampler->notes);
	*list = (struct event_list){ .system = &sampler->system };
	sampler->session = (struct session){ .settings = &sampler->settings, .list = list };
	if (events)
		TRY(events_parse(list, events));
	vec_for_each(event, &list->events)
		if (event->cpu_wide)
			return error_new(ERROR_UNSUPPORTED,
					 "%s counts for whole CPUs, and cannot sample a program",
					 event->name);
	TRY(size_ring(&sampler->options, MAX(list->events.count, 1)));
	sampler->settings = settings_for(&sampler->options);
	TRY(target_of_scope(&sampler->system, sampler->options.scope, &sampler->session.target));
	/* Mappings are read in /proc. For a process, resolving the target has checked it. */
	if (sampler->options.scope == TACHO_THREAD)
		TRY(check_own_proc());
	return session_open(&sampler->session, &sampler->notes);
}

/* Intel's newer cores give a load's data source only behind a leader that exists for that. */
static MUST_USE struct error *try_with_leader(struct tacho_sampler *sampler, const char *events)
{
	AUTO(error) *error = try_session(sampler, events);

	if (!error || error->system_code != ENODATA || !events)
		return TAKE(error);
	vec_for_each(event, &sampler->list.events) {
		if (!event->pmu || !system_has(&sampler->system,
					       PMU_FOLDER "/%s/events/" LOADS_LEADER, event->pmu))
			continue;

		AUTO_FREE char *led = text_format("{%s/" LOADS_LEADER "/,%s}", event->pmu, events);
		TRY_ALLOC(led);

		AUTO(error) *again = try_session(sampler, led);
		return again ? TAKE(error) : NULL;
	}
	return TAKE(error);
}

struct error *sampler_open_session(struct tacho_sampler *sampler, const char *events)
{
	const struct session *session = &sampler->session;
	unsigned attempts = 0;

	TRY(check_options(&sampler->options));
	/* A thread that is born meanwhile may get the events twice, so it is best to start over. */
	do
		TRY(try_with_leader(sampler, events));
	while (session->has_late_threads && ++attempts < ATTACH_ATTEMPTS);
	if (session->has_late_threads)
		notes_add(&sampler->notes,
			  "threads that started during the opening may be sampled twice\n"
			  "Open the sampler before they start.");
	if (session->plan.unwinds)
		return error_new(
			ERROR_UNSUPPORTED,
			"a sampler cannot unwind stacks as it drains\n"
			"Use TACHO_STACK, or save a recording with the term call-graph=dwarf.");
	return refuse_blinded(&sampler->list);
}

bool sampler_delivers(const struct tacho_sampler *sampler, size_t index)
{
	const struct event *event = &sampler->list.events.items[index];

	return index != sampler->session.plan.sideband_event && event->attr.period &&
	       sampler->session.opened.of[index].descriptors.count &&
	       !strstr(event->name, LOADS_LEADER);
}
