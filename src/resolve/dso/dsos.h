/*
 * The registry of a recording's DSOs. There is one DSO for each identity, however often it was
 * mapped, and the registry owns them all. The dsos_* calls belong to one thread at a time, "the
 * registry's thread". Those that change it must not overlap with the questions that other threads
 * put to the DSOs (resolve/common/dso.h).
 */
#pragma once

#include "base/notes.h"
#include "maps/addr_space.h"
#include "resolve/common/options.h"
#include "resolve/elf/dso.h"
#include "resolve/jit/dso.h"
#include "resolve/kernel/dso.h"

MUST_USE struct error *dsos_new(const struct symbol_options *options,
				const struct recording_origin *origin, struct dsos **out);
void dsos_free(struct dsos *dsos);
DEFINE_AUTO(dsos)

/* What the recording's header holds. These come before the mappings that they concern. */
MUST_USE struct error *dsos_note_build_id(struct dsos *dsos, const struct build_id_record *entry);
/* FEATURE_NAMES. The bytes outlive the DSOs. A damaged section becomes a note, not an error. */
MUST_USE struct error *dsos_note_names_section(struct dsos *dsos, struct cursor section);

/* Both fill *out for the map history. A NULL out->dso from dsos_map means: nothing to map. */
MUST_USE struct error *dsos_map(struct dsos *dsos, const struct mmap_record *record, uint64_t time,
				struct mapping *out);
MUST_USE struct error *dsos_map_ksymbol(struct dsos *dsos, const struct ksymbol_record *record,
					struct mapping *out);
/*
 * For the mapping of moved code. An older recorder took such code for a JIT's, and stored no names
 * but those of the runtime's lists. These then come before the file's.
 */
MUST_USE struct error *dsos_keep_stored_names(struct dsos *dsos, const struct mmap_record *record,
					      uint64_t time, struct mapping *moved);

/*
 * A child may generate code of its own in the memory that it inherits. *out is the DSO for that
 * memory, or NULL if there is none. `space` is what the child starts with.
 */
MUST_USE struct error *dsos_fork(struct dsos *dsos, int32_t child, const struct addr_space *space,
				 uint64_t time, struct dso **out);

/*
 * Before dsos_explain: `share` (0 to 1) of all samples fell in `dso` and got no symbol.
 * Shares add up. Once this has been called, only DSOs that matter are explained.
 */
void dsos_note_unnamed(struct dsos *dsos, struct dso *dso, double share);
/* Says why DSOs that were asked for symbols had none, in an order that depends on no thread. */
void dsos_explain(struct dsos *dsos, struct notes *notes);
/* A note on folded functions, for output that shows a symbol without its twins. */
void dsos_explain_twins(const struct dsos *dsos, struct notes *notes);

/* For a watched origin: makes way for newer shares. */
void dsos_forget_unnamed(struct dsos *dsos);
/* Frees the DSOs that dso_keep has not had for two such calls, and renumbers the rest. */
MUST_USE struct error *dsos_forget_unused(struct dsos *dsos);
void dso_keep(struct dso *dso);

size_t dsos_count(const struct dsos *dsos);
struct dso *dsos_at(const struct dsos *dsos, size_t number);
/* Memory with no file and no code, such as the heap. */
bool dso_is_nameless(const struct dso *dso);
