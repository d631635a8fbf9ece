#include "analysis/sites.h"

#include "base/sort.h"

enum { SITES_PER_JOB = 256 };

struct sorted_site {
	uint64_t key; /* the object, then the offset: neighbours share debug information */
	uint64_t site;
};

struct naming {
	struct sites *sites;
	enum naming_depth depth;
	VEC(struct sorted_site) order;
	VEC(size_t) job_starts;
};

static void naming_release(struct naming *naming)
{
	vec_release(&naming->order);
	vec_release(&naming->job_starts);
}

static struct error *merge_frames(const struct profile *profile, struct sites *sites)
{
	SCOPED(keyset) all = { 0 };

	for (unsigned part = 0; part < profile->part_count; part++) {
		const struct keyset *frames = &profile->parts[part].frames;
		uint32_t *site_of = sites->of_frame[part] =
			calloc(frames->count + 1, sizeof(uint32_t));

		TRY_ALLOC(site_of);
		for (uint32_t i = 0; i < frames->count; i++) {
			const uint64_t *key = keyset_key(frames, i, FRAME_WORDS);

			site_of[i] = keyset_add(&all, key, FRAME_WORDS);
			TRY_ALLOC(site_of[i] != KEY_NONE);
			if (site_of[i] == sites->list.count)
				TRY_ALLOC(vec_push(&sites->list,
						   (struct site){ .frame = frame_of_key(key),
								  .link_address = key[1] }));
		}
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
	if (depth < NAME_SOURCES)
		return NULL;
	site->source_count = object_source(place.object, offset, sources);
	if (site->source_count) {
		site->sources = arena_copy(arena, sources, site->source_count * sizeof(*sources));
		TRY_ALLOC(site->sources);
	}
	return NULL;
}

static struct object *object_at(const struct naming *naming, size_t index)
{
	return naming->sites->list.items[naming->order.items[index].site].frame.place.object;
}

static struct error *name_some(void *context, size_t job, unsigned worker)
{
	struct naming *naming = context;
	size_t first = naming->job_starts.items[job],
	       end = MIN(first + SITES_PER_JOB, naming->order.count);

	for (size_t i = first; i < end && object_at(naming, i) == object_at(naming, first); i++)
		TRY(name_site(&naming->sites->list.items[naming->order.items[i].site],
			      naming->depth, &naming->sites->arenas[worker]));
	return NULL;
}

/*
 * The first job on an object loads it, while others on the same object could only wait. So every
 * object's first job comes before any second one; the kernel, which loads by itself, comes last.
 */
static bool plan_jobs(struct naming *naming)
{
	enum { FIRST_OF_FILE, REST_OF_FILE, KERNEL, PASSES };

	for (int pass = 0; pass < PASSES; pass++)
		for (size_t i = 0, start = 0; i < naming->order.count; i++) {
			const struct site *site =
				&naming->sites->list.items[naming->order.items[i].site];

			if (i && object_at(naming, i) != object_at(naming, i - 1))
				start = i;

			int kind = site->frame.mode == MODE_KERNEL ? KERNEL
				   : i == start			   ? FIRST_OF_FILE
								   : REST_OF_FILE;
			if (kind == pass && (i - start) % SITES_PER_JOB == 0 &&
			    !vec_push(&naming->job_starts, i))
				return false;
		}
	return true;
}

struct error *sites_make(const struct profile *profile, enum naming_depth depth, struct pool *pool,
			 struct sites *out)
{
	enum { OFFSET_BITS = 36 };
	SCOPED(naming) naming = { .sites = out, .depth = depth };

	*out = (struct sites){ .of_frame = calloc(profile->part_count, sizeof(uint32_t *)),
			       .arenas = calloc(profile->part_count, sizeof(struct arena)) };
	TRY_ALLOC(out->of_frame && out->arenas);
	out->part_count = profile->part_count;
	TRY(merge_frames(profile, out));
	if (depth == NAME_OBJECTS)
		return NULL;
	for (size_t i = 0; i < out->list.count; i++) {
		struct place place = out->list.items[i].frame.place;

		if (place.object)
			TRY_ALLOC(vec_push(
				&naming.order,
				(struct sorted_site){
					(uint64_t)object_number(place.object) << OFFSET_BITS |
						(place.offset & (BIT(OFFSET_BITS) - 1)),
					i }));
	}
	TRY_ALLOC(sort_by_first_word(naming.order.items, naming.order.count,
				     sizeof(struct sorted_site)) &&
		  plan_jobs(&naming));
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
