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

	return map_find_or_put(&strings->texts, MAP_KEY(address),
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
	return map_find(&strings->texts, MAP_KEY(address));
}

void kernel_strings_release(struct kernel_strings *strings)
{
	map_release(&strings->texts);
}
