/*
 * Puts a sample's Python frames into their places among its native ones, in the form that
 * abi/python_frames.h describes. Each thread that unwinds has a weaver of its own, and a zeroed one
 * is ready.
 */
#pragma once

#include "base/map.h"
#include "capture/bpf/python_mirror.h"
#include "perfdata/compose.h"
#include "record/python/function.h"
#include "record/python/interpreter.h"
#include "record/python/tally.h"
#include "resolve/unwind/unwind.h"

struct python_weaver {
	MAP(struct python_interpreter) interpreters; /* by DSO */
	MAP(struct announced_function {
		uint64_t serial; /* of the slot's code, when that was announced */
		struct python_function function;
	})
	functions; /* by source and slot */
	VEC(uint64_t) chain;
	struct buffer name;
	struct python_tally tally;
};

struct python_sample {
	const struct python_mirror *mirror;
	size_t source; /* a small number that no other mirror has */
	const struct addr_space *space;
	int32_t pid, tid;
	struct record_trailer trailer; /* for the records that name functions */
};

/*
 * `stack` must have places. If it gets Python frames, its addresses become the weaver's, until the
 * next call. The records that have to precede the sample are appended to `records`.
 */
MUST_USE struct error *python_weave(struct python_weaver *weaver,
				    const struct python_sample *sample, struct unwound *stack,
				    struct buffer *records);
/* Call it before DSOs are freed. */
void python_weaver_forget_dsos(struct python_weaver *weaver);
/* Call it when later samples go to another file. */
void python_weaver_forget_functions(struct python_weaver *weaver);
void python_weaver_release(struct python_weaver *weaver);
