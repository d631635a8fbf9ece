#include "analysis/lock/user.h"

#include <inttypes.h>
#include <linux/futex.h>

#include "abi/python_frames.h"
#include "analysis/lock/libraries.h"
#include "analysis/pipeline/wakers.h"
#include "base/text.h"
#include "resolve/symbolize.h"

/* A variable of up to this size is one lock, and where its futex lies in it is of no interest. */
enum { LARGEST_LOCK = 56 };

/* One sleep, as a worker found it. */
struct sleep {
	uint64_t duration;
	struct task_id task;
	const char *comm;
	bool began_before; /* the recording */
	bool is_futex_call;
	struct futex_call call;
	struct mapping mapping; /* of the futex; zeroed if unknown */
	const struct lock_stack *stack;

	enum waker_kind waker;
	const struct lock_stack *waker_stack; /* of a thread */
	const char *waker_comm; /* if that is in another process */
};

struct sleeps {
	VEC(struct sleep) list;
} PER_WORKER;

/* What is known of all sleeps or wake-ups with one stack. */
struct user_site {
	const char *functions; /* NULL without a stack in user code */
	const struct futex_use *use;
	bool selected;
};

struct user_lock {
	const char *name;
	bool is_variable, selected;
};

struct user_locks {
	struct lock_summary *summary;
	struct sleeps *of_worker;
	MAP(struct user_site) sites; /* by the stack's address */
	MAP(struct user_lock) locks;
	struct name_cache names;
	struct buffer text;
	uint64_t unexplained, unaddressed, unmapped, early, unwoken; /* counts of sleeps */
};

static void user_locks_release(struct user_locks *state)
{
	for (unsigned i = 0; state->of_worker && i < state->summary->stacks.workers; i++)
		vec_release(&state->of_worker[i].list);
	free(state->of_worker);
	map_release(&state->sites);
	map_release(&state->locks);
	name_cache_release(&state->names);
	buffer_release(&state->text);
}

static MUST_USE struct error *find_waker(struct lock_stacks *stacks, const struct sample_ctx *ctx,
					 struct sleep *sleep)
{
	const struct stack *stack;

	/* Asking would bring a note about all sleeps, and only those for locks matter. */
	sleep->waker = WAKER_NOT_SEEN;
	if (!ctx->timed->waker.sample)
		return NULL;

	const struct waker *waker = sample_ctx_waker(ctx);
	sleep->waker = waker->kind;
	if (waker->kind != WAKER_THREAD)
		return NULL;
	if (waker->ctx.sample.pid != ctx->sample.pid)
		sleep->waker_comm = waker->snapshot.comm;
	TRY(waker_stack(waker, &stack));
	return lock_stacks_add(stacks, &waker->ctx, stack, &sleep->waker_stack);
}

static MUST_USE struct error *find_sleep(void *context, const struct sample_ctx *ctx)
{
	static const struct lock_stack no_stack;
	struct user_locks *state = context;
	const struct timed_item *wait = ctx->timed;
	enum cpu_mode mode = MODE_USER;
	const struct stack *stack;

	if (!wait || (wait->category != TIME_BLOCKED && wait->category != TIME_ALREADY_WAITING))
		return NULL;

	struct sleep *sleep = vec_add(&state->of_worker[ctx->worker].list);
	TRY_ALLOC(sleep);
	*sleep = (struct sleep){ .duration = sample_ctx_wait(ctx),
				 .task = wait->task,
				 .comm = ctx->snapshot->comm ?: "[unknown]",
				 .began_before = wait->category == TIME_ALREADY_WAITING,
				 .stack = &no_stack };
	if (wait->sample_event == KEY_NONE)
		return NULL;
	sleep->is_futex_call = sample_ctx_futex(ctx, &sleep->call);
	if (sleep->is_futex_call) {
		const struct mapping *mapping =
			snapshot_find_anywhere(ctx->snapshot, sleep->call.address, &mode);

		sleep->mapping = mapping ? *mapping : (struct mapping){ 0 };
	} else {
		sleep->call = (struct futex_call){ 0 };
	}
	TRY(sample_ctx_stack(ctx, &stack));
	TRY(lock_stacks_add(&state->summary->stacks, ctx, stack, &sleep->stack));
	return find_waker(&state->summary->stacks, ctx, sleep);
}

