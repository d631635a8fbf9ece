/*
 * How a recording holds waits, in records that stock perf reads too.
 *
 * A context-switches event of this name samples every switch-out, and switch records give the
 * times. The recorder adds SWITCH records of its own:
 * - "out" at time 0, for each thread that it attached to, which sleeps unless shown to run;
 * - for thread 0, "in" while every switch is being recorded, and "out" when that stops.
 * A sample of the event in user mode is the recorder's too: the stack of a thread that it found
 * asleep. Its other samples hold the registers with a system call's first two arguments.
 *
 * Where tracepoints may be recorded, two more events give the causes: sched_switch, which comes
 * just before the switch's sample, and sched_waking, with the stack of whoever wakes.
 *
 * Where the BPF program ran, a switch record has a reading: one more word before its trailer.
 */
#pragma once

#include "base/macros.h"

#define SWITCH_EVENT_NAME "off-cpu-switches"
#define HANDOVER_EVENT_NAME "off-cpu-handovers"
#define WAKEUP_EVENT_NAME "off-cpu-wakeups"

enum { WATCH_MARK_TID = 0 };

/* The parts of a reading. The run delay is the time that the thread has ever waited for a CPU. */
#define READING_HAS_RUN_DELAY BIT(63)
#define READING_IN_IOWAIT BIT(62)
#define READING_RUN_DELAY (BIT(62) - 1)
