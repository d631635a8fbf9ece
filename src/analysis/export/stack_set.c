/* Takes a named profile into a stack set. */
#include "analysis/export/stack_set.h"

#include <inttypes.h>

#include "analysis/profile/stable_names.h"
#include "base/text.h"
#include "resolve/dso/code.h"
#include "resolve/elf/dso.h"
#include "resolve/kernel/dso.h"

/* The words of a context, after its event. */
enum { WORD_COMM = 1, WORD_TID, WORD_PID };

struct stack_reader {
	struct stack_set *set;
	const struct named_profile *named;
	const struct pipeline *pipeline;
	/* By the profile's own numbers: the set's number plus one, or 0 if there is none yet. */
	uint32_t *event_of, *thread_of, *frame_of_label, *frame_of_call, *node_of;
	/* Stray addresses are many, and mostly read the same as the one before. */
	const struct cell *last_address;
	uint32_t last_address_frame;
	struct dso *dated; /* whose time `built` is */
	struct timespec built;
	struct buffer scratch;
	bool failed; /* no memory: every number given out since is 0 */
};

static void stack_reader_release(struct stack_reader *reader)
{
	free(reader->event_of);
	free(reader->thread_of);
	free(reader->frame_of_label);
	free(reader->frame_of_call);
	free(reader->node_of);
	buffer_release(&reader->scratch);
}

struct error *stack_set_query(enum stack_detail detail, bool keep_times,
			      const struct recording *recording, struct notes *notes,
			      struct query *out)
{
	*out = (struct query){ .graph.form = GRAPH_FOLDED,
			       .always_stacks = true,
			       .keep_calls = detail == DETAIL_ADDRESSES,
			       .keep_times = keep_times };
	return sort_keys_parse(&out->keys, "comm,tid,tgid,dso", recording, notes);
}

static uint32_t checked(struct stack_reader *reader, uint32_t number)
{
	reader->failed |= number == KEY_NONE;
	return number == KEY_NONE ? 0 : number;
}

static uint32_t text_of(struct stack_reader *reader, const char *text)
{
	struct buffer *printable = &reader->scratch;

	printable->size = 0;
	buffer_printable_text(printable, text ? text : "");
	text = buffer_as_text(printable);
	return checked(reader, printable->failed ? KEY_NONE
						 : textset_add(&reader->set->known_texts, text,
							       printable->size));
}

static bool is_user_level(const struct cell *label)
{
	return label->level == '.' || label->level == 'u';
}

static enum code_kind kind_of(const struct cell *label)
{
	if (label->is_address || !label->level)
		return CODE_UNNAMED;
	for (int i = TIME_OFF_CPU; label->level == 'k' && i < TIME_CATEGORIES; i++)
		if (text_equal(label->text, time_categories[i].frame))
			return CODE_OF(i);
	return is_user_level(label) ? CODE_USER : CODE_KERNEL;
}

static bool is_library(const char *dso)
{
	return text_ends(dso, ".so") || strstr(dso, ".so.") || text_equal(dso, "[vdso]");
}

static uint32_t name_of(struct stack_reader *reader, const struct cell *label)
{
	bool stable = reader->set->detail == DETAIL_STABLE_NAMES;
	bool brackets = label->is_address && label->dso[0] != '[';
	SCOPED(buffer) name = { 0 };

	if (!stable && !label->is_address)
		return text_of(reader, label->text);
	if (label->is_start && !stable)
		buffer_printf(&name, "0x%" PRIx64 " ", label->number);
	buffer_text(&name, brackets ? "[" : "");
	if (!label->is_address)
		stable_function_name(cell_name(label), &name);
	else if (stable)
		stable_dso_name(label->dso, &name);
	else
		buffer_text(&name, label->dso);
	buffer_text(&name, brackets ? "]" : "");
	reader->failed |= name.failed;

	AUTO_FREE char *signature =
		label->function
			? overloads_signature(&reader->set->overloads, buffer_as_text(&name),
					      label->function->linkage_name)
			: NULL;
	return text_of(reader, signature ?: buffer_as_text(&name));
}

