/*
 * The parameters of the running kernel's functions, from its BTF, which libbpf reads. BTF has types
 * and no places, so they follow from the calling convention, and hold at a function's entry only.
 * The caller owns the result, and one thread at a time may use it.
 */
#pragma once

#include "dwarf/variables.h"
#include "os/system.h"

struct kernel_types;

/* `module` may be NULL. */
MUST_USE struct error *kernel_types_new(const struct system *system, const char *module,
					struct kernel_types **out);
void kernel_types_free(struct kernel_types *types);
DEFINE_AUTO(kernel_types)

MUST_USE struct error *kernel_types_parameters(const struct kernel_types *types,
					       const char *function, struct variables *out);
