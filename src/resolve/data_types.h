/*
 * From data to its variable, type and member. The symbols name a variable, and libdw, which is
 * loaded on first use, tells the rest. A zeroed one is empty. It owns the texts of its answers,
 * must be released before the DSOs, and belongs to one thread.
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
};

struct data_types {
	bool no_demangle;
	MAP(struct typed_dso *) dsos;
	struct name_cache names;
	struct buffer scratch;
};

/* Of static data. `location.dso` may be NULL. Only a lack of memory is an error. */
MUST_USE struct error *data_types_at(struct data_types *types, struct dso_offset location,
				     struct data_place *out);
/* Says which DSOs were asked for types and had none, and why. */
void data_types_explain(const struct data_types *types, struct notes *notes);
void data_types_release(struct data_types *types);
