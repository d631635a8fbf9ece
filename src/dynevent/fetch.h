/*
 * Turns a probe's arguments, such as "order->name:string", into the kernel's fetch arguments, such
 * as "name=+0(+8(%di)):string". It keeps no state, and runs on the thread of the variables' reader.
 */
#pragma once

#include "arch/arch.h"
#include "dwarf/variables.h"
#include "dynevent/syntax.h"

struct fetch_site {
	const struct variables *variables;
	enum arch arch;
	bool is_user;
	/* Static variables count from this link address: a file's start, or the kernel's _text. */
	uint64_t base;
};

/* Appends each argument after a space. */
MUST_USE struct error *fetch_arguments(const struct dynevent_request *request,
				       const struct fetch_site *site, struct buffer *out);
