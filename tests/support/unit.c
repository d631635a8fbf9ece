#include "support/unit.h"

#include <string.h>

#include "base/hash.h"

void check_ok(struct error *error, const char *file, int line)
{
	if (!error)
		return;
	print_error("unexpected error: %s\n", error->text);
	error_free(error);
	_fail(file, line);
}

void check_fails(struct error *error, const char *part, const char *file, int line)
{
	bool as_expected = error && strstr(error->text, part);

	if (!as_expected)
		print_error("wanted an error with '%s', got: %s\n", part,
			    error ? error->text : "none");
	error_free(error);
	if (!as_expected)
		_fail(file, line);
}

uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	return hash_u64(hash_u64(++*seed)) % limit;
}
