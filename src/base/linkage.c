#include "base/linkage.h"

#include <dlfcn.h>
#include <pwd.h>

bool linkage_is_static(void)
{
	return false;
}

void *optional_library_open(const char *file_name)
{
	return dlopen(file_name, RTLD_NOW | RTLD_LOCAL);
}

bool user_by_name(const char *name, uid_t *out)
{
	struct passwd entry, *found = NULL;
	char texts[4 * KIB];

	if (getpwnam_r(name, &entry, texts, sizeof(texts), &found) || !found)
		return false;
	*out = found->pw_uid;
	return true;
}
