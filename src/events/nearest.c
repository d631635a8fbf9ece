#include "events/nearest.h"

#include "base/buffer.h"
#include "base/text.h"

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	enum { SHORTEST_PART = 4, FARTHEST = 8 };
	struct suggestion alone = { .typed = nearest->typed };
	size_t length = strlen(nearest->typed);

	suggestion_offer(&alone, candidate);
	/* A name that only contains the typed one ranks behind all likely typing mistakes. */
	if (!alone.best && length >= SHORTEST_PART && strcasestr(candidate, nearest->typed))
		alone.distance = FARTHEST + (unsigned)(strlen(candidate) - length);
	else if (!alone.best)
		return;

	for (size_t i = 0; i < NEAREST_COUNT; i++) {
		if (nearest->best[i].name && text_equal(nearest->best[i].name, candidate))
			return;
		if (nearest->best[i].name && nearest->best[i].distance <= alone.distance)
			continue;
		memmove(&nearest->best[i] + 1, &nearest->best[i],
			(NEAREST_COUNT - i - 1) * sizeof(nearest->best[0]));
		nearest->best[i].name = candidate;
		nearest->best[i].distance = alone.distance;
		return;
	}
}

struct error *nearest_explain(const struct nearest *nearest, struct error *error)
{
	SCOPED(buffer) names = { 0 };

	for (size_t i = 0; i < NEAREST_COUNT && nearest->best[i].name; i++) {
		bool last = i + 1 == NEAREST_COUNT || !nearest->best[i + 1].name;

		if (i)
			buffer_text(&names, last ? " or " : ", ");
		buffer_printf(&names, "'%s'", nearest->best[i].name);
	}
	return names.size ? error_explain(error, "Did you mean %s?", buffer_as_text(&names))
			  : error;
}
