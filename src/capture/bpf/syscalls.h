/* What tacho tells the BPF programs of syscalls.bpf.c, through their maps. */
#pragma once

#include <stdint.h>

enum fetch {
	FETCH_NOTHING,
	FETCH_FILE,
	FETCH_TEXT,
	FETCH_TEXTS,
	FETCH_ADDRESS, /* as many bytes as the next argument says */
	FETCH_SENT, /* the address in a struct msghdr */
	/* After a call that has succeeded. */
	FETCH_NEW_TEXT, /* as many bytes as the result says */
	FETCH_PEER, /* as many bytes as the next argument points to */
	FETCH_RECEIVED,
	FETCH_FD_PAIR,
};

enum { FETCHED_ARGUMENTS = 6, PLANNED_NUMBERS = 512 };

/* For one system call. The plans of 32-bit calls follow those of the native ones. */
struct fetch_plan {
	uint8_t arguments[FETCHED_ARGUMENTS];
	uint8_t returns_file;
	uint8_t is_wanted;
};

enum fetch_scope { SCOPE_NOBODY, SCOPE_TARGETS, SCOPE_CGROUP, SCOPE_EVERYBODY };

struct fetch_settings {
	/* Of tacho's pid namespace, if the kernel's ids are not its own; otherwise 0. */
	uint64_t namespace_device, namespace_inode;
	uint32_t scope;
	uint32_t own_pid;
	uint32_t inherits; /* what a target starts is one too */
	struct fetch_plan plans[2 * PLANNED_NUMBERS];
};
