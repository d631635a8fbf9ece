/* What has been opened for a recording. Once it is set up, its threads only read this. */
#pragma once

#include "base/keyset.h"
#include "capture/rings.h"
#include "perfdata/compose.h"
#include "perfdata/describe.h"
#include "record/session/plan.h"

/* One descriptor, as records name it. */
struct record_source {
	uint32_t event;
	int cpu;
};

struct session {
	const struct record_settings *settings;
	struct event_list *list;
	struct target target;
	struct record_plan plan;
	struct opened_events opened_events;
	struct rings rings;
	bool has_late_threads; /* found while attaching; may have inherited too */

	struct keyset ids; /* numbered event by event, in the order of the descriptors */
	VEC(struct record_source) sources; /* at those numbers */
	VEC(struct sample_layout) layouts; /* for each event, as the kernel writes its records */
	VEC(struct written_event) written;
};

/* Resolves the target. For a command, workload_prepare then completes it. */
MUST_USE struct error *session_init(struct session *session, const struct record_settings *settings,
				    struct event_list *events);
/* Opens the events and their rings. */
MUST_USE struct error *session_open(struct session *session, struct notes *notes);
/* Gives the events and rings back to the kernel. What describes them stays. */
void session_close(struct session *session);
void session_release(struct session *session);

/* Switches on whatever does not wait for an exec, a delay or a command. */
void session_start(const struct session *session);
/* Once no thread of the target writes to the rings: adds a note, unless they have just ended. */
void session_explain_hangup(const struct session *session, struct notes *notes);
/* A dummy that tracks is not the user's event, and is left as it is. */
void session_switch_events(const struct session *session, bool on);

/* The number of the source that a kernel record came from; 0 if it names none. */
uint32_t session_source_of(const struct session *session, const struct record *record);
/* For a record that the recorder makes up on behalf of an event. */
struct trailer session_trailer(const struct session *session, size_t event);
/* The records that the kernel has dropped for an event, by its own count (since Linux 6.0). */
uint64_t session_lost(const struct session *session, size_t event);
/* Appends a record for each event that has lost some, and returns the sum. */
uint64_t session_compose_losses(const struct session *session, struct buffer *out);
/* Whether any event samples all of these SAMPLE_* fields, in the file. */
bool session_samples(const struct session *session, uint64_t fields);
bool session_sees_kernel(const struct session *session);
