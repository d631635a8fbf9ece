#include "analysis/calls/slow_calls.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"

/* By target: a call is slow if it takes longer. NEVER for a target that is not asked about. */
struct call_limits {
	VEC(uint64_t) of;
};

DEFINE_RELEASE(call_limits, vec, of)

/* By thread and target: when the latest call ends. */
struct call_ends {
	MAP(uint64_t) of;
};

DEFINE_RELEASE(call_ends, map, of)

struct error *slowness_parse(struct slowness *slowness, const char *text, const char **time)
{
	const char *equals = strrchr(text, '='), *limit = equals ? equals + 1 : text;

	slowness->as_written = text;
	slowness->name_length = equals ? (size_t)(equals - text) : 0;
	slowness->is_percentile = *limit == 'p';
	*time = limit;
	if (!slowness->is_percentile)
		return NULL;

	const char *end = text_scan_scaled(limit + 1, PERCENTILE_UNIT, &slowness->limit);
	if (!end || *end || slowness->limit >= UINT64_C(100) * PERCENTILE_UNIT)
		return error_new(ERROR_USAGE, "'%s' is not a percentile below 100, such as p99.9",
				 limit);
	return NULL;
}

static bool is_asked_about(const struct slowness *slowness, const struct call_target *target)
{
	size_t length = slowness->name_length;

	return !length || (strlen(target->name) == length &&
			   !memcmp(target->name, slowness->as_written, length));
}

static RETURNS_ERROR struct error *name_one(struct error *error, const struct timed_calls *calls)
{
	SCOPED(buffer) names = { 0 };

	vec_for_each(target, &calls->targets)
		buffer_printf(&names, names.size ? ", %s" : "%s", target->name);
	return error_explain(error, "Write --slower-than NAME=TIME, with one of: %s",
			     buffer_as_text(&names));
}

static double milliseconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / (double)NS_PER_MS;
}

static void explain_choice(const struct call_target *target, const struct slowness *slowness,
			   uint64_t limit, struct notes *notes)
{
	size_t count = target->durations.count, slow = 0;

	while (slow < count && target->durations.items[count - slow - 1] > limit)
		slow++;
	if (slow)
		notes_add(notes, "%zu of %zu calls of %s took longer than %.6g ms%s", slow, count,
			  target->name, milliseconds(limit),
			  slowness->keeps_others ? "" : ", and only those count");
	else if (count)
		notes_add(notes,
			  "none of the %zu calls of %s took longer than %.6g ms\n"
			  "The longest took %.6g ms. 'tacho report --calls' shows their times.",
			  count, target->name, milliseconds(limit),
			  milliseconds(vec_last(&target->durations)));
	else
		notes_add(notes, "no call of %s was timed", target->name);
}

static MUST_USE struct error *find_limits(const struct timed_calls *calls,
					  const struct slowness *slowness, struct notes *notes,
					  struct call_limits *out)
{
	size_t asked = 0;

	vec_for_each(target, &calls->targets)
		asked += is_asked_about(slowness, target);
	if (!asked)
		return name_one(error_new(ERROR_NOT_FOUND, "no calls of '%.*s' were recorded",
					  (int)slowness->name_length, slowness->as_written),
				calls);
	if (asked > 1 && slowness->keeps_others)
		return name_one(error_new(ERROR_USAGE, "only calls of one kind can be compared"),
				calls);
	vec_for_each(target, &calls->targets) {
		uint64_t limit = !is_asked_about(slowness, target) ? NEVER
				 : slowness->is_percentile
					 ? call_target_percentile(target, slowness->limit)
					 : slowness->limit;

		TRY_ALLOC(vec_push(&out->of, limit));
		if (limit != NEVER)
			explain_choice(target, slowness, limit, notes);
	}
	return NULL;
}

static bool is_slow(const void *context, const struct timed_call *call)
{
	const struct call_limits *limits = context;

	assert(call->target < limits->of.count);
	return call->duration > limits->of.items[call->target];
}

struct error *slow_calls_keep(struct timed_calls *calls, const struct slowness *slowness,
			      struct notes *notes)
{
	SCOPED(call_limits) limits = { 0 };

	TRY(find_limits(calls, slowness, notes, &limits));
	return timed_calls_narrow(calls, is_slow, &limits);
}

static MUST_USE struct error *add_windows(const struct timed_calls *calls,
					  const struct call_limits *limits, struct filter *filter,
					  struct notes *notes)
{
	uint64_t moved = 0;

	vec_for_each(call, &calls->list) {
		bool slow = is_slow(limits, call);

		if (!slow &&
		    (!filter->slowness.keeps_others || limits->of.items[call->target] == NEVER))
			continue;
		if (call->has_moved && !call->goroutine)
			moved++;
		else
			TRY(call_windows_add(&filter->calls, call,
					     slow ? SPEED_SLOW : SPEED_OTHER));
	}
	if (moved)
		notes_add(notes,
			  "calls that ended on another thread (%" PRIu64 ") are left out\n"
			  "Which samples belong to a coroutine is not known.",
			  moved);
	if (filter->calls.has_goroutines)
		notes_add(notes, "only what the calls' own goroutines did on a thread is shown\n"
				 "A parked goroutine has no samples or waits.");
	return NULL;
}

/* Only on another stack can a call begin inside another and outlast it. */
static MUST_USE struct error *explain_coroutines(const struct timed_calls *calls,
						 struct notes *notes)
{
	SCOPED(call_ends) ends = { 0 };

	vec_for_each(call, &calls->list) {
		if (call->goroutine || call->has_moved)
			continue;

		uint64_t *end =
			map_add(&ends.of, MAP_KEY((uint32_t)call->task.tid, call->target), NULL);
		TRY_ALLOC(end);
		if (call->start < *end && *end < call->start + call->duration) {
			notes_add(
				notes,
				"calls of %s take turns on one thread, as coroutines do\n"
				"A slow call also gets the samples and waits of those that ran meanwhile.",
				calls->targets.items[call->target].name);
			break;
		}
		*end = MAX(*end, call->start + call->duration);
	}
	return NULL;
}

struct error *slow_calls_select(const struct pipeline *pipeline, struct filter *filter,
				struct notes *notes)
{
	SCOPED(timed_calls) calls = { 0 };
	SCOPED(call_limits) limits = { 0 };

	call_windows_release(&filter->calls);
	TRY(timed_calls_read(pipeline, "--slower-than", &calls));
	TRY(find_limits(&calls, &filter->slowness, notes, &limits));
	TRY(add_windows(&calls, &limits, filter, notes));
	TRY(explain_coroutines(&calls, notes));
	if (!filter->slowness.keeps_others)
		TRY(timed_calls_narrow(&calls, is_slow, &limits));
	vec_for_each(target, &calls.targets)
		if (is_asked_about(&filter->slowness, target))
			timed_calls_explain(&calls, target, notes);
	return NULL;
}
