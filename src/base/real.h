/* Reads a real number. There is no state, so any thread may call it. */
#pragma once

#include <locale.h>
#include <stdlib.h>

/*
 * As strtod, but always with a decimal point: a program that uses libtacho may have chosen a comma.
 * Returns where the number ends, or NULL without memory.
 */
static inline const char *scan_real(const char *text, double *out)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	char *end;

	if (!plain)
		return NULL;
	*out = strtod_l(text, &end, plain);
	freelocale(plain);
	return end;
}
