/*
 * The system calls of x86-64, i386 and arm64: one row for each, with its numbers and the types of
 * its arguments. A call whose arguments differ between them has several rows, one after another.
 * All is constant, so any thread may read it.
 */
#pragma once

#include "base/macros.h"

enum syscall_abi { ABI_X86_64, ABI_I386, ABI_ARM64, ABI_UNKNOWN };

enum { SYSCALL_ARGUMENTS = 6, SYSCALL_NUMBERS = 512, MOST_SYSCALLS = 640 };

enum argument_type {
	ARG_NONE, /* as a result: the call does not return */
	ARG_INT,
	ARG_UINT,
	ARG_LONG,
	ARG_ULONG,
	ARG_LOW_HALF, /* of a 64-bit number on i386; the next argument is the rest */
	ARG_HIGH_HALF,
	ARG_BITS, /* 32 of them, without names */
	ARG_POINTER,
	ARG_MODE,
	ARG_NEW_MODE, /* counts only if the flags before it create a file */
	ARG_BYTES_READ, /* these two are results */
	ARG_BYTES_WRITTEN,

	/* More can be read of these while the call is made. */
	ARG_FD,
	ARG_DIRFD,
	ARG_PATH,
	ARG_TEXT,
	ARG_TEXTS, /* an array of them, as argv */
	ARG_ADDRESS, /* of a socket; the next argument is its length */
	ARG_SENT, /* a struct msghdr */
	/* The call fills these. */
	ARG_NEW_PATH, /* the result is its length */
	ARG_PEER, /* a socket's address; the next argument points to its length */
	ARG_RECEIVED, /* a struct msghdr */
	ARG_FD_PAIR,

	/* These depend on an earlier argument. */
	ARG_PROTOCOL,
	ARG_SOCKET_OPTION,

	/* From here on, each has a list in syscalls/constants.c. */
	ARG_ACCESS,
	ARG_ACCESS_AT,
	ARG_ARCH_PRCTL,
	ARG_AT,
	ARG_BPF,
	ARG_CLOCK,
	ARG_CLONE,
	ARG_EPOLL_CREATE,
	ARG_EPOLL_OP,
	ARG_ERROR,
	ARG_EVENTFD,
	ARG_FADVISE,
	ARG_FALLOCATE,
	ARG_FAMILY,
	ARG_FCNTL,
	ARG_FLOCK,
	ARG_FUTEX,
	ARG_INOTIFY,
	ARG_IOCTL,
	ARG_IP_OPTION,
	ARG_IP_PROTOCOL,
	ARG_IPV6_OPTION,
	ARG_ITIMER,
	ARG_LEVEL,
	ARG_MADVISE,
	ARG_MEMFD,
	ARG_MESSAGE,
	ARG_MMAP,
	ARG_MOUNT,
	ARG_MREMAP,
	ARG_MSYNC,
	ARG_OPEN,
	ARG_OPEN_BITS, /* without a mode of access */
	ARG_POLICY,
	ARG_PRCTL,
	ARG_PRIORITY,
	ARG_PROT,
	ARG_RANDOM,
	ARG_RENAME,
	ARG_RESOURCE,
	ARG_RUSAGE,
	ARG_SHUTDOWN,
	ARG_SIGMASK,
	ARG_SIGNAL,
	ARG_SOCKET_BITS,
	ARG_SOCKET_CALL,
	ARG_SOCKET_LEVEL_OPTION,
	ARG_SOCKET_TYPE,
	ARG_SPLICE,
	ARG_STATX,
	ARG_TCP_OPTION,
	ARG_TIMER,
	ARG_UMOUNT,
	ARG_UNSHARE,
	ARG_URING_ENTER,
	ARG_WAIT,
	ARG_WAIT_ID,
	ARG_WHENCE,
	ARGUMENT_TYPES,
};

static inline bool argument_is_signed(enum argument_type type)
{
	return type == ARG_INT || type == ARG_LONG || type == ARG_LOW_HALF || type == ARG_FD ||
	       type == ARG_DIRFD;
}

/* Unless what it points to has been read. */
static inline bool argument_is_hexadecimal(enum argument_type type)
{
	return type == ARG_BITS || type == ARG_POINTER || (type >= ARG_PATH && type <= ARG_FD_PAIR);
}

static inline bool argument_is_address(enum argument_type type)
{
	return type == ARG_ADDRESS || type == ARG_SENT || type == ARG_PEER || type == ARG_RECEIVED;
}

/* Names are arrays, not pointers, which every start of the program would have to relocate. */
struct syscall_argument {
	char name[19];
	uint8_t type;
};

struct syscall {
	char name[29];
	uint8_t result;
	int16_t numbers[ABI_UNKNOWN]; /* -1 where it does not exist */
	struct syscall_argument arguments[SYSCALL_ARGUMENTS];
};

/* In the order of their names. */
extern const struct syscall syscall_table[];
extern const size_t syscall_count;
