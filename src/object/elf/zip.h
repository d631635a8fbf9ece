/*
 * The ELF files in a zip archive that a loader can map in place: those that are stored without
 * compression, at the start of a page. A list owns its names, and belongs to one thread.
 */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"

struct zip_member {
	uint64_t offset, size;
	const char *name;
};

/* A zeroed one is empty. */
struct zip_members {
	VEC(struct zip_member) list; /* by rising offset */
	struct arena names;
};

/* What is no zip archive, or needs Zip64, has no members. */
MUST_USE struct error *zip_members_read(struct zip_members *members, struct bytes archive);
/* The member that holds this byte of the archive, or NULL. */
const struct zip_member *zip_members_find(const struct zip_members *members, uint64_t offset);
void zip_members_release(struct zip_members *members);
