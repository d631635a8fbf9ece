/*
 * From linkage names to what the programmer wrote, for C++, Rust, D and OCaml. The caller frees the
 * results. Any thread may call these.
 */
#pragma once

#include <stdbool.h>

/* A quick test, which most other names fail. */
static inline bool may_be_mangled(const char *name)
{
	return name[0] == '_' || (name[0] == 'c' && name[1] == 'a' && name[2] == 'm');
}

/*
 * The name without parameters or hashes; a suffix such as "@plt" is kept. Returns malloc'd text, or
 * NULL if `name` is not mangled, or would grow beyond all reason.
 */
char *demangle(const char *name);
/* The same with the parameters, in the languages whose names have them. */
char *demangle_signature(const char *name);
