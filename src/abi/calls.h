/*
 * How a recording holds timed calls, in events that stock perf reads too.
 *
 * Each instruction that matters to a call has a probe. Those that play the same roles for the same
 * target share an event, which is named "call-", a word for each role, a colon and the target:
 * "call-entry:handle", "call-callee-return:handle". Its samples hold the stack pointer, and in Go
 * the register of the goroutine. Switch records tell what the threads did meanwhile.
 */
#pragma once

#define CALL_EVENT_PREFIX "call"
#define CALL_ROLE_WORDS "marker", "callee", "entry", "loop", "jump", "leave", "return"

/* In the order of their words. */
enum {
	CALL_AT_MARKER = 1 << 0, /* the two ends may be in different frames */
	CALL_IN_CALLEE = 1 << 1, /* in a function that the target reaches by tail calls */
	CALL_ENTERS = 1 << 2,
	CALL_LOOPS = 1 << 3, /* it may jump back to its function's first instruction */
	CALL_JUMPS = 1 << 4, /* a tail call to a function that is probed too */
	CALL_LEAVES = 1 << 5, /* any other tail call */
	CALL_RETURNS = 1 << 6,
	CALL_ROLE_SETS = 1 << 7,
};

enum { CALLS_FEATURE_VERSION = 1 };
