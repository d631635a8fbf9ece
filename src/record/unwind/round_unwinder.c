#include "record/unwind/round_unwinder.h"

#include "record/python/weaver.h"
#include "record/unwind/joiner.h"
#include "record/unwind/switch_readings.h"

struct chain_worker {
	struct unwinder *unwinder;
	VEC(uint64_t) addresses;
	VEC(struct frame_place) places;
	struct python_weaver python;
	struct stack_joiner joiner;
	struct switch_readings readings;
	struct buffer rewritten;
	uint64_t ends[STACK_END_KINDS];
};

struct error *round_unwinder_init(struct round_unwinder *unwinder, const struct session *session,
				  const struct map_history *maps)
{
	enum { RINGS_PER_WORKER = 4 };
	uint64_t jobs = session->settings->jobs
				? session->settings->jobs
				: MAX(session->rings.all.count / RINGS_PER_WORKER, 1);

	*unwinder =
		(struct round_unwinder){ .session = session,
					 .maps = maps,
					 .pool = pool_new((unsigned)MIN(jobs, POOL_MAX_WORKERS)) };
	TRY_ALLOC(unwinder->pool);
	unwinder->workers = calloc(pool_workers(unwinder->pool), sizeof(*unwinder->workers));
	TRY_ALLOC(unwinder->workers);
	return NULL;
}

void round_unwinder_release(struct round_unwinder *unwinder)
{
	for (unsigned i = 0; unwinder->workers && i < pool_workers(unwinder->pool); i++) {
		cleanup_unwinder(&unwinder->workers[i].unwinder);
		vec_release(&unwinder->workers[i].addresses);
		vec_release(&unwinder->workers[i].places);
		python_weaver_release(&unwinder->workers[i].python);
		stack_joiner_release(&unwinder->workers[i].joiner);
		buffer_release(&unwinder->workers[i].rewritten);
	}
	free(unwinder->workers);
	cleanup_pool(&unwinder->pool);
	*unwinder = (struct round_unwinder){ 0 };
}

void round_unwinder_forget_dsos(struct round_unwinder *unwinder)
{
	for (unsigned i = 0; i < pool_workers(unwinder->pool); i++) {
		cleanup_unwinder(&unwinder->workers[i].unwinder);
		unwinder->workers[i].unwinder = NULL;
		python_weaver_forget_dsos(&unwinder->workers[i].python);
	}
}

void round_unwinder_begin_file(struct round_unwinder *unwinder)
{
	for (unsigned i = 0; unwinder->workers && i < pool_workers(unwinder->pool); i++) {
		python_weaver_forget_functions(&unwinder->workers[i].python);
		stack_joiner_begin_file(&unwinder->workers[i].joiner);
	}
}

void round_unwinder_count_python(const struct round_unwinder *unwinder, struct python_tally *sum)
{
	for (unsigned i = 0; unwinder->workers && i < pool_workers(unwinder->pool); i++)
		python_tally_add(sum, &unwinder->workers[i].python.tally);
}

void round_unwinder_count_ends(const struct round_unwinder *unwinder,
			       uint64_t ends[STACK_END_KINDS])
{
	for (unsigned i = 0; unwinder->workers && i < pool_workers(unwinder->pool); i++)
		for (size_t kind = 0; kind < STACK_END_KINDS; kind++)
			ends[kind] += unwinder->workers[i].ends[kind];
}

/* The fields that follow the call chain, on either side of the registers and the stack. */
struct remainder {
	struct bytes before, after;
};

static bool find_remainder(const struct sample_layout *layout, const struct record *record,
			   const struct sample_tail *tail, struct remainder *out)
{
	struct cursor in = { .at = tail->callchain.end, .end = record->body.end };

	if (layout->type & SAMPLE_RAW)
		in.at = tail->raw.end;
	if (layout->type & SAMPLE_BRANCH_STACK)
		in.at = tail->branches.end;
	out->before = (struct bytes){ tail->callchain.end, (size_t)(in.at - tail->callchain.end) };
	if (cursor_u64(&in) != REGS_ABI_NONE)
		cursor_skip(&in, layout->user_reg_count * sizeof(uint64_t));

	uint64_t copied = layout->type & SAMPLE_STACK_USER ? cursor_u64(&in) : 0;
	cursor_skip(&in, copied ? copied + sizeof(uint64_t) : 0);
	out->after = (struct bytes){ in.at, cursor_left(&in) };
	return !in.overrun;
}

