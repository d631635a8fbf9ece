/*
 * Sort keys: the properties by which samples are gathered into rows. Each is one row of the table
 * in key_table.c. A query's keys are copies of those rows, and what they load from the recording
 * lies in the arena of their struct sort_keys. They are chosen before the pipeline runs, and are
 * only read after that: `value`, `bucket` and `text` run on all workers at once.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "base/buffer.h"
#include "perfdata/runs.h"

/* The rest is room for the keys that a report needs but does not show. */
enum { MAX_SHOWN_KEYS = 16, MAX_KEYS = MAX_SHOWN_KEYS + 2 };

#define NO_PARENT "[other]"

/* All but the first are addresses, which are symbolized. */
enum key_subject {
	OF_SAMPLE,
	OF_CODE, /* the sampled instruction, and each frame of its stack */
	OF_BRANCH_SOURCE,
	OF_BRANCH_TARGET,
	OF_DATA, /* the address that `value` gives */
};

/* For the keys that filters, `diff` or a layout treat specially. A new key needs none of these. */
enum key_aspect {
	KEY_PLAIN,
	KEY_COMM,
	KEY_TASK, /* an id, with spaces in front, and a name */
	KEY_PARENT,
	KEY_TRACE,
	KEY_WAKER,
	KEY_PARALLELISM,
	KEY_COMMAND_LINE,
	KEY_DSO,
	KEY_SYMBOL,
	KEY_SYMBOL_OFFSET,
	KEY_SOURCE_LINE,
	KEY_SOURCE_FILE,
};

struct call;
struct cells;
struct sort_keys;

struct sort_key {
	const char *name, *header, *help;
	enum key_subject subject;
	enum key_aspect aspect;
	uint64_t needs; /* any one of these SAMPLE_* fields */
	uint64_t categories; /* if not 0: a bit for each category of time that it is about */
	unsigned least_width;
	bool right_aligned;
	bool steady; /* the same for all samples of a thread, until it is renamed */
	/* Where a tracepoint has a field of this name, that is meant: scripts have sorted by it. */
	bool yields_to_field;
	bool of_leaf; /* it describes the sampled code, and so none of its callers */
	bool summed; /* a row shows the value times its samples; the rank is `falling` */

	/* For each sample, one of these three gives the value. A key of code has none. */
	uint64_t (*value)(const struct sample_ctx *ctx);
	uint64_t branch_flags; /* these bits of each branch's flags */
	/* The value is the address of a copy of this text. */
	void (*text)(const struct sort_key *key, const struct sample_ctx *ctx, struct buffer *out);
	/* If not NULL: maps what `value` gives to the range that it lies in. */
	uint64_t (*bucket)(const struct sort_key *key, uint64_t value);

	/*
	 * For each distinct value, one of these three says how it reads. Equal texts share a row.
	 */
	void (*spell)(uint64_t value, struct buffer *out);
	void (*spell_from)(const struct pipeline *pipeline, uint64_t value, struct buffer *out);
	uint32_t (*cell)(struct cells *cells, struct call call); /* for an address; see cells.h */
	/* If not NULL: rows are told apart and ordered by this number before the spelled text. */
	uint64_t (*rank)(uint64_t value);

	/* If not NULL: completes the query's copy of the key, such as with the members below. */
	MUST_USE struct error *(*prepare)(struct sort_key *key, struct sort_keys *keys,
					  const struct recording *recording, struct notes *notes);
	const struct trace_format **formats; /* by event, or NULL for one without */
	const struct trace_field **fields; /* the same, for a key that is a tracepoint's field */
	struct command_runs runs;
	uint64_t quantum;
	bool raw; /* a tracepoint's values as they are stored, and not as its format prints them */

	size_t word; /* where a profile keeps it: in a code if it is of code, else in a context */
};

/* Ends with a row without a name. A name's abbreviation means the first row that starts so. */
extern const struct sort_key sort_key_table[];

/* A zeroed one is empty. */
struct sort_keys {
	struct sort_key of[MAX_KEYS];
	size_t count, code_count; /* the second counts those of code */
	bool has_parent, has_waker, has_parallelism;
	uint64_t categories; /* those of all keys; if not 0, other samples count for nothing */
	/* For the keys of time and of tracepoints. Set them before those are added. */
	uint64_t time_quantum; /* 0 for the default */
	bool nanoseconds, raw_trace;
	const struct trace_format **formats; /* by event; NULL unless a key needs them */
	struct arena arena;
};

/* `list` has commas. A name that is no key may be a tracepoint's field: "EVENT.FIELD". */
MUST_USE struct error *sort_keys_parse(struct sort_keys *keys, const char *list,
				       const struct recording *recording, struct notes *notes);
/* One key, unless it is there already. `name` outlives the keys. */
MUST_USE struct error *sort_keys_add(struct sort_keys *keys, const char *name,
				     const struct recording *recording, struct notes *notes,
				     size_t *number);
/* Adds a key that needs no more preparing, unless one of its name is there. Returns the copy. */
const struct sort_key *sort_keys_include(struct sort_keys *keys, const struct sort_key *key);
/* NULL if none of these keys has the name. */
const struct sort_key *sort_keys_find(const struct sort_keys *keys, const char *name);
DEFINE_RELEASE(sort_keys, arena, arena)

/* The table's row of that name, or NULL. */
const struct sort_key *sort_key_named(const char *name);
/* A line for each row of the table, each with a newline before it. */
void sort_keys_help(struct buffer *out);

/* A `spell` for values that are addresses of texts. */
static inline void key_spell_text(uint64_t value, struct buffer *out)
{
	buffer_text(out, pointer_from_key(value));
}

/* A context is an event, and then a word for each key that is not of code. */
static inline size_t context_words_of(const struct sort_keys *keys)
{
	return 1 + keys->count - keys->code_count;
}

static inline bool key_is_of_branch(const struct sort_key *key)
{
	return key->needs == SAMPLE_BRANCH_STACK;
}
