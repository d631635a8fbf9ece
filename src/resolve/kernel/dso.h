/*
 * The kernel takes tens of milliseconds to print its symbols, so they are read ahead on a thread
 * that dsos_free joins. Any thread may ask dsos_reading_kernel; the rest belongs to the registry's
 * thread.
 */
#pragma once

#include "object/kernel/guests.h"
#include "resolve/common/dso.h"

/* Starts reading the kernel's symbols on another thread, because they will be wanted. */
void dsos_expect_kernel(struct dsos *dsos);
bool dsos_reading_kernel(const struct dsos *dsos);
const struct guests *dsos_guests(const struct dsos *dsos);
