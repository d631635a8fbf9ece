/*
 * The events of `record --calls`, as abi/calls.h describes them, and what their samples say. The
 * holder of a list releases it. One thread fills it, and then any may read it.
 */
#pragma once

#include "abi/calls.h"
#include "arch/arch.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/textset.h"
#include "perfdata/sample.h"

/* A probe that a thread has passed. */
struct call_hit {
	uint32_t target, roles;
	uint64_t frame; /* the stack pointer */
	uint64_t goroutine; /* 0 outside Go */
};

struct call_probe {
	uint32_t target, roles; /* no roles for any other event */
	uint64_t registers;
};

/* Start one as `{ .arch = arch }`. */
struct call_probes {
	enum arch arch;
	VEC(struct call_probe) of_event;
	struct textset targets;
};

/* Call it for each event in turn. */
MUST_USE struct error *call_probes_add_event(struct call_probes *probes, const char *name,
					     const struct event_attr *attr);
void call_probes_release(struct call_probes *probes);
/* False for a sample of any other event, and for one that lacks its registers. */
bool call_hit_read(const struct call_probes *probes, size_t event, const struct sample_tail *tail,
		   struct call_hit *out);

/* NULL without memory. */
const char *call_event_name(struct arena *arena, unsigned roles, const char *target);
/* 0 for any other event. *target points into the name. */
unsigned call_event_roles(const char *name, const char **target);

/* Bits of a mask of sampled registers, on x86-64 or arm64. */
unsigned call_frame_register(enum arch arch);
unsigned call_goroutine_register(enum arch arch);
/* The goroutine that a sample with the registers of `mask` was taken in, if it was. */
uint64_t sample_goroutine(const struct sample_tail *tail, uint64_t mask, enum arch arch);
