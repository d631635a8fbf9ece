/* What `mem record` and `mem report` share. */
#pragma once

#include "events/memory.h"

/* The value of --type. */
MUST_USE struct error *mem_parse_type(void *memory_request, const char *value);
