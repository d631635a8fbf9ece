/* The other files that hold parts of a program's debug information. */
#pragma once

#include "dwarf/unit.h"

/* The file that dwz moved common parts to, with its units read. NULL if there is none. */
struct debug_file *companion_shared(struct debug_file *file);

/* The program's .dwp, sought when a split unit is first needed. A zeroed one has not been. */
struct package {
	struct once sought;
	struct debug_file *file;
	struct bytes index;
};

/* The unit that `skeleton` stands for, or NULL. The caller frees that unit's `file`. */
struct unit *companion_split(struct package *package, const struct unit *skeleton);
