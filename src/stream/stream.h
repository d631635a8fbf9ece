/*
 * A recording's records in windows, so that memory does not grow with the file.
 *
 * Rings are written one after another, so file order is not time order. A record is held back
 * until a round marker shows that nothing earlier can follow. Windows depend on the input alone.
 *
 * The stream owns its windows and the records in them. One thread at a time may call it, while any
 * number read the window before.
 */
#pragma once

#include "maps/map_history.h"
#include "perfdata/reader.h"
#include "stream/wait_causes.h"
#include "timing/categories.h"

struct record_ref {
	uint64_t time; /* its place in the order, where a recording has no times */
	const uint8_t *at; /* for record_at */
};

struct record_refs {
	VEC(struct record_ref) list;
};

/* Samples that need other records to be understood have one of these each. */
struct sample_link {
	const uint8_t *user_chain; /* its CALLCHAIN_DEFERRED record, or NULL */
	size_t first_reading, reading_count;
};

/* By how much one event rose since its last sample, in a sample that reads counters. */
struct reading {
	uint64_t rise;
	uint32_t event;
};

/* The wake-up that ended a sleep. */
struct wait_waker {
	const uint8_t *sample; /* taken in the waker; NULL if none was seen */
	uint32_t event;
	enum wakeup_context context : 8;
	bool has_time; /* seen or not: so the sleep holds no wait for a CPU */
};

/* Makes its item a timed sample, which ends at the item's time; unless it is TIME_SAMPLED. */
struct timed_item {
	uint64_t start;
	enum time_category category;
	struct task_id task;
	uint32_t cpu;
	uint32_t event; /* under which it is shown; for TIME_SAMPLED, the clock */
	uint32_t sample_event; /* of the item, a sample from its start; KEY_NONE for none */
	uint8_t *copy; /* of that sample, if it is from an earlier window */
	union {
		struct wait_waker waker; /* if time_is_sleep */
		/* Else: who took its CPU, or left one to it after a wake-up. */
		struct {
			struct traced_thread rival;
			bool has_rival;
			uint64_t slept; /* before it became runnable */
		};
	};
};

struct window {
	struct record_refs changes; /* maps, names and forks, in time order: apply these first */
	struct record_refs items; /* samples */
	VEC(struct sample_link) links; /* beside the items, or empty */
	VEC(struct reading) readings;
	VEC(struct timed_item) timed; /* beside the items, or empty */
	VEC(uint16_t) parallelism; /* beside the items, or empty */
	size_t item_bytes; /* the usual size of an item */
	bool as_stored; /* the items lie in one file, in this order */
	bool last;
};

struct scanned_part {
	size_t bytes; /* of records, where a second reader could go on from there; or else 0 */
	bool tells_of_loss;
};

/* How a recording of time off the CPU is shown. */
enum off_cpu_view {
	OFF_CPU_JOINED, /* one event for time on and off the CPU */
	OFF_CPU_APART, /* the clock, and an event each for blocked, preempted and runnable */
	OFF_CPU_RAW, /* as stored */
};

struct stream_options {
	enum off_cpu_view off_cpu;
	bool force; /* open another user's file */
	bool ordered; /* items in time order */
	bool exits; /* the ends of threads are changes too */
	bool all_records; /* the kernel's other records and round markers are items too */
	bool logs_threads; /* for stream_thread_log; the pipeline then logs wake-ups too */
	/* If not NULL, it gets the recorder's own records up to the first sample: counts, say. */
	MUST_USE struct error *(*take_own)(void *context, struct recording *recording,
					   const struct record *record);
	void *context;
	struct record_feed
		*feed; /* read in place of the path; each time it runs dry, a window is `last` */
};

/* Complete once the last window has been read. */
struct stream_counts {
	uint64_t of_type[RECORD_TYPE_LIMIT], unknown, total;
	uint64_t lost_in_rings; /* by LOST records */
	uint64_t lost_at_close; /* the same drops, as the recorder read them at the end */
	uint64_t dropped_by_hardware, dropped_by_filter;
	uint64_t maps_timed_out; /* processes whose maps were listed only in part */
	uint64_t without_user_chain; /* samples whose deferred chain did not come */
	uint64_t trace_bytes; /* of hardware traces, which are not decoded */
	uint64_t late; /* records that came after their time had been passed on */
	uint64_t unfinished_waits; /* cut off by the end of the recording */
	uint64_t broken_waits; /* left out, as the record of their start or end is missing */
	uint64_t first_time, last_time; /* of samples and waits */
	bool gave_up_order; /* too much had to be held back */
};

struct stream;

/* Reads up to the first sample, by when all events are known. `path` and `notes` outlive it. */
MUST_USE struct error *stream_open(const char *path, struct stream_options options,
				   struct notes *notes, struct stream **out);
void stream_free(struct stream *stream);
DEFINE_AUTO(stream)

struct recording *stream_recording(struct stream *stream);
const struct stream_counts *stream_counts(const struct stream *stream);

/* Complete once the last window has been read. */
struct thread_log *stream_thread_log(struct stream *stream);

/* Before the first window, if parallelism_is_known: gives the samples their parallelism. */
void stream_count_parallelism(struct stream *stream);

/* What part of a file its first `samples` samples are, roughly. Not while stream_next runs. */
double stream_share_of(const struct stream *stream, uint64_t samples);

/* A window lasts until the second call after this, so one thread may read ahead of the others. */
MUST_USE struct error *stream_next(struct stream *stream, const struct window **out);
/* Gives back the memory under items that are done with. Not while stream_next runs. */
void stream_forget(const struct stream *stream, const struct record_ref *items, size_t count);

static inline uint64_t stream_lost(const struct stream_counts *counts)
{
	return MAX(counts->lost_in_rings, counts->lost_at_close);
}
