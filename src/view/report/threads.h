/* report's lists of threads: --tasks, --mmaps and -T. They keep no state. */
#pragma once

#include "analysis/report/task_tree.h"
#include "analysis/report/thread_counts.h"
#include "base/buffer.h"

/* Writes what `out` holds, and then the tree. */
MUST_USE struct error *view_task_tree(const struct task_tree *tree, struct buffer *out, int fd);
/* A line for each thread, or if `raw` for each of its counts. Nothing if there are none. */
MUST_USE struct error *view_thread_counts(const struct thread_counts *counts, bool raw, int fd);
