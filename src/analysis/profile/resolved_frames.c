#include "analysis/profile/resolved_frames.h"

#include "base/sort.h"

enum { FRAMES_PER_JOB = 256, OFFSET_BITS = 32 };

struct sorted_frame {
	uint64_t key; /* DSO, then offset: neighbours share symbols and lines */
	uint32_t part, frame;
};

struct naming {
	struct resolved_frames *resolved_frames;
	enum symbolize_depth depth;
	VEC(size_t) job_starts;
};

static void naming_release(struct naming *naming)
{
	vec_release(&naming->job_starts);
}

static uint64_t sort_key_of(struct frame frame)
{
	uint64_t dso = frame.location.dso ? dso_number(frame.location.dso) + UINT64_C(1) : 0;

	return dso << OFFSET_BITS | (uint32_t)(frame.location.offset << 1 | frame.is_return);
}

/* Sorting brings equal frames together. The rare pair that it leaves apart is just named twice. */
static MUST_USE struct error *merge_frames(const struct profile *profile,
					   struct resolved_frames *resolved_frames)
{
	AUTO_VEC(struct sorted_frame) order = { 0 };
	const uint64_t *previous = NULL;

	for (uint32_t part = 0; part < profile->part_count; part++) {
		const struct keyset *frames = &profile->parts[part].frames;

		resolved_frames->of_frame[part] = calloc(frames->count + 1, sizeof(uint32_t));
		TRY_ALLOC(resolved_frames->of_frame[part] && vec_reserve(&order, frames->count));
		for (uint32_t i = 0; i < frames->count; i++)
			order.items[order.count++] =
				(struct sorted_frame){ .key = sort_key_of(frame_of_key(
							       keyset_key(frames, i, FRAME_WORDS))),
						       .part = part,
						       .frame = i };
	}
	TRY_ALLOC(sort_by_first_word(order.items, order.count, sizeof(*order.items)) &&
		  vec_reserve(&resolved_frames->list, order.count));
	vec_for_each(sorted, &order) {
		const uint64_t *key = keyset_key(&profile->parts[sorted->part].frames,
						 sorted->frame, FRAME_WORDS);

		if (!previous || memcmp(previous, key, FRAME_WORDS * sizeof(*key)) != 0)
			resolved_frames->list.items[resolved_frames->list.count++] =
				(struct resolved_frame){ .frame = frame_of_key(key),
							 .link_address = key[1] };
		resolved_frames->of_frame[sorted->part][sorted->frame] =
			(uint32_t)resolved_frames->list.count - 1;
		previous = key;
	}
	return NULL;
}

static MUST_USE struct error *symbolize_frame(struct resolved_frame *resolved,
					      enum symbolize_depth depth, struct arena *arena)
{
	struct dso_offset location = resolved->frame.location;
	uint64_t offset = dso_offset_for_lookup(location, resolved->frame.is_return);
	struct source_frame sources[MAX_SOURCE_FRAMES];

	if (!dso_symbol(location.dso, offset, &resolved->symbol))
		resolved->symbol = (struct symbol){ 0 };
	resolved->link_address =
		dso_link_address(location.dso, offset) + (location.offset - offset);
	if (depth < SYMBOLIZE_LINES)
		return NULL;
	resolved->source_count =
		dso_source(location.dso, offset,
			   depth == SYMBOLIZE_LINES ? SOURCE_LINE : SOURCE_CALLS, sources);
	if (resolved->source_count) {
		resolved->sources =
			arena_copy(arena, sources, resolved->source_count * sizeof(*sources));
		TRY_ALLOC(resolved->sources);
	}
	return NULL;
}

static struct dso *dso_at(const struct naming *naming, size_t index)
{
	return naming->resolved_frames->list.items[index].frame.location.dso;
}

static MUST_USE struct error *name_some(void *context, size_t job, unsigned worker)
{
	struct naming *naming = context;
	size_t first = naming->job_starts.items[job],
	       end = MIN(first + FRAMES_PER_JOB, naming->resolved_frames->list.count);

	for (size_t i = first; i < end && dso_at(naming, i) == dso_at(naming, first); i++)
		TRY(symbolize_frame(&naming->resolved_frames->list.items[i], naming->depth,
				    &naming->resolved_frames->arenas[worker]));
	return NULL;
}

/* Neighbours share a compilation unit, which one worker would read while the others wait. */
static void scatter(struct naming *naming, size_t first)
{
	size_t *starts = naming->job_starts.items;

	for (size_t i = first + 1; i < naming->job_starts.count; i++) {
		size_t other = first + hash_u64(i) % (i - first + 1), start = starts[i];

		starts[i] = starts[other];
		starts[other] = start;
	}
}

/*
 * The first job on a DSO loads it, while others on the same DSO could only wait. So every
 * DSO's first job comes before any second one; the kernel, which loads by itself, comes last.
 */
static bool plan_jobs(struct naming *naming)
{
	enum { FIRST_OF_FILE, REST_OF_FILE, KERNEL, PASSES };

	for (int pass = 0; pass < PASSES; pass++) {
		size_t planned = naming->job_starts.count;

		for (size_t i = 0, start = 0; i < naming->resolved_frames->list.count; i++) {
			const struct frame *frame = &naming->resolved_frames->list.items[i].frame;

			if (i && frame->location.dso != dso_at(naming, i - 1))
				start = i;

			int kind = frame->mode == MODE_KERNEL ? KERNEL
				   : i == start		      ? FIRST_OF_FILE
							      : REST_OF_FILE;
			if (frame->location.dso && kind == pass &&
			    (i - start) % FRAMES_PER_JOB == 0 && !vec_push(&naming->job_starts, i))
				return false;
		}
		if (pass == REST_OF_FILE)
			scatter(naming, planned);
	}
	return true;
}

struct error *resolved_frames_make(const struct profile *profile, enum symbolize_depth depth,
				   struct pool *pool, struct resolved_frames *out)
{
	SCOPED(naming) naming = { .resolved_frames = out, .depth = depth };

	*out = (struct resolved_frames){
		.of_frame = calloc(profile->part_count, sizeof(uint32_t *)),
		.arenas = calloc(profile->part_count, sizeof(struct arena))
	};
	TRY_ALLOC(out->of_frame && out->arenas);
	out->part_count = profile->part_count;
	TRY(merge_frames(profile, out));
	if (depth == SYMBOLIZE_DSOS)
		return NULL;
	TRY_ALLOC(plan_jobs(&naming));
	return pool_run(pool, naming.job_starts.count, name_some, &naming);
}

void resolved_frames_release(struct resolved_frames *resolved_frames)
{
	for (unsigned i = 0; i < resolved_frames->part_count; i++) {
		free(resolved_frames->of_frame[i]);
		arena_release(&resolved_frames->arenas[i]);
	}
	free(resolved_frames->of_frame);
	free(resolved_frames->arenas);
	vec_release(&resolved_frames->list);
	*resolved_frames = (struct resolved_frames){ 0 };
}
