/*
 * The part of counting.c's work that says why a count is missing, partial or estimated. It keeps
 * nothing but the notes that it adds, and runs on the thread that counts.
 */
#pragma once

#include "count/counting.h"

/* After the opening. Fails if what went wrong would stop every event, or is the user's mistake. */
MUST_USE struct error *reasons_for_opening(struct counting *counting);
/* After each readout. */
void reasons_for_counts(struct counting *counting);
