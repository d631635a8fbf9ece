#include "record/python/weaver.h"

#include <sys/mman.h>

#include "abi/python_frames.h"
#include "capture/bpf/python_messages.h"
#include "resolve/common/dso.h"

/* So many functions of one source have addresses of their own, before the first are used again. */
#define FUNCTIONS_PER_SOURCE BIT(22)

/* One sample's work. */
struct weaving {
	struct python_weaver *weaver;
	const struct python_sample *sample;
	const struct unwound *native;
	struct buffer *records;

	struct python_interpreter interpreter;
	const struct mapping *mapping; /* of the interpreter */
	size_t next; /* the first native frame that is not in the chain yet */
};

void python_weaver_forget_dsos(struct python_weaver *weaver)
{
	map_clear(&weaver->interpreters);
}

void python_weaver_forget_functions(struct python_weaver *weaver)
{
	vec_for_each(announced, &weaver->functions)
		python_function_release(&announced->function);
	map_clear(&weaver->functions);
}

void python_weaver_release(struct python_weaver *weaver)
{
	python_weaver_forget_functions(weaver);
	map_release(&weaver->functions);
	map_release(&weaver->interpreters);
	vec_release(&weaver->chain);
	buffer_release(&weaver->name);
}

static MUST_USE struct error *try_mapping(struct weaving *work, const struct mapping *mapping)
{
	if (!mapping || mapping->generated)
		return NULL;

	const struct python_interpreter *found =
		map_find_or_put(&work->weaver->interpreters, MAP_KEY((uintptr_t)mapping->dso),
				python_interpreter_in(dso_file(mapping->dso)));
	TRY_ALLOC(found);
	if (found->file) {
		work->interpreter = *found;
		work->mapping = mapping;
	}
	return NULL;
}

static MUST_USE struct error *find_interpreter(struct weaving *work)
{
	const struct frame_place *places = work->native->places;
	const struct addr_space *space = work->sample->space;

	for (size_t i = 0; i < work->native->count && !work->mapping; i++)
		if (!i || places[i].mapping != places[i - 1].mapping)
			TRY(try_mapping(work, places[i].mapping));
	if (work->mapping || !work->sample->mirror->items.count)
		return NULL;
	/* The native stack was cut before it reached the interpreter. */
	for (const struct mapping *at = addr_space_next(space, 0); at && !work->mapping;
	     at = addr_space_next(space, at->end))
		TRY(try_mapping(work, at));
	return NULL;
}

/* The first native frame from `from` on that is in the evaluator, or their count. */
static size_t next_evaluator(const struct weaving *work, size_t from)
{
	uint64_t start = work->mapping->bias + work->interpreter.evaluator;

	while (from < work->native->count &&
	       work->native->addresses[from] - start >= work->interpreter.evaluator_size)
		from++;
	return from;
}

/* The native frame that holds an address of the stack, or their count. */
static size_t frame_holding(const struct weaving *work, uint64_t address)
{
	const struct frame_place *places = work->native->places;

	for (size_t i = work->next; i + 1 < work->native->count; i++)
		if (address >= places[i].sp && address < places[i + 1].sp)
			return i;
	return work->native->count;
}

/* For a caller of the evaluator: whether it is what -X perf generates for a Python function. */
static bool is_stand_in(const struct weaving *work, size_t frame)
{
	const struct mapping *mapping =
		frame < work->native->count ? work->native->places[frame].mapping : NULL;

	return mapping && mapping->generated;
}

static MUST_USE struct error *add_native(struct weaving *work, size_t end)
{
	for (; work->next < end; work->next++)
		TRY_ALLOC(vec_push(&work->weaver->chain, work->native->addresses[work->next]));
	return NULL;
}

static MUST_USE struct error *announce(struct weaving *work, const struct mirrored_code *code,
				       uint64_t start, struct python_function *function)
{
	const struct python_sample *sample = work->sample;
	uint64_t evaluator = work->interpreter.evaluator;
	struct python_image image = {
		.layout = &python_layouts[sample->mirror->minor - OLDEST_PYTHON],
		.file = work->interpreter.file,
		.load_bias = work->mapping->bias + evaluator -
			     dso_link_address(work->mapping->dso, evaluator)
	};
	struct buffer *name = &work->weaver->name;

	name->size = 0;
	TRY(python_function_read(function,
				 cursor_over(code->description.data, code->description.size, false),
				 &image, name));
	compose_mmap(work->records,
		     &(struct mmap_record){ .pid = sample->pid,
					    .tid = sample->tid,
					    .start = start,
					    .length = PYTHON_FUNCTION_SIZE,
					    .inode = (uint64_t)MAX(function->first_line, 0),
					    .protection = PROT_READ | PROT_EXEC,
					    .flags = MAP_PRIVATE,
					    .mode = MODE_USER,
					    .executable = true,
					    .path = buffer_as_text(name) },
		     sample->trailer);
	return name->failed ? error_no_memory() : NULL;
}

