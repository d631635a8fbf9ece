#include "analysis/pipeline/worker.h"

#include "analysis/pipeline/off_cpu.h"
#include "object/common/demangle.h"

void worker_forget_moments(struct pipeline_worker *worker)
{
	for (size_t i = 0; i < CACHED_MOMENTS; i++)
		worker->moments[i].moment.until = 0;
}

void worker_release(struct pipeline_worker *worker)
{
	stack_release(&worker->stack);
	keyset_release(&worker->filtered_places);
	vec_release(&worker->place_selected);
}

static void find_moment(const struct pipeline_worker *worker, struct task_id task, uint64_t time,
			struct cached_moment *out)
{
	const struct filter *filter = &worker->options->filter;

	timeline_at(worker->timeline, task, time, &out->moment);
	out->selected = filter_takes_number(&filter->pids, (uint32_t)task.pid) &&
			filter_takes_number(&filter->tids, (uint32_t)task.tid);
	if (out->selected && filter->comms.texts.count)
		out->selected = filter_takes_name(&filter->comms, moment_comm(&out->moment).text);
}

static inline void set_moment(struct pipeline_worker *worker, struct visit *visit)
{
	struct task_id task = { visit->sample.pid, visit->sample.tid };
	struct cached_moment *cached = &worker->moments[(uint32_t)task.tid % CACHED_MOMENTS];

	if (UNLIKELY(!moment_covers(&cached->moment, task, visit->time)))
		find_moment(worker, task, visit->time, cached);
	visit->moment = &cached->moment;
	visit->selected = cached->selected;
}

static bool takes_place(const struct pipeline_options *options, struct place place)
{
	const struct filter *filter = &options->filter;
	struct symbol symbol;

	if (!place.object)
		return !filter_needs_symbols(filter) &&
		       filter_takes_name(&filter->dsos, "[unknown]");
	if (!filter_takes_name(&filter->dsos, object_short_name(place.object)) &&
	    !filter_takes_name(&filter->dsos, object_path(place.object)))
		return false;
	if (!filter_needs_symbols(filter))
		return true;
	if (!object_symbol(place.object, place.offset, &symbol))
		return false;

	AUTO_FREE char *readable = demangle(symbol.name);
	if (filter->part_of_symbol &&
	    !strstr(readable && !options->no_demangle ? readable : symbol.name,
		    filter->part_of_symbol))
		return false;
	return filter_takes_name(&filter->symbols, symbol.name) ||
	       (readable && filter_takes_name(&filter->symbols, readable));
}

static struct error *filter_by_place(struct pipeline_worker *worker, struct visit *visit)
{
	uint64_t ip = visit->sample.ip;
	struct place place = place_in(
		space_find(moment_space(visit->moment, visit->sample.mode), ip), ip, visit->time);
	uint64_t key[] = { (uintptr_t)place.object, place.offset };
	uint32_t number = keyset_add(&worker->filtered_places, key, COUNT_OF(key));

	TRY_ALLOC(number != KEY_NONE);
	if (number == worker->place_selected.count)
		TRY_ALLOC(vec_push(&worker->place_selected, takes_place(worker->options, place)));
	visit->selected = worker->place_selected.items[number];
	return NULL;
}

static inline bool in_scope(const struct filter *filter, const struct sample *sample)
{
	return filter_takes_number(&filter->cpus, sample->cpu) &&
	       (!filter->times.count || filter_takes_time(filter, sample->time));
}

static ALWAYS_INLINE struct error *select_sample(struct pipeline_worker *worker,
						 struct visit *visit)
{
	const struct filter *filter = &worker->options->filter;

	set_moment(worker, visit);
	if (UNLIKELY(filter->side != SIDE_BOTH))
		visit->selected &=
			mode_is_guest(visit->sample.mode) == (filter->side == SIDE_GUEST);
	if (UNLIKELY(filter->dsos.texts.count || filter_needs_symbols(filter)) && visit->selected)
		return filter_by_place(worker, visit);
	return NULL;
}

