/*
 * From the kernel's pmu-events tables to a draft of the index. Each architecture's mapfile.csv says
 * which folder describes which processors. It runs on the draft's thread.
 */
#pragma once

#include "tables/index_writer.h"
#include "tables/source.h"

/* Release *out in any case. */
MUST_USE struct error *tables_import(const struct tables_source *source, struct tables_draft *out);
