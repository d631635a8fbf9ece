#include "analysis/pipeline/worker.h"

#include "analysis/pipeline/interpreter_frames.h"
#include "analysis/pipeline/off_cpu.h"
#include "analysis/pipeline/stack_cuts.h"
#include "object/common/demangle.h"
#include "resolve/symbolize.h"

void worker_forget_snapshots(struct pipeline_worker *worker)
{
	for (size_t i = 0; i < CACHED_SNAPSHOTS; i++)
		worker->snapshots[i].snapshot.until = 0;
}

void worker_release(struct pipeline_worker *worker)
{
	stack_release(&worker->stack);
	stack_release(&worker->waker_stack);
	vec_release(&worker->wakeups.list);
	map_release(&worker->kernel_roles);
	map_release(&worker->location_selected);
	map_release(&worker->stack_cuts);
}

static void find_snapshot(const struct pipeline_worker *worker, struct task_id task, uint64_t time,
			  struct cached_snapshot *out)
{
	const struct filter *filter = &worker->options->filter;

	map_history_at(worker->maps, task, time, &out->snapshot);
	if (worker->options->guest_code)
		out->snapshot.guest_kernel = out->snapshot.user;
	out->selected = filter_takes_number(&filter->pids, (uint32_t)task.pid) &&
			filter_takes_number(&filter->tids, (uint32_t)task.tid);
	if (out->selected && filter->comms.texts.count)
		out->selected =
			filter_takes_name(&filter->comms, snapshot_comm(&out->snapshot).text);
}

static inline void set_snapshot(struct pipeline_worker *worker, struct sample_ctx *ctx)
{
	struct task_id task = { ctx->sample.pid, ctx->sample.tid };
	struct cached_snapshot *cached = &worker->snapshots[(uint32_t)task.tid % CACHED_SNAPSHOTS];

	if (UNLIKELY(!snapshot_covers(&cached->snapshot, task, ctx->time)))
		find_snapshot(worker, task, ctx->time, cached);
	ctx->snapshot = &cached->snapshot;
	ctx->selected = cached->selected;
}

/* As the file has it: that of the instruction, or of its function's start. */
static bool takes_link_address(const struct filter *filter, struct dso_offset location)
{
	struct symbol symbol;

	if (filter_takes_address(filter, dso_link_address(location.dso, location.offset)))
		return true;
	if (filter->address_range || !dso_symbol(location.dso, location.offset, &symbol))
		return false;
	return filter_takes_address(filter, dso_link_address(location.dso, symbol.start));
}

/* `by_address`: --symbols has the address at which it ran. */
static bool takes_location(const struct pipeline_options *options, struct dso_offset location,
			   bool by_address)
{
	const struct filter *filter = &options->filter;
	struct symbol symbol;

	if (!location.dso)
		return (by_address || !filter_needs_symbols(filter)) &&
		       filter_takes_name(&filter->dsos, "[unknown]");
	if (!filter_takes_name(&filter->dsos, dso_short_name(location.dso)) &&
	    !filter_takes_name(&filter->dsos, dso_path(location.dso)))
		return false;
	if (!filter_needs_symbols(filter))
		return true;
	by_address |= filter->addresses.count && takes_link_address(filter, location);
	if (!dso_symbol(location.dso, location.offset, &symbol))
		return by_address && !filter->only_named && !filter->part_of_symbol;

	AUTO_FREE char *readable =
		filter->part_of_symbol && !options->no_demangle ? demangle(symbol.name) : NULL;
	if (filter->part_of_symbol && !strstr(readable ?: symbol.name, filter->part_of_symbol))
		return false;
	return by_address || symbol_is_called(&symbol, filter_lists_name, &filter->symbols);
}

static MUST_USE struct error *filter_by_location(struct pipeline_worker *worker,
						 struct sample_ctx *ctx)
{
	uint64_t ip = ctx->sample.ip;
	struct dso_offset location =
		dso_offset_in(addr_space_find(snapshot_space(ctx->snapshot, ctx->sample.mode), ip),
			      ip, ctx->time);
	bool by_address = filter_takes_address(&worker->options->filter, ip);
	uint64_t key[] = { (uintptr_t)location.dso, location.offset, by_address };
	const bool *selected =
		map_find_or_put(&worker->location_selected, key,
				takes_location(worker->options, location, by_address));

	TRY_ALLOC(selected);
	ctx->selected = *selected;
	return NULL;
}

static inline bool in_scope(const struct filter *filter, const struct sample *sample)
{
	return filter_takes_number(&filter->cpus, sample->cpu) &&
	       (!filter->times.count || filter_takes_time(filter, sample->time));
}

