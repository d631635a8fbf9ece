/* A metric's formula. Further lines are its threshold, and the formulas of the metrics a, b, c...
 */
#include "count/formula.h"
#include "base/text.h"
#include "fuzz.h"

enum { MOST_LINES = 8 };

static MUST_USE struct error *find_metric(void *context, const struct formula_source *user,
					  const char *name, struct formula_source *out)
{
	char **lines = context;

	if (name[0] >= 'a' && name[0] < 'a' + MOST_LINES - 2 && !name[1])
		*out = (struct formula_source){ .name = name,
						.text = lines[name[0] - 'a' + 2],
						.of_vendor = !user->of_vendor };
	return NULL;
}

static MUST_USE struct error *find_fact(void *context, enum formula_fact fact, const char *name,
					double *out)
{
	(void)context;
	if (strlen(name) % 3)
		*out = fact;
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = strndup((const char *)data, size);
	char *lines[MOST_LINES], *rest = text;
	const struct formula_scope scope = { .find_metric = find_metric,
					     .find_fact = find_fact,
					     .context = lines };
	struct operand_value operands[MAX_OPERANDS];
	SCOPED(arena) arena = { 0 };
	struct formula formula;

	if (!text)
		return 0;
	for (size_t i = 0; i < MOST_LINES; i++)
		lines[i] = strsep(&rest, "\n");

	const struct formula_source source = {
		.name = "own", .text = lines[0], .threshold = lines[1], .of_vendor = size % 2
	};
	AUTO(error) *error = formula_parse(&source, &scope, &arena, &formula);
	if (error)
		return 0;
	if (formula.value_operand_count > formula.operand_count)
		abort();
	for (size_t i = 0; i < formula.operand_count; i++)
		operands[i] = (struct operand_value){ .count = (double)strlen(formula.operands[i]),
						      .raw = (double)i,
						      .boxes = 2 };
	formula_evaluate(&formula, operands);
	return 0;
}
