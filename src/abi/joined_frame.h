/*
 * How a recording marks callers that were taken from another sample. A made-up frame stands between
 * them and the measured ones, at an address that no process can have. An MMAP2 record names it, so
 * other readers show the mark too, as the name of a DSO.
 */
#pragma once

#include "base/macros.h"

#define JOINED_FRAME_NAME "[joined]"
#define JOINED_FRAME_START BIT(59)

enum { JOINED_FRAME_SIZE = 4096 };

/* The byte before a return address is the one that is looked up. */
#define JOINED_FRAME_ADDRESS (JOINED_FRAME_START + 1)