static inline bool is_outside_calls(const struct filter *filter, const struct sample_ctx *ctx)
{
	return UNLIKELY(filter->slowness.as_written) && !sample_ctx_call_speed(ctx);
}

static ALWAYS_INLINE MUST_USE struct error *select_sample(struct pipeline_worker *worker,
							  struct sample_ctx *ctx)
{
	const struct filter *filter = &worker->options->filter;

	set_snapshot(worker, ctx);
	if (UNLIKELY(ctx->parallelism))
		ctx->selected &= filter_takes_number(&filter->parallelism, ctx->parallelism);
	if (UNLIKELY(filter->sockets.spans.count))
		ctx->selected &= ranges_contain(&filter->cpus_of_sockets, ctx->sample.cpu);
	if (UNLIKELY(filter->side != SIDE_BOTH))
		ctx->selected &= mode_is_guest(ctx->sample.mode) == (filter->side == SIDE_GUEST);
	if (UNLIKELY(filter->dsos.texts.count || filter_needs_symbols(filter)) && ctx->selected)
		return filter_by_location(worker, ctx);
	return NULL;
}

static inline void set_event(struct sample_ctx *ctx, const struct recording *recording,
			     uint32_t event)
{
	ctx->event = &recording->events.items[event];
	ctx->event_index = ctx->event->shown_as;
}

static MUST_USE struct error *visit_readings(const struct visitor *visitor,
					     const struct window *window,
					     const struct sample_link *link, struct sample_ctx *ctx)
{
	for (size_t i = 0; i < link->reading_count; i++) {
		const struct reading *reading = &window->readings.items[link->first_reading + i];

		set_event(ctx, ctx->state->recording, reading->event);
		ctx->sample.period = reading->rise;
		TRY(visitor->sample(visitor->context, ctx));
	}
	return NULL;
}

static size_t max_depth_of(const struct pipeline_worker *worker)
{
	return worker->options->max_stack ?: SIZE_MAX;
}

static MUST_USE struct error *read_reshaped(struct pipeline_worker *worker,
					    const struct stack_input *input, bool *has_new_leaf)
{
	bool cuts = filter_cuts_stacks(&worker->options->filter);
	size_t depth = cuts ? SIZE_MAX : max_depth_of(worker);

	TRY(worker->options->hide_interpreter ? stack_read_hiding(&worker->stack, input, depth,
								  worker->ctx.time, has_new_leaf)
					      : stack_read(&worker->stack, input, depth));
	return cuts ? worker_cut_stack(worker, max_depth_of(worker), has_new_leaf) : NULL;
}

static ALWAYS_INLINE MUST_USE struct error *
read_stack(struct pipeline_worker *worker, const struct sample_ctx *ctx, bool *has_new_leaf)
{
	const struct recording *recording = worker->recording;
	struct stack_input input = { .attr = &ctx->event->attr,
				     .sample = &ctx->sample,
				     .tail = &ctx->tail,
				     .snapshot = ctx->snapshot,
				     .branch_depth = ctx->event->branch_depth };

	if (UNLIKELY(ctx->deferred_chain)) {
		struct cursor in = record_at(ctx->deferred_chain, recording->swapped).body;

		cursor_u64(&in);
		input.deferred_chain = cursor_split_array(&in, cursor_u64(&in), sizeof(uint64_t));
	}
	if (UNLIKELY(ctx->timed) && ctx->timed->sample_event != KEY_NONE)
		input.attr = &recording->events.items[ctx->timed->sample_event].attr;
	if (UNLIKELY(worker->reshapes_stacks))
		return read_reshaped(worker, &input, has_new_leaf);
	return stack_read(&worker->stack, &input, max_depth_of(worker));
}

/* Moves the sample to its innermost frame that stays, before any filter or key looks at it. */
static MUST_USE struct error *move_leaf(struct pipeline_worker *worker, const struct window *window,
					size_t index)
{
	struct sample_ctx *ctx = &worker->ctx;
	bool has_new_leaf = false;

	if (window->links.count)
		ctx->deferred_chain = window->links.items[index].user_chain;
	set_snapshot(worker, ctx);
	TRY(read_stack(worker, ctx, &has_new_leaf));
	if (has_new_leaf) {
		ctx->sample.ip = worker->stack.entries.items[0].address;
		ctx->sample.mode = worker->stack.entries.items[0].mode;
	}
	return NULL;
}

