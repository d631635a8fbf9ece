/* From a formula's text, and those of the metrics that it names, to the nodes that are needed. */
#include <ctype.h>
#include <math.h>

#include "base/buffer.h"
#include "base/real.h"
#include "base/text.h"
#include "base/textset.h"
#include "count/formula.h"
#include "events/syntax.h"

#define SPACES " \t\n"

enum { DEEPEST = 64 };

struct named_node {
	const char *name;
	uint32_t node; /* NO_NODE while it is being parsed */
};

/* What all the texts of one formula add to. */
struct formula_builder {
	const struct formula_scope *scope;
	VEC(struct formula_node) nodes;
	VEC(struct named_node) metrics;
	struct textset names; /* an operand's number is that of its name, until the end */
	unsigned depth, conditions; /* how many of these are open */
	bool in_threshold, has_vendor_part;
};

static void formula_builder_release(struct formula_builder *builder)
{
	vec_release(&builder->nodes);
	vec_release(&builder->metrics);
	textset_release(&builder->names);
}

struct formula_parser {
	struct formula_builder *builder;
	const struct formula_source *source;
	const char *text, *at;
};

/* Where one sign begins with another, the longer is first. */
static const struct formula_operator {
	const char *sign;
	unsigned tightness;
	enum formula_operation operation;
} operators[] = {
	{ "|", 1, NODE_OR },	   { "^", 2, NODE_XOR },       { "&", 3, NODE_AND },
	{ "<=", 4, NODE_AT_MOST }, { ">=", 4, NODE_AT_LEAST }, { "<", 4, NODE_LESS },
	{ ">", 4, NODE_GREATER },  { "+", 5, NODE_ADD },       { "-", 5, NODE_SUBTRACT },
	{ "*", 6, NODE_MULTIPLY }, { "/", 6, NODE_DIVIDE },    { "%", 6, NODE_REMAINDER },
};

static MUST_USE struct error *parse_choice(struct formula_parser *parser, uint32_t *out);

static MUST_USE struct error *fail(const struct formula_parser *parser, const char *what)
{
	return syntax_error(parser->text, (size_t)(parser->at - parser->text), "%s", what);
}

static bool is_in_name(char character)
{
	return isalnum((unsigned char)character) || (character && strchr("_.:", character));
}

static bool take(struct formula_parser *parser, const char *word)
{
	size_t length = strlen(word);

	parser->at += strspn(parser->at, SPACES);
	if (!text_starts(parser->at, word) || (is_in_name(*word) && is_in_name(parser->at[length])))
		return false;
	parser->at += length;
	return true;
}

static MUST_USE struct error *expect(struct formula_parser *parser, const char *word)
{
	if (take(parser, word))
		return NULL;
	return syntax_error(parser->text, (size_t)(parser->at - parser->text), "expected '%s'",
			    word);
}

static MUST_USE struct error *emit(struct formula_builder *builder, struct formula_node node,
				   uint32_t *out)
{
	if (builder->nodes.count == MAX_NODES)
		return error_new(ERROR_LIMIT, "a formula may have at most %d parts", MAX_NODES);
	TRY_ALLOC(vec_push(&builder->nodes, node));
	*out = (uint32_t)builder->nodes.count - 1;
	return NULL;
}

static MUST_USE struct error *emit_number(struct formula_builder *builder, double number,
					  uint32_t *out)
{
	return emit(builder, (struct formula_node){ .number = number }, out);
}

/* NaN unless it is known before counting. */
static double known_value(const struct formula_builder *builder, uint32_t node)
{
	assert(node < builder->nodes.count);
	return builder->nodes.items[node].operation == NODE_NUMBER
		       ? builder->nodes.items[node].number
		       : NAN;
}

/* *left becomes the result. */
static MUST_USE struct error *emit_pair(struct formula_builder *builder,
					enum formula_operation operation, uint32_t *left,
					uint32_t right)
{
	double known = formula_combine(operation, known_value(builder, *left),
				       known_value(builder, right));

	if (!isnan(known))
		return emit_number(builder, known, left);
	return emit(builder,
		    (struct formula_node){ .operation = operation, .inputs = { *left, right } },
		    left);
}

static MUST_USE struct error *emit_scaled(struct formula_builder *builder, double factor,
					  uint32_t *node)
{
	uint32_t number = NO_NODE;

	TRY(emit_number(builder, factor, &number));
	return emit_pair(builder, NODE_MULTIPLY, node, number);
}

