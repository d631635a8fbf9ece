/*
 * An open event cannot change how much stack it copies. So each of its descriptors may have a spare
 * beside it, which copies another size and stays off until it takes over. The opened events own the
 * spares, and one thread at a time swaps them.
 */
#pragma once

#include "capture/opened_events.h"

bool spares_are_wanted(const struct opened_events *events, size_t index);
/*
 * Adds the spare of the descriptor just opened, if one is wanted. The descriptors have room for it.
 * A thread that has ended meanwhile goes without.
 */
void spares_open(struct opened_events *events, size_t index, struct descriptor where,
		 struct event_scope scope);
/* Wherever there is a spare, it takes over, and the other descriptor becomes the spare. */
void spares_swap(const struct opened_events *events);