static inline MUST_USE struct error *visit_sample(struct pipeline_worker *worker,
						  const struct visitor *visitor,
						  const struct window *window, size_t index)
{
	const struct filter *filter = &worker->options->filter;
	struct sample_ctx *ctx = &worker->ctx;
	const struct sample_layout *layout = &ctx->event->layout;

	if (UNLIKELY(!sample_read(layout, &ctx->record, &ctx->sample)) ||
	    ((layout->has_tail || worker->had_tail) &&
	     UNLIKELY(!sample_read_tail(layout, &ctx->record, &ctx->tail)))) {
		worker->counts.damaged++;
		return NULL;
	}
	worker->had_tail = layout->has_tail;
	if (!in_scope(filter, &ctx->sample) || UNLIKELY(filter->min_wait) ||
	    is_outside_calls(filter, ctx) ||
	    (UNLIKELY(ctx->switched_off) && !visitor->wants_switched_off))
		return NULL;
	if (UNLIKELY(worker->moves_leaves))
		TRY(move_leaf(worker, window, index));
	TRY(select_sample(worker, ctx));
	if (!ctx->selected && !visitor->wants_unselected)
		return NULL;
	if (UNLIKELY(window->timed.count) && ctx->event_index == window->timed.items[index].event) {
		/* An idle CPU is no thread's time: the threads' waits stand for it. */
		if (!ctx->sample.tid && ctx->event->timed)
			return NULL;
		if (ctx->sample.tid && ctx->selected)
			worker->counts.spent[TIME_SAMPLED] += ctx->sample.period;
	}
	if (UNLIKELY(window->links.count)) {
		ctx->deferred_chain = window->links.items[index].user_chain;
		if (layout->type & SAMPLE_READ && layout->read_format & READ_ID)
			return visit_readings(visitor, window, &window->links.items[index], ctx);
	}
	return visitor->sample(visitor->context, ctx);
}

/* Its tail, and so its stack, is that of the sample taken at its start. */
static void read_timed(struct pipeline_worker *worker, const struct timed_item *timed,
		       const struct record_ref *ref)
{
	const struct recording *recording = worker->recording;
	struct sample_ctx *ctx = &worker->ctx;
	bool sampled = timed->sample_event != KEY_NONE;

	ctx->record = sampled ? record_at(ref->at, recording->swapped)
			      : (struct record){ .type = RECORD_SAMPLE, .misc = MODE_KERNEL };
	if (!sampled || !sample_read_tail(&recording->events.items[timed->sample_event].layout,
					  &ctx->record, &ctx->tail))
		ctx->tail = (struct sample_tail){ 0 };
	worker->had_tail = true;
	ctx->deferred_chain = NULL;
	set_event(ctx, recording, timed->event);
	ctx->time = timed->category == TIME_UNSAMPLED ? ref->time : timed->start;
	ctx->sample = (struct sample){ .ip = category_frame_address(timed->category),
				       .time = ref->time,
				       .pid = timed->task.pid,
				       .tid = timed->task.tid,
				       .cpu = timed->cpu,
				       .mode = MODE_KERNEL };
}

static void count_timed(struct pipeline_counts *counts, const struct timed_item *timed,
			uint64_t length)
{
	counts->spent[timed->category] += length;
	if (time_is_sleep(timed->category) && !timed->waker.sample)
		counts->spent_unwoken += length;
	if (time_is_sleep(timed->category) && !timed->waker.has_time)
		counts->spent_unsplit += length;
}

static MUST_USE struct error *visit_timed(struct pipeline_worker *worker,
					  const struct visitor *visitor,
					  const struct timed_item *timed,
					  const struct record_ref *ref)
{
	const struct filter *filter = &worker->options->filter;
	struct sample_ctx *ctx = &worker->ctx;

	if (filter->min_wait &&
	    (timed->category < TIME_OFF_CPU || ref->time - timed->start < filter->min_wait))
		return NULL;
	if (ctx->switched_off)
		return NULL;
	read_timed(worker, timed, ref);
	ctx->sample.period = filter_overlap(filter, timed->start, &ctx->sample.time);
	if (!ctx->sample.period || !filter_takes_number(&filter->cpus, timed->cpu))
		return NULL;
	if (UNLIKELY(filter->slowness.as_written) && !wait_call_speed(ctx, timed))
		return NULL;
	TRY(select_sample(worker, ctx));
	if (ctx->selected)
		count_timed(&worker->counts, timed, ctx->sample.period);
	if (ctx->parallelism || (!ctx->selected && !visitor->wants_unselected))
		return NULL;
	ctx->timed = timed;

	struct error *error = visitor->sample(visitor->context, ctx);
	/* No wake-up lies where --time cuts a sleep off. */
	if (!error && worker->options->stream.logs_threads && time_is_sleep(timed->category) &&
	    ctx->sample.time == ref->time)
		error = sample_ctx_log_wakeup(ctx);
	ctx->timed = NULL;
	return error;
}