void callchain_write(struct buffer *out, struct cursor kernel, const struct unwound *user)
{
	size_t kept = 0;

	for (struct cursor in = kernel; cursor_left(&in); kept++)
		if (cursor_u64(&in) == CONTEXT_USER && user->count)
			break;
	buffer_u64(out, kept + (user->count ? 1 + user->count + user->end : 0));
	buffer_add(out, kernel.at, kept * sizeof(uint64_t));
	if (!user->count)
		return;
	buffer_u64(out, CONTEXT_USER);
	buffer_add(out, user->addresses, user->count * sizeof(uint64_t));
	for (unsigned i = 0; i < user->end; i++)
		buffer_u64(out, CONTEXT_USER);
}

/* As many as were asked for, but the record must stay within its limit. */
static size_t frames_that_fit(const struct record *record, const struct remainder *rest,
			      uint64_t kept_registers, size_t wanted)
{
	size_t removed = (size_t)(rest->after.data - rest->before.data) - rest->before.size;
	size_t room = RECORD_MAX_SIZE - RECORD_HEADER_SIZE - cursor_left(&record->body) + removed;

	room -= MIN(room, (1 + (size_t)__builtin_popcountll(kept_registers)) * sizeof(uint64_t));
	return MIN(wanted, MAX(room / sizeof(uint64_t), STACK_END_KINDS) - STACK_END_KINDS);
}

/* `kept` is a part of the mask `sampled`. */
static void keep_registers(struct buffer *out, const struct sample_tail *tail, uint64_t sampled,
			   uint64_t kept)
{
	struct cursor in = tail->user_regs;

	buffer_u64(out, tail->user_abi);
	for (; cursor_left(&in); sampled &= sampled - 1) {
		uint64_t value = cursor_u64(&in);

		if (kept & sampled & -sampled)
			buffer_u64(out, value);
	}
}

/* A task that exits gives up its memory, and older kernels still sample its last registers. */
static bool has_user_space(struct cursor callchain)
{
	while (cursor_left(&callchain))
		if (cursor_u64(&callchain) == CONTEXT_USER)
			return true;
	return false;
}

/* After a step onto another stack, the depth means nothing. */
static bool needs_large_copy(const struct unwound *user)
{
	return user->end == STACK_CUT_COPY ||
	       (user->depth > SMALL_STACK_COPY && user->depth <= LARGEST_STACK_COPY);
}

/* Gives the unwinder what the BPF program has sent ahead of the sample. */
static void use_copied_stack(const struct copied_stack *stack, struct sample_tail *tail,
			     struct unwound *user)
{
	tail->user_stack_filled = !stack || stack->summary.truncated;
	if (stack) {
		user->pieces = stack->pieces.items;
		user->piece_count = stack->pieces.count;
		user->goroutine_sp = stack->summary.goroutine_sp;
		user->goroutine_pc = stack->summary.goroutine_pc;
		user->goroutine_link = stack->summary.goroutine_link;
	}
}