static struct error *visit_readings(const struct visitor *visitor, const struct window *window,
				    const struct sample_link *link, struct visit *visit)
{
	for (size_t i = 0; i < link->reading_count; i++) {
		const struct reading *reading = &window->readings.items[link->first_reading + i];

		visit->event_index = reading->event;
		visit->event = &visit->state->recording->events.items[reading->event];
		visit->sample.period = reading->rise;
		TRY(visitor->sample(visitor->context, visit));
	}
	return NULL;
}

static inline struct error *visit_sample(struct pipeline_worker *worker,
					 const struct visitor *visitor, const struct window *window,
					 size_t index)
{
	const struct filter *filter = &worker->options->filter;
	struct visit *visit = &worker->visit;
	const struct sample_layout *layout = &visit->event->layout;

	if (UNLIKELY(!sample_read(layout, &visit->record, &visit->sample)) ||
	    ((layout->has_tail || worker->had_tail) &&
	     UNLIKELY(!sample_read_tail(layout, &visit->record, &visit->tail)))) {
		worker->counts.damaged++;
		return NULL;
	}
	worker->had_tail = layout->has_tail;
	if (!in_scope(filter, &visit->sample))
		return NULL;
	TRY(select_sample(worker, visit));
	if (!visit->selected && !visitor->wants_unselected)
		return NULL;
	if (UNLIKELY(window->waits.count) &&
	    visit->event_index == window->waits.items[index].event) {
		/* An idle CPU is no thread's time: the threads' waits stand for it. */
		if (!visit->sample.tid && visit->event->has_waits)
			return NULL;
		if (visit->sample.tid && visit->selected)
			worker->counts.spent[THREAD_RUNNING] += visit->sample.period;
	}
	if (UNLIKELY(window->links.count)) {
		visit->deferred_chain = window->links.items[index].user_chain;
		if (layout->type & SAMPLE_READ && layout->read_format & READ_ID)
			return visit_readings(visitor, window, &window->links.items[index], visit);
	}
	return visitor->sample(visitor->context, visit);
}

/* Its tail, and so its stack, is that of the sample taken at its start. */
static void read_wait(struct pipeline_worker *worker, const struct wait *wait,
		      const struct record_ref *ref)
{
	const struct recording *recording = worker->recording;
	struct visit *visit = &worker->visit;
	bool sampled = wait->sample_event != KEY_NONE;

	visit->record = sampled ? record_at(ref->at, recording->swapped)
				: (struct record){ RECORD_SAMPLE, MODE_KERNEL };
	if (!sampled || !sample_read_tail(&recording->events.items[wait->sample_event].layout,
					  &visit->record, &visit->tail))
		visit->tail = (struct sample_tail){ 0 };
	worker->had_tail = true;
	visit->deferred_chain = NULL;
	visit->event_index = wait->event;
	visit->event = &recording->events.items[wait->event];
	visit->time = wait->state == THREAD_UNSAMPLED ? ref->time : wait->start;
	visit->sample = (struct sample){ .ip = wait_frame_address(wait->state),
					 .time = ref->time,
					 .pid = wait->pid,
					 .tid = wait->tid,
					 .cpu = wait->cpu,
					 .mode = MODE_KERNEL };
}

static struct error *visit_wait(struct pipeline_worker *worker, const struct visitor *visitor,
				const struct wait *wait, const struct record_ref *ref)
{
	const struct filter *filter = &worker->options->filter;
	struct visit *visit = &worker->visit;

	read_wait(worker, wait, ref);
	visit->sample.period = filter_overlap(filter, wait->start, &visit->sample.time);
	if (!visit->sample.period || !filter_takes_number(&filter->cpus, wait->cpu))
		return NULL;
	TRY(select_sample(worker, visit));
	if (visit->selected)
		worker->counts.spent[wait->state] += visit->sample.period;
	else if (!visitor->wants_unselected)
		return NULL;
	visit->wait = wait;

	struct error *error = visitor->sample(visitor->context, visit);
	visit->wait = NULL;
	return error;
}

