#include "lib/frames.h"

#include <stdio.h>

#include "perfdata/data_source.h"

static bool is_kernel(enum cpu_mode mode)
{
	return mode == MODE_KERNEL || mode == MODE_GUEST_KERNEL;
}

struct tacho_sample sample_publish(const struct read_sample *read, uint64_t *addresses)
{
	const struct sample *head = read->head;
	uint64_t weight = read->tail->weight;
	struct tacho_sample sample = {
		.event = read->event_name,
		.time = head->time,
		.period = head->period,
		.ip = head->ip,
		.address = head->addr,
		.latency =
			read->attr->sample_type & SAMPLE_WEIGHT_STRUCT ? (uint32_t)weight : weight,
		.data_source = read->tail->data_src,
		.stack = read->stack->entries.count ? addresses : NULL,
		.pid = head->pid,
		.tid = head->tid,
		.cpu = (int32_t)head->cpu,
		.flags = (is_kernel(head->mode) ? TACHO_IN_KERNEL : 0) |
			 (read->stack->end != STACK_WHOLE ? TACHO_STACK_CUT : 0),
	};

	vec_for_each(entry, &read->stack->entries) {
		sample.kernel_depth +=
			is_kernel(entry->mode) && sample.kernel_depth == sample.depth;
		addresses[sample.depth++] = entry->address;
	}
	return sample;
}

size_t tacho_data_source_text(uint64_t data_source, char *out, size_t size)
{
	SCOPED(buffer) text = { 0 };

	data_source_operation(data_source, &text);
	buffer_char(&text, ' ');
	data_source_level(data_source, &text);
	return (size_t)snprintf(out, size, "%s", buffer_as_text(&text));
}

void frame_namer_release(struct frame_namer *namer)
{
	vec_release(&namer->frames);
	map_release(&namer->of_location);
	name_cache_release(&namer->names);
	arena_release(&namer->arena);
}

static MUST_USE struct error *name_location(struct frame_namer *namer, struct dso_offset location,
					    bool is_return, struct named_location *out)
{
	struct symbolized found;

	symbolize(location, is_return, namer->with_source ? SYMBOLIZE_CALLS : SYMBOLIZE_FUNCTIONS,
		  &found);

	struct tacho_frame *frames = arena_array(&namer->arena, found.count, sizeof(*frames));
	TRY_ALLOC(frames);
	for (size_t i = 0; i < found.count; i++) {
		const struct source_frame *frame = &found.frames[i];

		frames[i] = (struct tacho_frame){
			.offset = found.symbol.name ? location.offset - found.symbol.start : 0,
			.object = dso_path(location.dso),
			.file = frame->file,
			.line = frame->line,
			.inlined = i + 1 < found.count,
		};
		if (frame->function)
			TRY_ALLOC(frames[i].function =
					  name_cache_readable(&namer->names, frame->function));
	}
	*out = (struct named_location){ frames, found.count };
	return NULL;
}

static MUST_USE struct error *find_location(struct frame_namer *namer, struct dso_offset location,
					    bool is_return, struct named_location *out)
{
	uint64_t key[] = { (uintptr_t)location.dso | is_return, location.offset };
	const struct named_location *known = map_find(&namer->of_location, key);

	if (LIKELY(known)) {
		*out = *known;
		return NULL;
	}
	TRY(name_location(namer, location, is_return, out));
	TRY_ALLOC(map_put(&namer->of_location, key, *out));
	return NULL;
}

struct error *frame_namer_add(struct frame_namer *namer, const struct thread_snapshot *snapshot,
			      uint64_t time, struct stack_entry entry)
{
	static const struct tacho_frame unknown = { 0 };
	struct dso_offset location =
		dso_offset_in(addr_space_find(snapshot_space(snapshot, entry.mode), entry.address),
			      entry.address, time);
	struct named_location named = { &unknown, 1 };

	if (location.dso)
		TRY(find_location(namer, location, entry.is_return, &named));
	for (size_t i = 0; i < named.count; i++) {
		TRY_ALLOC(vec_push(&namer->frames, named.frames[i]));
		vec_last(&namer->frames).address = entry.address;
	}
	return NULL;
}