/* The object that runs the stack's Python frames, or NULL. Its own functions tell little. */
static const char *interpreter_of(const struct lock_stack *stack)
{
	for (size_t i = 1; i < stack->count; i++)
		if (stack->frames[i].function &&
		    text_starts(stack->frames[i].function, PYTHON_FRAME_PREFIX))
			return stack->frames[i - 1].object;
	return NULL;
}

/* The program's own functions, innermost first; if it has none there, the library's outermost. */
static void spell_functions(const struct lock_stack *stack, uint64_t depth, struct buffer *out)
{
	const char *last_named = "", *interpreter = interpreter_of(stack);

	for (size_t i = 0; i < stack->count && depth; i++) {
		const struct lock_frame *frame = &stack->frames[i];

		if (frame->function && !frame->in_kernel)
			last_named = frame->function;
		/* Where nothing is mapped, a chain of frame pointers has gone astray. */
		if (frame_is_plumbing(frame) || !frame->object || frame->object == interpreter)
			continue;
		buffer_text(out, out->size ? " < " : "");
		if (frame->function)
			buffer_text(out, frame->function);
		else
			lock_frame_spell(frame, out);
		depth--;
	}
	buffer_text(out, out->size ? "" : last_named);
}

static MUST_USE struct error *find_site(struct user_locks *state, const struct lock_stack *stack,
					struct user_site *out)
{
	const struct lock_query *query = state->summary->query;
	bool is_new;
	struct user_site *site = map_add(&state->sites, MAP_KEY((uintptr_t)stack), &is_new);

	TRY_ALLOC(site);
	if (is_new) {
		site->use = futex_use_of_stack(stack);
		site->selected = lock_query_takes_stack(query, stack);
		spell_functions(stack, query->depth, &state->text);
		if (state->text.size)
			TRY(lock_summary_keep(state->summary, &state->text, &site->functions));
	}
	*out = *site;
	return NULL;
}

static bool is_anonymous(const struct mapping *mapping)
{
	return mapping->generated || dso_is_nameless(mapping->dso);
}

static bool is_program(struct dso *dso)
{
	return dso_build_id(dso, &(struct build_id_record){ 0 }) || dso_file(dso);
}

/* Linux gives shared memory a path, even if it is anonymous. A program's data is its process's. */
static bool is_shared(const struct sleep *sleep)
{
	struct dso *dso = sleep->mapping.dso;

	if (!dso || sleep->mapping.generated || sleep->call.operation & FUTEX_PRIVATE_FLAG)
		return false;
	return dso_is_nameless(dso) ? text_starts(dso_path(dso), "[anon_shmem:") ||
					      (dso_path(dso)[0] == '/' && dso_path(dso)[1] != '/')
				    : !is_program(dso);
}

/* In the file, or else in the mapping. */
static uint64_t offset_of(const struct sleep *sleep)
{
	const struct mapping *mapping = &sleep->mapping;

	return sleep->call.address - (is_anonymous(mapping) ? mapping->start : mapping->bias);
}

static MUST_USE struct error *spell_variable(struct user_locks *state, const struct symbol *symbol,
					     uint64_t offset, bool has_pair)
{
	const char *name = state->summary->stacks.demangles
				   ? name_cache_readable(&state->names, symbol->name)
				   : symbol->name;

	TRY_ALLOC(name);
	buffer_text(&state->text, name);
	if (offset != symbol->start && !(has_pair && symbol->size <= LARGEST_LOCK))
		buffer_printf(&state->text, "+0x%" PRIx64, offset - symbol->start);
	return NULL;
}

