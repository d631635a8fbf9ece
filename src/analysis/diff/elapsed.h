/*
 * The verdict on how long the commands took, which shows the waits that CPU time leaves out. What
 * it makes lies in the comparison's arena, and it is for the comparison's thread.
 */
#pragma once

#include "analysis/diff/comparison.h"

/* Fills in comparison->elapsed, if commands set the lengths. `alternates` must be known. */
MUST_USE struct error *elapsed_judge(struct comparison *comparison);
