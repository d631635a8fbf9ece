/*
 * The fast path of `script`: the lines of samples that follow each other in one thread, with what
 * they share spelled once. It keeps no state beyond the calling worker's line_writer.
 */
#pragma once

#include "view/script/line.h"

/* Whether its lines show nothing in which such samples may differ, beyond an alike_sample. */
bool style_suits_runs(const struct event_style *style, const struct script_options *options);
/* `ctx` has just had its own line. */
MUST_USE struct error *line_add_run(struct line_writer *writer, const struct event_style *style,
				    const struct sample_ctx *ctx,
				    const struct alike_sample *samples, size_t count);
