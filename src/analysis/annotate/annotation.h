/*
 * A function's instructions between their source lines, each with the samples that fell on it. The
 * caller owns each annotation and releases it. They are made on the annotator's thread.
 */
#pragma once

#include "analysis/annotate/annotator.h"
#include "analysis/profile/profile.h"

struct code_hit {
	uint64_t offset; /* in the DSO */
	struct weight weight;
};

struct sampled_function {
	struct dso *dso;
	struct symbol symbol; /* from dso_symbol */
	const struct code_hit *hits; /* in any order; an offset may come several times */
	size_t hit_count;
};

static inline int weight_compare(struct weight a, struct weight b)
{
	return COMPARE(a.period, b.period) ?: COMPARE(a.samples, b.samples);
}

struct annotated_line {
	uint64_t address; /* as the file's own symbols have it */
	/* If not, it heads a source line's instructions, and has the sum of their weights. */
	bool is_instruction;
	struct weight weight;
	struct source_line source;
	const char *instruction;
	struct bytes encoding;
	uint64_t target; /* the address in this function that it refers to, or 0 */
};

/* All instructions of one source line; or one instruction, if its line is unknown. */
struct hot_spot {
	struct weight weight;
	size_t line; /* the index of the heaviest of them */
};

struct annotation {
	struct error *refusal; /* why there are no lines */
	const char *name; /* readable */
	struct weight total;
	VEC(struct annotated_line) lines;
	VEC(struct hot_spot) spots; /* those with samples, heaviest first */
	struct arena arena;
};

/*
 * Fills `count` zeroed annotations, which last no longer than the annotator and the DSOs. Many
 * functions in one call share one run of objdump. One whose code cannot be had gets a refusal; an
 * error concerns them all.
 */
MUST_USE struct error *annotations_make(struct annotator *annotator,
					const struct sampled_function *functions, size_t count,
					struct notes *notes, struct annotation *out);
/* Brings the hot spots up to date, after the lines' weights have changed. */
MUST_USE struct error *annotation_find_spots(struct annotation *annotation);
void annotation_release(struct annotation *annotation);
