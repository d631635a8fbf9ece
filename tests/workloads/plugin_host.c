/*
 * Loads each library in turn, runs its `outer` and unloads it, so that all lie at one address.
 * An argument that starts with "!" is a shell command instead; one with "@" is loaded from a memfd.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

static const char *through_memfd(const char *path, char *buffer, size_t size)
{
	int fd = memfd_create("plugin", 0);

	sendfile(fd, open(path, O_RDONLY), NULL, 1 << 30);
	snprintf(buffer, size, "/proc/self/fd/%d", fd);
	return buffer;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		const char *path = argv[i];
		char buffer[64];

		if (path[0] == '!') {
			if (system(path + 1) != 0) // NOLINT(cert-env33-c): the test gives it
				return 1;
			continue;
		}
		if (path[0] == '@')
			path = through_memfd(path + 1, buffer, sizeof(buffer));

		void *library = dlopen(path, RTLD_NOW);
		if (!library)
			return 1;
		((void (*)(void))dlsym(library, "outer"))();
		dlclose(library);
	}
	return 0;
}
