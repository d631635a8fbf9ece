/*
 * The language of metrics. From the loosest binding to the tightest:
 *
 *   A if CONDITION else B     |     ^     &     < > <= >=     + -     * / %     -A
 *
 * A value is a number, an event, another metric, a #constant, or one of min(A, B), max(A, B),
 * d_ratio(A, B), source_count(EVENT), has_event(EVENT) and strcmp_cpuid_str(ID). In a name, '@'
 * stands for a slash, as in cpu@event=0x3c@, and a backslash keeps the next character.
 *
 * In a user's formula, a dash before a letter continues a name, and an event has the value that is
 * printed. In a vendor's, an event is its raw count, and times are in seconds.
 *
 * What is known before counting is worked out while parsing, so a formula has only the events that
 * this machine needs. It lies in the arena that it was parsed into, and any thread may evaluate it.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { MAX_OPERANDS = 256, MAX_NODES = 4096 };

#define NO_NODE UINT32_MAX

enum formula_operation {
	NODE_NUMBER,
	/* Of an operand. */
	NODE_COUNT,
	NODE_RAW_COUNT,
	NODE_BOXES,
	/* Of two nodes. */
	NODE_ADD,
	NODE_SUBTRACT,
	NODE_MULTIPLY,
	NODE_DIVIDE,
	NODE_REMAINDER,
	NODE_RATIO,
	NODE_MIN,
	NODE_MAX,
	NODE_LESS,
	NODE_GREATER,
	NODE_AT_MOST,
	NODE_AT_LEAST,
	NODE_AND,
	NODE_OR,
	NODE_XOR,
	/* Of three: the first if the second, or else the third. */
	NODE_IF,
};

/* Its inputs are earlier nodes. A metric that is named twice is one node. */
struct formula_node {
	enum formula_operation operation;
	uint32_t inputs[3]; /* or the operand's number */
	double number;
};

struct formula {
	const char **operands; /* distinct, in order of appearance */
	size_t operand_count;
	size_t value_operand_count; /* those after these serve only the threshold */
	const struct formula_node *nodes;
	uint32_t node_count, value, threshold; /* the last may be NO_NODE */
	bool has_vendor_part;
};

struct formula_source {
	const char *name, *text;
	const char *threshold; /* or NULL */
	bool of_vendor;
	const double *known; /* its value, if a threshold need not have it counted; or NULL */
};

enum formula_fact { FACT_CONSTANT, FACT_HAS_EVENT, FACT_IS_PROCESSOR, FACT_LATENCY };

/* What names mean. Without a scope, every name is an operand and no fact is known. */
struct formula_scope {
	/* Leaves out->text NULL if the name, which stands in `user`, is no metric's. */
	MUST_USE struct error *(*find_metric)(void *context, const struct formula_source *user,
					      const char *name, struct formula_source *out);
	/* A fact that is left NaN becomes an operand, by its name. */
	MUST_USE struct error *(*find_fact)(void *context, enum formula_fact fact, const char *name,
					    double *out);
	void *context;
};

/* A function that the language lacks is ERROR_UNSUPPORTED. `scope` may be NULL. */
MUST_USE struct error *formula_parse(const struct formula_source *source,
				     const struct formula_scope *scope, struct arena *arena,
				     struct formula *out);
/* Intel's EVENT:R is no count, but the cycles that such an instruction takes to retire. */
bool operand_is_latency(const char *name);

struct operand_value {
	double count, raw; /* with and without the event's scale */
	double boxes; /* how many PMUs add up to it */
};

/* Each is NaN if it depends on a NaN, or on a division by zero. */
struct formula_result {
	double value;
	double past_threshold; /* 1 or 0 */
};

struct formula_result formula_evaluate(const struct formula *formula,
				       const struct operand_value *operands);
double formula_combine(enum formula_operation operation, double a, double b);
