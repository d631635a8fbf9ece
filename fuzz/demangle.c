/* A linkage name. */
#include "fuzz.h"

#include <string.h>

#include "base/cleanup.h"
#include "object/common/demangle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *name = strndup(size ? (const char *)data : "", size);

	free(name ? demangle(name) : NULL);
	free(name ? demangle_signature(name) : NULL);
	return 0;
}
