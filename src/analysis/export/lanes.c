#include "analysis/export/lanes.h"

#include "analysis/export/lane_calls.h"
#include "analysis/export/lane_states.h"
#include "base/sort.h"
#include "timing/thread_log.h"

struct lane_row {
	struct id_holders holders;
	bool is_wait, is_wakeup, is_estimate;
	enum lane_state state; /* of a wait */
};

struct lane_maker {
	const struct stack_set *set;
	struct pipeline *pipeline;
	bool wants_command_lines;
	struct lanes *out;
	struct lane_row *rows; /* beside the set's */
	struct lane_intervals *waits; /* beside the threads' lanes */
	size_t thread_count;
	uint64_t sample_length; /* 0 if a sample's period is its time */
	struct lane_intervals estimates, spare;
};

static void lane_maker_release(struct lane_maker *maker)
{
	for (size_t i = 0; maker->waits && i < maker->thread_count; i++)
		lane_intervals_release(&maker->waits[i]);
	free(maker->waits);
	free(maker->rows);
	lane_intervals_release(&maker->estimates);
	lane_intervals_release(&maker->spare);
}

static int compare_lanes(const void *left, const void *right)
{
	const struct lane *a = left, *b = right;

	return COMPARE(a->task.tid, b->task.tid)
		       ?: COMPARE(a->born, b->born) ?: COMPARE(a->end, b->end);
}

static MUST_USE struct error *need_lane(struct lane_maker *maker, struct task_id task,
					bool is_shown)
{
	bool is_new;

	TRY_ALLOC(map_add(&maker->out->holders, MAP_KEY((uint32_t)task.tid), &is_new));
	if (is_new)
		TRY_ALLOC(vec_push(
			&maker->out->list,
			(struct lane){ .end = UINT64_MAX, .task = task, .is_shown = is_shown }));
	return NULL;
}

/* Every thread with a sample gets a lane, and so does every process's first. */
static MUST_USE struct error *complete_list(struct lane_maker *maker)
{
	struct lanes *lanes = maker->out;

	vec_for_each(lane, &lanes->list)
		TRY_ALLOC(map_add(&maker->out->holders, MAP_KEY((uint32_t)lane->task.tid), NULL));
	vec_for_each(thread, &maker->set->threads)
		TRY(need_lane(maker, thread->task, thread->task.tid > 0));
	for (size_t i = 0; i < lanes->list.count; i++) {
		int32_t pid = lanes->list.items[i].task.pid;

		TRY(need_lane(maker, (struct task_id){ pid, pid }, false));
	}
	vec_sort(&lanes->list, compare_lanes);
	vec_for_each(lane, &lanes->list) {
		struct id_holders *holders =
			map_find(&maker->out->holders, MAP_KEY((uint32_t)lane->task.tid));

		lane->reuses_id = holders->count++;
		if (!lane->reuses_id)
			holders->first = (uint32_t)(lane - lanes->list.items);
	}
	return NULL;
}

static inline uint32_t holder_at(const struct lanes *lanes, struct id_holders holders,
				 uint64_t time)
{
	return holders.first + (uint32_t)count_up_to(&lanes->list.items[holders.first + 1],
						     holders.count - 1, sizeof(struct lane), time);
}

uint32_t lanes_find(const struct lanes *lanes, int32_t tid, uint64_t time)
{
	const struct id_holders *holders = map_find(&lanes->holders, MAP_KEY((uint32_t)tid));

	return holders ? holder_at(lanes, *holders, time) : KEY_NONE;
}

/* The first clock, or else the first event that was sampled so many times a second; or KEY_NONE. */
static uint32_t choose_estimator(struct lane_maker *maker)
{
	const struct stack_set *set = maker->set;

	for (int clocks = 1; clocks >= 0; clocks--)
		vec_for_each(event, &set->events) {
			struct weight all = event->totals.all;

			if (clocks ? !event->is_time : !event->frequency)
				continue;
			if (!clocks)
				maker->sample_length = MAX(NS_PER_SECOND / event->frequency, 1);
			maker->out->estimate_period =
				maker->sample_length ?: event->grain ?: all.period / all.samples;
			return (uint32_t)(event - set->events.items);
		}
	return KEY_NONE;
}

