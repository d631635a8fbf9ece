/* The members of a type, and which lies at an offset. It keeps no state beyond libdw's. */
#pragma once

#include "dwarf/libdw.h"

struct member_at {
	type_id type;
	uint64_t rest; /* of the offset, within that */
	bool is_bit_field, is_in_array;
};

/*
 * Adds the way there to `path`, as C writes it: ".slots[3].next". It ends at a scalar, at a union,
 * since nothing tells which of its members is meant, and at a record that has padding there.
 * `path` may be NULL. With `hides_indices` it reads ".slots[].next".
 */
struct member_at members_descend(const struct libdw *dw, type_id type, uint64_t offset,
				 bool hides_indices, struct buffer *path);

/* Whether there is an array among a record's members, or among theirs. */
bool members_have_array(const struct libdw *dw, type_id record);

struct nested_member {
	const char *name; /* NULL for a base class, or a member without one */
	struct type_member place; /* from the start of the outermost record */
	unsigned depth; /* from 1 */
};

struct nested_members {
	VEC(struct nested_member) all; /* each is followed by its own */
};

enum { MOST_NESTED_MEMBERS = 1 << 14 };

/* From that many on, it lists only the record's own. */
MUST_USE struct error *members_list(const struct libdw *dw, type_id record,
				    struct nested_members *out);
DEFINE_RELEASE(nested_members, vec, all)
