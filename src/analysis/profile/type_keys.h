/* The sort keys of the data that a sampled instruction touches. They run where cells are made. */
#pragma once

#include "analysis/profile/cells.h"

uint32_t cell_of_type(struct cells *cells, struct call call);
uint32_t cell_of_type_offset(struct cells *cells, struct call call);
uint32_t cell_of_type_line(struct cells *cells, struct call call);
MUST_USE struct error *type_key_prepare(struct sort_key *key, struct sort_keys *keys,
					const struct recording *recording, struct notes *notes);

/* A note on the events whose samples may lie past the instruction that caused them. */
void explain_skid(const struct recording *recording, struct notes *notes);