static struct error *visit_other(struct pipeline_worker *worker, const struct visitor *visitor)
{
	struct visit *visit = &worker->visit;

	if (!visitor->other)
		return NULL;
	if (visit->record.type >= RECORD_ATTR) {
		visit->event = NULL;
		visit->sample = (struct sample){ .pid = -1, .tid = -1, .cpu = CPU_UNKNOWN };
	} else if (!sample_read_trailer(&visit->event->layout, &visit->record, &visit->sample)) {
		return NULL;
	}
	set_moment(worker, visit);
	visit->selected &= in_scope(&worker->options->filter, &visit->sample);
	return visitor->other(visitor->context, visit);
}

/* Whether a sample's header and thread alone decide what becomes of it. */
static bool allows_alike(const struct pipeline_worker *worker, const struct window *window)
{
	const struct filter *filter = &worker->options->filter;

	return !worker->recording->swapped && !window->waits.count && !window->links.count &&
	       !filter->cpus.spans.count && !filter->times.count && !filter->dsos.texts.count &&
	       !filter_needs_symbols(filter);
}

/* `model` is the visit's record. Equal headers mean equal sizes, so all its fields are there. */
static size_t gather_alike(const struct visit *visit, const uint8_t *model,
			   const struct record_ref *refs, size_t count, struct alike_sample *out)
{
	const struct sample_layout layout = visit->event->layout;
	size_t id = layout.type & (SAMPLE_ID | SAMPLE_IDENTIFIER) ? layout.id : layout.tid,
	       taken = 0;
	uint64_t header = load_u64(model, false),
		 thread = load_u64(model + RECORD_HEADER_SIZE + layout.tid, false),
		 event = load_u64(model + RECORD_HEADER_SIZE + id, false),
		 since = visit->moment->since, span = visit->moment->until - since;

	for (; taken < count && load_u64(refs[taken].at, false) == header; taken++) {
		const uint8_t *body = refs[taken].at + RECORD_HEADER_SIZE;
		uint64_t time = load_u64(body + layout.time, false);

		if (load_u64(body + layout.tid, false) != thread ||
		    load_u64(body + id, false) != event || time != refs[taken].time ||
		    time - since >= span)
			break;
		out[taken] = (struct alike_sample){ load_u64(body + layout.ip, false), time,
						    layout.type & SAMPLE_PERIOD
							    ? load_u64(body + layout.period, false)
							    : layout.fixed_period };
	}
	return taken;
}

/* The sample at *index has been visited. Moves on to the last that is like it. */
static struct error *visit_alike(const struct visit *visit, const struct visitor *visitor,
				 const struct record_ref *refs, size_t end, size_t *index)
{
	const uint64_t needed = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME;
	const struct sample_layout *layout = &visit->event->layout;
	const uint8_t *model = refs[*index].at;
	struct alike_sample samples[MOST_ALIKE];

	if ((layout->type & needed) != needed ||
	    cursor_left(&visit->record.body) < layout->head_size || !visit->selected)
		return NULL;
	for (size_t count = MOST_ALIKE; count == MOST_ALIKE; *index += count) {
		count = gather_alike(visit, model, &refs[*index + 1],
				     MIN(end - *index - 1, MOST_ALIKE), samples);
		if (count)
			TRY(visitor->alike(visitor->context, visit, samples, count));
	}
	return NULL;
}

