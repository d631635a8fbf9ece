/*
 * With --switch-output, each file starts with the sideband so far. This keeps that short. It keeps
 * no state, so any thread may call it.
 */
#pragma once

#include "base/buffer.h"

/*
 * `records` holds mmap, comm, fork, exit and ksymbol records in time order. Drops those of tasks
 * that have ended, except where a living process has inherited their mappings. Among the first
 * `settled` bytes, which no sample to come can precede, it also drops what has been replaced.
 */
MUST_USE struct error *history_prune(struct buffer *records, size_t settled);
