/* Which member or element of a type lies at an offset. It keeps no state beyond libdw's. */
#pragma once

#include "dwarf/libdw.h"

struct member_at {
	type_id type;
	uint64_t rest; /* of the offset, within that */
	bool is_bit_field;
};

/*
 * Adds the way there to `path`, as C writes it: ".slots[3].next". It ends at a scalar, at a union,
 * since nothing tells which of its members is meant, and at a record that has padding there.
 */
struct member_at members_descend(const struct libdw *dw, type_id type, uint64_t offset,
				 struct buffer *path);
