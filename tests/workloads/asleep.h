/* For workloads in which one thread must keep another waiting, however busy the machine is. */
#pragma once

#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns 10 ms after the process's main thread is seen to sleep in futex(2). */
static void let_sleep_in_futex(int pid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/syscall", pid);
	for (int call = -1; call != SYS_futex; usleep(200)) {
		FILE *file = fopen(path, "r");

		if (fscanf(file, "%d", &call) != 1)
			call = -1;
		fclose(file);
	}
	usleep(10000);
}
