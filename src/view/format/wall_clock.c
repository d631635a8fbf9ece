#include "view/format/wall_clock.h"

bool wall_clock_read(const struct recording *recording, struct wall_clock *out)
{
	struct cursor in = recording_feature(recording, FEATURE_CLOCK_DATA);
	uint32_t version = cursor_u32(&in);

	*out = (struct wall_clock){ .id = cursor_u32(&in), .second = UINT64_MAX };
	out->wall_time = cursor_u64(&in);
	out->own_time = cursor_u64(&in);
	return version == 1 && !in.overrun;
}

void wall_clock_spell(struct wall_clock *clock, uint64_t time, bool nanoseconds, struct buffer *out)
{
	uint64_t wall_time = clock->wall_time + (time - clock->own_time);

	if (wall_time / NS_PER_SECOND != clock->second) {
		time_t second = (time_t)(wall_time / NS_PER_SECOND);
		struct tm local;

		clock->second = wall_time / NS_PER_SECOND;
		if (!localtime_r(&second, &local) ||
		    !strftime(clock->date, sizeof(clock->date), "%F %T", &local))
			clock->date[0] = '\0';
	}
	buffer_text(out, clock->date);
	buffer_char(out, '.');
	buffer_decimal(out, wall_time % NS_PER_SECOND / (nanoseconds ? 1 : NS_PER_US),
		       nanoseconds ? 9 : 6, '0');
}
