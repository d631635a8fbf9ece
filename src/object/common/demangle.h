/*
 * From linkage names to what the programmer wrote, by libiberty. The caller frees the result. Any
 * thread may call it.
 */
#pragma once

/*
 * C++ without parameters, and Rust without hashes; a suffix such as "@plt" is kept. Returns
 * malloc'd text, or NULL if `name` is not mangled, or would grow beyond all reason.
 */
char *demangle(const char *name);
