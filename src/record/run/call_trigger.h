/*
 * --snapshot-over: looks at what is new in the rings that overwrite, without taking it, and says
 * when a call has taken too long. Its memory does not grow with time. The main thread owns it, and
 * the session outlives it. It must not move.
 */
#pragma once

#include "record/session/session.h"
#include "timing/call_pairer.h"

struct seen_event {
	struct thread_event event;
	struct call_hit hit; /* it has no roles if the event is a switch or a loss */
};

/* A zeroed one does nothing, and never fires. */
struct call_trigger {
	const struct session *session;
	struct call_probes probes;
	/* Both get every hit, and when the newer has grown, it takes the older one's place. */
	struct call_pairer pairers[2];
	size_t newer;
	uint64_t last_poll, last_snapshot;
	struct buffer records;
	VEC(struct seen_event) seen; /* too new for all rings to have shown what came before */
	struct timed_call slowest; /* since the last snapshot; 0 long if none was too slow */
	uint64_t snapshots, cut_snapshots, split_snapshots;
};

MUST_USE struct error *call_trigger_init(struct call_trigger *trigger,
					 const struct session *session);
MUST_USE struct error *call_trigger_poll(struct call_trigger *trigger, struct rings *rings);

static inline bool call_trigger_fires(const struct call_trigger *trigger)
{
	return trigger->slowest.duration;
}

/* After any snapshot, which is whole from the time `whole_since` on. */
void call_trigger_note_snapshot(struct call_trigger *trigger, uint64_t whole_since);
void call_trigger_explain(const struct call_trigger *trigger, struct notes *notes);
void call_trigger_release(struct call_trigger *trigger);
