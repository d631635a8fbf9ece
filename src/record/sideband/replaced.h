/*
 * Finds the mappings and thread names that later ones have wholly replaced, so that a new file need
 * not repeat them. It keeps no state, so any thread may call it.
 */
#pragma once

#include "base/error.h"
#include "perfdata/record.h"

struct history_entry {
	struct record record;
	int32_t pid, tid; /* -1 for the kernel */
	int32_t parent_pid, parent_tid; /* of a fork */
	bool kept;
};

/* Clears `kept` in those entries. They are in time order, and only kept ones replace others. */
MUST_USE struct error *history_drop_replaced(struct history_entry *entries, size_t count);
