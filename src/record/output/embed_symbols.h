/*
 * Adds to a finished file what lets it stand alone: the build-ids and the symbols of what was
 * sampled. It runs a pipeline over the file to find those addresses. The calling thread must have
 * the writer and the tracker to itself.
 */
#pragma once

#include "perfdata/writer.h"
#include "record/sideband/tracker.h"

/*
 * `writer` has finished the file, and `sideband` has followed its processes while they ran.
 * `progress` may be NULL. The file is whole before and after, so a failure is only a note.
 * Returns whether it now carries names.
 */
bool embed_symbols(struct writer *writer, const char *path, struct sideband_tracker *sideband,
		   struct progress *progress, struct notes *notes);
