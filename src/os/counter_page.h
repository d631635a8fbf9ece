/*
 * Reads a hardware counter from its register, with no system call, by way of the event's control
 * page. The caller unmaps the page. Only the thread that the event counts may read through it.
 */
#pragma once

#include "os/pmus.h"

struct perf_event_mmap_page;

/* Totals since the event was opened, as read(2) would give them. */
struct counter_totals {
	uint64_t value, enabled, running;
};

/* Before opening an event of the processor's cores: some PMUs must be asked for this access. */
void counter_page_request(const struct system *system, const struct pmus *pmus,
			  struct event_attr *attr);
/* NULL if the event's register cannot be read here. A forked child does not inherit the page. */
struct perf_event_mmap_page *counter_page_map(const struct system *system, int fd);
void counter_page_unmap(struct perf_event_mmap_page *page);

/* Only on the thread that is counted. False if the event has no register at this moment. */
MUST_USE bool counter_page_read(const volatile struct perf_event_mmap_page *page,
				struct counter_totals *out);