static MUST_USE struct error *study_rows(struct lane_maker *maker)
{
	const struct stack_set *set = maker->set;
	uint32_t estimator = choose_estimator(maker);

	TRY_ALLOC(maker->rows = calloc(set->rows.count + 1, sizeof(*maker->rows)));
	vec_for_each(row, &set->rows) {
		enum code_kind kind = stack_leaf_kind(set, row->stack);
		uint32_t tid = (uint32_t)set->threads.items[row->thread].task.tid;
		bool is_wait = kind >= CODE_TIMED;

		maker->rows[row - set->rows.items] = (struct lane_row){
			.holders = *map_find(&maker->out->holders, MAP_KEY(tid)),
			.is_wait = is_wait,
			.is_wakeup = stack_row_is_wakeup(row),
			.is_estimate = row->event == estimator,
			.state = is_wait && time_is_sleep(CATEGORY_OF(kind)) ? LANE_BLOCKED
									     : LANE_RUNNABLE,
		};
	}
	return NULL;
}

/* Counts each lane's samples, and takes its waits. */
static MUST_USE struct error *count_log(struct lane_maker *maker, const struct sample_log *log)
{
	for (struct log_reader in = { .log = log }; log_reader_next(&in);) {
		uint32_t number = log->named_tally.items[in.sample.tally];
		uint64_t time = in.sample.time;

		if (number == KEY_NONE || maker->rows[number].is_wakeup)
			continue;

		const struct lane_row *row = &maker->rows[number];
		if (!row->is_wait) {
			maker->out->list.items[holder_at(maker->out, row->holders, time)]
				.sample_count++;
			maker->out->sample_count++;
			continue;
		}

		struct lane_interval wait = { .start = time - MIN(in.sample.period, time),
					      .end = time,
					      .row = number,
					      .waker = KEY_NONE,
					      .waker_row = KEY_NONE,
					      .state = row->state };
		TRY_ALLOC(vec_push(
			&maker->waits[holder_at(maker->out, row->holders, wait.start)].list, wait));
	}
	return NULL;
}

static void deal_log(const struct lane_maker *maker, const struct sample_log *log)
{
	for (struct log_reader in = { .log = log }; log_reader_next(&in);) {
		uint32_t row = log->named_tally.items[in.sample.tally];

		if (row == KEY_NONE || maker->rows[row].is_wait || maker->rows[row].is_wakeup)
			continue;

		struct lane *lane = &maker->out->list.items[holder_at(
			maker->out, maker->rows[row].holders, in.sample.time)];
		lane->samples[lane->sample_count++] = (struct lane_sample){
			.time = in.sample.time, .period = in.sample.period, .row = row
		};
	}
}

static MUST_USE struct error *deal_samples(struct lane_maker *maker)
{
	struct lanes *lanes = maker->out;

	maker->thread_count = lanes->list.count;
	TRY_ALLOC(maker->waits = calloc(lanes->list.count + 1, sizeof(*maker->waits)));
	vec_for_each(log, &maker->set->logs)
		TRY(count_log(maker, log));
	TRY_ALLOC(lanes->samples =
			  reallocarray(NULL, lanes->sample_count + 1, sizeof(*lanes->samples)));

	struct lane_sample *next = lanes->samples;
	vec_for_each(lane, &lanes->list) {
		lane->samples = next;
		next += lane->sample_count;
		lane->sample_count = 0;
	}
	vec_for_each(log, &maker->set->logs)
		deal_log(maker, log);
	return NULL;
}

