#include "object/cache/layout.h"

#include <stdlib.h>

#include "base/text.h"

char *build_cache_root(const char *chosen)
{
	const char *home = getenv("HOME");

	if (!chosen)
		chosen = getenv("PERF_BUILDID_DIR");
	if (chosen && *chosen)
		return strdup(chosen);
	return home ? text_format("%s/.debug", home) : strdup(".debug");
}

char *build_cache_folder(const char *root, const char *path, const struct build_id *id)
{
	return text_format("%s%s%s/%s", root, path[0] == '/' ? "" : "/", path,
			   build_id_spell(id).text);
}

char *build_id_path(const char *root, const struct build_id *id, const char *suffix)
{
	struct build_id_text hex = build_id_spell(id);

	return text_format("%s/.build-id/%.2s/%s%s", root, hex.text, hex.text + 2, suffix);
}