static MUST_USE struct error *add_python(struct weaving *work, uint64_t item)
{
	uint64_t source = work->sample->source, slot = item >> 32;
	const struct mirrored_code *code = &work->sample->mirror->slots[slot];
	uint64_t start = PYTHON_FRAMES_START +
			 (source * FUNCTIONS_PER_SOURCE + code->serial % FUNCTIONS_PER_SOURCE) *
				 PYTHON_FUNCTION_SIZE;
	struct announced_function *announced =
		map_add(&work->weaver->functions, MAP_KEY(source * PYTHON_SLOTS + slot), NULL);

	TRY_ALLOC(announced);
	if (announced->serial != code->serial)
		TRY(announce(work, code, start, &announced->function));
	announced->serial = code->serial;

	int64_t line = python_function_line(&announced->function, (int32_t)item);
	TRY_ALLOC(vec_push(&work->weaver->chain, start + python_offset_of_line(line)));
	return NULL;
}

/*
 * Adds the native frames up to one call of the evaluator, and then the Python frames that it runs.
 * Readers rely on that order to tell which DSO is the interpreter.
 */
static MUST_USE struct error *add_call(struct weaving *work, size_t holder, const uint64_t *items,
				       size_t count)
{
	const struct unwound *native = work->native;

	/* A whole stack that lacks the call is another's, such as a greenlet's during a switch. */
	if (!count || (holder == native->count && native->end == STACK_WHOLE))
		return NULL;
	TRY(add_native(work, MIN(holder + 1, native->count)));
	if (holder == native->count) {
		TRY_ALLOC(vec_push(&work->weaver->chain,
				   work->mapping->bias + work->interpreter.evaluator + 1));
	} else if (is_stand_in(work, work->next)) {
		work->next++;
	}
	for (size_t i = 0; i < count; i++)
		TRY(add_python(work, items[i]));
	return NULL;
}

static MUST_USE struct error *add_calls(struct weaving *work)
{
	const struct python_mirror *mirror = work->sample->mirror;
	const uint64_t *items = mirror->items.items;
	size_t first = 0;

	work->weaver->chain.count = 0;
	for (size_t i = 0; i < mirror->items.count; i++) {
		if (!(items[i] & PYTHON_CALL_MARK))
			continue;

		size_t holder = frame_holding(work, items[i] & ~PYTHON_CALL_MARK);
		if (holder == work->native->count && work->native->end != STACK_WHOLE)
			holder = next_evaluator(work, work->next);
		TRY(add_call(work, holder, items + first, i - first));
		first = i + 1;
	}
	if (!mirror->truncated)
		return add_native(work, work->native->count);
	return add_call(work, next_evaluator(work, work->next), items + first,
			mirror->items.count - first);
}

/* The BPF program goes by what it finds in memory. Only the file can confirm the version. */
static bool count_sample(const struct weaving *work)
{
	const struct python_mirror *mirror = work->sample->mirror;
	struct python_tally *tally = &work->weaver->tally;
	bool is_known = python_interpreter_is_known(&work->interpreter);
	bool has_frames = is_known && mirror->items.count &&
			  mirror->minor == python_minor(work->interpreter.version);
	size_t caller = has_frames ? 0 : next_evaluator(work, 0) + 1;

	if (caller >= work->native->count) /* it runs no Python code */
		return false;
	if (!has_frames && is_stand_in(work, caller)) {
		tally->listed++;
		return false;
	}
	python_tally_add(tally,
			 &(struct python_tally){ .samples = is_known,
						 .unread = is_known && !has_frames,
						 .unknown = !is_known,
						 .unknown_version = work->interpreter.version,
						 .unknown_is_free_threaded =
							 work->interpreter.free_threaded });
	return has_frames;
}

struct error *python_weave(struct python_weaver *weaver, const struct python_sample *sample,
			   struct unwound *stack, struct buffer *records)
{
	struct weaving work = {
		.weaver = weaver, .sample = sample, .native = stack, .records = records
	};

	TRY(find_interpreter(&work));
	if (!stack->count || !work.mapping || !count_sample(&work))
		return NULL;
	TRY(add_calls(&work));
	if (!weaver->chain.count)
		return NULL;
	if (sample->mirror->truncated || weaver->chain.count > stack->capacity)
		stack->end = STACK_CUT_DEPTH;
	stack->addresses = weaver->chain.items;
	stack->count = MIN(weaver->chain.count, stack->capacity);
	return NULL;
}
