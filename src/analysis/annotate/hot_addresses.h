/*
 * The sampled instructions with their weights. annotate groups them all by function at once
 * (hot_code.h); the browser keeps them, and picks out a function when the user asks. A set belongs
 * to one thread. It points to DSOs, which must outlive it.
 */
#pragma once

#include "analysis/annotate/annotation.h"
#include "analysis/profile/cells.h"
#include "base/map.h"

struct hot_address {
	struct dso_offset location; /* all the samples outside every DSO are at offset 0 */
	uint32_t event;
	struct weight weight;
};

/* A zeroed one is empty. */
struct hot_addresses {
	MAP(struct hot_address) list; /* by DSO, offset and event */
};

MUST_USE struct error *hot_addresses_collect(struct hot_addresses *addresses,
					     const struct profile *profile);
MUST_USE struct error *hot_addresses_add(struct hot_addresses *addresses,
					 struct hot_address address);
void hot_addresses_release(struct hot_addresses *addresses);

/* Saves the DSOs from dsos_forget_unused. */
void hot_addresses_keep_dsos(const struct hot_addresses *addresses);
/* Tells the DSOs anew which share of the samples they could not name. */
void hot_addresses_note_unnamed(const struct hot_addresses *addresses, struct dsos *dsos);

struct function_hits {
	struct dso *dso;
	struct symbol symbol;
	VEC(struct code_hit) list;
	struct arena names; /* for a function without a symbol */
};

/* Sets the DSO and symbol that a cell stands for. False if it is no sampled function. */
bool hot_addresses_find(const struct hot_addresses *addresses, const struct cell *function,
			uint32_t event, struct function_hits *out);
/*
 * The same for a name that the user typed: in the first event that has it, and where it is hottest.
 */
MUST_USE struct error *hot_addresses_find_named(const struct hot_addresses *addresses,
						struct annotator *annotator, const char *name,
						uint32_t *event, struct function_hits *out);
/* Replaces the list by the samples of one event in that function. */
MUST_USE struct error *hot_addresses_in(const struct hot_addresses *addresses, uint32_t event,
					struct function_hits *hits);

static inline void function_hits_release(struct function_hits *hits)
{
	vec_release(&hits->list);
	arena_release(&hits->names);
}
