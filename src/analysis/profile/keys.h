/* Sort keys: the properties by which samples are gathered into rows. */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "base/buffer.h"
#include "perfdata/runs.h"
#include "tracefmt/formats.h"

enum { MAX_KEYS = 16 };

#define NO_PARENT "[other]"

enum key_subject {
	OF_SAMPLE,
	OF_CODE, /* the sampled instruction, and each frame of its stack */
	OF_BRANCH_SOURCE,
	OF_BRANCH_TARGET,
	OF_DATA,
};

enum key_aspect {
	/* Of an address. */
	KEY_DSO,
	KEY_SYMBOL,
	KEY_SYMBOL_OFFSET,
	KEY_SOURCE_LINE,
	KEY_SOURCE_FILE,
	KEY_CACHE_LINE,
	/* Of a sample: these stay the same while a thread runs. */
	KEY_COMM,
	KEY_THREAD,
	KEY_PROCESS,
	KEY_PARENT, /* until the stacks are named */
	/* Of a sample: the others. */
	KEY_CPU,
	KEY_RUN,
	KEY_TIME,
	KEY_TRACE,
	KEY_TRACE_FIELD,
	KEY_WEIGHT,
	KEY_INSTRUCTION_LATENCY,
	KEY_RETIRE_LATENCY,
	KEY_MEMORY_LEVEL,
	KEY_SNOOP,
	KEY_TLB,
	KEY_LOCKED,
	KEY_BLOCKED,
	KEY_PHYSICAL_ADDRESS,
	KEY_DATA_PAGE_SIZE,
	KEY_CODE_PAGE_SIZE,
	/* Of a branch. */
	KEY_MISPREDICTED,
	KEY_IN_TRANSACTION,
	KEY_ABORTED,
	KEY_CYCLES,
};

struct sort_key {
	const char *name, *header;
	enum key_subject subject;
	enum key_aspect aspect;
	uint64_t needs; /* a SAMPLE_* field */
	unsigned least_width;
	bool right_aligned;
	/* For KEY_TRACE_FIELD: the field in each event's format, or NULL. */
	const struct trace_field **fields;
	struct command_runs runs; /* for KEY_RUN */
	/* For KEY_TIME. */
	uint64_t quantum;
	bool nanoseconds;
};

struct sort_keys {
	struct sort_key of[MAX_KEYS];
	size_t count;
	bool has_parent;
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
/* The names of the keys that every recording knows, one by one; then NULL. */
const char *sort_key_name(size_t index);
void sort_keys_release(struct sort_keys *keys);

static inline bool key_is_of_branch(const struct sort_key *key)
{
	return key->needs == SAMPLE_BRANCH_STACK;
}

/* The number that stands for a key of a sample or a branch, but for the trace keys. */
uint64_t key_value(const struct sort_key *key, const struct sample_ctx *ctx, uint64_t branch_flags);
/* Orders the values of a key that is of a sample; 0 where only their texts do. */
uint64_t key_rank(const struct sort_key *key, uint64_t value);
void key_spell(const struct sort_key *key, uint64_t value, const struct pipeline *pipeline,
	       struct buffer *out);
