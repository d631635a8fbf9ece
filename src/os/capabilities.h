/* What the calling thread is allowed beyond an ordinary user. Nothing is kept between calls. */
#pragma once

#include "base/macros.h"

enum capability {
	CAPABILITY_IPC_LOCK = 14,
	CAPABILITY_SYS_ADMIN = 21,
	CAPABILITY_PERFMON = 38,
	CAPABILITY_BPF = 39,
};

/* In its own user namespace, where it may count for nothing. */
bool capability_is_held(enum capability capability);
