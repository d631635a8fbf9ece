#include "record/session/off_cpu.h"

#include "abi/off_cpu.h"

void off_cpu_mark(const struct session *session, uint64_t time, bool on, struct buffer *out)
{
	struct record_trailer trailer = session_trailer(session, session->plan.switch_event);

	trailer.time = time;
	compose_switch(out, WATCH_MARK_TID, WATCH_MARK_TID, on ? 0 : MISC_SWITCH_OUT, trailer);
}

void off_cpu_marks_init(struct off_cpu_marks *marks, const struct session *session)
{
	if (!session->settings->sampling.off_cpu)
		return;
	marks->session = session;
	/* While the events are being opened and switched on, a thread's switches come in part. */
	off_cpu_mark(session, 0, false, &marks->pending);
	off_cpu_marks_set(marks, !session->settings->delay.starts_off);
}

void off_cpu_marks_set(struct off_cpu_marks *marks, bool on)
{
	if (!marks->session || marks->on == on)
		return;
	marks->on = on;
	off_cpu_mark(marks->session, session_now(marks->session), on, &marks->pending);
}

void off_cpu_marks_take(struct off_cpu_marks *marks, struct buffer *out)
{
	if (marks->on)
		off_cpu_mark(marks->session, session_now(marks->session), true, &marks->pending);
	buffer_add(out, marks->pending.data, marks->pending.size);
	out->failed |= marks->pending.failed;
	marks->pending.size = 0;
}
