/*
 * Variables and their types, alike whether DWARF or BTF describes them. A list borrows its names
 * and types from the reader that filled it, and belongs to that reader's thread.
 */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

/* Means something only to its reader. 0 is void. */
typedef uintptr_t type_id;

/* A type, with typedefs and qualifiers taken off. */
struct type_shape {
	enum {
		SHAPE_OTHER,
		SHAPE_INTEGER,
		SHAPE_FLOAT,
		SHAPE_POINTER,
		SHAPE_ARRAY,
		SHAPE_RECORD
	} kind;
	bool is_signed;
	uint64_t size;
	type_id element; /* of a pointer or an array */
};

struct type_member {
	type_id type;
	uint64_t bit_offset;
	unsigned bit_size; /* 0 unless it is a bit field */
};

/* Damaged types can form a loop, so readers follow no more links than this. */
enum { TYPE_DEEPEST = 16 };

struct type_reader {
	struct type_shape (*shape)(const struct type_reader *reader, type_id type);
	/* Looks into nameless members and base classes too. */
	bool (*member)(const struct type_reader *reader, type_id record, const char *name,
		       struct type_member *out);
	void (*spell)(const struct type_reader *reader, type_id type, struct buffer *out);
};

struct variable_place {
	enum {
		PLACE_NOWHERE, /* optimised away, or computed in a way that a probe cannot follow */
		PLACE_REGISTER,
		PLACE_RELATIVE, /* in memory, at the register plus `number` */
		PLACE_STATIC, /* in memory, at the link address `number` */
		PLACE_CONSTANT,
	} kind;
	unsigned dwarf_register;
	int64_t number;
};

struct variable {
	const char *name;
	type_id type;
	struct variable_place place;
	uintptr_t entry, block; /* in DWARF: its own, and that of its scope; else 0 */
	enum { VARIABLE_PARAMETER, VARIABLE_LOCAL, VARIABLE_GLOBAL } scope;
};

/* What can be named at one instruction. The innermost come first, and hide others of their name. */
struct variables {
	const struct type_reader *types;
	VEC(struct variable) all;
};

DEFINE_RELEASE(variables, vec, all)

static inline const struct variable *variables_find(const struct variables *variables,
						    const char *name)
{
	vec_for_each(variable, &variables->all)
		if (strcmp(variable->name, name) == 0)
			return variable;
	return NULL;
}

/* Whether a probe can read it there, under its name. */
static inline bool variable_is_readable(const struct variables *variables,
					const struct variable *variable)
{
	return variable->place.kind != PLACE_NOWHERE &&
	       variables_find(variables, variable->name) == variable;
}
