/*
 * Follows a target's processes through their sideband, to tell where sampling did not cover a
 * whole life. The caller owns the struct, which starts zeroed. One thread at a time uses it.
 */
#pragma once

#include "base/map.h"
#include "base/notes.h"
#include "os/system.h"
#include "perfdata/record.h"

struct life {
	int32_t pid;
	uint32_t threads; /* that were seen to start, and not to end */
	bool in_exec; /* it has its new name, and nothing mapped yet */
	char name[16];
};

struct lives {
	MAP(struct life) all; /* by pid */
	struct life first_cut;
	uint64_t cut_count;
};

DEFINE_RELEASE(lives, map, all)

/* Takes the sideband in time order. */
MUST_USE struct error *lives_apply(struct lives *lives, const struct record *record);
/* Notes on processes that the kernel stopped sampling at an exec. Lost records can feign that. */
void lives_explain_cuts(const struct lives *lives, struct notes *notes);
/* Notes on processes that the command has left running. */
void lives_explain_survivors(const struct lives *lives, const struct system *system,
			     struct notes *notes);
