/*
 * The kinds of value that options take: how each is read, and how help spells it. The functions
 * keep no state, so any thread may call them.
 */
#pragma once

#include "cmd/cli/options.h"

/* `value` is NULL if none was given. Only a flag can be negated. */
MUST_USE struct error *option_store(const struct option *option, void *field, const char *value,
				    bool negated);
/* Such as " FILE", " html|svg" or "[=WHEN]"; nothing for a flag. */
void option_spell_value(const struct option *option, struct buffer *out);

/*
 * A decimal and a unit: ns, us, ms, s, m, h or d for nanoseconds, and B, K, M or G for bytes. A
 * number without a unit is multiplied by `bare`, or is refused if that is 0.
 */
MUST_USE bool read_duration(const char *text, uint64_t bare, uint64_t *out);
MUST_USE bool read_size(const char *text, uint64_t bare, uint64_t *out);
/* From 0 to `most`, with or without "%". */
MUST_USE struct error *read_percent(const char *text, uint64_t most, double *out);