static MUST_USE struct error *emit_operand(struct formula_builder *builder,
					   enum formula_operation operation, const char *name,
					   uint32_t *out)
{
	uint32_t number = textset_find(&builder->names, name, strlen(name));

	return emit(builder, (struct formula_node){ .operation = operation, .inputs = { number } },
		    out);
}

static MUST_USE struct error *emit_fact(struct formula_builder *builder, enum formula_fact fact,
					const char *name, uint32_t *out)
{
	double value = NAN;

	if (builder->scope)
		TRY(builder->scope->find_fact(builder->scope->context, fact, name, &value));
	/* Intel's formulas ask whether a latency is above 0, and do without it otherwise. */
	if (isnan(value) && fact == FACT_LATENCY && builder->conditions)
		value = 0;
	return isnan(value) ? emit_operand(builder, NODE_COUNT, name, out)
			    : emit_number(builder, value, out);
}

/* The name lasts as long as the builder. */
static MUST_USE struct error *take_name(struct formula_parser *parser, const char **out)
{
	SCOPED(buffer) name = { 0 };
	bool slashed = false;

	if (take(parser, "#"))
		buffer_char(&name, '#');
	for (const char *at = parser->at; *at; parser->at = ++at) {
		if (*at == '\\' && at[1]) {
			buffer_char(&name, *++at);
		} else if (*at == '@') {
			slashed = !slashed;
			buffer_char(&name, '/');
		} else if (slashed || is_in_name(*at) ||
			   (*at == '-' && name.size && isalpha((unsigned char)at[1]) &&
			    !parser->source->of_vendor)) {
			buffer_char(&name, *at);
		} else {
			break;
		}
	}
	TRY_ALLOC(!name.failed);
	if (!name.size)
		return fail(parser, "expected an event, a number or '('");
	TRY_ALLOC(*out = textset_intern(&parser->builder->names, name.data, name.size));
	return NULL;
}

static MUST_USE struct error *parse_whole(struct formula_builder *builder,
					  const struct formula_source *source, const char *text,
					  uint32_t *out)
{
	struct formula_parser parser = {
		.builder = builder, .source = source, .text = text, .at = text
	};

	builder->has_vendor_part |= source->of_vendor;
	TRY(parse_choice(&parser, out));
	return *parser.at ? fail(&parser, "expected an operator, such as + - * or /") : NULL;
}

static MUST_USE struct error *parse_metric(struct formula_builder *builder,
					   const struct formula_source *source, const char *name,
					   uint32_t *out)
{
	size_t place = builder->metrics.count;

	if (place == MAX_NODES)
		return error_new(ERROR_LIMIT, "a formula may name at most %d metrics", MAX_NODES);
	TRY_ALLOC(vec_push(&builder->metrics, (struct named_node){ name, NO_NODE }));
	TRY(parse_whole(builder, source, source->text, out));
	builder->metrics.items[place].node = *out;
	return NULL;
}

/* Leaves *out at NO_NODE if it is no metric's name. In its own formula, a name is an event's. */
static MUST_USE struct error *parse_reference(struct formula_parser *parser, const char *name,
					      uint32_t *out)
{
	struct formula_builder *builder = parser->builder;
	struct formula_source other = { 0 };
	const char *own = parser->source->name;

	*out = NO_NODE;
	if (own && text_equal(own, name) && parser->text == parser->source->text)
		return NULL;
	vec_for_each(metric, &builder->metrics) {
		if (!text_equal(metric->name, name))
			continue;
		*out = metric->node;
		return *out == NO_NODE ? error_new(ERROR_USAGE, "%s depends on itself", name)
				       : NULL;
	}
	if (builder->scope)
		TRY(builder->scope->find_metric(builder->scope->context, parser->source, name,
						&other));
	if (other.known && builder->in_threshold)
		return emit_number(builder, *other.known, out);
	return other.text ? parse_metric(builder, &other, name, out) : NULL;
}

bool operand_is_latency(const char *name)
{
	return text_ends(name, ":R") || text_ends(name, "/R");
}

