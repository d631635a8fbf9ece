/*
 * Where functions are left. The kernel's return probes rewrite the return address, which breaks
 * Go, exceptions and unwinding. Probes on the instructions that leave a function break nothing.
 * The function keeps no state, so any thread may call it, with a file of its own.
 */
#pragma once

#include "resolve/probe/sites.h"

/*
 * Fills an empty list with the returns and tail calls of each SITE_ENTRY. It stays empty if they
 * never return. A function whose exits are not all certain is an error.
 */
MUST_USE struct error *probe_returns_find(const struct probe_file *file,
					  const struct probe_sites *entries,
					  struct probe_sites *out);