/* Where the kernel lies is a secret of the running machine, and exports are passed around. */
static uint64_t without_kernel_base(const struct dso *dso, uint64_t address, bool in_kernel)
{
	if (dso)
		address = kernel_relative_address(dso, address);
	return (in_kernel && !dso) || address > INT64_MAX ? 0 : address;
}

/* With --no-inline too, a function's line is the one in its own text. NULL if none is known. */
static const struct source_frame *source_of(struct call call)
{
	const struct resolved_frame *resolved = call.resolved;

	if (!resolved || !resolved->source_count)
		return NULL;
	return &resolved->sources[call.inlined ? call.source : resolved->source_count - 1];
}

static uint32_t source_text_of(struct stack_reader *reader, struct dso *dso,
			       const struct source_frame *source)
{
	enum { LONGEST = 300 };
	struct source_text found = { 0 };
	char start[LONGEST + 1];

	if (dso != reader->dated)
		reader->built = dso_built_by(dso);
	reader->dated = dso;

	struct source_request request = { .root = dso_source_root(dso),
					  .path = source->file,
					  .line = source->line,
					  .built = reader->built };
	AUTO(error) *no_memory = source_files_find(reader->set->sources, &request, &found);
	reader->failed |= no_memory != NULL;
	snprintf(start, sizeof(start), "%s", found.text ?: "");
	return text_of(reader, start);
}

static bool has_line(struct call call)
{
	const struct source_frame *source = source_of(call);

	return source && source->file && source->line;
}

static void add_line(struct stack_reader *reader, struct call call, struct stack_frame *frame)
{
	const struct source_frame *source = source_of(call);

	frame->file = text_of(reader, text_basename(source->file));
	frame->line = source->line;
	if (reader->set->sources)
		frame->source_text =
			source_text_of(reader, call.resolved->frame.location.dso, source);
}

static void add_address(struct stack_reader *reader, struct call call, bool in_kernel,
			struct stack_frame *frame)
{
	const struct resolved_frame *resolved = call.resolved;
	const struct source_frame *source = source_of(call);
	struct dso_offset location = resolved->frame.location;

	frame->linkage_name =
		text_of(reader, call.inlined && source ? source->function : resolved->symbol.name);
	frame->address = resolved->link_address;
	if (location.dso) {
		frame->binary = dso_number(location.dso) + 1;
		frame->address -= location.offset -
				  dso_offset_for_lookup(location, resolved->frame.is_return);
	}
	frame->address = without_kernel_base(location.dso, frame->address, in_kernel);
	if (source) {
		frame->file = text_of(reader, source->file);
		frame->line = source->line;
		frame->start_line = source->start_line;
		frame->inline_depth =
			(uint16_t)(resolved->sources + resolved->source_count - 1 - source);
	}
}

/* `call` is NULL for a frame that is told by its label alone. */
static uint32_t add_frame(struct stack_reader *reader, const struct cell *label,
			  const struct call *call)
{
	enum stack_detail detail = reader->set->detail;
	struct stack_frame frame = { .name = name_of(reader, label), .kind = kind_of(label) };
	uint64_t key[STACK_FRAME_WORDS];

	if (detail == DETAIL_FUNCTIONS || detail == DETAIL_ADDRESSES) {
		frame.dso = frame.kind < CODE_TIMED ? text_of(reader, label->dso) : 0;
		frame.inline_depth = label->inlined;
		if (frame.kind == CODE_USER && is_library(label->dso))
			frame.kind = CODE_LIBRARY;
	}
	if (call && detail == DETAIL_FUNCTIONS)
		add_line(reader, *call, &frame);
	else if (call && label->level && frame.kind < CODE_TIMED)
		add_address(reader, *call, !is_user_level(label), &frame);
	memcpy(key, &frame, sizeof(key));
	return checked(reader, keyset_add(&reader->set->known_frames, key, STACK_FRAME_WORDS));
}

