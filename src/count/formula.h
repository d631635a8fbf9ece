/*
 * Arithmetic on event counts: numbers, + - * /, parentheses, min(a, b), max(a, b) and event names.
 * A dash before a letter continues a name, and '@' in a name stands for a slash: cpu@event=0x3c@.
 *
 * The caller owns a formula, and its arena must outlive it. Once it is parsed, any thread may
 * evaluate it.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

enum { MAX_OPERANDS = 16 };

enum { STEP_NUMBER = 1, STEP_OPERAND, STEP_MIN, STEP_MAX };

/* In postfix order. */
struct formula_op {
	char operation; /* one of the characters + - * and /, or a STEP_ value */
	size_t operand;
	double number;
};

struct formula {
	const char *operands[MAX_OPERANDS]; /* distinct, in order of appearance */
	size_t operand_count;
	VEC(struct formula_op) steps;
};

/* Names go into the arena. Release *out in any case. */
MUST_USE struct error *formula_parse(const char *text, struct arena *arena, struct formula *out);
/* NaN if an operand is NaN, or on a division by zero. */
double formula_evaluate(const struct formula *formula, const double *operands);
DEFINE_RELEASE(formula, vec, steps)
