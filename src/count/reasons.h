/* Why a count is missing, partial or estimated. */
#pragma once

#include "count/counting.h"

/* After the opening. Fails if what went wrong would stop every event, or is the user's mistake. */
MUST_USE struct error *reasons_for_opening(struct counting *counting);
/* Whenever the counts has been filled. */
void reasons_for_counts(struct counting *counting);