static int compare_simultaneous(const void *left, const void *right)
{
	const struct lane_sample *a = left, *b = right;

	return COMPARE(a->row, b->row) ?: COMPARE(a->period, b->period);
}

/* Into an order that does not depend on which worker took which sample. */
static MUST_USE struct error *sort_lane(void *context, size_t number, unsigned worker)
{
	const struct lane_maker *maker = context;
	const struct lane *lane = &maker->out->list.items[number];
	const struct lane_intervals *waits = &maker->waits[number];
	struct lane_sample *samples = lane->samples;

	(void)worker;
	TRY_ALLOC(sort_by_first_word(samples, lane->sample_count, sizeof(*samples)) &&
		  sort_by_first_word(waits->list.items, waits->list.count,
				     sizeof(*waits->list.items)));
	for (size_t first = 0, end; first < lane->sample_count; first = end) {
		for (end = first + 1;
		     end < lane->sample_count && samples[end].time == samples[first].time;)
			end++;
		if (end - first > 1)
			qsort(&samples[first], end - first, sizeof(*samples), compare_simultaneous);
	}
	return NULL;
}

static struct lane_interval *wait_ending(const struct lane_maker *maker, int32_t tid, uint64_t time)
{
	uint32_t lane = lanes_find(maker->out, tid, time - 1);
	const struct lane_intervals *waits = lane == KEY_NONE ? NULL : &maker->waits[lane];
	size_t begun = waits ? count_up_to(waits->list.items, waits->list.count,
					   sizeof(*waits->list.items), time - 1)
			     : 0;

	return begun && waits->list.items[begun - 1].end == time ? &waits->list.items[begun - 1]
								 : NULL;
}

static void add_waker_stacks(const struct lane_maker *maker, const struct sample_log *log)
{
	const struct stack_set *set = maker->set;

	for (struct log_reader in = { .log = log }; log_reader_next(&in);) {
		uint32_t row = log->named_tally.items[in.sample.tally];

		if (in.sample.period || row == KEY_NONE || !maker->rows[row].is_wakeup)
			continue;

		int32_t woken = set->threads.items[set->rows.items[row].thread].task.tid;
		struct lane_interval *wait = wait_ending(maker, woken, in.sample.time);
		if (wait)
			wait->waker_row = row;
	}
}

static void add_waker(const struct lane_maker *maker, const struct logged_wakeup *wakeup)
{
	struct lane_interval *wait = wait_ending(maker, wakeup->woken, wakeup->time);

	if (!wait)
		return;
	wait->waker_kind = wakeup->kind;
	if (wakeup->waker > 0)
		wait->waker = lanes_find(maker->out, wakeup->waker, wakeup->time);
}

/* A timer is never quite punctual, so a gap of less than half a period is none. */
static MUST_USE struct error *estimate(struct lane_maker *maker, const struct lane *lane)
{
	const struct lane_interval *known = lane->intervals.list.items;
	struct lane_intervals *out = &maker->estimates;
	size_t passed = 0, count = lane->intervals.list.count;

	out->list.count = 0;
	for (size_t i = 0; i < lane->sample_count; i++) {
		const struct lane_sample *sample = &lane->samples[i];
		uint64_t time = sample->time, length = maker->sample_length ?: sample->period;
		uint64_t start = MAX(time - MIN(length, time), lane->born);

		while (passed < count && known[passed].end < time)
			passed++;
		if ((passed < count && known[passed].start <= time) ||
		    !maker->rows[sample->row].is_estimate)
			continue;
		if (out->list.count && start <= vec_last(&out->list).end + length / 2)
			vec_last(&out->list).end = time;
		else if (start < time)
			TRY_ALLOC(vec_push(&out->list,
					   (struct lane_interval){ .start = start,
								   .end = time,
								   .row = KEY_NONE,
								   .waker = KEY_NONE,
								   .state = LANE_SAMPLED }));
	}
	return NULL;
}

