#include "analysis/profile/resolved_frames.h"

#include "base/sort.h"

enum { SITES_PER_JOB = 256, OFFSET_BITS = 32 };

struct sorted_frame {
	uint64_t key; /* object, then offset: neighbours share symbols and lines */
	uint32_t part, frame;
};

struct naming {
	struct sites *sites;
	enum naming_depth depth;
	VEC(size_t) job_starts;
};

static void naming_release(struct naming *naming)
{
	vec_release(&naming->job_starts);
}

static uint64_t sort_key_of(struct frame frame)
{
	uint64_t object = frame.place.object ? object_number(frame.place.object) + UINT64_C(1) : 0;

	return object << OFFSET_BITS | (uint32_t)(frame.place.offset << 1 | frame.is_return);
}

/* Sorting brings equal frames together. The rare pair that it leaves apart is just named twice. */
static struct error *merge_frames(const struct profile *profile, struct sites *sites)
{
	AUTO_VEC(struct sorted_frame) order = { 0 };
	const uint64_t *previous = NULL;

	for (uint32_t part = 0; part < profile->part_count; part++) {
		const struct keyset *frames = &profile->parts[part].frames;

		sites->of_frame[part] = calloc(frames->count + 1, sizeof(uint32_t));
		TRY_ALLOC(sites->of_frame[part] && vec_reserve(&order, frames->count));
		for (uint32_t i = 0; i < frames->count; i++)
			order.items[order.count++] = (struct sorted_frame){
				sort_key_of(frame_of_key(keyset_key(frames, i, FRAME_WORDS))), part,
				i
			};
	}
	TRY_ALLOC(sort_by_first_word(order.items, order.count, sizeof(*order.items)) &&
		  vec_reserve(&sites->list, order.count));
	vec_for_each(sorted, &order) {
		const uint64_t *key = keyset_key(&profile->parts[sorted->part].frames,
						 sorted->frame, FRAME_WORDS);

		if (!previous || memcmp(previous, key, FRAME_WORDS * sizeof(*key)) != 0)
			sites->list.items[sites->list.count++] =
				(struct site){ .frame = frame_of_key(key), .link_address = key[1] };
		sites->of_frame[sorted->part][sorted->frame] = (uint32_t)sites->list.count - 1;
		previous = key;
	}
	return NULL;
}

static struct error *name_site(struct site *site, enum naming_depth depth, struct arena *arena)
{
	struct place place = site->frame.place;
	uint64_t offset = place_lookup_offset(place, site->frame.is_return);
	struct source_frame sources[MAX_SOURCE_FRAMES];

	if (!object_symbol(place.object, offset, &site->symbol))
		site->symbol = (struct symbol){ 0 };
	site->link_address = object_link_address(place.object, offset) + (place.offset - offset);
	if (depth < NAME_LINES)
		return NULL;
	site->source_count = object_source(
		place.object, offset, depth == NAME_LINES ? SOURCE_LINE : SOURCE_CALLS, sources);
	if (site->source_count) {
		site->sources = arena_copy(arena, sources, site->source_count * sizeof(*sources));
		TRY_ALLOC(site->sources);
	}
	return NULL;
}

static struct object *object_at(const struct naming *naming, size_t index)
{
	return naming->sites->list.items[index].frame.place.object;
}

static struct error *name_some(void *context, size_t job, unsigned worker)
{
	struct naming *naming = context;
	size_t first = naming->job_starts.items[job],
	       end = MIN(first + SITES_PER_JOB, naming->sites->list.count);

	for (size_t i = first; i < end && object_at(naming, i) == object_at(naming, first); i++)
		TRY(name_site(&naming->sites->list.items[i], naming->depth,
			      &naming->sites->arenas[worker]));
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
 * The first job on an object loads it, while others on the same object could only wait. So every
 * object's first job comes before any second one; the kernel, which loads by itself, comes last.
 */
static bool plan_jobs(struct naming *naming)
{
	enum { FIRST_OF_FILE, REST_OF_FILE, KERNEL, PASSES };

	for (int pass = 0; pass < PASSES; pass++) {
		size_t planned = naming->job_starts.count;

		for (size_t i = 0, start = 0; i < naming->sites->list.count; i++) {
			const struct frame *frame = &naming->sites->list.items[i].frame;

			if (i && frame->place.object != object_at(naming, i - 1))
				start = i;

			int kind = frame->mode == MODE_KERNEL ? KERNEL
				   : i == start		      ? FIRST_OF_FILE
							      : REST_OF_FILE;
			if (frame->place.object && kind == pass &&
			    (i - start) % SITES_PER_JOB == 0 && !vec_push(&naming->job_starts, i))
				return false;
		}
		if (pass == REST_OF_FILE)
			scatter(naming, planned);
	}
	return true;
}

struct error *sites_make(const struct profile *profile, enum naming_depth depth, struct pool *pool,
			 struct sites *out)
{
	SCOPED(naming) naming = { .sites = out, .depth = depth };

	*out = (struct sites){ .of_frame = calloc(profile->part_count, sizeof(uint32_t *)),
			       .arenas = calloc(profile->part_count, sizeof(struct arena)) };
	TRY_ALLOC(out->of_frame && out->arenas);
	out->part_count = profile->part_count;
	TRY(merge_frames(profile, out));
	if (depth == NAME_OBJECTS)
		return NULL;
	TRY_ALLOC(plan_jobs(&naming));
	return pool_run(pool, naming.job_starts.count, name_some, &naming);
}

void sites_release(struct sites *sites)
{
	for (unsigned i = 0; i < sites->part_count; i++) {
		free(sites->of_frame[i]);
		arena_release(&sites->arenas[i]);
	}
	free(sites->of_frame);
	free(sites->arenas);
	vec_release(&sites->list);
	*sites = (struct sites){ 0 };
}
