/*
 * Names without the parts that change from one build or run to the next, to match them by. These
 * functions keep no state, so any thread may call them.
 */
#pragma once

#include "base/buffer.h"

/*
 * Appends the function's name without what compilers add to its copies and parts (".isra.0",
 * ".cold", ".llvm.123"), a symbol version, a Rust hash or a BPF program's tag.
 */
void stable_function_name(const char *name, struct buffer *out);
/* Whether a DSO's short name is that of a JIT's code. */
bool dso_name_is_generated(const char *name);
/* Appends a DSO's short name without the process id that generated code has in it. */
void stable_dso_name(const char *name, struct buffer *out);
