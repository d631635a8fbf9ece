#include "analysis/export/stack_times.h"

#include "base/sort.h"

/* What is known of each row while the logs are read. */
struct row_state {
	uint32_t newest_sum; /* plus one */
	bool is_timed, is_wakeup;
};

static struct row_state *row_states(const struct stack_set *set)
{
	struct row_state *states = calloc(set->rows.count + 1, sizeof(*states));

	for (size_t i = 0; states && i < set->rows.count; i++)
		states[i] = (struct row_state){
			.is_timed = stack_leaf_kind(set, set->rows.items[i].stack) >= CODE_TIMED,
			.is_wakeup = stack_row_is_wakeup(&set->rows.items[i]),
		};
	return states;
}

static inline uint64_t start_of(const struct timed_sample *sample, struct row_state state)
{
	return sample->time - (state.is_timed ? MIN(sample->period, sample->time) : 0);
}

static struct time_range range_of(const struct stack_set *set, const struct row_state *states)
{
	struct time_range range = { UINT64_MAX, 0 };
	bool has_timed = false;

	for (size_t row = 0; row < set->rows.count; row++)
		has_timed |= states[row].is_timed;
	vec_for_each(log, &set->logs)
		for (struct log_reader in = { .log = log }; log_reader_next(&in);) {
			const struct timed_sample *sample = &in.sample;
			uint32_t row = has_timed ? log->named_tally.items[sample->tally] : KEY_NONE;

			range.first =
				MIN(range.first,
				    row == KEY_NONE ? sample->time : start_of(sample, states[row]));
			range.last = MAX(range.last, sample->time);
		}
	range.first = MIN(range.first, range.last);
	return range;
}

struct error *time_range_find(const struct stack_set *set, struct time_range *out)
{
	AUTO_FREE struct row_state *states = row_states(set);

	TRY_ALLOC(states);
	*out = range_of(set, states);
	return NULL;
}

/* A round number, and wide enough that an even load does not look like a comb. */
static uint64_t slot_width(const struct stack_set *set, uint64_t first, uint64_t last)
{
	enum { SAMPLES_PER_SLOT = 8, FEWEST_SLOTS = 16 };
	static const unsigned steps[] = { 10, 20, 25, 40, 50 };
	uint64_t samples = 0;

	vec_for_each(event, &set->events)
		samples = MAX(samples, event->totals.selected.samples);

	uint64_t slots = MIN(MAX(samples / SAMPLES_PER_SLOT, FEWEST_SLOTS), MAX_SLOTS);
	for (uint64_t scale = 1;; scale *= 10)
		for (size_t i = 0; i < COUNT_OF(steps); i++)
			if (last / (steps[i] * scale) - first / (steps[i] * scale) < slots)
				return steps[i] * scale;
}

/* A log is nearly in time order, so a row's newest sum mostly is the right one. */
static inline bool add_to_slot(struct time_slots *slots, struct row_state *state, uint64_t key,
			       struct weight weight)
{
	if (state->newest_sum && slots->sums.items[state->newest_sum - 1].key == key) {
		weight_add(&slots->sums.items[state->newest_sum - 1].weight, weight);
		return true;
	}
	state->newest_sum = (uint32_t)slots->sums.count + 1;
	return vec_push(&slots->sums, (struct slot_sum){ key, weight });
}

static MUST_USE struct error *sum_log(const struct sample_log *log, struct row_state *states,
				      struct time_slots *slots)
{
	uint64_t slot = 0, slot_start = slots->start;

	for (struct log_reader in = { .log = log }; log_reader_next(&in);) {
		const struct timed_sample *sample = &in.sample;
		uint64_t row = log->named_tally.items[sample->tally], period = sample->period;

		if (row == KEY_NONE)
			continue;

		uint64_t time = start_of(sample, states[row]);
		if (UNLIKELY(time - slot_start >= slots->width)) {
			slot = (time - slots->start) / slots->width;
			slot_start = slots->start + slot * slots->width;
		}
		for (; UNLIKELY(sample->time - slot_start >= slots->width); slot++) {
			slot_start += slots->width;
			TRY_ALLOC(add_to_slot(slots, &states[row], row << SLOT_BITS | slot,
					      (struct weight){ slot_start - time, 0 }));
			period -= slot_start - time;
			time = slot_start;
		}
		TRY_ALLOC(add_to_slot(slots, &states[row], row << SLOT_BITS | slot,
				      (struct weight){ period, !states[row].is_wakeup }));
	}
	return NULL;
}

