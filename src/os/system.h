/*
 * The machine, as tacho sees it: where the kernel's files are, and the system calls on events.
 * Everything above takes a `struct system`, so tests can put a simulated machine in its place. It
 * borrows its paths and owns nothing. Once it is set up, any thread may use it.
 */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "abi/attr.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/vec.h"

#define OPEN_PID_IS_CGROUP (1U << 2)

/* Where an event counts. */
struct event_scope {
	pid_t pid; /* -1 for every task; a descriptor of a cgroup under OPEN_PID_IS_CGROUP */
	int cpu; /* -1 for every CPU */
	int group_fd; /* the leader's, or -1 */
	unsigned flags; /* close-on-exec is always added */
};

/* The calls return minus errno on failure. Descriptors end with close, maps with munmap. */
struct system {
	const char *root; /* goes before every path that describes the machine; usually "" */
	const char *process_root; /* the same for /proc itself and /proc/PID */
	const char *tracefs; /* the folder that the user named, or NULL to search */
	bool embedded; /* in another's program, whose limits and signal handlers must stay */
	int (*open_event)(const struct system *system, struct event_attr *attr,
			  struct event_scope scope);
	/* `request` is a PERF_EVENT_IOC_* number; `argument` a number or an address. */
	int (*control_event)(const struct system *system, int fd, unsigned long request,
			     uintptr_t argument);
	ssize_t (*read_event)(const struct system *system, int fd, void *into, size_t size);
	int (*map_event)(const struct system *system, int fd, size_t size, bool writable,
			 void **out);
	/* A close-on-exec descriptor of a new mount, which is in no mount namespace. */
	int (*mount_tracefs)(const struct system *system);
	/* The twelve bytes by which a hypervisor names itself, or "", with a NUL. */
	void (*hypervisor_signature)(const struct system *system, char out[static 13]);
};

/* The machine that tacho runs on. `tracefs` may be NULL. */
struct system system_here(const char *tracefs);
/* For events that only follow the lives of processes, which are real on a simulated machine too. */
extern const struct system system_native;

#define THIS_THREAD ((struct event_scope){ .pid = 0, .cpu = -1, .group_fd = -1 })

/* Opens the event, never enabled, and closes it. Returns 0, or an errno value. */
int system_try_event(const struct system *system, struct event_attr attr, struct event_scope scope);

/*
 * The kernel's files. Each path is a printf format for an absolute path, such as
 * "/proc/%d/comm"; the root is put in front. Functions that return int give minus errno on failure.
 */

/* A read-only, close-on-exec descriptor. `flags` are added to open's. */
int system_open(const struct system *system, int flags, const char *path, ...) PRINTF_LIKE(3, 4);
bool system_has(const struct system *system, const char *path, ...) PRINTF_LIKE(2, 3);
/* For a file that is read a line at a time. NULL on failure, with errno set. */
FILE *system_stream(const struct system *system, const char *path, ...) PRINTF_LIKE(2, 3);
/* Appends the whole file. Returns 0 on success. */
int system_read(const struct system *system, struct buffer *out, const char *path, ...)
	PRINTF_LIKE(3, 4);
/* A short file without its last newline. If it cannot be read or does not fit: false and "". */
bool system_line(const struct system *system, char *out, size_t size, const char *path, ...)
	PRINTF_LIKE(4, 5);
/* A file that holds one decimal number, or else `fallback`. */
int64_t system_number(const struct system *system, int64_t fallback, const char *path, ...)
	PRINTF_LIKE(3, 4);

/* The names in a folder, which it owns. A zeroed one is empty. */
struct listing {
	VEC(const char *) names;
	struct arena arena;
};

/* Appends a folder's entries in natural order, without those that start with a dot. */
int system_list(const struct system *system, struct listing *out, const char *path, ...)
	PRINTF_LIKE(3, 4);
void listing_release(struct listing *listing);
