/*
 * The index of the vendors' tables: each processor's events, metrics and groups of metrics, sorted
 * by name. It is read in place, so a start touches only the pages of its own processor.
 *
 *   header   magic, version, size of the file, source, number of models, offset of the texts
 *   models   pattern, version, folder; for each kind, the offset and number of its entries
 *   entries  the texts of struct tables_entry, and its flags
 *   texts    each ends with a NUL
 *
 * All but the magic and the texts are 32-bit words in this machine's order. Models and entries
 * borrow their texts from the index. Once it is open, any thread may read it.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#define TABLES_MAGIC "TACHOTAB"

enum { TABLES_VERSION = 1, MOST_MODELS = 1024 };

enum tables_kind { TABLES_EVENTS, TABLES_METRICS, TABLES_GROUPS, TABLES_KINDS };

enum {
	ENTRY_DEPRECATED = 1 << 0,
	ENTRY_PER_PACKAGE = 1 << 1,
	/* When a metric's events must not form a group. */
	ENTRY_UNGROUPED = 1 << 2,
	ENTRY_UNGROUPED_WITH_WATCHDOG = 1 << 3,
	ENTRY_UNGROUPED_WITH_SMT = 1 << 4,
};

/* No text is NULL: one that does not apply is "". */
struct tables_entry {
	const char *name;
	const char *pmu; /* without the number of a box; "" for the processor's cores */
	const char *identifier; /* a pattern for the PMU's file of that name */
	const char *definition; /* an event's terms, or a metric's formula */
	const char *threshold;
	const char *topics; /* an event's topic, or a metric's groups, with ';' between them */
	const char *scale; /* a factor and a unit, as in "64Bytes" */
	const char *counters; /* those that can count it, as in "0,1,2,3" */
	const char *latency; /* the usual retirement latency, in cycles */
	const char *brief, *description;
	uint32_t flags;
};

/* Stands for each text of an entry, in the order of the file. */
#define EACH_ENTRY_TEXT(X) \
	X(name)            \
	X(pmu)             \
	X(identifier)      \
	X(definition)      \
	X(threshold)       \
	X(topics)          \
	X(scale)           \
	X(counters)        \
	X(latency)         \
	X(brief)           \
	X(description)

enum {
	TABLES_HEADER_SIZE = 8 + 5 * 4,
	TABLES_MODEL_SIZE = (3 + 2 * TABLES_KINDS) * 4,
	TABLES_ENTRY_SIZE = 12 * 4,
};

struct tables_index {
	const char *source; /* what it was made from */
	uint32_t model_count;
	struct bytes all, texts;
};

/* What is known of one processor. A zeroed one has no entries. */
struct tables_model {
	const char *folder, *version;
	struct bytes entries[TABLES_KINDS], texts;
};

/* The bytes must outlive the index. */
MUST_USE struct error *tables_index_read(struct bytes bytes, struct tables_index *out);
/*
 * The first model that fits the processor, or a zeroed one. The `cpuid` "" asks for the PMUs that
 * belong to no one processor. After this, reading its entries cannot fail.
 */
MUST_USE struct error *tables_index_model(const struct tables_index *index, const char *cpuid,
					  struct tables_model *out);

static inline size_t tables_count(const struct tables_model *model, enum tables_kind kind)
{
	return model->entries[kind].size / TABLES_ENTRY_SIZE;
}

struct tables_entry tables_entry_at(const struct tables_model *model, enum tables_kind kind,
				    size_t number);

struct tables_range {
	size_t first, end;
};

/* The entries of that name, in any case: there may be one for each PMU. */
struct tables_range tables_named(const struct tables_model *model, enum tables_kind kind,
				 const char *name);
/* Whether the name, in any case, is one of the entry's topics. */
bool tables_entry_has_topic(const struct tables_entry *entry, const char *topic);
/* Splits `scale`. The factor is 1 if it has none. */
MUST_USE struct error *tables_entry_scale(const struct tables_entry *entry, double *factor,
					  const char **unit);
