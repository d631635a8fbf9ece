/*
 * Reads a file ahead, on a thread that the relay owns. It is for a file that the kernel is slow to
 * generate, such as /proc/kallsyms: the caller's work on the text then adds nothing to the wait.
 * One thread calls relay_read.
 */
#pragma once

#include <sys/types.h>

#include "base/cleanup.h"
#include "base/macros.h"

enum { RELAY_CHUNK = 64 * 1024 };

struct relay;

/* `fd` stays the caller's. NULL without memory or a thread. */
struct relay *relay_new(int fd);
void relay_free(struct relay *relay);
DEFINE_AUTO(relay)

/* As read(2), into RELAY_CHUNK bytes of room. */
ssize_t relay_read(struct relay *relay, char *room);