static MUST_USE struct error *parse_name(struct formula_parser *parser, const char *name,
					 uint32_t *out)
{
	struct formula_builder *builder = parser->builder;

	if (*name == '#')
		return emit_fact(builder, FACT_CONSTANT, name, out);
	if (operand_is_latency(name))
		return emit_fact(builder, FACT_LATENCY, name, out);
	TRY(parse_reference(parser, name, out));
	if (*out != NO_NODE)
		return NULL;
	if (!parser->source->of_vendor)
		return emit_operand(builder, NODE_COUNT, name, out);
	TRY(emit_operand(builder, NODE_RAW_COUNT, name, out));
	return text_has_word("duration_time user_time system_time", name)
		       ? emit_scaled(builder, 1e-9, out)
		       : NULL;
}

static MUST_USE struct error *parse_two_arguments(struct formula_parser *parser,
						  enum formula_operation operation, uint32_t *out)
{
	uint32_t second = NO_NODE;

	TRY(parse_choice(parser, out));
	TRY(expect(parser, ","));
	TRY(parse_choice(parser, &second));
	return emit_pair(parser->builder, operation, out, second);
}

static MUST_USE struct error *parse_arguments(struct formula_parser *parser, const char *function,
					      uint32_t *out)
{
	const char *name = "";

	if (text_equal(function, "min") || text_equal(function, "max"))
		return parse_two_arguments(parser, function[1] == 'i' ? NODE_MIN : NODE_MAX, out);
	if (text_equal(function, "d_ratio"))
		return parse_two_arguments(parser, NODE_RATIO, out);
	if (!text_has_word("source_count has_event strcmp_cpuid_str", function))
		return error_new(ERROR_UNSUPPORTED, "formulas have no function %s()", function);
	TRY(take_name(parser, &name));
	if (text_equal(function, "source_count"))
		return emit_operand(parser->builder, NODE_BOXES, name, out);
	return emit_fact(parser->builder,
			 text_equal(function, "has_event") ? FACT_HAS_EVENT : FACT_IS_PROCESSOR,
			 name, out);
}

static MUST_USE struct error *parse_value(struct formula_parser *parser, uint32_t *out)
{
	const char *end, *name = "";
	double number;

	if (take(parser, "(")) {
		TRY(parse_choice(parser, out));
		return expect(parser, ")");
	}
	if (isdigit((unsigned char)parser->at[*parser->at == '.'])) {
		TRY_ALLOC(end = scan_real(parser->at, &number));
		/* A tracepoint's system may start with a digit. */
		if (!isalpha((unsigned char)*end)) {
			parser->at = end;
			return emit_number(parser->builder, number, out);
		}
	}
	TRY(take_name(parser, &name));
	if (text_equal(name, "min") || text_equal(name, "max"))
		TRY(expect(parser, "("));
	else if (!take(parser, "("))
		return parse_name(parser, name, out);
	TRY(parse_arguments(parser, name, out));
	return expect(parser, ")");
}

static const struct formula_operator *take_operator(struct formula_parser *parser, unsigned loosest)
{
	for (size_t i = 0; i < COUNT_OF(operators); i++)
		if (operators[i].tightness >= loosest && take(parser, operators[i].sign))
			return &operators[i];
	return NULL;
}

static MUST_USE struct error *parse_operations(struct formula_parser *parser, unsigned loosest,
					       uint32_t *out)
{
	bool negative = take(parser, "-");
	uint32_t right = NO_NODE;

	TRY(parse_value(parser, out));
	if (negative)
		TRY(emit_scaled(parser->builder, -1, out));
	for (const struct formula_operator *next; (next = take_operator(parser, loosest));) {
		TRY(parse_operations(parser, next->tightness + 1, &right));
		TRY(emit_pair(parser->builder, next->operation, out, right));
	}
	return NULL;
}

static MUST_USE struct error *parse_condition(struct formula_parser *parser, uint32_t *out)
{
	struct formula_node node = { .operation = NODE_IF, .inputs = { *out } };

	parser->builder->conditions++;
	TRY(parse_operations(parser, 0, &node.inputs[1]));
	parser->builder->conditions--;
	TRY(expect(parser, "else"));
	TRY(parse_choice(parser, &node.inputs[2]));

	double condition = known_value(parser->builder, node.inputs[1]);
	if (isnan(condition))
		return emit(parser->builder, node, out);
	*out = node.inputs[condition != 0 ? 0 : 2];
	return NULL;
}

