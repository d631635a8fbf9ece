/*
 * The tables of one thread in a Firefox profile: stacks, frames, functions, resources and strings.
 * They own all but `set`, and are for one thread at a time.
 */
#pragma once

#include "view/export/model.h"
#include "view/format/json.h"

/* Only `set` must be given. */
struct firefox_tables {
	const struct stack_set *set;
	struct keyset libraries; /* of all threads: a frame's `binary` */

	struct keyset stacks, frames, functions, resources, strings;
	struct keyset known_rows;
	VEC(uint32_t) stack_of_row, first_frame_of_function;
	struct stack_path path;
	bool failed; /* no memory: every number given out since is 0 */
};

/* The number of the row's stack, which is added if it is new. */
uint32_t firefox_tables_stack(struct firefox_tables *tables, uint32_t row);
/* Writes them as members of the thread's object, and empties them for the next. */
void firefox_tables_write(struct firefox_tables *tables, struct json *json);
void firefox_tables_release(struct firefox_tables *tables);
