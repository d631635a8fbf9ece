/*
 * How soon the calling thread gets a CPU. These are wishes: what the kernel refuses stays as it
 * was, and so does a thread with a policy other than the usual.
 */
#pragma once

#include <pthread.h>

#include "base/error.h"

/* Asks for a short time slice, which since Linux 6.12 brings a quicker turn and no more time. */
void priority_shorten_slice(void);
/* Lowers its nice value, which takes CAP_SYS_NICE. What it starts does not inherit that. */
void priority_raise(int steps);
/* No wish: any thread gets SCHED_FIFO, or this fails. A priority of 0 changes nothing. */
MUST_USE struct error *priority_take_realtime(pthread_t thread, uint64_t priority);
