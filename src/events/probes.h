/*
 * Events that are probes: "uprobe:FILE:FUNCTION" and its kin. The text only names a probe, and
 * resolve/probe/events.h finds its points once the target is known. A probe lies in its list's
 * arena, and belongs to the list's thread.
 */
#pragma once

#include "events/events.h"
#include "events/syntax.h"

enum probe_kind { PROBE_ENTRY, PROBE_RETURN, PROBE_MARKER, PROBE_KERNEL, PROBE_KERNEL_RETURN };

/* One instruction to probe. Each takes a descriptor of its own. */
struct probe_point {
	const char *name; /* a file, or a kernel function; NULL if `offset` is a kernel address */
	uint64_t offset, semaphore;
	const char *arguments; /* a marker's, as its note has them; or NULL */
};

struct event_probe {
	enum probe_kind kind;
	const char *file; /* NULL for the kernel, and for the target's program */
	const char *place;
	const struct probe_point *points;
	size_t point_count; /* 0 until they are found */
};

/* Whether the text starts with a probe. Its head may then hold slashes, commas and spaces. */
bool probe_starts(const char *text);
size_t probe_head_length(const char *text);
/* `head` starts with a probe, or is perf's sdt_PROVIDER:NAME. Sets the event's probe and PMU. */
MUST_USE struct error *probe_parse(struct event_list *list, const char *text,
				   struct event_token head, struct event *event);
/* Puts the point into the attribute, which then holds a pointer to its name. */
void probe_aim(const struct event_probe *probe, size_t point, struct event_attr *attr);
