#include "stream/sample_run.h"

#include "perfdata/framing.h"

size_t sample_run_take(struct sample_run *run, struct cursor *in, size_t bytes,
		       struct record_ref *out, size_t room)
{
	/* No record that begins before the last of these bytes can reach past the end. */
	enum { MARGIN = UINT16_MAX };
	const size_t time_offset = run->time_offset, left = cursor_left(in);
	const uint8_t *at = in->at, *stop = at + MIN(bytes, left - MIN(left, MARGIN));
	uint64_t least_time = run->least_time, previous = run->newest, first = run->first_time,
		 last = run->last_time;
	bool shuffled = false;
	size_t count = 0;

	for (; count < room && at < stop; count++) {
		size_t size = load_u16(at + RECORD_SIZE_AT, false);
		uint64_t time = load_u64(at + time_offset, false);

		if (UNLIKELY(load_u32(at, false) != RECORD_SAMPLE ||
			     size < time_offset + sizeof(time) || time < least_time ||
			     time == UINT64_MAX))
			break;
		__builtin_prefetch(at + FRAMING_AHEAD);
		__builtin_prefetch(at + FRAMING_AHEAD + FRAMING_LINE);
		out[count] = (struct record_ref){ time, at };
		shuffled |= time < previous;
		previous = time;
		first = MIN(first, time);
		last = MAX(last, time);
		at += size;
	}
	in->at = at;
	run->shuffled |= shuffled;
	run->newest = count ? MAX(run->newest, last) : run->newest;
	run->first_time = first;
	run->last_time = last;
	return count;
}
