#include "syscalls/selection.h"

#include <fnmatch.h>

#include "base/text.h"

/* The kernel takes a page, and the user may add to it. */
enum { LONGEST_FILTER = 3000 };

enum syscall_abi syscall_abi_of(enum arch arch)
{
	return arch == ARCH_X86_64  ? ABI_X86_64
	       : arch == ARCH_I386  ? ABI_I386
	       : arch == ARCH_ARM64 ? ABI_ARM64
				    : ABI_UNKNOWN;
}

enum syscall_abi syscall_abi_compatible(enum syscall_abi abi)
{
	return abi == ABI_X86_64 || abi == ABI_I386 ? ABI_I386 : ABI_UNKNOWN;
}

void syscall_index_init(struct syscall_index *index)
{
	*index = (struct syscall_index){ 0 };
	for (size_t row = 0; row < syscall_count; row++)
		for (size_t abi = 0; abi < ABI_UNKNOWN; abi++)
			if (syscall_table[row].numbers[abi] >= 0)
				index->rows[abi][syscall_table[row].numbers[abi]] =
					(uint16_t)(row + 1);
}

static bool has_type(const struct syscall *syscall, enum argument_type type)
{
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		if (syscall->arguments[i].type == type)
			return true;
	return false;
}

static bool matches(const struct syscall *syscall, const char *pattern)
{
	if (text_equal(pattern, "file"))
		return has_type(syscall, ARG_PATH);
	if (text_equal(pattern, "string"))
		return has_type(syscall, ARG_PATH) || has_type(syscall, ARG_TEXT);
	return !fnmatch(pattern, syscall->name, 0);
}

bool syscall_selection_add(struct syscall_selection *selection, const char *pattern, bool excludes)
{
	bool *chosen = excludes ? selection->excluded : selection->included, any = false;

	for (size_t row = 0; row < syscall_count; row++)
		if (matches(&syscall_table[row], pattern))
			any = chosen[row] = true;
	selection->includes |= any && !excludes;
	selection->is_given |= any;
	return any;
}

bool syscall_selection_passes(const struct syscall_selection *selection,
			      const struct syscall_index *index, int number)
{
	enum syscall_abi abi = syscall_abi_of(arch_of_host());
	const struct syscall *narrow =
		syscall_index_find(index, syscall_abi_compatible(abi), number);

	return syscall_selection_takes(selection, syscall_index_find(index, abi, number)) ||
	       (narrow && syscall_selection_takes(selection, narrow));
}

void syscall_selection_filter(const struct syscall_selection *selection, struct buffer *out)
{
	struct syscall_index index;
	size_t start = out->size;

	syscall_index_init(&index);
	for (int number = 0; number < SYSCALL_NUMBERS; number++) {
		if (syscall_selection_passes(selection, &index, number) != selection->includes)
			continue;
		/* The return from a signal handler ends with the number -1. */
		if (out->size == start)
			buffer_text(out, selection->includes ? "id == -1" : "id >= -1");
		buffer_printf(out, selection->includes ? " || id == %d" : " && id != %d", number);
	}
	if (out->size - start > LONGEST_FILTER)
		out->size = start;
}
