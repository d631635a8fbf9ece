/*
 * Where a kernel's modules lie, from its /proc/modules. A zeroed set of spans is empty; the caller
 * releases it. Any thread may read one of its own.
 */
#pragma once

#include "base/vec.h"
#include "os/mappings.h"

struct module_span {
	uint64_t start, end;
	char name[64]; /* as in "[ext4]" */
};

struct module_spans {
	VEC(struct module_span) list;
};

/* Reads the rest of the list. The spans are in order, and do not overlap. */
MUST_USE struct error *module_spans_read(struct mapping_list *list, struct module_spans *out);

DEFINE_RELEASE(module_spans, vec, list)
