#include "analysis/export/lane_calls.h"

#include "analysis/calls/timed_calls.h"

enum { MOST_CALL_DEPTH = 32 };

struct call_placer {
	struct lanes *lanes;
	struct timed_calls calls;
	VEC(uint32_t) names; /* by target */
	MAP(uint32_t) lane_of; /* by a thread's lane and a depth */
	size_t left_out;
};

static void call_placer_release(struct call_placer *placer)
{
	timed_calls_release(&placer->calls);
	vec_release(&placer->names);
	map_release(&placer->lane_of);
}

static MUST_USE struct error *add_lane(struct lanes *lanes, uint32_t thread, unsigned depth,
				       uint64_t start)
{
	const struct lane *owner = &lanes->list.items[thread];
	struct lane lane = { .start = start,
			     .end = start,
			     .task = owner->task,
			     .leader = owner->leader,
			     .name = owner->name,
			     .command_line = owner->command_line,
			     .is_shown = true,
			     .call_depth = depth,
			     .caller = thread };

	TRY_ALLOC(vec_push(&lanes->list, lane));
	lanes->range.first = MIN(lanes->range.first, start);
	return NULL;
}

/* Calls come by their start, so one that lies within another gets the next lane. */
static MUST_USE struct error *place_call(struct call_placer *placer, const struct timed_call *call)
{
	struct lanes *lanes = placer->lanes;
	uint32_t thread = lanes_find(lanes, call->task.tid, call->start);

	if (thread == KEY_NONE || !lanes->list.items[thread].is_shown)
		return NULL;
	for (unsigned depth = 1; depth <= MOST_CALL_DEPTH; depth++) {
		const uint32_t *number = map_find_or_put(&placer->lane_of, MAP_KEY(thread, depth),
							 (uint32_t)lanes->list.count);

		TRY_ALLOC(number);
		if (*number == lanes->list.count)
			TRY(add_lane(lanes, thread, depth, call->start));

		struct lane *lane = &lanes->list.items[*number];
		if (lane->end > call->start)
			continue;
		lane->end = call->start + MAX(call->duration, 1);
		TRY_ALLOC(vec_push(
			&lane->intervals.list,
			(struct lane_interval){ .start = call->start,
						.end = lane->end,
						.target = placer->names.items[call->target],
						.waker = KEY_NONE,
						.state = LANE_CALLING }));
		return NULL;
	}
	placer->left_out++;
	return NULL;
}

struct error *lane_calls_add(const struct pipeline *pipeline, struct notes *notes,
			     struct lanes *lanes)
{
	const struct recording *recording = pipeline_recording(pipeline);
	SCOPED(call_placer) placer = { .lanes = lanes };

	if (!recording_times_calls(recording))
		return NULL;
	if (!recording->modified.tv_sec) {
		notes_add(notes, "the timed calls are left out, since a pipe cannot be read twice\n"
				 "Save the recording in a file first.");
		return NULL;
	}
	TRY(timed_calls_read(pipeline, "a lane of calls", &placer.calls));
	vec_for_each(target, &placer.calls.targets) {
		uint32_t name;

		TRY(lanes_add_text(lanes, target->name, &name));
		TRY_ALLOC(vec_push(&placer.names, name));
		timed_calls_explain(&placer.calls, target, notes);
	}
	vec_for_each(call, &placer.calls.list)
		TRY(place_call(&placer, call));
	if (placer.left_out)
		notes_add(
			notes,
			"the lanes leave out %zu of the timed calls, which began while their thread had %d open\n"
			"'tacho report --calls' counts them all.",
			placer.left_out, MOST_CALL_DEPTH);
	return NULL;
}
