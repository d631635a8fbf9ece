/* linkage.h for the static program, which can load no library. */
#include <pwd.h>
#include <stdio.h>

#include "base/linkage.h"
#include "base/text.h"

bool linkage_is_static(void)
{
	return true;
}

void *optional_library_open(const char *file_name)
{
	(void)file_name;
	return NULL;
}

bool user_by_name(const char *name, uid_t *out)
{
	FILE *users = fopen("/etc/passwd", "re");
	struct passwd entry, *next;
	char texts[4 * KIB];
	bool found = false;

	if (!users)
		return false;
	while (!found && !fgetpwent_r(users, &entry, texts, sizeof(texts), &next))
		found = text_equal(entry.pw_name, name);
	if (found)
		*out = entry.pw_uid;
	fclose(users);
	return found;
}
