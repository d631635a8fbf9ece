/* A configuration file. A key that is then set must read back, and change no other. */
#include <stdlib.h>

#include "base/text.h"
#include "cmd/cli/config_file.h"
#include "fuzz.h"

static void set_and_compare(const struct config *before, struct bytes file, const char *key,
			    const char *value)
{
	SCOPED(buffer) text = { 0 };
	SCOPED(config) after = { 0 };

	buffer_add(&text, file.data, file.size);

	AUTO(error) *error =
		config_edit(&text, key, value)
			?: config_parse(&after, "after",
					(struct bytes){ (uint8_t *)text.data, text.size });
	if (error)
		return;

	const struct config_entry *set = config_find(&after, key);
	if (!set || !text_equal(set->value, value))
		abort();
	vec_for_each(entry, &before->entries) {
		const struct config_entry *kept = config_find(&after, entry->key);

		if (!kept || (kept != set && !text_equal(kept->value, entry->value)))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(config) config = { 0 };
	AUTO(error) *error = config_parse(&config, "before", (struct bytes){ data, size });
	AUTO_FREE char *value = strndup((const char *)data, MIN(size, 24));

	/* config_read_file refuses a file with a NUL. */
	if (error || !value || memchr(data, 0, size))
		return 0;
	set_and_compare(&config, (struct bytes){ data, size }, "report.children", value);
	set_and_compare(&config, (struct bytes){ data, size }, "a.B \"c.d", value);
	return 0;
}
