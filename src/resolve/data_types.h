/*
 * From data, or an instruction that touches it, to its variable, type and member. The symbols name
 * a variable, and libdw, which is loaded on first use, tells the rest. A zeroed one is empty. It
 * owns the texts of its answers, must be released before the DSOs, and belongs to one thread.
 */
#pragma once

#include "base/buffer.h"
#include "base/notes.h"
#include "resolve/symbolize.h"

/* The texts are untrusted, and NULL where nothing is known. */
struct data_place {
	const char *variable;
	const char *type; /* of the variable, or of what a pointer leads to: "struct queue" */
	uint64_t offset, size; /* in that, and of that */
	const char *member; /* ".slots[3].next"; "" if the type has no parts */
	const char *member_type;
	uint64_t member_size;
	uint64_t into_scalar; /* how far it lies into a number or a pointer; else 0 */
	uintptr_t type_id; /* in its DSO */
	bool is_stack_operation; /* a push, a call and the like, which have no type */
};

struct data_types {
	bool no_demangle;
	MAP(struct typed_dso *) dsos;
	MAP(struct data_place) touched; /* by DSO and offset */
	struct name_cache names;
	struct buffer scratch;
};

/* Of static data. `location.dso` may be NULL. Only a lack of memory is an error. */
MUST_USE struct error *data_types_at(struct data_types *types, struct dso_offset location,
				     struct data_place *out);
/* Of the instruction's operand. An array stands for its element, and no variable is named. */
MUST_USE struct error *data_types_touched(struct data_types *types, struct dso_offset instruction,
					  struct data_place *out);

static inline const char *data_place_type_name(const struct data_place *place)
{
	return place->type ?: place->is_stack_operation ? "(stack operation)" : "(unknown)";
}

struct data_field {
	const char *type, *name; /* the second may be NULL */
	uint64_t depth, offset, size;
	uint64_t bits; /* 0 unless it is a bit field */
	bool is_endless; /* an array without a length */
};

struct data_fields {
	VEC(struct data_field) all;
};

DEFINE_RELEASE(data_fields, vec, all)

/* The type of a place that was found in `dso`, at depth 0, and then all its members. */
MUST_USE struct error *data_types_fields(struct data_types *types, const struct dso *dso,
					 const struct data_place *place, struct data_fields *out);

/* Says which DSOs were asked for types and had none, and why. */
void data_types_explain(const struct data_types *types, struct notes *notes);
void data_types_release(struct data_types *types);
