/* Shows a summary of waits for locks. It keeps no state, and only borrows its arguments. */
#pragma once

#include "analysis/lock/summary.h"

enum lock_layout { LAYOUT_CONTENTION, LAYOUT_REPORT, LAYOUT_USER };

struct lock_fields {
	enum lock_figure list[LOCK_FIGURES];
	size_t count;
};

/* Unless it is there already. */
void lock_fields_add(struct lock_fields *fields, enum lock_figure figure);

struct lock_view {
	enum lock_layout layout;
	struct lock_fields fields;
	uint64_t entries; /* at most so many rows in each table; 0 for all */
	const char *separator; /* if not NULL: separated values */
	bool quiet; /* no titles */
	bool verbose; /* stacks, and all waiters and holders */
};

void view_locks_text(const struct lock_view *view, const struct lock_summary *summary,
		     struct buffer *out);
void view_locks_json(const struct lock_view *view, const struct lock_summary *summary,
		     uint64_t lost, const struct notes *notes, struct buffer *out);
