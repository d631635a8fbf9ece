/*
 * The fields that depend on earlier lines. Workers format slices side by side, so they leave gaps
 * for these in a text of their own. The one sequence fills the gaps when a slice's turn comes to be
 * written, so only one worker at a time uses it. Both own their buffers.
 */
#pragma once

#include "analysis/annotate/annotator.h"
#include "view/script/instructions.h"
#include "view/script/numbers.h"
#include "view/script/script.h"

enum script_gap_kind {
	GAP_TIME, /* for --reltime and --deltatime */
	GAP_PADDING, /* a data source is as wide as the widest so far; `value` is its own width */
	GAP_SOURCE, /* the source line of `code`, unless thread `value` was last seen in it */
	GAP_INSTRUCTION, /* the one at `code`; `value` has the FIELD_* flags */
	GAP_EVENT, /* no text: what follows goes to this event's dump, or with KEY_NONE to none */
};

struct script_gap {
	size_t at;
	enum script_gap_kind kind;
	uint64_t value;
	struct dso_offset code;
};

struct gapped_text {
	struct buffer text;
	VEC(struct script_gap) gaps;
};

/* Set `options`; the rest starts as zeros. */
struct sequence {
	const struct script_options *options;
	uint64_t base_time, widest_source;
	struct steady_number seconds;
	struct annotator annotator;
	MAP(struct source_line) lines; /* by DSO and offset */
	MAP(const char *) last_source; /* by tid: the text of its line */
	struct sampled_instructions instructions;
	struct buffer filled;
	struct event_dump *dump; /* which takes the text at present; NULL for `filled` */
};

/* Leaves a gap at the end of the text. */
MUST_USE struct error *leave_gap(struct gapped_text *out, enum script_gap_kind kind,
				 uint64_t value);
/* Writes the slice, and empties it. */
MUST_USE struct error *sequence_write(struct sequence *sequence, struct gapped_text *slice, int fd);
void sequence_release(struct sequence *sequence);
