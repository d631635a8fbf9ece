/* What each site of a profile reads as: its code for the rows, and its steps for the stacks. */
#pragma once

#include "analysis/profile/named.h"

struct reading_of_site {
	uint32_t code; /* unless it is a return address */
	uint32_t first_step, step_count; /* in the glossary's steps, outermost first */
};

struct glossary {
	struct reading_of_site *of_site;
	VEC(uint32_t) steps;
	uint32_t cut_step; /* the root under which cut stacks hang */
	uint32_t no_code; /* the only code, where no key is of code */
};

/* How deeply the query needs its sites named. */
enum naming_depth glossary_depth(const struct query *query, const struct pipeline_options *options);
/* Adds the cells, codes and steps to `named`. */
struct error *glossary_make(const struct sites *sites, const struct query *query,
			    const struct pipeline_options *options, struct named_profile *named,
			    struct glossary *out);
void glossary_release(struct glossary *glossary);
