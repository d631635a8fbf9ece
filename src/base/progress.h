/*
 * One line on standard error that says what long work is doing. It is shown only inside a stage,
 * and only once the work has taken half a second, so whoever prints outside stages need not know of
 * it. The command owns it, and lower folders borrow it. Every function takes NULL, which shows
 * nothing. One thread enters and leaves the stages.
 */
#pragma once

#include "base/cleanup.h"
#include "base/macros.h"

struct progress;

/* NULL without memory. Standard error is a terminal. */
struct progress *progress_new(void);
void progress_free(struct progress *progress);

struct progress_stage {
	struct progress *progress;
	const char *outer;
};

/* `SCOPED(progress_stage) stage = progress_enter(progress, "naming code");`. Stages nest. */
struct progress_stage progress_enter(struct progress *progress, const char *activity);
void progress_stage_release(struct progress_stage *stage);
/* How much of the current stage is done, from 0 to 1. From any thread. */
void progress_advance(struct progress *progress, double share);
/* Shows nothing from now on: something else needs the screen. */
void progress_silence(struct progress *progress);