static MUST_USE struct error *parse_choice(struct formula_parser *parser, uint32_t *out)
{
	if (++parser->builder->depth > DEEPEST)
		return fail(parser, "this is nested too deeply");
	TRY(parse_operations(parser, 0, out));
	if (take(parser, "if"))
		TRY(parse_condition(parser, out));
	parser->builder->depth--;
	return NULL;
}

static size_t input_count(const struct formula_node *node)
{
	return node->operation == NODE_IF ? 3 : node->operation > NODE_BOXES ? 2 : 0;
}

/* Copies what the results depend on. Each number here is a new one plus one, or 0 for none yet. */
struct formula_pruner {
	const struct formula_builder *builder;
	struct arena *arena;
	struct formula *formula;
	struct formula_node *nodes;
	uint32_t *node_numbers, *operand_numbers;
	bool *needed;
};

static void formula_pruner_release(struct formula_pruner *pruner)
{
	free(pruner->node_numbers);
	free(pruner->operand_numbers);
	free(pruner->needed);
}

static MUST_USE struct error *keep_operand(struct formula_pruner *pruner, uint32_t *operand)
{
	struct formula *formula = pruner->formula;
	uint32_t *number = &pruner->operand_numbers[*operand];

	if (!*number) {
		if (formula->operand_count == MAX_OPERANDS)
			return error_new(ERROR_USAGE, "a metric may use at most %d events",
					 MAX_OPERANDS);
		TRY_ALLOC(formula->operands[formula->operand_count] = arena_text(
				  pruner->arena, textset_text(&pruner->builder->names, *operand)));
		*number = (uint32_t)++formula->operand_count;
	}
	*operand = *number - 1;
	return NULL;
}

/* *root gets its new number. */
static MUST_USE struct error *keep_nodes(struct formula_pruner *pruner, uint32_t *root)
{
	const struct formula_node *all = pruner->builder->nodes.items;

	pruner->needed[*root] = true;
	for (uint32_t i = *root + 1; i-- > 0;)
		for (size_t input = 0; pruner->needed[i] && input < input_count(&all[i]); input++)
			pruner->needed[all[i].inputs[input]] = true;
	for (uint32_t i = 0; i <= *root; i++) {
		struct formula_node node = all[i];

		if (!pruner->needed[i] || pruner->node_numbers[i])
			continue;
		if (node.operation != NODE_NUMBER && !input_count(&node))
			TRY(keep_operand(pruner, &node.inputs[0]));
		for (size_t input = 0; input < input_count(&node); input++)
			node.inputs[input] = pruner->node_numbers[node.inputs[input]] - 1;
		pruner->nodes[pruner->formula->node_count] = node;
		pruner->node_numbers[i] = ++pruner->formula->node_count;
	}
	*root = pruner->node_numbers[*root] - 1;
	return NULL;
}

static MUST_USE struct error *prune(const struct formula_builder *builder, struct arena *arena,
				    struct formula *out)
{
	size_t nodes = builder->nodes.count + 1, names = builder->names.texts.count + 1;
	SCOPED(formula_pruner) pruner = { .builder = builder, .arena = arena, .formula = out };

	TRY_ALLOC(pruner.node_numbers = calloc(nodes, sizeof(*pruner.node_numbers)));
	TRY_ALLOC(pruner.operand_numbers = calloc(names, sizeof(*pruner.operand_numbers)));
	TRY_ALLOC(pruner.needed = calloc(nodes, sizeof(*pruner.needed)));
	TRY_ALLOC(out->nodes = pruner.nodes = arena_array(arena, nodes, sizeof(*out->nodes)));
	TRY_ALLOC(out->operands = arena_array(arena, names, sizeof(*out->operands)));
	TRY(keep_nodes(&pruner, &out->value));
	out->value_operand_count = out->operand_count;
	return out->threshold == NO_NODE ? NULL : keep_nodes(&pruner, &out->threshold);
}

struct error *formula_parse(const struct formula_source *source, const struct formula_scope *scope,
			    struct arena *arena, struct formula *out)
{
	SCOPED(formula_builder) builder = { .scope = scope };
	struct formula formula = { .threshold = NO_NODE };

	TRY(parse_metric(&builder, source, source->name ?: "", &formula.value));
	builder.in_threshold = true;
	if (source->threshold && *source->threshold)
		TRY(parse_whole(&builder, source, source->threshold, &formula.threshold));
	formula.has_vendor_part = builder.has_vendor_part;
	TRY(prune(&builder, arena, &formula));
	*out = formula;
	return NULL;
}
