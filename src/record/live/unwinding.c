#include "record/live/unwinding.h"

struct error *live_unwinding_init(struct live_unwinding *live, const struct session *session)
{
	TRY(sideband_tracker_init(&live->sideband, session));
	return round_unwinder_init(&live->unwinder, session, live->sideband.tracker.maps);
}

void live_unwinding_release(struct live_unwinding *live)
{
	round_unwinder_release(&live->unwinder);
	probe_steps_release(&live->steps);
	sideband_tracker_release(&live->sideband);
}

struct error *live_unwinding_run(struct live_unwinding *live, const struct buffer *synthesized,
				 struct buffer *first, struct buffer *second)
{
	struct sideband_tracker *sideband = &live->sideband;
	size_t count = sideband->session->rings.all.count;

	TRY(sideband_tracker_apply(sideband, synthesized));
	TRY(sideband_tracker_take_round(sideband, first, count));
	TRY(sideband_tracker_take_round(sideband, second, count));
	TRY(sideband_tracker_take_round(sideband, NULL, 0));
	TRY(probe_steps_mend(&live->steps, sideband->session, sideband->tracker.maps, first,
			     second));
	TRY(probe_steps_mend(&live->steps, sideband->session, sideband->tracker.maps, second,
			     NULL));
	TRY(round_unwinder_run(&live->unwinder, first));
	TRY(round_unwinder_run(&live->unwinder, second));
	session_adapt(sideband->session);
	if (!tracker_should_forget(&sideband->tracker))
		return NULL;
	round_unwinder_forget_dsos(&live->unwinder);
	return tracker_forget_dead(&sideband->tracker, NULL, NULL);
}
