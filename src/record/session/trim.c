#include "record/session/trim.h"

#include "record/session/rounds.h"

enum { WORD = sizeof(uint64_t) };

/* The copy is its size, the bytes, and how many are valid. A word to spare says that all fit. */
static void copy_trimmed(const struct record *record, struct cursor stack, struct buffer *out)
{
	const uint8_t *size_at = stack.at - WORD;
	uint64_t room = load_u64(size_at, false), kept = align_up(cursor_left(&stack), WORD) + WORD;
	size_t start = record_begin(out, RECORD_SAMPLE, record->misc);

	kept = MIN(kept, room);
	buffer_add(out, record->body.at, (size_t)(size_at - record->body.at));
	buffer_u64(out, kept);
	buffer_add(out, stack.at, kept);
	buffer_add(out, stack.at + room, (size_t)(record->body.end - stack.at) - room);
	record_end(out, start);
}

static void copy_records(const void *context, struct cursor records, struct buffer *out)
{
	const struct session *session = context;
	struct sample_tail tail;

	for (struct record record; next_record(&records, &record);) {
		size_t event = session_event_of(session, &record);
		/* The messages of the BPF program pass for samples of the first event. */
		bool is_sample = record.type == RECORD_SAMPLE && (event || !session->copier.bpf);

		if (is_sample && session->plan.unwound_frames.items[event] &&
		    sample_read_tail(&session->layouts.items[event], &record, &tail) &&
		    cursor_left(&tail.user_stack))
			copy_trimmed(&record, tail.user_stack, out);
		else
			copy_record(out, &record);
	}
}

void trim_when_draining(struct session *session)
{
	if (!session->plan.unwinds || (session->copier.bpf && !session->plan.cause_events))
		return;
	session->rings.copy = copy_records;
	session->rings.copy_context = session;
}
