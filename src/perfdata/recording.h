/*
 * What a recording says about itself: its events and its header features. Its reader owns it, and
 * its features and texts last as long as the reader. A pipe adds to it as it is read, which may
 * move the events; any thread may look while nothing is being added.
 */
#pragma once

#include <time.h>

#include "abi/file.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"
#include "perfdata/sample.h"
#include "tracefmt/formats.h"

enum { MAX_EVENTS = 65536, MAX_CORE_KINDS = 8 };

/* An event's part in a set that is one event on several kinds of core: see perfdata/hybrid.h. */
struct hybrid_part {
	const char
		*kind; /* the name of its PMU; NULL unless that is known to serve a kind of core */
	const char *plain_name; /* with `kind`: the event's name without the PMU */
	const char *stored_name; /* NULL until it has taken the plain name */
	struct recorded_event *next; /* of its set, or NULL */
	uint32_t place; /* in its set, from 0 */
};

struct recorded_event {
	struct event_attr attr;
	struct sample_layout layout;
	const char *name; /* untrusted; NULL if the file has none, until stream_open makes one up */
	VEC(uint64_t) ids;
	uint32_t leader; /* the index of its group's first event: its own, if it is in no group */
	uint32_t shown_as; /* the index of the event that its samples count for; mostly its own */
	uint32_t group_size; /* of a leader, itself included; else 0 */
	const char *group_name; /* of a leader; may be NULL */
	const char *unit; /* NULL for none */
	double scale; /* 0 for none */
	uint32_t branch_depth; /* for stacks from branch records: how many the processor has */
	/*
	 * NULL, unless some or all of its samples are timed (see timing/categories.h), and have
	 * their duration in nanoseconds as their period. Then it says what they are: "waits".
	 */
	const char *timed;
	/*
	 * With `timed`, the period that sampling error goes by, as if a clock had sampled; else 0.
	 */
	uint64_t grain;
	bool times_calls; /* it is a probe of `record --calls`: see abi/calls.h */
	struct hybrid_part hybrid;
	/* From perf's list of its descriptors, if there is one: how many were for each target. */
	uint32_t on_tasks, on_whole_cpus;
};

struct recording {
	const char *path; /* for messages */
	bool swapped, pipe_form;
	bool unfinished; /* the recorder never closed it, or its end is missing */
	bool damaged; /* some bytes could not be read as records */
	bool has_timed; /* an event has timed samples */
	bool waits_lack_stacks; /* it holds waits, but cannot say where they were */
	bool waits_have_causes; /* it holds waits, and the wake-ups and handovers that end them */
	uint64_t data_offset, data_size; /* as the header has them */
	struct timespec modified; /* zero if it comes through a pipe */
	VEC(struct recorded_event) events;
	struct bytes features[FEATURE_LIMIT]; /* data is NULL where absent */
	uint64_t features_past_limit; /* a pipe can number them higher than a header can */

	MAP(uint32_t) event_of_id;
	/* The same for most ids, by their remainder: a recorder's follow one another. */
	struct {
		uint64_t id;
		uint32_t event;
	} quick_ids[256];
	struct trace_formats *formats; /* NULL until they have been read */
	struct error *formats_error; /* why they cannot be */
	struct arena arena;
};

void recording_release(struct recording *recording);

/* Reads `size` bytes as an attribute of any age and either byte order. */
void attr_read(struct cursor *in, size_t size, struct event_attr *out);
/* `ids` holds u64 values. */
MUST_USE struct error *recording_add_event(struct recording *recording,
					   const struct event_attr *attr, struct cursor ids);
/* Takes in a record by which a recording describes itself: ATTR, FEATURE, EVENT_UPDATE... */
MUST_USE struct error *recording_absorb(struct recording *recording, const struct record *record,
					struct bytes payload);
/* Gives the events the names and groups that the features hold. Damaged features give none. */
void recording_apply_features(struct recording *recording);

static inline bool recording_has(const struct recording *recording, enum feature feature)
{
	return recording->features[feature].data;
}

/* Empty if the feature is absent. */
static inline struct cursor recording_feature(const struct recording *recording,
					      enum feature feature)
{
	return cursor_over(recording->features[feature].data, recording->features[feature].size,
			   recording->swapped);
}

/* A string as features store it; "" and an overrun if it is cut short. */
const char *feature_text(struct cursor *in);
/* A feature that is one string, or NULL. */
const char *recording_text(const struct recording *recording, enum feature feature);
/* The name of the PMU that had this attribute type, or NULL. */
const char *recording_pmu_name(const struct recording *recording, uint32_t type);
/* The same for the PMU that served an event, also a generic one. */
const char *recording_pmu_of(const struct recording *recording, const struct event_attr *attr);
uint64_t recording_unknown_features(const struct recording *recording);

/*
 * The tracepoints' formats are read once, when first asked for, and belong to the recording. Only
 * one thread at a time may call these three, so ask before the workers start.
 */
MUST_USE struct error *recording_read_formats(const struct recording *recording);
MUST_USE struct error *recording_find_format(const struct recording *recording,
					     const struct event_attr *tracepoint,
					     const struct trace_format **out);
/* For any event. NULL if it has no format, or that cannot be read. */
const struct trace_format *recording_format(const struct recording *recording,
					    const struct event_attr *attr);

/* Whether any event's samples carry one of these SAMPLE_* fields. */
bool recording_samples_have(const struct recording *recording, uint64_t fields);

/* The index of the event with this id, or KEY_NONE. */
uint32_t recording_event_with_id(const struct recording *recording, uint64_t id);
/* The slow path of recording_event_of. */
uint32_t recording_search_event(const struct recording *recording, const struct record *record);

/* The index of the event that a kernel record belongs to, or KEY_NONE. */
static inline uint32_t recording_event_of(const struct recording *recording,
					  const struct record *record)
{
	return recording->events.count == 1 ? 0 : recording_search_event(recording, record);
}
