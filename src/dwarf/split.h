/*
 * Split DWARF: a program keeps a skeleton of each unit, and the rest is in a .dwo or its .dwp.
 * split_files owns the files that it opens, and so the units that it returns. Any thread may ask;
 * they take turns under its lock.
 */
#pragma once

#include "base/textset.h"
#include "dwarf/unit.h"

/* The files that have been sought. Zeroed, with the lock initialised, it has none. */
struct split_files {
	pthread_mutex_t lock;

	bool package_sought;
	struct debug_file *package;
	VEC(struct debug_file *) unpacked;

	/* With link-time optimisation, many units are in one .dwo. */
	struct textset paths;
	VEC(struct debug_file *) by_path; /* NULL where there is no such file */
};

/* The unit that `skeleton` stands for, or NULL. Ask once for each, from any thread. */
struct dwarf_unit *split_unit(struct split_files *files, const struct dwarf_unit *skeleton);
void split_files_release(struct split_files *files);