static MUST_USE struct error *rewrite_sample(const struct round_unwinder *unwinder,
					     struct chain_worker *worker,
					     const struct record *record, size_t event, size_t ring)
{
	const struct session *session = unwinder->session;
	const struct sample_layout *layout = &session->layouts.items[event];
	struct buffer *out = &worker->rewritten;
	struct sample sample;
	struct sample_tail tail;
	struct remainder rest;
	struct thread_snapshot snapshot;

	if (!sample_read(layout, record, &sample) || !sample_read_tail(layout, record, &tail) ||
	    !find_remainder(layout, record, &tail, &rest))
		return error_new(ERROR_DAMAGED,
				 "the kernel wrote a sample that is too short for its fields");

	uint64_t registers = session->list->events.items[event].attr.user_regs,
		 kept = session->written.items[event].attr.user_regs;
	size_t most =
		frames_that_fit(record, &rest, kept, session->plan.unwound_frames.items[event]);
	TRY_ALLOC(vec_reserve(&worker->addresses, most + 1) &&
		  vec_reserve(&worker->places, most + 1));

	struct unwound user = { .addresses = worker->addresses.items,
				.places = worker->places.items,
				.capacity = most };
	const struct copied_stack *copied = NULL;
	if (plan_copies_by_bpf(&session->plan, session->list, event)) {
		copied = stack_copier_take(&session->copier, ring, sample.tid);
		use_copied_stack(copied, &tail, &user);
	}
	if (!copied && !cursor_left(&tail.user_stack) && !has_user_space(tail.callchain))
		tail.user_abi = REGS_ABI_NONE;
	map_history_at(unwinder->maps, (struct task_id){ sample.pid, sample.tid }, sample.time,
		       &snapshot);
	unwind(worker->unwinder, snapshot.user, registers, &tail, &user);
	/* A waker's stack is copied short on purpose, and the report marks it if it is cut. */
	bool counts = user.count && !plan_tells_cause(&session->plan, session->list, event);
	worker->ends[user.end] += counts;
	if (copied && user.end == STACK_CUT_COPY)
		stack_copier_note_cut(&session->copier, copied, user.depth);
	if (session->sizer && counts)
		copy_sizer_note_stack(session->sizer, needs_large_copy(&user));

	struct record_trailer trailer = session_trailer(session, session->plan.sideband_event);
	trailer.time = sample.time;
	if (counts && session->plan.joins.items[event])
		TRY(stack_joiner_run(&worker->joiner,
				     &(struct join_site){ .task = snapshot.task,
							  .trailer = trailer,
							  .records = out },
				     &user));
	if (copied) {
		struct python_sample python = { .mirror = &copied->python,
						.source = ring,
						.space = snapshot.user,
						.pid = sample.pid,
						.tid = sample.tid,
						.trailer = trailer };

		switch_readings_take(&worker->readings, sample.tid, &copied->summary.scheduler,
				     out);
		TRY(python_weave(&worker->python, &python, &user, out));
	}

	size_t start = record_begin(out, RECORD_SAMPLE, record->misc);
	buffer_add(out, record->body.at,
		   (size_t)(tail.callchain.at - record->body.at) - sizeof(uint64_t));
	callchain_write(out, tail.callchain, &user);
	buffer_add(out, rest.before.data, rest.before.size);
	if (kept)
		keep_registers(out, &tail, registers, kept);
	buffer_add(out, rest.after.data, rest.after.size);
	record_end(out, start);
	return NULL;
}

static bool takes_reading(const struct session *session, const struct record *record)
{
	return (record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE) &&
	       session->settings->sampling.off_cpu &&
	       plan_copies_by_bpf(&session->plan, session->list, session->plan.switch_event);
}

static MUST_USE struct error *rewrite_record(const struct round_unwinder *unwinder,
					     struct chain_worker *worker,
					     const struct record *record, size_t ring)
{
	const struct session *session = unwinder->session;
	bool is_message = false;

	if (session_copies_by_bpf(session))
		TRY(stack_copier_read(&session->copier, ring, record, &is_message));
	if (is_message)
		return NULL;

	size_t event = session_event_of(session, record);
	if (record->type == RECORD_SAMPLE && session->plan.unwound_frames.items[event])
		return rewrite_sample(unwinder, worker, record, event, ring);
	if (record->type == RECORD_LOST)
		worker->readings = (struct switch_readings){ 0 };
	if (record->type == RECORD_LOST && session->sizer)
		copy_sizer_note_loss(session->sizer);
	if (record->type == RECORD_LOST && session_copies_by_bpf(session))
		stack_copier_copy_loss(&session->copier, ring, record,
				       session_trailer(session, session->first_copied).id,
				       &worker->rewritten);
	else if (takes_reading(session, record))
		switch_readings_copy(&worker->readings, &session->layouts.items[event], record,
				     &worker->rewritten);
	else
		copy_record(&worker->rewritten, record);
	return NULL;
}

static MUST_USE struct error *rewrite_chunk(void *context, size_t item, unsigned worker_number)
{
	const struct round_unwinder *unwinder = context;
	struct chain_worker *worker = &unwinder->workers[worker_number];
	struct buffer *chunk = &unwinder->chunks[item];

	if (!worker->unwinder)
		worker->unwinder = unwinder_new(arch_of_host());
	TRY_ALLOC(worker->unwinder);
	worker->rewritten.size = 0;
	worker->readings = (struct switch_readings){ 0 };
	chunk_for_each(record, chunk)
		TRY(rewrite_record(unwinder, worker, &record, item));
	chunk->size = 0;
	buffer_add(chunk, worker->rewritten.data, worker->rewritten.size);
	return chunk->failed || worker->rewritten.failed ? error_no_memory() : NULL;
}

struct error *round_unwinder_run(struct round_unwinder *unwinder, struct buffer *chunks)
{
	unwinder->chunks = chunks;
	return pool_run(unwinder->pool, unwinder->session->rings.all.count, rewrite_chunk,
			unwinder);
}
