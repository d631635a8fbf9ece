/* Which table of system calls a process uses. It keeps no state, so any thread may ask. */
#pragma once

#include "maps/addr_space.h"
#include "syscalls/selection.h"

/* A 64-bit process has its vDSO above 4 GiB, if nothing else. */
static inline enum syscall_abi syscall_abi_of_space(enum syscall_abi kernel,
						    const struct addr_space *space)
{
	return addr_space_next(space, 0) && !addr_space_next(space, BIT(32))
		       ? syscall_abi_compatible(kernel)
		       : kernel;
}
