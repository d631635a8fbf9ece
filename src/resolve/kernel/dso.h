/*
 * The kernel takes tens of milliseconds to print its symbols, so they are read ahead on a thread
 * that dsos_free joins. Any thread may call dsos_reading_kernel and kernel_relative_address; the
 * rest belongs to the registry's thread.
 */
#pragma once

#include "object/kernel/guests.h"
#include "resolve/common/dso.h"

/* Starts reading the kernel's symbols on another thread, because they will be wanted. */
void dsos_expect_kernel(struct dsos *dsos);
bool dsos_reading_kernel(const struct dsos *dsos);
const struct guests *dsos_guests(const struct dsos *dsos);

/*
 * For an address that leaves the machine. Of a kernel or a module, its distance from their start,
 * or 0 if that is unknown. Of other code, the address itself.
 */
uint64_t kernel_relative_address(const struct dso *dso, uint64_t address);