/* Appends what of the interval lies before `until`, and after those that are there. */
static bool append_part(struct lane_intervals *out, struct lane_interval interval, uint64_t until)
{
	if (out->list.count)
		interval.start = MAX(interval.start, vec_last(&out->list).end);
	interval.end = MIN(interval.end, until);
	return interval.start >= interval.end || vec_push(&out->list, interval);
}

/* The lane gets `upper`, and of `lower` what that leaves open. Either may be its own. */
static MUST_USE struct error *overlay(struct lane_maker *maker, struct lane *lane,
				      const struct lane_intervals *upper,
				      const struct lane_intervals *lower)
{
	struct lane_intervals *both = &maker->spare, *own = &lane->intervals;
	size_t next = 0;

	both->list.count = 0;
	for (size_t i = 0; i <= upper->list.count; i++) {
		uint64_t until = i < upper->list.count ? upper->list.items[i].start : UINT64_MAX;

		for (; next < lower->list.count && lower->list.items[next].start < until; next++) {
			TRY_ALLOC(append_part(both, lower->list.items[next], until));
			if (lower->list.items[next].end > until)
				break;
		}
		if (i < upper->list.count)
			TRY_ALLOC(append_part(both, upper->list.items[i], UINT64_MAX));
	}
	own->list.count = 0;
	TRY_ALLOC(vec_reserve(&own->list, both->list.count));
	vec_for_each(interval, &both->list)
		own->list.items[own->list.count++] = *interval;
	return NULL;
}

static void clip(struct lane *lane, struct time_range range, const struct filter *filter)
{
	size_t kept = 0;

	vec_for_each(interval, &lane->intervals.list) {
		interval->start = MAX(interval->start, range.first);
		interval->end = MIN(interval->end, range.last);
		if (interval->start < interval->end &&
		    filter_overlap(filter, interval->start, &interval->end))
			lane->intervals.list.items[kept++] = *interval;
	}
	lane->intervals.list.count = kept;
	lane->start = MAX(lane->born, range.first);
	lane->end = MIN(lane->end, range.last);
	if (kept)
		lane->start = MIN(lane->start, lane->intervals.list.items->start);
	/* An exiting thread runs on for a little, after its record. */
	if (kept)
		lane->end = MAX(lane->end, vec_last(&lane->intervals.list).end);
	if (lane->sample_count) {
		lane->start = MIN(lane->start, lane->samples[0].time);
		lane->end = MAX(lane->end, lane->samples[lane->sample_count - 1].time);
	}
	lane->is_shown &= lane->start <= lane->end;
	lane->start = MIN(lane->start, range.last);
	lane->end = MAX(lane->end, lane->start);
}

struct error *lanes_add_text(struct lanes *lanes, const char *text, uint32_t *out)
{
	SCOPED(buffer) printable = { 0 };

	buffer_printable_text(&printable, text);
	text = buffer_as_text(&printable);
	*out = textset_add(&lanes->texts, text, printable.size);
	TRY_ALLOC(!printable.failed && *out != KEY_NONE);
	return NULL;
}

static MUST_USE struct error *name_lane(struct lane_maker *maker, struct lane *lane)
{
	const struct filter *filter = &pipeline_options(maker->pipeline)->filter;
	struct task_id task = lane->task;
	struct thread_snapshot snapshot;

	map_history_at(pipeline_maps(maker->pipeline), task, lane->end, &snapshot);

	struct comm_text name = snapshot_comm(&snapshot);
	const char *command_line =
		maker->wants_command_lines && task.pid == task.tid
			? pipeline_command_line(maker->pipeline, task.pid, lane->end)
			: NULL;
	TRY(lanes_add_text(maker->out, name.text, &lane->name));
	TRY(lanes_add_text(maker->out, command_line ?: "", &lane->command_line));
	lane->leader = lanes_find(maker->out, task.pid, lane->born);
	if (!lane->sample_count && !maker->waits[lane - maker->out->list.items].list.count)
		lane->is_shown &= filter_takes_number(&filter->pids, (uint32_t)task.pid) &&
				  filter_takes_number(&filter->tids, (uint32_t)task.tid) &&
				  filter_takes_name(&filter->comms, name.text);
	return NULL;
}

