#include "base/vec.h"

bool vec_grow(void *items, size_t *capacity, size_t count, size_t more, size_t item_size)
{
	size_t wanted;
	void *memory;

	if (__builtin_add_overflow(count, more, &wanted))
		return false;
	wanted = MAX(wanted, *capacity * 2);
	memcpy(&memory, items, sizeof(memory));
	memory = reallocarray(memory, MAX(wanted, 4), item_size);
	if (!memory)
		return false;
	memcpy(items, &memory, sizeof(memory));
	*capacity = MAX(wanted, 4);
	return true;
}
