/*
 * How soon the calling thread gets a CPU. These are wishes: what the kernel refuses stays as it
 * was, and so does a thread with a policy other than the usual.
 */
#pragma once

/* Asks for a short time slice, which since Linux 6.12 brings a quicker turn and no more time. */
void priority_shorten_slice(void);
/* Lowers its nice value, which takes CAP_SYS_NICE. What it starts does not inherit that. */
void priority_raise(int steps);
