/*
 * The flags that make a language's runtime name the code that it generates, and keep its stacks
 * whole. A launch is a command with those added. It owns its list of words, and borrows those of
 * the command. A zeroed one is empty. One thread uses it.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/notes.h"

struct launch_needs {
	bool stacks;
	bool by_bpf; /* the BPF program copies those */
};

struct launch {
	VEC(char *) words; /* ends with NULL; empty if the command is to run as it is */
	const char *variable; /* to be set to 1 in its environment, or NULL */
	bool writes_maps; /* for our sake alone */
	struct arena arena;
};

/* A note says what was added. */
MUST_USE struct error *launch_plan(struct launch *launch, char **command, struct launch_needs needs,
				   struct notes *notes);
void launch_release(struct launch *launch);
