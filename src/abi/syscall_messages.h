/*
 * What the BPF program of `trace` reads while a system call is made. Each message is the raw data
 * of a sample of the event SYSCALL_MESSAGES_NAME, which comes just ahead of the sample of the
 * call's entry or exit. Recordings hold them, so no number here may change.
 */
#pragma once

#include <stdint.h>

#define SYSCALL_MESSAGES_NAME "syscall-arguments"

enum syscall_message_kind {
	SYSCALL_MESSAGE_BYTES = 1, /* what the argument `which` points to */
	/* A file is described once for a thread's slot, and again when that changes. */
	SYSCALL_MESSAGE_FILE = 2, /* behind the descriptor `which` */
	SYSCALL_MESSAGE_RESULT = 3, /* the file that the call returns */
	SYSCALL_MESSAGE_32_BIT = 4, /* the call is one of a 32-bit program's, whoever makes it */
};

enum { SYSCALL_MESSAGE_CUT = 1, SYSCALL_MESSAGE_DELETED = 2 };

/* A descriptor has the slot of its remainder. */
enum { FILE_SLOTS = 64 };

/* `size` bytes follow. */
struct syscall_message {
	uint8_t kind, flags;
	uint16_t size;
	int32_t number; /* of the call */
	int32_t which;
};

/* Then the parts of its path, the last first, each with a NUL. A closed descriptor has no bytes. */
struct described_file {
	uint32_t magic; /* of its file system */
	uint32_t inode_low, inode_high;
};
