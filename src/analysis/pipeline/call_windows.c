#include "analysis/pipeline/call_windows.h"

#include "analysis/pipeline/worker.h"
#include "base/sort.h"
#include "timing/call_pairer.h"

#define CALLER_KEY(task, goroutine) \
	MAP_KEY((uint32_t)((goroutine) ? (task).pid : (task).tid), goroutine)

struct error *call_windows_add(struct call_windows *windows, const struct timed_call *call,
			       enum call_speed speed)
{
	struct call_window window = { .start = call->start,
				      .end = call->start + call->duration,
				      .speed = speed };
	struct caller_windows *caller =
		map_add(&windows->callers, CALLER_KEY(call->task, call->goroutine), NULL);

	TRY_ALLOC(caller);
	if (caller->list.count && window.end <= vec_last(&caller->list).end)
		return NULL;
	TRY_ALLOC(vec_push(&caller->list, window));
	windows->counts[speed]++;
	windows->has_goroutines |= call->goroutine != 0;
	return NULL;
}

void call_windows_release(struct call_windows *windows)
{
	vec_for_each(caller, &windows->callers)
		vec_release(&caller->list);
	map_release(&windows->callers);
	*windows = (struct call_windows){ 0 };
}

static enum call_speed speed_at(const struct call_windows *windows, struct task_id task,
				uint64_t goroutine, uint64_t time)
{
	const struct caller_windows *caller =
		map_find(&windows->callers, CALLER_KEY(task, goroutine));
	size_t begun = caller ? count_up_to(caller->list.items, caller->list.count,
					    sizeof(struct call_window), time)
			      : 0;

	return begun && time < caller->list.items[begun - 1].end
		       ? caller->list.items[begun - 1].speed
		       : SPEED_OF_NO_CALL;
}

enum call_speed wait_call_speed(const struct sample_ctx *ctx, const struct timed_item *timed)
{
	const struct pipeline_worker *worker = ctx->state;
	const struct call_windows *windows = &worker->options->filter.calls;
	struct task_id task = { ctx->sample.pid, ctx->sample.tid };

	/* Time that no sample covers has no known place. A wait cannot cross the end of a call. */
	if (timed && timed->category == TIME_UNSAMPLED)
		return SPEED_OF_NO_CALL;

	enum call_speed speed = speed_at(windows, task, 0, ctx->time);
	if (speed || !windows->has_goroutines || (timed && timed->sample_event == KEY_NONE))
		return speed;

	const struct recorded_event *event =
		timed ? &worker->recording->events.items[timed->sample_event] : ctx->event;
	uint64_t goroutine =
		sample_goroutine(&ctx->tail, event->attr.user_regs, worker->stack.arch);
	return goroutine ? speed_at(windows, task, goroutine, ctx->time) : SPEED_OF_NO_CALL;
}

enum call_speed sample_ctx_call_speed(const struct sample_ctx *ctx)
{
	return wait_call_speed(ctx, ctx->timed);
}