static MUST_USE struct error *describe_lock(struct user_locks *state, const struct sleep *sleep,
					    bool has_pair, struct user_lock *lock)
{
	struct dso *dso = sleep->mapping.dso;
	uint64_t address = sleep->call.address, offset = dso ? offset_of(sleep) : 0;
	struct symbol symbol;

	if (!dso) {
		buffer_printf(&state->text, "0x%" PRIx64, address);
	} else if (is_anonymous(&sleep->mapping) && !is_shared(sleep)) {
		buffer_printf(&state->text, "%s+0x%" PRIx64 " at 0x%" PRIx64,
			      dso_path(dso)[0] == '[' ? dso_path(dso) : "[anon]", offset, address);
	} else if (is_anonymous(&sleep->mapping) || !is_program(dso)) {
		buffer_printf(&state->text, "%s+0x%" PRIx64, dso_path(dso), offset);
	} else if (dso_symbol(dso, offset, &symbol)) {
		lock->is_variable = true;
		TRY(spell_variable(state, &symbol, offset, has_pair));
	} else {
		buffer_printf(&state->text, "%s+0x%" PRIx64, dso_short_name(dso), offset);
	}
	TRY(lock_summary_keep(state->summary, &state->text, &lock->name));
	lock->selected = lock_query_takes_lock(state->summary->query, lock->name,
					       is_shared(sleep) ? 0 : address);
	return NULL;
}

/* Completes the row for the sleep's lock. Its name stays NULL if the lock is not selected. */
static MUST_USE struct error *find_lock(struct user_locks *state, const struct sleep *sleep,
					const struct futex_use *use, struct lock_row *row,
					struct lock_key *key)
{
	struct dso *dso = sleep->mapping.dso;
	bool shared = is_shared(sleep), is_new;
	uint64_t place = shared ? offset_of(sleep) : sleep->call.address;

	row->id = shared ? 0 : sleep->task.pid;
	/* Anonymous memory is mapped anew as it grows, and may change its name. */
	*key = (struct lock_key){
		{ (uint32_t)row->id, use->has_pair ? place & ~UINT64_C(7) : place,
		  shared || (dso && !is_anonymous(&sleep->mapping)) ? (uintptr_t)dso : 0,
		  (uintptr_t)use }
	};
	if (!sleep->is_futex_call) {
		row->name = state->summary->query->locks.texts.count ? NULL : "[address unknown]";
		return NULL;
	}

	struct user_lock *lock = map_add(&state->locks, key->words, &is_new);
	TRY_ALLOC(lock);
	if (is_new)
		TRY(describe_lock(state, sleep, use->has_pair, lock));
	row->name = lock->selected ? lock->name : NULL;
	row->address = shared ? 0 : sleep->call.address;
	row->is_variable = lock->is_variable;
	return NULL;
}

static MUST_USE struct error *name_holder(struct user_locks *state, const struct sleep *sleep,
					  const char **out)
{
	static const char *const without_functions[] = {
		[WAKER_NONE] = "[not seen]",	   [WAKER_NOT_SEEN] = "[not seen]",
		[WAKER_THREAD] = "[no stack]",	   [WAKER_TIMER] = "[timeout]",
		[WAKER_INTERRUPT] = "[interrupt]", [WAKER_SOFT_INTERRUPT] = "[interrupt]",
	};
	struct user_site site = { 0 };

	if (sleep->waker == WAKER_THREAD)
		TRY(find_site(state, sleep->waker_stack, &site));
	*out = site.functions;
	if (*out && !sleep->waker_comm)
		return NULL;
	buffer_text(&state->text, site.functions ?: without_functions[sleep->waker]);
	if (sleep->waker_comm)
		buffer_printf(&state->text, " (in another process: %s)", sleep->waker_comm);
	return lock_summary_keep(state->summary, &state->text, out);
}

static struct lock_key by_thread(const struct sleep *sleep, struct lock_row *row)
{
	*row = (struct lock_row){ .name = sleep->comm,
				  .id = sleep->task.tid,
				  .section = row->section };
	return (struct lock_key){ { (uint32_t)sleep->task.tid, row->section } };
}

static MUST_USE struct error *count_unexplained(struct user_locks *state, const struct sleep *sleep)
{
	const struct lock_query *query = state->summary->query;
	struct lock_row *row, blank = { .section = SECTION_UNEXPLAINED };
	struct lock_key key = by_thread(sleep, &blank);

	state->early += sleep->began_before;
	state->unexplained += !sleep->began_before;
	if (sleep->began_before || query->types.texts.count || query->locks.texts.count ||
	    query->functions.texts.count)
		return NULL;
	TRY(lock_summary_add(state->summary, key, &blank, sleep->duration, &row));
	row->name = sleep->comm;
	return NULL;
}

