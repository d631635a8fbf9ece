/*
 * The arguments of a "print fmt" line, as trees. Arithmetic is C's, with the kernel's types, and
 * whatever does not depend on the sample is folded while parsing. A parser belongs to one thread.
 * Nodes lie in its arena and never change, so any number of threads may evaluate them.
 */
#pragma once

#include "tracefmt/formats.h"
#include "tracefmt/lexer.h"
#include "tracefmt/types.h"

enum trace_operation {
	OP_CONSTANT,
	OP_LOAD, /* `stored` at offset `value` */
	OP_ITEM, /* a[b] */
	OP_LENGTH, /* of `field`, in bytes */
	OP_CAST, /* a, as `stored` */
	OP_CHOOSE, /* a ? b : c, of numbers or of text */
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_ADD,
	OP_SUBTRACT,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_BIT_AND,
	OP_BIT_XOR,
	OP_BIT_OR,
	OP_LESS,
	OP_LESS_OR_EQUAL,
	OP_GREATER,
	OP_GREATER_OR_EQUAL,
	OP_EQUAL,
	OP_UNEQUAL,
	OP_AND,
	OP_OR,
	/* The rest yield text. */
	OP_LITERAL,
	OP_ARRAY, /* the bytes of `field`, from offset `value` on */
	OP_SYMBOLIC, /* the name of a */
	OP_FLAGS, /* the names of a's bits, with `text` between them */
	OP_HEX, /* b bytes of a, with `text` between them */
	OP_ITEMS, /* b items of a, each of c bytes */
	OP_BITMASK,
	OP_CPU_LIST,
};

struct trace_named_value {
	uint64_t value;
	struct bytes name;
};

struct trace_node {
	enum trace_operation operation;
	struct trace_int type; /* of the result, after C's promotions */
	struct trace_int stored; /* before the promotions; of a binary operation's operands */
	bool is_guess; /* a kernel variable or enumerator in it was taken for zero */
	unsigned depth;
	uint64_t value;
	const struct trace_node *a, *b, *c;
	const struct trace_field *field;
	struct bytes text; /* safe for a terminal */
	const struct trace_named_value *names;
	size_t name_count;
};

/* How well a line could be compiled, from best to worst. */
enum trace_verdict {
	VERDICT_COMPILED,
	VERDICT_UNFAMILIAR, /* well formed, but with a function or conversion that is new to us */
	VERDICT_REFUSED,
	VERDICT_NO_MEMORY,
};

struct trace_parser {
	const struct trace_format *format;
	struct arena *arena;
	struct trace_token token;
	enum trace_verdict verdict;
	unsigned nesting;
};

/* These return NULL once the verdict is a refusal, and accept NULL operands from then on. */
const struct trace_node *parse_expression(struct trace_parser *parser);
/* A comma, and an expression. */
const struct trace_node *parse_next_argument(struct trace_parser *parser);
/* The arguments of the function `name`, after its opening parenthesis and up to the closing one. */
const struct trace_node *parse_call(struct trace_parser *parser, struct trace_token name);
const struct trace_node *node_new(struct trace_parser *parser, struct trace_node node);
const struct trace_node *node_constant(struct trace_parser *parser, uint64_t value,
				       struct trace_int type);
/* For a name whose value only the kernel knows: a zero that is marked `is_guess`. */
const struct trace_node *node_unknown(struct trace_parser *parser);
const struct trace_node *node_cast(struct trace_parser *parser, const struct trace_node *a,
				   struct trace_int type);
const struct trace_node *node_binary(struct trace_parser *parser, enum trace_operation operation,
				     const struct trace_node *a, const struct trace_node *b);
const struct trace_node *node_choose(struct trace_parser *parser, const struct trace_node *a,
				     const struct trace_node *b, const struct trace_node *c);
const struct trace_node *node_field(struct trace_parser *parser, const struct trace_field *field);
const struct trace_node *node_item(struct trace_parser *parser, const struct trace_node *array,
				   const struct trace_node *index);

/* Makes the verdict at least this bad, and returns NULL. */
const struct trace_node *parser_judge(struct trace_parser *parser, enum trace_verdict verdict);
bool parser_accept(struct trace_parser *parser, const char *text);
/* The same, but anything else is refused. */
bool parser_expect(struct trace_parser *parser, const char *text);
/* The field that the next token names. */
const struct trace_field *parser_field(struct trace_parser *parser);
/* A copy of a format's own text in which no control character but tab and newline is left. */
struct bytes parser_safe_text(struct trace_parser *parser, const uint8_t *text, size_t length);

static inline bool parser_failed(const struct trace_parser *parser)
{
	return parser->verdict >= VERDICT_REFUSED;
}

#define C_INT ((struct trace_int){ 4, true })

/* What printing one sample needs. All of it is borrowed; `symbols` may be NULL. */
struct trace_printing {
	struct bytes raw;
	const struct traced_kernel *kernel;
	const struct trace_symbols *symbols;
	struct buffer *out;
};

/* The value of an OP_LOAD. */
static inline uint64_t node_load(const struct trace_node *node, const struct trace_printing *sample)
{
	return trace_int_fit(node->stored, trace_load(sample->raw, node->value, node->stored.size,
						      sample->kernel->swapped));
}

uint64_t node_number(const struct trace_node *node, const struct trace_printing *sample);
/* What a pointer points to. Empty unless that is part of the sample. */
struct bytes node_bytes(const struct trace_node *node, const struct trace_printing *sample);
/* As %s does, taking at most `limit` bytes of a string. */
void node_print(const struct trace_node *node, size_t limit, const struct trace_printing *sample);