static MUST_USE struct error *visit_other(struct pipeline_worker *worker,
					  const struct visitor *visitor)
{
	struct sample_ctx *ctx = &worker->ctx;

	if (!visitor->other)
		return NULL;
	if (ctx->record.type >= RECORD_ATTR) {
		ctx->event = NULL;
		ctx->sample = (struct sample){ .pid = -1, .tid = -1, .cpu = CPU_UNKNOWN };
	} else if (!sample_read_trailer(&ctx->event->layout, &ctx->record, &ctx->sample)) {
		return NULL;
	}
	set_snapshot(worker, ctx);
	ctx->selected &= in_scope(&worker->options->filter, &ctx->sample);
	return visitor->other(visitor->context, ctx);
}

/* Whether a sample's header and thread alone decide what becomes of it. */
static bool allows_alike(const struct pipeline_worker *worker, const struct window *window)
{
	const struct filter *filter = &worker->options->filter;

	return !worker->recording->swapped && !window->timed.count && !window->links.count &&
	       !filter->cpus.spans.count && !filter->times.count && !filter->dsos.texts.count &&
	       !filter_needs_symbols(filter) && !filter->min_wait && !filter->slowness.as_written &&
	       !window->parallelism.count && !filter->sockets.spans.count &&
	       !filter_switches(filter);
}

/* `model` is the record in `ctx`. Equal headers mean equal sizes, so all its fields are there. */
static size_t gather_alike(const struct sample_ctx *ctx, const uint8_t *model,
			   const struct record_ref *refs, size_t count, struct alike_sample *out)
{
	const struct sample_layout layout = ctx->event->layout;
	size_t id = layout.type & (SAMPLE_ID | SAMPLE_IDENTIFIER) ? layout.id : layout.tid,
	       taken = 0;
	uint64_t header = load_u64(model, false),
		 thread = load_u64(model + RECORD_HEADER_SIZE + layout.tid, false),
		 event = load_u64(model + RECORD_HEADER_SIZE + id, false),
		 since = ctx->snapshot->since, span = ctx->snapshot->until - since;

	for (; taken < count && load_u64(refs[taken].at, false) == header; taken++) {
		const uint8_t *body = refs[taken].at + RECORD_HEADER_SIZE;
		uint64_t time = load_u64(body + layout.time, false);

		if (load_u64(body + layout.tid, false) != thread ||
		    load_u64(body + id, false) != event || time != refs[taken].time ||
		    time - since >= span)
			break;
		out[taken] =
			(struct alike_sample){ .ip = load_u64(body + layout.ip, false),
					       .time = time,
					       .period = layout.type & SAMPLE_PERIOD
								 ? load_u64(body + layout.period,
									    false)
								 : layout.fixed_period };
	}
	return taken;
}

/* The sample at *index has been visited. Moves on to the last that is like it. */
static MUST_USE struct error *visit_alike(const struct sample_ctx *ctx,
					  const struct visitor *visitor,
					  const struct record_ref *refs, size_t end, size_t *index)
{
	const uint64_t needed = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME;
	const struct sample_layout *layout = &ctx->event->layout;
	const uint8_t *model = refs[*index].at;
	struct alike_sample samples[MOST_ALIKE];

	if ((layout->type & needed) != needed ||
	    cursor_left(&ctx->record.body) < layout->head_size || !ctx->selected)
		return NULL;
	for (size_t count = MOST_ALIKE; count == MOST_ALIKE; *index += count) {
		count = gather_alike(ctx, model, &refs[*index + 1],
				     MIN(end - *index - 1, MOST_ALIKE), samples);
		if (count)
			TRY(visitor->alike(visitor->context, ctx, samples, count));
	}
	return NULL;
}

