/*
 * What the unwinder knows of Go. The rules come from the runtime's own table, which stripping
 * leaves. The runtime and C code run on a system stack, apart from the goroutine's. The BPF
 * program copies both; otherwise the kernel's chain of frame pointers is the way across. These
 * functions keep no state, so any thread may call them.
 */
#pragma once

#include "object/elf/file.h"
#include "resolve/unwind/walk.h"

/* The row for a link address in Go code. False for other code, and where the stack may change. */
bool go_find_row(const struct frame_layout *layout, struct dso *dso, const struct elf_file *file,
		 uint64_t address, struct cfi_row *out);
/* Sets what only Go's table says about an address, if it is in Go code. */
void go_complete_rule(const struct frame_layout *layout, const struct elf_file *file,
		      uint64_t address, struct unwind_rule *rule);

/* The rest are for a walk whose current frame is in Go code. */

/* At a switch of stacks: whether the thread has left its goroutine for the scheduler. */
bool go_left_goroutine(const struct unwind_walk *walk);
/* At a switch of stacks: steps to the goroutine's frame, if its stack was copied. */
bool go_step_to_goroutine(struct unwind_walk *walk, const struct unwind_rule *rule);
/* At a switch of stacks: moves on in a chain of user frames, up to the return into the caller. */
bool go_find_in_chain(const struct unwind_walk *walk, struct cursor *chain);
/* Whether the chain's next address is known not to be in the current function's caller. */
bool go_chain_strays(const struct unwind_walk *walk, uint64_t next);
/*
 * A function without a frame record hides its caller from the chain, which goes on at `next`.
 * Returns an address in that caller, as a return address would be; or 0 if the code does not tell.
 */
uint64_t go_hidden_caller(const struct unwind_walk *walk, uint64_t next);
