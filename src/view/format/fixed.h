/* Numbers with decimals, faster than by printf. There is no state, so any thread may call it. */
#pragma once

#include <math.h>

#include "base/buffer.h"

/* As "%*.*f". */
static inline void add_fixed(struct buffer *out, double value, unsigned width, unsigned decimals)
{
	uint64_t one = 1;

	for (unsigned i = 0; i < decimals; i++)
		one *= 10;

	double scaled = value * (double)one + 0.5;
	uint64_t digits = !signbit(value) && scaled < 1e9 ? (uint64_t)(int64_t)scaled : 0;
	double excess = scaled - (double)(int64_t)digits;

	/* Only printf knows which way a value goes that is very near the middle. */
	if (!(excess > 1e-6 && excess < 1 - 1e-6) || signbit(value) || !decimals) {
		buffer_printf(out, "%*.*f", (int)width, (int)decimals, value);
		return;
	}
	buffer_decimal(out, digits / one, width - MIN(width, decimals + 1), ' ');
	buffer_char(out, '.');
	buffer_decimal(out, digits % one, decimals, '0');
}
