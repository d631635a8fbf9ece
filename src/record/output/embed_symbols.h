/* What lets a finished file stand alone: the build-ids and the names of what was sampled. */
#pragma once

#include "base/progress.h"
#include "perfdata/writer.h"
#include "record/session/settings.h"
#include "resolve/dso/tracker.h"

struct symbol_embedding {
	const struct record_settings *settings;
	struct writer *writer; /* it has finished the file */
	const char *path;
	struct tracker *tracker; /* it has followed the file's processes while they ran */
	bool has_stack_copies;
	struct progress *progress; /* may be NULL */
};

/* The file is whole before and after. So a failure here is only a note. */
void embed_symbols(const struct symbol_embedding *embedding, struct notes *notes);
