/* What the user and the recording say about where symbols may be found. Both structs are copied. */
#pragma once

#include "arch/arch.h"
#include "object/kernel/guests.h"

/* Texts are NULL where not given, and outlive the DSOs. */
struct symbol_options {
	const char *symfs, *kallsyms, *vmlinux, *buildid_dir;
	bool no_vmlinux_search;
	/* A guest kernel is named only from these. */
	struct guest_files guest;
	/* Shows a line about a slow download, from any one thread at a time. May be NULL. */
	void (*progress)(const char *line);
};

/* What the recording says about its origin; NULL or 0 where it does not. */
struct recording_origin {
	enum arch arch;
	const char *hostname, *kernel_release;
	int64_t made_at; /* seconds since 1970 by which the recording was finished */
	uint32_t made_at_ns; /* and the nanoseconds of that second; 0 stands for its end */
	bool monotonic_clock; /* times are CLOCK_MONOTONIC */
	bool live; /* the processes are running here, now: open each file as soon as it is mapped */
	bool embedded; /* as in struct system */
	bool watched; /* live, and names are asked for while the processes run */
};