static uint32_t frame_of_named(struct stack_reader *reader, struct named_frame frame)
{
	const struct cell *label = &reader->named->cells.list.items[frame.label];
	const struct call *call =
		reader->named->calls.count ? &reader->named->calls.items[frame.code] : NULL;

	if (call && reader->set->detail != DETAIL_ADDRESSES && !has_line(*call))
		call = NULL;
	if (call || !label->is_address || label->is_start) {
		uint32_t *known = call ? &reader->frame_of_call[frame.code]
				       : &reader->frame_of_label[frame.label];

		if (!*known)
			*known = 1 + add_frame(reader, label, call);
		return *known - 1;
	}
	if (!reader->last_address || reader->last_address->dso != label->dso)
		reader->last_address_frame = add_frame(reader, label, NULL);
	reader->last_address = label;
	return reader->last_address_frame;
}

/* Only the nodes that a chosen event needs. Here node_of holds the set's numbers as they are. */
static void add_nodes(struct stack_reader *reader)
{
	const struct named_profile *named = reader->named;
	uint32_t *node_of = reader->node_of, end = FIRST_NODE + named->nodes.count;

	vec_for_each(tally, &named->tallies)
		if (reader->event_of[tally->event])
			node_of[tally->stack.outer] = node_of[tally->stack.inner] = true;
	for (uint32_t node = end - 1; node >= FIRST_NODE; node--) {
		uint32_t caller = node;

		named_pop(named, &caller);
		node_of[caller] |= node_of[node];
	}
	node_of[STACK_ROOT] = 0;
	for (uint32_t node = FIRST_NODE; node < end; node++) {
		uint32_t caller = node;

		if (!node_of[node])
			continue;

		uint32_t frame = frame_of_named(reader, named_pop(named, &caller));
		uint64_t key = pack_pair(node_of[caller], frame);
		node_of[node] = 1 + checked(reader, keyset_add(&reader->set->known_nodes, &key, 1));
	}
}

static uint32_t thread_of_context(struct stack_reader *reader, uint32_t context)
{
	const struct named_profile *named = reader->named;

	if (reader->thread_of[context])
		return reader->thread_of[context] - 1;

	const uint64_t *words = keyset_key(&named->contexts, context, named->context_words);
	const struct cell *cells = named->cells.list.items;
	int32_t pid = (int32_t)cells[words[WORD_PID]].number;
	struct thread_snapshot last;
	map_history_at(pipeline_maps(reader->pipeline), (struct task_id){ pid, pid }, UINT64_MAX,
		       &last);

	struct stack_thread thread = { .task = { pid, (int32_t)cells[words[WORD_TID]].number } };
	uint64_t key[STACK_THREAD_WORDS];
	thread.name = text_of(reader, cells[words[WORD_COMM]].text);
	thread.process_name =
		thread.task.tid == pid ? thread.name : text_of(reader, snapshot_comm(&last).text);
	memcpy(key, &thread, sizeof(key));
	reader->thread_of[context] =
		1 + checked(reader, keyset_add(&reader->set->known_threads, key, COUNT_OF(key)));
	return reader->thread_of[context] - 1;
}

static MUST_USE struct error *add_event(struct stack_reader *reader, uint32_t index, bool is_base)
{
	const struct recorded_event *event =
		&pipeline_recording(reader->pipeline)->events.items[index];
	struct stack_set *set = reader->set;
	uint32_t name = text_of(reader, event->name);

	TRY_ALLOC(!reader->failed &&
		  vec_push(&set->events,
			   (struct stack_event){ .name = textset_text(&set->known_texts, name),
						 .is_time = attr_is_clock(&event->attr),
						 .is_base = is_base,
						 .totals = reader->named->totals[index],
						 .frequency = event->attr.flags & ATTR_FREQ
								      ? event->attr.period
								      : 0,
						 .grain = event->grain }));
	reader->event_of[index] = (uint32_t)set->events.count;
	return NULL;
}

