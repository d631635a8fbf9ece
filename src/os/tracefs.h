/*
 * Finds tracefs, where the kernel describes its tracepoints, wherever it is mounted; or else mounts
 * it in no mount namespace, so that only a descriptor leads there. The caller releases the result.
 * Any thread may call the functions.
 */
#pragma once

#include "os/system.h"

/* A zeroed one has not been found. */
struct tracefs {
	/* For system_read and its kin: a format is at FOLDER/events/SYSTEM/NAME/format. */
	char *folder;
	bool is_private;
	int mount; /* of a private one */
};

/* The error says how to mount it, or to be let in. */
MUST_USE struct error *tracefs_find(const struct system *system, struct tracefs *out);
void tracefs_release(struct tracefs *tracefs);
/* The error for a file under `folder` that gave the errno value `code`. */
RETURNS_ERROR struct error *tracefs_unreadable(const char *folder, int code);
