/* Generates x86-64 code at one address three times, and describes each in jit-PID.dump. */
#include "spin.h"
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* 1: dec %rdi; jnz 1b; ret */
static const unsigned char count_down[8] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static void describe(FILE *dump, uint64_t address, unsigned index)
{
	uint64_t lines[] = { 2 | UINT64_C(56) << 32, now(), address, 1, address, 10 + index };
	uint64_t load[] = { UINT64_C(72) << 32, now(), 0, address, address,
			    sizeof(count_down), index };

	fwrite(lines, sizeof(lines), 1, dump);
	fwrite("code.js", 8, 1, dump);
	fwrite(load, sizeof(load), 1, dump);
	fprintf(dump, "round_%u%c", index, 0);
	fwrite(count_down, sizeof(count_down), 1, dump);
	fflush(dump);
}

int main(void)
{
	char path[64];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());

	FILE *dump = fopen(path, "w+");
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!dump || page == MAP_FAILED ||
	    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		return 1;

	uint32_t header[] = { 0x4a695444, 1, 40, 62, 0, (uint32_t)getpid() };
	uint64_t time_and_flags[] = { now(), 0 };
	fwrite(header, sizeof(header), 1, dump);
	fwrite(time_and_flags, sizeof(time_and_flags), 1, dump);
	memcpy(page, count_down, sizeof(count_down));
	for (unsigned round = 0; round < 3; round++) {
		describe(dump, (uintptr_t)page, round);
		REPEAT_FOR(MS)
			((void (*)(long))page)(2000000);
	}
	return 0;
}
