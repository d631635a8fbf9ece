/* What the registry's files share. All of it belongs to the registry's thread. */
#pragma once

#include "resolve/dso/dsos.h"
#include "resolve/stored/entry.h"

/* The DSOs that share a key: a file may be overwritten, and a pid used again. */
struct dso_lineage {
	struct dso *newest;
	struct stored_dso *first_stored, *last_stored;
};

/* dsos.c. This makes the key's path last. The lineage moves when the next one is added. */
MUST_USE struct error *dsos_lineage(struct dsos *dsos, struct dso_key *key,
				    struct dso_lineage **out);
void dso_free(struct dso *dso);

/* kinds.c */
extern const struct dso_ops ksymbol_dso_ops;
/* The kind that a record maps. Fills the key, and completes the mapping. */
const struct dso_ops *dso_kinds_recognize(const struct mmap_record *record, enum arch arch,
					  struct dso_key *key, struct mapping *mapping);
void dso_kinds_add_doubts(const struct dsos *dsos, struct notes *notes);
