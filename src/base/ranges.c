#include "base/ranges.h"

#include <ctype.h>

/* The first span that ends at or after `number`. */
static size_t first_reaching(const struct ranges *set, uint32_t number)
{
	size_t low = 0, high = set->spans.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (set->spans.items[middle].last < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool ranges_contain(const struct ranges *set, uint32_t number)
{
	size_t index = first_reaching(set, number);

	return index < set->spans.count && set->spans.items[index].first <= number;
}

bool ranges_add(struct ranges *set, uint32_t first, uint32_t last)
{
	if (!vec_reserve(&set->spans, 1))
		return false;

	struct range *spans = set->spans.items;
	size_t from = first_reaching(set, first ? first - 1 : 0), to = from;
	for (; to < set->spans.count && spans[to].first <= (uint64_t)last + 1; to++) {
		first = MIN(first, spans[to].first);
		last = MAX(last, spans[to].last);
	}
	memmove(spans + from + 1, spans + to, (set->spans.count - to) * sizeof(*spans));
	spans[from] = (struct range){ first, last };
	set->spans.count = set->spans.count + 1 - (to - from);
	return true;
}

static const char *skip_space(const char *at)
{
	while (isspace((unsigned char)*at))
		at++;
	return at;
}

static bool scan_number(const char **at, uint64_t *out)
{
	const char *start = skip_space(*at);
	char *end;

	if (!isdigit((unsigned char)*start))
		return false;
	*out = strtoull(start, &end, 10);
	*at = skip_space(end);
	return true;
}

struct error *ranges_parse(struct ranges *set, const char *text, uint32_t highest)
{
	for (const char *at = skip_space(text); *at;) {
		uint64_t first = 0;
		bool valid = scan_number(&at, &first);
		uint64_t last = first;

		if (valid && *at == '-') {
			at++;
			valid = scan_number(&at, &last) && last >= first;
		}
		if (!valid || (*at && *at != ','))
			return error_new(ERROR_USAGE, "'%s' is not a list of numbers such as 0,2-5",
					 text);
		if (last > highest)
			return error_new(ERROR_LIMIT, "'%s' goes past %u, the highest allowed",
					 text, highest);
		TRY_ALLOC(ranges_add(set, (uint32_t)first, (uint32_t)last));
		at += *at == ',';
	}
	return NULL;
}
