/*
 * How each CPU has spent its time, from /proc/stat. The caller provides the entries, and any thread
 * may call.
 */
#pragma once

#include "os/cpus.h"

/*
 * In the file's order. TICKS_USER includes TICKS_GUEST, and TICKS_NICE includes TICKS_GUEST_NICE.
 */
enum tick_kind {
	TICKS_USER,
	TICKS_NICE,
	TICKS_SYSTEM,
	TICKS_IDLE,
	TICKS_IO_WAIT,
	TICKS_INTERRUPT,
	TICKS_SOFT_INTERRUPT,
	TICKS_STOLEN,
	TICKS_GUEST,
	TICKS_GUEST_NICE,
	TICK_KINDS,
};

struct cpu_ticks {
	uint32_t cpu;
	bool known;
	uint64_t of[TICK_KINDS];
};

/* Fills one entry for each of `cpus`. One that the file does not list is not `known`. */
void cpu_ticks_read(const struct system *system, const struct cpus *cpus, struct cpu_ticks *out);