struct error *worker_visit_slice(struct pipeline_worker *worker, const struct visitor *visitor,
				 const struct window *window, size_t first, size_t count)
{
	enum { PREFETCH_AHEAD = 12 };
	const struct recording *recording = worker->recording;
	const struct record_ref *refs = window->items.list.items;
	const struct wait *waits = window->waits.items;
	struct visit *visit = &worker->visit;
	bool seeks_alike = visitor->alike && allows_alike(worker, window);

	for (size_t i = first; i < first + count; i++) {
		if (i + PREFETCH_AHEAD < first + count) {
			__builtin_prefetch(refs[i + PREFETCH_AHEAD].at);
			__builtin_prefetch(refs[i + PREFETCH_AHEAD].at + 64);
		}
		if (UNLIKELY(waits) && waits[i].state != THREAD_RUNNING) {
			TRY(visit_wait(worker, visitor, &waits[i], &refs[i]));
			continue;
		}
		visit->record = record_at(refs[i].at, recording->swapped);
		visit->time = refs[i].time;

		uint32_t event = recording_event_of(recording, &visit->record);
		visit->event_index = event == KEY_NONE ? 0 : event;
		visit->event = &recording->events.items[visit->event_index];
		if (UNLIKELY(visit->record.type != RECORD_SAMPLE)) {
			TRY(visit_other(worker, visitor));
		} else if (UNLIKELY(event == KEY_NONE)) {
			worker->counts.without_event++;
		} else {
			TRY(visit_sample(worker, visitor, window, i));
			if (seeks_alike && !visit->event->layout.has_tail)
				TRY(visit_alike(visit, visitor, refs, first + count, &i));
		}
	}
	return NULL;
}

/* Until execve returns, the user part of a stack still lies in the program that it replaces. */
static void look_behind_exec(struct pipeline_worker *worker)
{
	const struct moment *moment = worker->visit.moment;

	vec_for_each(entry, &worker->stack.entries) {
		if (entry->mode == MODE_KERNEL)
			continue;
		if (!space_find(moment->user, entry->address) &&
		    space_find(moment->before_exec, entry->address)) {
			worker->inside_exec = *moment;
			worker->inside_exec.user = moment->before_exec;
			worker->visit.moment = &worker->inside_exec;
		}
		return;
	}
}

static struct error *add_wait_frame(struct stack *stack, const struct visit *visit,
				    size_t max_depth)
{
	TRY_ALLOC(vec_reserve(&stack->entries, 1));

	struct stack_entry *entries = stack->entries.items;
	memmove(entries + 1, entries, stack->entries.count * sizeof(*entries));
	entries[0] = (struct stack_entry){ visit->sample.ip, MODE_KERNEL };
	stack->entries.count += stack->entries.count < max_depth;
	return NULL;
}

struct error *visit_stack(const struct visit *visit, const struct stack **out)
{
	struct pipeline_worker *worker = visit->state;
	const struct recording *recording = worker->recording;
	size_t max_depth = worker->options->max_stack ? worker->options->max_stack : SIZE_MAX;
	struct stack_source source = { &visit->event->attr, &visit->sample, &visit->tail,
				       .moment = visit->moment,
				       .branch_depth = visit->event->branch_depth };

	if (UNLIKELY(visit->deferred_chain)) {
		struct cursor in = record_at(visit->deferred_chain, recording->swapped).body;

		cursor_u64(&in);
		source.deferred_chain = cursor_split_array(&in, cursor_u64(&in), sizeof(uint64_t));
	}
	if (UNLIKELY(visit->wait) && visit->wait->sample_event != KEY_NONE)
		source.attr = &recording->events.items[visit->wait->sample_event].attr;
	TRY(stack_read(&worker->stack, &source, max_depth));
	if (UNLIKELY(visit->wait))
		TRY(add_wait_frame(&worker->stack, visit, max_depth));
	if (visit->sample.mode == MODE_KERNEL && visit->moment->before_exec)
		look_behind_exec(worker);
	worker->counts.stacks[worker->stack.end]++;
	*out = &worker->stack;
	return NULL;
}

const struct timeline *visit_timeline(const struct visit *visit)
{
	return visit->state->timeline;
}