static void merge_equal_sums(struct time_slots *slots)
{
	struct slot_sum *sums = slots->sums.items;
	size_t kept = 0;

	for (size_t i = 0; i < slots->sums.count; i++)
		if (kept && sums[kept - 1].key == sums[i].key)
			weight_add(&sums[kept - 1].weight, sums[i].weight);
		else
			sums[kept++] = sums[i];
	slots->sums.count = kept;
}

struct error *time_slots_make(const struct stack_set *set, struct time_slots *out)
{
	AUTO_FREE struct row_state *states = row_states(set);

	TRY_ALLOC(states);

	struct time_range range = range_of(set, states);
	uint64_t origin = MIN(set->start, range.first), first = range.first - origin;
	uint64_t width = slot_width(set, first, range.last - origin);
	*out = (struct time_slots){ .start = range.first - first % width, .width = width };
	out->count = (uint32_t)((range.last - out->start) / width) + 1;
	vec_for_each(log, &set->logs)
		TRY(sum_log(log, states, out));
	if (!out->sums.count)
		for (uint64_t row = 0; row < set->rows.count; row++)
			TRY_ALLOC(vec_push(&out->sums,
					   (struct slot_sum){ row << SLOT_BITS,
							      set->rows.items[row].weight }));
	TRY_ALLOC(sort_by_first_word(out->sums.items, out->sums.count, sizeof(struct slot_sum)));
	merge_equal_sums(out);
	return NULL;
}

static MUST_USE struct error *date_log(const struct sample_log *log, const struct row_state *states,
				       struct dated_samples *out)
{
	uint64_t longest = MAX((out->range.last - out->range.first) / MAX_SLOTS, NS_PER_MS);

	for (struct log_reader in = { .log = log }; log_reader_next(&in);) {
		const struct timed_sample *sample = &in.sample;
		uint32_t row = log->named_tally.items[sample->tally];

		if (row == KEY_NONE)
			continue;

		uint64_t time = start_of(sample, states[row]), left = sample->period;
		for (; sample->time - time > longest; time += longest, left -= longest)
			TRY_ALLOC(vec_push(&out->list, (struct dated_sample){ .time = time,
									      .period = longest,
									      .row = row }));
		TRY_ALLOC(vec_push(&out->list, (struct dated_sample){
						       .time = time, .period = left, .row = row }));
	}
	return NULL;
}

struct error *dated_samples_make(const struct stack_set *set, struct dated_samples *out)
{
	enum { BY_PERIOD, BY_ROW, BY_TIME, BY_TASK, PASSES };
	AUTO_FREE struct row_state *states = row_states(set);
	const struct stack_thread *threads = set->threads.items;
	AUTO_FREE uint32_t *tasks = calloc(set->threads.count + 1, sizeof(*tasks));

	TRY_ALLOC(states && tasks);
	*out = (struct dated_samples){ .range = range_of(set, states) };
	for (uint32_t i = 1; i < set->threads.count; i++)
		tasks[i] = memcmp(&threads[i - 1].task, &threads[i].task, sizeof(threads->task))
				   ? i
				   : tasks[i - 1];
	vec_for_each(log, &set->logs)
		TRY(date_log(log, states, out));
	/* The sort is stable. The first two passes settle the order of samples of one moment. */
	for (int pass = 0; pass < PASSES; pass++) {
		vec_for_each(sample, &out->list) {
			sample->task = tasks[set->rows.items[sample->row].thread];
			sample->key = pass == BY_PERIOD ? sample->period
				      : pass == BY_ROW	? sample->row
				      : pass == BY_TIME ? sample->time - out->range.first
							: sample->task;
		}
		TRY_ALLOC(sort_by_first_word(out->list.items, out->list.count,
					     sizeof(*out->list.items)));
	}
	return NULL;
}
