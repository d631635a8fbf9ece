#include "count/formula.h"

#include <ctype.h>
#include <math.h>

#include "base/buffer.h"
#include "base/text.h"
#include "events/syntax.h"

/* Each level leaves at most three values waiting. */
enum { DEEPEST = 32, STACK_SIZE = 3 * (DEEPEST + 2) };

struct formula_parser {
	const char *text, *at;
	struct arena *arena;
	struct formula *formula;
	unsigned depth;
};

static MUST_USE struct error *parse_sum(struct formula_parser *parser);

static MUST_USE struct error *fail(const struct formula_parser *parser, const char *what)
{
	return syntax_error(parser->text, (size_t)(parser->at - parser->text), "%s", what);
}

/* The next character, taken, if it is one of `wanted`; else 0. */
static char take(struct formula_parser *parser, const char *wanted)
{
	parser->at += strspn(parser->at, " \t\n");
	if (!*parser->at || !strchr(wanted, *parser->at))
		return '\0';
	return *parser->at++;
}

static MUST_USE struct error *emit(struct formula_parser *parser, struct formula_op step)
{
	TRY_ALLOC(vec_push(&parser->formula->steps, step));
	return NULL;
}

static void take_name(struct formula_parser *parser, struct buffer *name)
{
	bool slashed = false;

	for (const char *at = parser->at; *at; parser->at = ++at) {
		if (*at == '\\' && at[1]) {
			buffer_char(name, *++at);
		} else if (*at == '@') {
			slashed = !slashed;
			buffer_char(name, '/');
		} else if (slashed || isalnum((unsigned char)*at) || strchr("_.:", *at) ||
			   (*at == '-' && name->size && isalpha((unsigned char)at[1]))) {
			buffer_char(name, *at);
		} else {
			return;
		}
	}
}

static MUST_USE struct error *parse_operand(struct formula_parser *parser, const char *name)
{
	struct formula *formula = parser->formula;
	size_t index = 0;

	while (index < formula->operand_count && !text_equal(formula->operands[index], name))
		index++;
	if (index == MAX_OPERANDS)
		return error_new(ERROR_USAGE, "a metric may use at most %d events", MAX_OPERANDS);
	if (index == formula->operand_count) {
		TRY_ALLOC(formula->operands[index] = arena_text(parser->arena, name));
		formula->operand_count++;
	}
	return emit(parser, (struct formula_op){ .operation = STEP_OPERAND, .operand = index });
}

static MUST_USE struct error *parse_until(struct formula_parser *parser, const char *end)
{
	TRY(parse_sum(parser));
	if (take(parser, end))
		return NULL;
	return fail(parser, *end == ',' ? "expected ','" : "expected ')'");
}

static MUST_USE struct error *parse_named(struct formula_parser *parser)
{
	SCOPED(buffer) text = { 0 };

	take_name(parser, &text);

	const char *name = buffer_as_text(&text);
	TRY_ALLOC(!text.failed);
	if (!*name)
		return fail(parser, "expected an event, a number or '('");
	if (!text_equal(name, "min") && !text_equal(name, "max"))
		return parse_operand(parser, name);
	if (!take(parser, "("))
		return fail(parser, "expected '('");
	TRY(parse_until(parser, ","));
	TRY(parse_until(parser, ")"));
	return emit(parser, (struct formula_op){ .operation = text_equal(name, "min") ? STEP_MIN
										      : STEP_MAX });
}

static MUST_USE struct error *parse_value(struct formula_parser *parser)
{
	char *end;

	if (take(parser, "("))
		return parse_until(parser, ")");
	if (!isdigit((unsigned char)*parser->at))
		return parse_named(parser);

	double number = strtod(parser->at, &end);
	/* A tracepoint's system may start with a digit. */
	if (isalpha((unsigned char)*end))
		return parse_named(parser);
	parser->at = end;
	return emit(parser, (struct formula_op){ .operation = STEP_NUMBER, .number = number });
}

static MUST_USE struct error *parse_factor(struct formula_parser *parser)
{
	bool negative = take(parser, "-");

	if (++parser->depth > DEEPEST)
		return fail(parser, "this is nested too deeply");
	TRY(parse_value(parser));
	parser->depth--;
	if (!negative)
		return NULL;
	TRY(emit(parser, (struct formula_op){ .operation = STEP_NUMBER, .number = -1 }));
	return emit(parser, (struct formula_op){ .operation = '*' });
}

static MUST_USE struct error *parse_chain(struct formula_parser *parser, const char *operations,
					  struct error *(*parse_part)(struct formula_parser *))
{
	TRY(parse_part(parser));
	for (char operation; (operation = take(parser, operations));) {
		TRY(parse_part(parser));
		TRY(emit(parser, (struct formula_op){ .operation = operation }));
	}
	return NULL;
}

static MUST_USE struct error *parse_product(struct formula_parser *parser)
{
	return parse_chain(parser, "*/", parse_factor);
}

static MUST_USE struct error *parse_sum(struct formula_parser *parser)
{
	return parse_chain(parser, "+-", parse_product);
}

struct error *formula_parse(const char *text, struct arena *arena, struct formula *out)
{
	struct formula_parser parser = { .text = text, .at = text, .arena = arena, .formula = out };

	TRY(parse_sum(&parser));
	return *parser.at ? fail(&parser, "expected + - * or /") : NULL;
}

static double combine(char operation, double a, double b)
{
	if (isnan(a) || isnan(b))
		return NAN;
	switch (operation) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return b == 0 ? NAN : a / b;
	case STEP_MIN:
		return MIN(a, b);
	default:
		return MAX(a, b);
	}
}

double formula_evaluate(const struct formula *formula, const double *operands)
{
	double stack[STACK_SIZE] = { 0 };
	size_t size = 0;

	vec_for_each(step, &formula->steps) {
		if (step->operation == STEP_NUMBER) {
			stack[size++] = step->number;
		} else if (step->operation == STEP_OPERAND) {
			stack[size++] = operands[step->operand];
		} else if (size >= 2) {
			size--;
			stack[size - 1] = combine(step->operation, stack[size - 1], stack[size]);
		}
	}
	return isfinite(stack[0]) ? stack[0] : NAN;
}
