/* The `struct system` of the real machine: its system calls on events and tracefs, and CPUID. */
#include <errno.h>
#include <linux/mount.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "os/system.h"

static int open_event(const struct system *system, struct event_attr *attr,
		      struct event_scope scope)
{
	long fd = syscall(SYS_perf_event_open, attr, scope.pid, scope.cpu, scope.group_fd,
			  (unsigned long)scope.flags | PERF_FLAG_FD_CLOEXEC);

	(void)system;
	return fd < 0 ? -errno : (int)fd;
}

static int control_event(const struct system *system, int fd, unsigned long request,
			 uintptr_t argument)
{
	(void)system;
	return ioctl(fd, request, argument) < 0 ? -errno : 0;
}

static ssize_t read_event(const struct system *system, int fd, void *into, size_t size)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(fd, into, size));

	(void)system;
	return got < 0 ? -errno : got;
}

static int map_event(const struct system *system, int fd, size_t size, bool writable, void **out)
{
	void *map = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, fd, 0);

	(void)system;
	if (map == MAP_FAILED)
		return -errno;
	*out = map;
	return 0;
}

static int mount_tracefs(const struct system *system)
{
	AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	(void)system;
	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -errno;

	long mount = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	return mount < 0 ? -errno : (int)mount;
}

static void hypervisor_signature(const struct system *system, char out[static 13])
{
	(void)system;
	memset(out, 0, 13);
#if defined(__x86_64__) || defined(__i386__)
	enum { FEATURES_LEAF = 1, HYPERVISOR_BIT = 31, HYPERVISOR_LEAF = 0x40000000 };
	unsigned eax, words[3];

	__cpuid(FEATURES_LEAF, eax, words[0], words[1], words[2]);
	if (!(words[1] & BIT(HYPERVISOR_BIT)))
		return;
	__cpuid(HYPERVISOR_LEAF, eax, words[0], words[1], words[2]);
	memcpy(out, words, sizeof(words));
#endif
}

const struct system system_native = {
	.root = "",
	.process_root = "",
	.open_event = open_event,
	.control_event = control_event,
	.read_event = read_event,
	.map_event = map_event,
	.mount_tracefs = mount_tracefs,
	.hypervisor_signature = hypervisor_signature,
};

struct system system_here(const char *tracefs)
{
	struct system system = system_native;

	system.tracefs = tracefs;
	return system;
}
