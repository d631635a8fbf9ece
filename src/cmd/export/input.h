/*
 * From a command line's recordings to an export model, for `flame` and `export`. It keeps no state.
 */
#pragma once

#include "analysis/export/model.h"
#include "cmd/common/input.h"

/* Release the zeroed *model in any case. */
MUST_USE struct error *export_input_read(struct export_model *model, struct export_request *request,
					 struct invocation *invocation);
