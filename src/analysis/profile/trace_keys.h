/*
 * The sort keys of tracepoints: `trace`, and one for each field that a recording's formats have.
 * keys.h says who owns them and which threads call them.
 */
#pragma once

#include "analysis/profile/keys.h"

/* The `prepare` and the `text` of the key `trace`. */
MUST_USE struct error *trace_key_prepare(struct sort_key *key, struct sort_keys *keys,
					 const struct recording *recording, struct notes *notes);
void trace_key_text(const struct sort_key *key, const struct sample_ctx *ctx, struct buffer *out);
/* The key for "[EVENT.]FIELD". Leaves out->fields NULL if no event has such a field. */
MUST_USE struct error *trace_key_of_field(struct sort_keys *keys, const char *name,
					  const struct recording *recording, struct notes *notes,
					  struct sort_key *out);
/* In a list of keys, replaces "trace_fields" and "EVENT.*" by the fields that they stand for. */
MUST_USE struct error *trace_keys_expand(struct sort_keys *keys, const char **list,
					 const struct recording *recording, struct notes *notes);
