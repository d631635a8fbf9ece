/*
 * What processes and the kernel have mapped, from /proc. A list can be huge, so it is read a line
 * at a time. It owns its file and its line until mapping_list_release, and belongs to one thread.
 */
#pragma once

#include <stdio.h>

#include "os/process.h"

struct listed_mapping {
	uint64_t start, end, file_offset, inode;
	uint32_t device_major, device_minor;
	uint32_t protection, flags; /* as mmap's */
	const char *path; /* "" if it has none; valid until the next line is read */
};

/* A list that could not be opened, or a zeroed one, has no lines. */
struct mapping_list {
	FILE *file;
	char *line;
	size_t capacity;
};

/* Through a thread that still runs. Returns 0 or an errno value. */
int mapping_list_of_thread(const struct system *system, struct thread_id thread,
			   struct mapping_list *out);
bool mapping_list_next(struct mapping_list *list, struct listed_mapping *out);
/*
 * For a list too long to read whole. Replaces `mapping`, the one last read, with the next
 * executable mapping after the run of neighbours that come from the same file. False at the end,
 * and before Linux 6.11.
 */
bool mapping_list_leap(struct mapping_list *list, struct listed_mapping *mapping);

/* A module's path is its bare name. Modules whose addresses are hidden are passed over. */
void mapping_list_of_modules(const struct system *system, struct mapping_list *out);
bool mapping_list_next_module(struct mapping_list *list, struct listed_mapping *out);
void mapping_list_release(struct mapping_list *list);

/* Where the kernel's code begins, or 0 if that is hidden. *symbol is "_text" or "_stext". */
uint64_t kernel_text_start(const struct system *system, const char **symbol);
