/*
 * What depends on how the program was linked. A static one loads no code at run time: glibc would
 * need the very version of itself that it was built with. So `make static` links linkage_static.c
 * in the place of linkage.c. A loaded library stays for the life of the process, and any thread may
 * load one.
 */
#pragma once

#include <sys/types.h>

#include "base/macros.h"

#define STATIC_BUILD_LACKS \
	"This static build leaves out libpfm4, libtraceevent, libdebuginfod, json-c, libarchive, libdw and libbpf."

bool linkage_is_static(void);

/* A library that is loaded on first use, and never unloaded; or NULL. */
void *optional_library_open(const char *file_name);
/* What to do when that fails, as a sentence. `package` is Debian's name, as a string literal. */
#define optional_library_cure(package)                                                           \
	(linkage_is_static() ? "The static build leaves it out: use an ordinary build of tacho." \
			     : "Install it (on Debian: " package ").")

/* A static program knows only the users in /etc/passwd. */
MUST_USE bool user_by_name(const char *name, uid_t *out);
