#include "view/wall_clock.h"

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
	spell_fraction(wall_time, nanoseconds, out);
}

void spell_fraction(uint64_t time, bool nanoseconds, struct buffer *out)
{
	buffer_char(out, '.');
	if (nanoseconds)
		buffer_decimal(out, time % NS_PER_SECOND, 9, '0');
	else
		buffer_decimal(out, time % NS_PER_SECOND / NS_PER_US, 6, '0');
}
