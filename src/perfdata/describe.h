/*
 * Makes the payloads of header features, in this machine's byte order, for writer.h to store. A set
 * of payloads owns copies of all that it is given, and belongs to one thread at a time.
 */
#pragma once

#include "abi/file.h"
#include "os/system.h"
#include "perfdata/sideband.h"

/* A zeroed set is empty. Lack of memory shows when it is written. */
struct payloads {
	struct buffer of[FEATURE_LIMIT];
	bool has[FEATURE_LIMIT];
};

/* The feature's payload, present from now on and emptied. */
struct buffer *payloads_set(struct payloads *payloads, enum feature feature);
void payloads_release(struct payloads *payloads);

struct written_event {
	struct event_attr attr;
	const char *name; /* or NULL */
	const uint64_t *ids;
	size_t id_count;
	size_t members; /* of the group that it leads, itself included; otherwise 0 or 1 */
	const char *group_name; /* or NULL */
};

struct written_events {
	const struct written_event *items;
	size_t count;
};

/* The shortest attribute size that holds all of them, but no less than perf 6.1's. */
uint32_t written_attr_size(struct written_events events);
void write_attr(struct buffer *out, const struct event_attr *attr, uint32_t size);
/* A feature's text: its padded length, then the bytes. */
void write_feature_text(struct buffer *out, const char *text);

/* EVENT_DESC, with at most `most_ids` ids for each event. */
void describe_events(struct written_events events, size_t most_ids, struct buffer *out);
/* GROUP_DESC, if there is a group. */
void describe_groups(struct written_events events, struct payloads *payloads);
/* Leaves out the last `hidden` words, and marks that. */
void describe_command_line(char **words, size_t hidden, struct payloads *payloads);
/* CLOCKID and CLOCK_DATA. */
void describe_clock(clockid_t clock, struct payloads *payloads);
/* Appends one entry of BUILD_ID, which is also a record of that name. */
void describe_build_id(const struct build_id_record *entry, struct buffer *out);
/* The names, processors, memory, topology and PMUs of the machine. */
MUST_USE struct error *describe_machine(const struct system *system, struct payloads *payloads);
/* The caches and clusters, which only counts are grouped by. */
MUST_USE struct error *describe_sharing(const struct system *system, struct payloads *payloads);
