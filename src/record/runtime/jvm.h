/*
 * Asks a running HotSpot JVM to write its perf map, through its attach mechanism. The JVM starts to
 * listen when it gets SIGQUIT and finds a certain file. That signal would kill a process that is
 * not ready for it, or make it print its threads, so it is sent only where neither can happen.
 * A `jvm` is a plain value, for one thread at a time.
 */
#pragma once

#include "base/error.h"
#include "os/system.h"

struct jvm {
	int32_t pid;
	int32_t own_pid; /* in its pid namespace */
	bool shares_tmp; /* its /tmp is ours */
	bool dumps_at_exit; /* it has the flag for that */
	bool had_map; /* somebody else had asked for one */
	bool signalled, wrote_map;
	uint64_t map_size;
};

/* False if the process has gone, or an agent in it keeps the map. */
MUST_USE bool jvm_meet(const struct system *system, int32_t pid, struct jvm *out);
/* Waits for the answer, some seconds at most. ERROR_NOT_FOUND says that it may be ready later. */
MUST_USE struct error *jvm_ask_for_map(const struct system *system, struct jvm *jvm);
bool jvm_has_ended(const struct system *system, const struct jvm *jvm);
/* Removes the map if it is there only because it was asked for. */
void jvm_remove_map(const struct system *system, const struct jvm *jvm);