struct error *worker_visit_slice(struct pipeline_worker *worker, const struct visitor *visitor,
				 const struct window *window, size_t first, size_t count)
{
	enum { PREFETCH_AHEAD = 12 };
	const struct recording *recording = worker->recording;
	const struct record_ref *refs = window->items.list.items;
	const struct timed_item *timed = window->timed.items;
	const uint16_t *parallelism = window->parallelism.items;
	const bool *is_off = worker->on_off->item_is_off.items;
	struct sample_ctx *ctx = &worker->ctx;
	bool seeks_alike = visitor->alike && allows_alike(worker, window),
	     seeks_traced = visitor->traced && allows_alike(worker, window);

	for (size_t i = first; i < first + count; i++) {
		if (i + PREFETCH_AHEAD < first + count) {
			__builtin_prefetch(refs[i + PREFETCH_AHEAD].at);
			__builtin_prefetch(refs[i + PREFETCH_AHEAD].at + 64);
		}
		if (UNLIKELY(is_off))
			ctx->switched_off = is_off[i];
		if (UNLIKELY(parallelism))
			ctx->parallelism = parallelism[i];
		if (UNLIKELY(timed) && timed[i].category != TIME_SAMPLED) {
			TRY(visit_timed(worker, visitor, &timed[i], &refs[i]));
			continue;
		}
		ctx->record = record_at(refs[i].at, recording->swapped);
		ctx->time = refs[i].time;

		uint32_t event = recording_event_of(recording, &ctx->record);
		set_event(ctx, recording, event == KEY_NONE ? 0 : event);
		if (UNLIKELY(ctx->record.type != RECORD_SAMPLE)) {
			TRY(visit_other(worker, visitor));
		} else if (UNLIKELY(event == KEY_NONE)) {
			worker->counts.without_event++;
		} else {
			TRY(visit_sample(worker, visitor, window, i));
			if (seeks_alike && !ctx->event->layout.has_tail)
				TRY(visit_alike(ctx, visitor, refs, first + count, &i));
			else if (seeks_traced)
				TRY(worker_visit_traced(worker, visitor, refs, first + count, &i));
		}
	}
	return NULL;
}

/* Until execve returns, the user part of a stack still lies in the program that it replaces. */
static void look_behind_exec(struct pipeline_worker *worker)
{
	const struct thread_snapshot *snapshot = worker->ctx.snapshot;

	vec_for_each(entry, &worker->stack.entries) {
		if (entry->mode == MODE_KERNEL)
			continue;
		if (!addr_space_find(snapshot->user, entry->address) &&
		    addr_space_find(snapshot->before_exec, entry->address)) {
			worker->inside_exec = *snapshot;
			worker->inside_exec.user = snapshot->before_exec;
			worker->ctx.snapshot = &worker->inside_exec;
		}
		return;
	}
}

static MUST_USE struct error *add_category_frame(struct stack *stack, const struct sample_ctx *ctx,
						 size_t max_depth)
{
	TRY_ALLOC(vec_reserve(&stack->entries, 1));

	struct stack_entry *entries = stack->entries.items;
	memmove(entries + 1, entries, stack->entries.count * sizeof(*entries));
	entries[0] = (struct stack_entry){ .address = ctx->sample.ip, .mode = MODE_KERNEL };
	stack->entries.count += stack->entries.count < max_depth;
	return NULL;
}

struct error *sample_ctx_stack(const struct sample_ctx *ctx, const struct stack **out)
{
	struct pipeline_worker *worker = ctx->state;

	/* move_leaf has read a stored sample's already. */
	if (!worker->moves_leaves || ctx->timed)
		TRY(read_stack(worker, ctx, &(bool){ false }));
	if (UNLIKELY(ctx->timed))
		TRY(add_category_frame(&worker->stack, ctx, max_depth_of(worker)));
	if (ctx->sample.mode == MODE_KERNEL && ctx->snapshot->before_exec)
		look_behind_exec(worker);
	TRY_ALLOC(stack_ends_add(&worker->counts.stack_ends, ctx->event_index, worker->stack.end,
				 ctx->sample.period));
	*out = &worker->stack;
	return NULL;
}

uint64_t sample_ctx_wait(const struct sample_ctx *ctx)
{
	return ctx->timed && ctx->timed->category >= TIME_OFF_CPU ? ctx->sample.period : 0;
}

uint64_t sample_ctx_whole_wait(const struct sample_ctx *ctx)
{
	const struct timed_item *timed = ctx->timed;
	uint64_t end = ctx->sample.time, next = end + 1;
	const struct filter *filter = &ctx->state->options->filter;

	if (timed && timed->category == TIME_RUNNABLE)
		return filter_overlap(filter, timed->start - timed->slept, &end);
	if (timed && time_is_sleep(timed->category) && timed->waker.has_time &&
	    filter_overlap(filter, end, &next))
		return 0;
	return sample_ctx_wait(ctx);
}

const struct map_history *sample_ctx_maps(const struct sample_ctx *ctx)
{
	return ctx->state->maps;
}