static MUST_USE struct error *count_sleep(struct user_locks *state, const struct sleep *sleep)
{
	struct lock_summary *summary = state->summary;
	struct user_site site;
	struct lock_key key;
	const char *holder;

	TRY(find_site(state, sleep->stack, &site));

	const struct futex_use *use =
		sleep->is_futex_call
			? futex_use_of_call(site.use, sleep->call.operation, is_shared(sleep))
			: site.use;
	if (!use)
		return sleep->stack->count > 1 ? NULL : count_unexplained(state, sleep);
	if (!site.selected || !lock_query_takes_type(summary->query, use->type))
		return NULL;

	struct lock_row *row,
		blank = { .type = use->type,
			  .section = use->is_idle ? SECTION_IDLE : SECTION_CONTENDED };
	TRY(find_lock(state, sleep, use, &blank, &key));
	if (!blank.name)
		return NULL;
	if (!use->is_idle) {
		state->unaddressed += !sleep->is_futex_call;
		state->unmapped += sleep->is_futex_call && !sleep->mapping.dso;
		state->unwoken += sleep->waker < WAKER_THREAD;
	}
	if (summary->query->grouping == LOCKS_BY_THREAD)
		key = by_thread(sleep, &blank);
	TRY(name_holder(state, sleep, &holder));
	TRY(lock_summary_add(summary, key, &blank, sleep->duration, &row));
	TRY(lock_summary_add_part(summary, row, SIDE_WAITER, site.functions ?: "[no stack]",
				  sleep->duration));
	return lock_summary_add_part(summary, row, SIDE_HOLDER, holder, sleep->duration);
}

static MUST_USE struct error *count_slice(void *context, unsigned worker)
{
	struct user_locks *state = context;

	vec_for_each(sleep, &state->of_worker[worker].list)
		TRY(count_sleep(state, sleep));
	state->of_worker[worker].list.count = 0;
	return NULL;
}

static void explain_gaps(const struct user_locks *state, const struct recording *recording,
			 struct notes *notes)
{
	if (state->unexplained)
		notes_add(
			notes,
			"%" PRIu64
			" of the sleeps came without a stack, and may or may not be for locks\n"
			"Record with stacks, as root, with CAP_PERFMON or under kernel.perf_event_paranoid 1.",
			state->unexplained);
	if (state->early)
		notes_add(notes,
			  "left out: %" PRIu64
			  " of the sleeps, which began before the recording and lack a stack",
			  state->early);
	if (state->unaddressed)
		notes_add(
			notes,
			"%" PRIu64 " of the waits cannot be traced to a lock: see the waiters\n"
			"They began before the recording, or it has no arguments of futex calls or no names for the kernel.\n"
			"This version's 'record --off-cpu' stores the arguments.",
			state->unaddressed);
	if (state->unmapped)
		notes_add(notes,
			  "some locks have only an address, and are not matched across processes\n"
			  "The recording lacks the mappings of data. Record again with --off-cpu.");
	if (state->unwoken && recording->waits_have_causes)
		notes_add(
			notes,
			"the holders in %" PRIu64 " of the waits are [not seen]\n"
			"Those had not ended, or were ended by a timeout or by a thread that was not recorded.",
			state->unwoken);
	else if (state->unwoken)
		notes_add(
			notes,
			"the holders are unknown: the recording has no wake-ups\n"
			"Record again with --off-cpu, as root or with CAP_PERFMON and access to tracefs.");
}

struct error *user_locks_read(struct pipeline *pipeline, struct lock_summary *summary,
			      struct notes *notes)
{
	const struct recording *recording = pipeline_recording(pipeline);
	SCOPED(user_locks) state = { .summary = summary };

	if (!recording->has_timed)
		return error_new(ERROR_NOT_FOUND,
				 "%s holds no waits, which --user needs\n"
				 "Record with 'tacho record --off-cpu'.",
				 recording->path);
	summary->stacks.with_inlined = true;
	TRY(lock_stacks_open(&summary->stacks, pipeline));
	TRY_ALLOC(state.of_worker =
			  pool_worker_array(pipeline_pool(pipeline), sizeof(*state.of_worker)));
	TRY(pipeline_run(pipeline, &(struct visitor){ .context = &state,
						      .sample = find_sleep,
						      .slice_done = count_slice,
						      .wants_names = true }));
	lock_summary_finish(summary);
	explain_gaps(&state, recording, notes);
	return NULL;
}
