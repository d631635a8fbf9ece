/*
 * The values of static markers' arguments. A sample holds the registers that they need, and some of
 * the stack; FEATURE_MARKERS says where each argument is at each point. The functions keep no
 * state, so any thread may call them.
 */
#pragma once

#include "arch/arch.h"
#include "events/probes.h"
#include "perfdata/describe.h"
#include "perfdata/recording.h"
#include "perfdata/sample.h"
#include "resolve/probe/markers.h"

enum { MOST_MARKER_ARGUMENTS = 12, MARKER_STACK_COPY = 1024 };

struct marker_argument {
	enum { OPERAND_UNKNOWN, OPERAND_CONSTANT, OPERAND_REGISTER, OPERAND_MEMORY } kind;
	uint8_t size; /* in bytes */
	bool is_signed, is_float;
	uint8_t bit; /* of the register, in a sample's mask */
	uint8_t shift; /* 8 for a register such as %ah */
	uint64_t number; /* the constant, or what is added to the register to make an address */
};

struct marker_point {
	uint64_t offset; /* in its file */
	size_t count;
	struct marker_argument arguments[MOST_MARKER_ARGUMENTS];
};

struct marker_points {
	VEC(struct marker_point) all;
};

void marker_point_parse(enum arch arch, const char *arguments, struct marker_point *out);
/* Appends "arg1=5 arg2=-1", with "?" for what the sample does not hold. */
void marker_point_spell(const struct marker_point *point, enum arch arch, uint64_t register_mask,
			const struct sample_tail *tail, struct buffer *out);

struct marker_needs {
	uint64_t registers;
	/* A bit for each argument that may be on the stack, and for each that no sample can hold.
	 */
	uint32_t on_stack, out_of_reach;
};

/* Zero for a probe that is no marker, and for NULL. */
struct marker_needs marker_needs_of(const struct event_probe *probe);

void describe_markers(const struct event_list *list, struct payloads *payloads);
/* Appends the points of the event with this name. The caller releases the vector. */
MUST_USE struct error *marker_points_read(const struct recording *recording, enum arch arch,
					  const char *event_name, struct marker_points *out);
