/*
 * Gathers models and their entries, and writes them as index.h describes. The caller starts a draft
 * zeroed and releases it. It is for one thread.
 */
#pragma once

#include "base/buffer.h"
#include "base/textset.h"
#include "tables/index.h"

/* The entries of one folder, which several processors may share. */
struct draft_folder {
	const char *name;
	VEC(struct tables_entry) entries[TABLES_KINDS];
};

struct draft_model {
	const char *pattern, *version;
	size_t folder;
};

struct tables_draft {
	VEC(struct draft_folder) folders;
	VEC(struct draft_model) models;
	struct textset texts; /* every text above is one of these */
};

/* These copy the texts. */
MUST_USE struct error *draft_add_folder(struct tables_draft *draft, const char *name);
MUST_USE struct error *draft_add_model(struct tables_draft *draft, struct draft_model model);
/* To the newest folder. */
MUST_USE struct error *draft_add_entry(struct tables_draft *draft, enum tables_kind kind,
				       struct tables_entry entry);
MUST_USE struct error *draft_write(struct tables_draft *draft, const char *source,
				   struct buffer *out);
void tables_draft_release(struct tables_draft *draft);
