#include "tracefmt/kernel_strings.h"

/* The line is like: 0xffffffff827b605d : "Start scheduler-tick\n" */
static bool add_line(struct kernel_strings *strings, const char *line, const char *end)
{
	const char *text = memchr(line, '"', (size_t)(end - line));

	if (!text || end - text < 2 || end[-1] != '"')
		return true;
	text++;
	end--;
	if (end - text >= 2 && memcmp(end - 2, "\\n", 2) == 0)
		end -= 2;

	uint64_t address = strtoull(line, NULL, 16);
	if (!address)
		return true; /* hidden by kptr_restrict */

	uint32_t number = keyset_add(&strings->addresses, &address, 1);
	if (number != strings->texts.count)
		return number != KEY_NONE;
	return vec_push(&strings->texts,
			(struct bytes){ (const uint8_t *)text, (size_t)(end - text) });
}

bool kernel_strings_parse(struct kernel_strings *strings, const char *listing)
{
	while (*listing) {
		const char *end = strchrnul(listing, '\n');

		if (!add_line(strings, listing, end))
			return false;
		listing = *end ? end + 1 : end;
	}
	return true;
}

const struct bytes *kernel_strings_find(const struct kernel_strings *strings, uint64_t address)
{
	uint32_t number = keyset_find(&strings->addresses, &address, 1);

	return number < strings->texts.count ? &strings->texts.items[number] : NULL;
}

void kernel_strings_release(struct kernel_strings *strings)
{
	keyset_release(&strings->addresses);
	vec_release(&strings->texts);
}
