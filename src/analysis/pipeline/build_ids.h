/*
 * The DSOs of a recording that have a build-id. The list owns its paths, and its holder releases
 * it. Reading may run the pipeline, so it is for the thread that opened that.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "base/textset.h"
#include "perfdata/sideband.h"

/* A zeroed list is empty. */
struct build_ids {
	VEC(struct build_id_record) entries; /* no two with the same path and id */
	struct textset keys;
};

enum build_id_choice {
	BUILD_IDS_LISTED, /* those in the header; if it has none, those that were hit */
	BUILD_IDS_HIT, /* those in which a sample, or one of its callers, fell */
};

MUST_USE struct error *build_ids_read(struct pipeline *pipeline, enum build_id_choice choice,
				      struct notes *notes, struct build_ids *out);
void build_ids_release(struct build_ids *list);
