/*
 * libiberty's demangler for D ends the process when memory runs out, which a library must never do.
 * This takes its place at link time, so libtacho leaves D's names as they are stored.
 */
#include <libiberty/demangle.h>

char *dlang_demangle(const char *mangled __attribute__((unused)),
		     int options __attribute__((unused)))
{
	return NULL;
}
