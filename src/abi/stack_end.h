/*
 * Why a user stack ends where it does. A recording marks a cut stack by repeating CONTEXT_USER
 * after the last user frame as many times as the number here. Stock perf passes over such markers.
 */
#pragma once

/* The usual max_stack of an event that the recorder unwinds: nearly all that a record has room for.
 */
enum { UNWIND_FRAMES = 8000 };

enum stack_end {
	STACK_WHOLE,
	STACK_CUT_COPY = 1, /* the stack is deeper than the bytes copied from it */
	STACK_CUT_NO_RULE = 2, /* code without usable unwind information */
	STACK_CUT_DEPTH = 3, /* more frames than the limit */
	STACK_CUT_NO_FILE = 4, /* code whose file is missing, or is not the recorded one */
	STACK_CUT_OTHER_STACK = 5, /* a signal handler or a coroutine runs on a stack of its own */
	STACK_CUT_ASLEEP =
		6, /* the thread slept when it was attached to, and showed few registers */
	STACK_CUT_GAP = 7, /* the copy had room left, but stopped at a page that is not in memory */
	STACK_CUT_BRANCHES = 8, /* the processor's records of calls begin below the root */
	STACK_END_KINDS,
};
