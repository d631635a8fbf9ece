/*
 * `report -D` lists every record of a recording in the order stored, as bytes and as text. It keeps
 * no state, so any thread may call it.
 */
#pragma once

#include "base/error.h"
#include "base/notes.h"

/* Opens the recording as reader_open does, and writes to `fd`. Ends with the count of each type. */
MUST_USE struct error *view_dump(const char *path, bool force, struct notes *notes, int fd);
