#include "analysis/profile/resolved_frames.h"

#include "base/sort.h"
#include "resolve/dso/code.h"

enum { FRAMES_PER_JOB = 256, OFFSET_BITS = 32 };

struct sorted_frame {
	uint64_t key; /* DSO, then offset: neighbours share symbols and lines */
	uint32_t part, frame;
};

struct symbolize_jobs {
	struct resolved_frames *frames;
	enum symbolize_depth depth;
	VEC(size_t) starts;
};

DEFINE_RELEASE(symbolize_jobs, vec, starts)

static uint64_t sort_key_of(struct frame frame)
{
	uint64_t dso = frame.location.dso ? dso_number(frame.location.dso) + UINT64_C(1) : 0;

	return dso << OFFSET_BITS | (uint32_t)(frame.location.offset << 1 | frame.is_return);
}

/*
 * Sorting brings equal frames together. The rare pair that it leaves apart is just symbolised
 * twice.
 */
static MUST_USE struct error *merge_frames(const struct profile *profile,
					   struct resolved_frames *out)
{
	AUTO_VEC(struct sorted_frame) order = { 0 };
	const uint64_t *previous = NULL;

	for (uint32_t part = 0; part < profile->part_count; part++) {
		const struct keyset *frames = &profile->parts[part].frames;

		out->of_frame[part] = calloc(frames->count + 1, sizeof(uint32_t));
		TRY_ALLOC(out->of_frame[part] && vec_reserve(&order, frames->count));
		for (uint32_t i = 0; i < frames->count; i++)
			order.items[order.count++] = (struct sorted_frame){
				.key = sort_key_of(profile_frame(&profile->parts[part], i)),
				.part = part,
				.frame = i
			};
	}
	TRY_ALLOC(sort_by_first_word(order.items, order.count, sizeof(*order.items)) &&
		  vec_reserve(&out->list, order.count));
	vec_for_each(sorted, &order) {
		const uint64_t *key = keyset_key(&profile->parts[sorted->part].frames,
						 sorted->frame, FRAME_WORDS);

		if (!previous || memcmp(previous, key, FRAME_WORDS * sizeof(*key)) != 0)
			out->list.items[out->list.count++] =
				(struct resolved_frame){ .frame = frame_of_key(key),
							 .link_address = key[1] };
		out->of_frame[sorted->part][sorted->frame] = (uint32_t)out->list.count - 1;
		previous = key;
	}
	return NULL;
}

/* `unnamed` is the last function without a name in this DSO, which the next frame often shares. */
static MUST_USE struct error *symbolize_frame(struct resolved_frame *resolved,
					      struct symbol *unnamed, enum symbolize_depth depth,
					      struct arena *arena)
{
	struct dso_offset location = resolved->frame.location;
	struct symbolized found;

	symbolize(location, resolved->frame.is_return, depth, &found);
	resolved->symbol = found.symbol;
	if (!found.symbol.name && (found.offset - unnamed->start < unnamed->size ||
				   dso_function_extent(location.dso, found.offset, unnamed)))
		resolved->symbol = *unnamed;
	resolved->link_address =
		dso_link_address(location.dso, found.offset) + (location.offset - found.offset);
	if (found.has_source) {
		resolved->source_count = found.count;
		resolved->sources =
			arena_copy(arena, found.frames, found.count * sizeof(*found.frames));
		TRY_ALLOC(resolved->sources);
	}
	return NULL;
}

static struct dso *dso_at(const struct symbolize_jobs *jobs, size_t index)
{
	return jobs->frames->list.items[index].frame.location.dso;
}

static MUST_USE struct error *run_job(void *context, size_t job, unsigned worker)
{
	struct symbolize_jobs *jobs = context;
	size_t first = jobs->starts.items[job],
	       end = MIN(first + FRAMES_PER_JOB, jobs->frames->list.count);
	struct symbol unnamed = { 0 };

	for (size_t i = first; i < end && dso_at(jobs, i) == dso_at(jobs, first); i++)
		TRY(symbolize_frame(&jobs->frames->list.items[i], &unnamed, jobs->depth,
				    &jobs->frames->arenas[worker]));
	return NULL;
}

/* Neighbours share a compilation unit, which one worker would read while the others wait. */
static void scatter(struct symbolize_jobs *jobs, size_t first)
{
	size_t *starts = jobs->starts.items;

	for (size_t i = first + 1; i < jobs->starts.count; i++) {
		size_t other = first + hash_u64(i) % (i - first + 1), start = starts[i];

		starts[i] = starts[other];
		starts[other] = start;
	}
}

/*
 * The first job on a DSO loads it, while others on the same DSO could only wait. So every
 * DSO's first job comes before any second one; the kernel, which loads by itself, comes last.
 */
static bool plan_jobs(struct symbolize_jobs *jobs)
{
	enum { FIRST_OF_FILE, REST_OF_FILE, KERNEL, PASSES };

	for (int pass = 0; pass < PASSES; pass++) {
		size_t planned = jobs->starts.count;

		for (size_t i = 0, start = 0; i < jobs->frames->list.count; i++) {
			const struct frame *frame = &jobs->frames->list.items[i].frame;

			if (i && frame->location.dso != dso_at(jobs, i - 1))
				start = i;

			int kind = frame->mode == MODE_KERNEL ? KERNEL
				   : i == start		      ? FIRST_OF_FILE
							      : REST_OF_FILE;
			if (frame->location.dso && kind == pass &&
			    (i - start) % FRAMES_PER_JOB == 0 && !vec_push(&jobs->starts, i))
				return false;
		}
		if (pass == REST_OF_FILE)
			scatter(jobs, planned);
	}
	return true;
}

struct error *resolved_frames_make(const struct profile *profile, enum symbolize_depth depth,
				   struct pool *pool, struct resolved_frames *out)
{
	SCOPED(symbolize_jobs) jobs = { .frames = out, .depth = depth };

	*out = (struct resolved_frames){
		.of_frame = calloc(profile->part_count, sizeof(uint32_t *)),
		.arenas = calloc(profile->part_count, sizeof(struct arena))
	};
	TRY_ALLOC(out->of_frame && out->arenas);
	out->part_count = profile->part_count;
	TRY(merge_frames(profile, out));
	if (depth == SYMBOLIZE_DSOS)
		return NULL;
	TRY_ALLOC(plan_jobs(&jobs));
	return pool_run(pool, jobs.starts.count, run_job, &jobs);
}

void resolved_frames_release(struct resolved_frames *frames)
{
	for (unsigned i = 0; i < frames->part_count; i++) {
		free(frames->of_frame[i]);
		arena_release(&frames->arenas[i]);
	}
	free(frames->of_frame);
	free(frames->arenas);
	vec_release(&frames->list);
	*frames = (struct resolved_frames){ 0 };
}