static MUST_USE struct error *add_rows(struct stack_reader *reader, struct named_profile *named)
{
	struct stack_set *set = reader->set;
	AUTO_FREE uint32_t *row_of = calloc(named->tallies.count + 1, sizeof(*row_of));

	TRY_ALLOC(row_of && vec_reserve(&set->rows, named->tallies.count));
	vec_for_each(tally, &named->tallies) {
		uint32_t event = reader->event_of[tally->event];

		row_of[tally - named->tallies.items] = event ? (uint32_t)set->rows.count : KEY_NONE;
		if (event)
			set->rows.items[set->rows.count++] = (struct stack_row){
				.event = event - 1,
				.thread = thread_of_context(reader, tally->context),
				.stack = { reader->node_of[tally->stack.outer],
					   reader->node_of[tally->stack.inner] },
				.weight = tally->weight,
			};
	}
	vec_for_each(log, &named->logs) {
		vec_for_each(number, &log->named_tally)
			*number = row_of[*number];
		sample_log_redeem(log);
		TRY_ALLOC(vec_push(&set->logs, *log));
		*log = (struct sample_log){ 0 };
	}
	return NULL;
}

struct error *stack_set_add(struct stack_set *set, struct named_profile *named,
			    const struct pipeline *pipeline, const uint32_t *events, size_t count,
			    bool is_base)
{
	SCOPED(stack_reader)
	reader = {
		.set = set,
		.named = named,
		.pipeline = pipeline,
		.event_of = calloc(pipeline_recording(pipeline)->events.count, sizeof(uint32_t)),
		.thread_of = calloc(named->contexts.count + 1, sizeof(uint32_t)),
		.frame_of_label = calloc(named->cells.list.count + 1, sizeof(uint32_t)),
		.frame_of_call = calloc(named->calls.count + 1, sizeof(uint32_t)),
		.node_of = calloc(FIRST_NODE + (size_t)named->nodes.count, sizeof(uint32_t)),
	};

	TRY_ALLOC(reader.event_of && reader.thread_of && reader.frame_of_label &&
		  reader.frame_of_call && reader.node_of);
	set->start = pipeline_counts(pipeline)->records.first_time;
	text_of(&reader, "");
	for (size_t i = 0; i < count; i++)
		TRY(add_event(&reader, events[i], is_base));
	add_nodes(&reader);
	TRY(add_rows(&reader, named));
	TRY_ALLOC(!reader.failed);
	return NULL;
}

bool stack_path_add(struct stack_path *path, const struct stack_set *set, struct split_stack stack)
{
	size_t first = path->frames.count;

	for (struct stack_walk walk = { .set = set, .left = stack }; stack_walk_next(&walk);)
		if (!vec_push(&path->frames, walk.frame))
			return false;
	for (size_t end = path->frames.count; first + 1 < end; first++, end--) {
		uint32_t frame = path->frames.items[first];

		path->frames.items[first] = path->frames.items[end - 1];
		path->frames.items[end - 1] = frame;
	}
	return true;
}

void stack_set_release(struct stack_set *set)
{
	overloads_release(&set->overloads);
	vec_release(&set->texts);
	vec_release(&set->frames);
	vec_release(&set->nodes);
	vec_release(&set->threads);
	vec_release(&set->events);
	vec_release(&set->rows);
	vec_for_each(log, &set->logs)
		sample_log_release(log);
	vec_release(&set->logs);
	textset_release(&set->known_texts);
	keyset_release(&set->known_frames);
	keyset_release(&set->known_nodes);
	keyset_release(&set->known_threads);
}
