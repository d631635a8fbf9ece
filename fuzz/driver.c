/* The main function of a fuzz target built without libFuzzer: replays each file given, in order. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "fuzz.h"

static int replay(FILE *file)
{
	struct stat about;

	if (fstat(fileno(file), &about) < 0)
		return -1;

	/* Exactly the file's size, so that a sanitizer sees a read past the end. */
	size_t size = (size_t)about.st_size;
	AUTO_FREE uint8_t *bytes = malloc(size ? size : 1);

	if (!bytes || fread(bytes, 1, size, file) != size)
		return -1;
	LLVMFuzzerTestOneInput(bytes, size);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		fprintf(stderr, "usage: %s FILE...\n", argv[0]);
		return 2;
	}
	for (int i = 1; i < argc; i++) {
		FILE *file = fopen(argv[i], "rbe");

		if (!file || replay(file) < 0) {
			perror(argv[i]);
			return 1;
		}
		fclose(file);
	}
	printf("%d inputs replayed\n", argc - 1);
	return 0;
}
