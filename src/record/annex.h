/* What lets a finished file stand alone: the build-ids and the names of what was sampled. */
#pragma once

#include "record/volumes.h"
#include "resolve/objects.h"

/* The file is whole before and after. So a failure here is only a note. */
void annex_write(struct volumes *volumes, struct objects *objects, struct notes *notes);

static inline bool annex_has_names(const struct volumes *volumes)
{
	return !volumes->file.is_stream && !volumes->session->settings->no_symbols;
}