static MUST_USE struct error *finish_lane(struct lane_maker *maker, struct lane *lane)
{
	struct lanes *lanes = maker->out;
	struct lane_intervals *waits = &maker->waits[lane - lanes->list.items];

	if (waits->list.count) {
		lanes->basis = BASIS_WAITS;
		TRY(overlay(maker, lane, waits, &lane->intervals));
	}
	TRY(estimate(maker, lane));
	if (maker->estimates.list.count)
		TRY(overlay(maker, lane, &lane->intervals, &maker->estimates));
	/* The record of an end may be lost, but an id has one holder at a time. */
	if (lane < &vec_last(&lanes->list) && lane[1].reuses_id)
		lane->end = MIN(lane->end, lane[1].born - 1);
	clip(lane, lanes->range, &pipeline_options(maker->pipeline)->filter);
	TRY(name_lane(maker, lane));
	if (!lane->is_shown)
		lane_intervals_release(&lane->intervals);
	lane_intervals_release(waits);
	return NULL;
}

/* The first sample stands for the time before it. */
static void fit_range(struct lanes *lanes, const struct filter *filter)
{
	struct time_range *range = &lanes->range, taken = { UINT64_MAX, 0 };

	if (lanes->basis == BASIS_SAMPLES)
		range->first -= MIN(lanes->estimate_period, range->first);
	vec_for_each(span, &filter->times)
		taken = (struct time_range){ MIN(taken.first, span->first),
					     MAX(taken.last, span->last) };
	if (filter->times.count)
		*range = (struct time_range){ MAX(range->first, taken.first),
					      MIN(range->last, taken.last) };
	range->first = MIN(range->first, range->last);
}

struct error *lanes_make(const struct stack_set *set, struct pipeline *pipeline,
			 bool wants_command_lines, struct notes *notes, struct lanes *out)
{
	const struct recording *recording = pipeline_recording(pipeline);
	struct pool *pool = pipeline_pool(pipeline);
	SCOPED(lane_maker) maker = { .set = set,
				     .pipeline = pipeline,
				     .wants_command_lines = wants_command_lines,
				     .out = out };

	if (!recording_samples_have(recording, SAMPLE_TIME) ||
	    !recording_samples_have(recording, SAMPLE_TID))
		return NULL;
	TRY(time_range_find(set, &out->range));
	TRY(lane_states_follow(pipeline, out));
	TRY(complete_list(&maker));
	TRY(study_rows(&maker));
	TRY(deal_samples(&maker));
	TRY(pool_run(pool, out->list.count, sort_lane, &maker));
	for (unsigned worker = 0; worker < pool_workers(pool); worker++)
		vec_for_each(wakeup, &pipeline_wakeups(pipeline, worker)->list)
			add_waker(&maker, wakeup);
	vec_for_each(log, &set->logs)
		add_waker_stacks(&maker, log);
	out->basis = pipeline_thread_log(pipeline)->has_switches ? BASIS_SWITCHES
		     : out->estimate_period			 ? BASIS_SAMPLES
								 : BASIS_LIVES;
	fit_range(out, &pipeline_options(pipeline)->filter);
	vec_for_each(lane, &out->list)
		TRY(finish_lane(&maker, lane));
	return lane_calls_add(pipeline, notes, out);
}

void lanes_release(struct lanes *lanes)
{
	vec_for_each(lane, &lanes->list)
		lane_intervals_release(&lane->intervals);
	vec_release(&lanes->list);
	map_release(&lanes->holders);
	free(lanes->samples);
	textset_release(&lanes->texts);
}
