/*
 * Finds system calls by number, and chooses them by name. These structs hold no memory of their
 * own. Once they are filled, any thread may read them.
 */
#pragma once

#include "arch/arch.h"
#include "base/buffer.h"
#include "syscalls/table.h"

enum syscall_abi syscall_abi_of(enum arch arch);
/* That of the 32-bit programs which the same kernel runs. */
enum syscall_abi syscall_abi_compatible(enum syscall_abi abi);

struct syscall_index {
	uint16_t rows[ABI_UNKNOWN][SYSCALL_NUMBERS]; /* plus one, or 0 */
};

void syscall_index_init(struct syscall_index *index);

/* NULL for a number that the table lacks. */
static inline const struct syscall *syscall_index_find(const struct syscall_index *index,
						       enum syscall_abi abi, int64_t number)
{
	if (abi >= ABI_UNKNOWN || (uint64_t)number >= SYSCALL_NUMBERS || !index->rows[abi][number])
		return NULL;
	return &syscall_table[index->rows[abi][number] - 1];
}

/* A zeroed one takes every call. */
struct syscall_selection {
	bool includes; /* some were asked for, so the others are left out */
	bool is_given;
	bool included[MOST_SYSCALLS], excluded[MOST_SYSCALLS];
};

/* Takes a name, a pattern such as "*stat*", or a class such as "file". False if none matches. */
bool syscall_selection_add(struct syscall_selection *selection, const char *pattern, bool excludes);

/* `syscall` is NULL for one that the table lacks. */
static inline bool syscall_selection_takes(const struct syscall_selection *selection,
					   const struct syscall *syscall)
{
	if (!syscall)
		return !selection->includes;
	return (!selection->includes || selection->included[syscall - syscall_table]) &&
	       !selection->excluded[syscall - syscall_table];
}

/* Whether the number is that of a chosen call, in a program of this machine or a 32-bit one. */
bool syscall_selection_passes(const struct syscall_selection *selection,
			      const struct syscall_index *index, int number);

/*
 * A filter for the raw_syscalls tracepoints, which passes at least the chosen calls of this
 * machine's programs, 32-bit ones included. It adds nothing if all must pass.
 */
void syscall_selection_filter(const struct syscall_selection *selection, struct buffer *out);
