#include "stream/order.h"

#include "base/pages.h"
#include "base/sort.h"

void order_exchange(struct record_refs *a, struct record_refs *b)
{
	struct record_refs former = *a;

	*a = *b;
	*b = former;
}

static const struct record_ref *end_of_run(const struct record_ref *at,
					   const struct record_ref *end)
{
	if (at == end)
		return end;
	for (at++; at < end && at->time >= at[-1].time;)
		at++;
	return at;
}

static struct record_ref *merge(const struct record_ref *left, const struct record_ref *middle,
				const struct record_ref *end, struct record_ref *out)
{
	const struct record_ref *right = middle;

	while (left < middle && right < end) {
		bool from_right = right->time < left->time;

		*out++ = *(from_right ? right : left);
		right += from_right;
		left += !from_right;
	}
	out = mempcpy(out, left, (size_t)(middle - left) * sizeof(*out));
	return mempcpy(out, right, (size_t)(end - right) * sizeof(*out));
}

bool order_by_time(struct record_refs *refs, struct record_refs *spare)
{
	while (refs->list.count) {
		const struct record_ref *at = refs->list.items, *end = at + refs->list.count;

		if (end_of_run(at, end) == end)
			break;
		spare->list.count = 0;
		if (!vec_reserve(&spare->list, refs->list.count))
			return false;
		for (struct record_ref *out = spare->list.items; at < end;) {
			const struct record_ref *middle = end_of_run(at, end),
						*stop = end_of_run(middle, end);

			out = merge(at, middle, stop, out);
			at = stop;
		}
		spare->list.count = refs->list.count;
		order_exchange(refs, spare);
	}
	return true;
}

bool order_take_until(struct record_refs *held, uint64_t time, struct record_refs *out)
{
	size_t taken = 0;

	/* Most are taken, so they stay where they are and the rest move. */
	order_exchange(held, out);
	held->list.count = 0;
	while (taken < out->list.count && out->list.items[taken].time <= time)
		taken++;
	for (size_t i = taken; i < out->list.count; i++) {
		const struct record_ref *ref = &out->list.items[i];

		if (LIKELY(ref->time <= time))
			out->list.items[taken++] = *ref;
		else if (!vec_push(&held->list, *ref))
			return false;
	}
	out->list.count = taken;
	return true;
}

bool order_cut_at(struct record_refs *held, uint64_t time, struct record_refs *out)
{
	const size_t size = sizeof(struct record_ref);
	size_t taken = count_up_to(held->list.items, held->list.count, size, time),
	       rest = held->list.count - taken;

	order_exchange(held, out);
	held->list.count = 0;
	if (!rest)
		return true;
	if (!vec_reserve(&held->list, rest))
		return false;
	pages_prepare(held->list.items, rest * size);
	memcpy(held->list.items, out->list.items + taken, rest * size);
	held->list.count = rest;
	out->list.count = taken;
	return true;
}
