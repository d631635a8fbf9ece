/*
 * Reads the Python frames of a thread that sleeps, and so has no sample, as the BPF program would.
 * The caller owns the struct, and a zeroed one is ready. One thread at a time uses it.
 */
#pragma once

#include "capture/bpf/python_mirror.h"
#include "os/system.h"

struct python_sleeper {
	struct python_mirror mirror; /* the result */
	struct python_state *state;
};

/* Leaves the mirror without frames if the thread runs no Python, or may not be read. */
MUST_USE struct error *python_sleeper_read(struct python_sleeper *sleeper,
					   const struct system *system, int32_t pid, int32_t tid);
void python_sleeper_release(struct python_sleeper *sleeper);
