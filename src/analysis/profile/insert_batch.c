#include "analysis/profile/insert_batch.h"

enum { TAG_RETURN = MISC_MODE_MASK + 1, TAG_VALID = 2 * TAG_RETURN };
/* A table with fewer keys stays in the cache, and is quicker to fill at once. */
enum { FEW_KEYS = 16384 };

static inline uint32_t add_frame(struct insert_batch *batch, struct dso_offset location,
				 uint32_t tag, struct cached_frame *cached)
{
	struct pending_frame frame = { .key = { (uintptr_t)location.dso, location.offset,
						tag & ~(uint32_t)TAG_VALID },
				       .cached = cached };

	if (batch->part.frames.count < FEW_KEYS)
		return keyset_add(&batch->part.frames, frame.key, FRAME_WORDS);
	return vec_push(&batch->frames, frame) ? PENDING | (uint32_t)(batch->frames.count - 1)
					       : KEY_NONE;
}

uint32_t insert_batch_frame(struct insert_batch *batch, struct dso_offset location,
			    enum cpu_mode mode)
{
	return add_frame(batch, location, mode, NULL);
}

/* *tag loses TAG_VALID if the same address may mean other code at another time. */
static ALWAYS_INLINE uint32_t find_frame(struct insert_batch *batch, const struct sample_ctx *ctx,
					 uint64_t address, uint32_t *tag)
{
	const struct addr_space *space = snapshot_space(ctx->snapshot, *tag & MISC_MODE_MASK);
	struct cached_frame *cached = &batch->cache[hash_u64(address) % CACHED_FRAMES];

	if (LIKELY(cached->address == address && cached->space == space && cached->tag == *tag))
		return cached->frame;

	const struct mapping *mapping = addr_space_find(space, address);
	uint32_t frame = add_frame(batch, dso_offset_in(mapping, address, ctx->time), *tag, cached);
	if (mapping && mapping->generated)
		*tag = 0;
	else if (frame != KEY_NONE)
		*cached = (struct cached_frame){
			.address = address, .space = space, .tag = *tag, .frame = frame
		};
	return frame;
}

uint32_t insert_batch_sampled_frame(struct insert_batch *batch, const struct sample_ctx *ctx)
{
	uint32_t tag = TAG_VALID | ctx->sample.mode;

	return find_frame(batch, ctx, ctx->sample.ip, &tag);
}

static inline uint32_t tag_of(const struct stack_entry *entry)
{
	return TAG_VALID | entry->mode | (entry->is_return ? TAG_RETURN : 0);
}

/* The batch has room. */
static ALWAYS_INLINE MUST_USE struct error *add_node(struct insert_batch *batch, uint32_t frame,
						     uint32_t *node)
{
	uint64_t key = pack_pair(*node, frame);

	TRY_ALLOC(frame != KEY_NONE);
	if ((*node | frame) & PENDING || batch->part.nodes.count >= FEW_KEYS) {
		*node = node_batch_add(&batch->nodes, *node, frame);
		return NULL;
	}

	uint32_t number = keyset_add(&batch->part.nodes, &key, 1);
	TRY_ALLOC(number != KEY_NONE);
	*node = FIRST_NODE + number;
	return NULL;
}

/* Extends the stack at *node by `count` entries, which come leaf first. */
static inline MUST_USE struct error *
add_entries(struct insert_batch *batch, const struct sample_ctx *ctx, struct cached_path *path,
	    const struct stack_entry *entries, size_t count, uint32_t *node)
{
	size_t known = MIN(count, path->entries.count), depth = 0;

	for (; depth < known; depth++) {
		const struct stack_entry *entry = &entries[count - 1 - depth];
		const struct path_entry *former = &path->entries.items[depth];

		if (former->address != entry->address || former->tag != tag_of(entry))
			break;
		*node = former->node;
	}
	if (depth == count)
		return NULL;
	path->entries.count = depth;
	TRY_ALLOC(vec_reserve(&path->entries, count - depth) &&
		  node_batch_reserve(&batch->nodes, count - depth));
	for (; depth < count; depth++) {
		const struct stack_entry *entry = &entries[count - 1 - depth];
		uint32_t tag = tag_of(entry);

		TRY(add_node(batch, find_frame(batch, ctx, entry->address, &tag), node));
		/* Only the path's own space vouches for an address. */
		if (snapshot_space(ctx->snapshot, entry->mode) != path->space)
			tag = 0;
		path->entries.items[depth] =
			(struct path_entry){ .address = entry->address, .tag = tag, .node = *node };
	}
	path->entries.count = count;
	return NULL;
}

static inline struct cached_path *path_in(struct cached_path *path, const struct addr_space *space,
					  uint32_t root)
{
	if (path->space != space || path->root != root)
		path->entries.count = 0;
	path->space = space;
	path->root = root;
	return path;
}

struct error *insert_batch_stack(struct insert_batch *batch, const struct sample_ctx *ctx,
				 const struct stack *stack, struct split_stack *out)
{
	const struct stack_entry *entries = stack->entries.items;
	size_t count = stack->entries.count, in_kernel = 0;

	while (in_kernel < count && entries[in_kernel].mode == MODE_KERNEL)
		in_kernel++;
	out->outer = stack->end == STACK_WHOLE ? STACK_ROOT : STACK_CUT_ROOT;
	out->inner = STACK_ROOT;
	TRY(add_entries(batch, ctx, path_in(&batch->user_path, ctx->snapshot->user, out->outer),
			entries + in_kernel, count - in_kernel, &out->outer));
	return add_entries(batch, ctx,
			   path_in(&batch->kernel_path, ctx->snapshot->kernel, STACK_ROOT), entries,
			   in_kernel, &out->inner);
}

struct error *insert_batch_extend(struct insert_batch *batch, const struct sample_ctx *ctx,
				  const struct stack_entry *entries, size_t count,
				  struct split_stack *stack)
{
	TRY_ALLOC(node_batch_reserve(&batch->nodes, count));
	for (size_t i = count; i > 0; i--) {
		uint32_t tag = tag_of(&entries[i - 1]);

		TRY(add_node(batch, find_frame(batch, ctx, entries[i - 1].address, &tag),
			     &stack->inner));
	}
	return NULL;
}

static MUST_USE struct error *settle_frames(struct insert_batch *batch, size_t first, size_t count)
{
	struct pending_frame *frames = &batch->frames.items[first];
	uint64_t keys[KEYSET_BATCH][FRAME_WORDS];
	uint32_t numbers[KEYSET_BATCH];

	for (size_t i = 0; i < count; i++)
		memcpy(keys[i], frames[i].key, sizeof(keys[i]));
	TRY_ALLOC(keyset_add_batch(&batch->part.frames, keys[0], count, FRAME_WORDS, numbers));
	for (size_t i = 0; i < count; i++) {
		frames[i].number = numbers[i];
		if (frames[i].cached && frames[i].cached->frame == (PENDING | (first + i)))
			frames[i].cached->frame = numbers[i];
	}
	return NULL;
}

static inline uint32_t settled_frame(const struct insert_batch *batch, uint32_t frame)
{
	return frame & PENDING ? batch->frames.items[frame - PENDING].number : frame;
}

static MUST_USE struct error *settle_nodes(struct insert_batch *batch)
{
	vec_for_each(node, &batch->nodes.nodes)
		node->frame = settled_frame(batch, node->frame);
	TRY_ALLOC(node_batch_settle(&batch->nodes, &batch->part.nodes));
	vec_for_each(entry, &batch->user_path.entries)
		entry->node = node_batch_stack(&batch->nodes, entry->node);
	vec_for_each(entry, &batch->kernel_path.entries)
		entry->node = node_batch_stack(&batch->nodes, entry->node);
	return NULL;
}

static MUST_USE struct error *accumulate(struct insert_batch *batch, size_t sum, uint32_t tally)
{
	size_t count = batch->query->accumulator_count;
	struct histograms *histograms = &batch->part.histograms;

	TRY_ALLOC(histograms_extend(histograms, (tally + 1) * count));
	for (size_t i = 0; i < count; i++) {
		uint64_t value = batch->values.items[sum * count + i];

		TRY_ALLOC(!value || batch->query->accumulators[i].add(
					    &histograms->of.items[tally * count + i], value));
	}
	return NULL;
}

static MUST_USE struct error *settle_sums(struct insert_batch *batch, size_t first, size_t count)
{
	const struct insert_batch_sum *sums = &batch->sums.items[first];
	struct profile_part *part = &batch->part;
	uint64_t keys[KEYSET_BATCH][TALLY_WORDS];
	uint32_t numbers[KEYSET_BATCH];

	for (size_t i = 0; i < count; i++) {
		keys[i][0] = pack_pair(sums[i].context, settled_frame(batch, sums[i].frame));
		keys[i][1] = pack_pair(node_batch_stack(&batch->nodes, sums[i].stack.outer),
				       node_batch_stack(&batch->nodes, sums[i].stack.inner));
	}
	TRY_ALLOC(vec_reserve(&part->weights, count) &&
		  keyset_add_batch(&part->tallies, keys[0], count, TALLY_WORDS, numbers));
	while (part->weights.count < part->tallies.count)
		part->weights.items[part->weights.count++] = (struct weight){ 0 };
	for (size_t i = 0; i < count; i++)
		weight_add(&part->weights.items[numbers[i]], sums[i].weight);
	for (size_t i = 0; batch->values.count && i < count; i++)
		TRY(accumulate(batch, first + i, numbers[i]));
	for (size_t i = 0; batch->query->keep_times && i < count; i++)
		if (part->log.tally_of_ticket.count)
			part->log.tally_of_ticket.items[sums[i].ticket] = numbers[i];
		else
			TRY_ALLOC(sample_log_add(
				&part->log, (struct timed_sample){ .time = sums[i].time,
								   .period = sums[i].weight.period,
								   .tally = numbers[i] }));
	return NULL;
}

struct error *insert_batch_expect(struct insert_batch *batch, size_t sums)
{
	struct profile_part *part = &batch->part;

	TRY_ALLOC(keyset_reserve(&part->frames, part->frames.count + sums, FRAME_WORDS) &&
		  keyset_reserve(&part->tallies, part->tallies.count + sums, TALLY_WORDS) &&
		  vec_reserve(&part->weights, sums));
	return NULL;
}

struct error *insert_batch_settle(struct insert_batch *batch)
{
	for (size_t i = 0; i < batch->frames.count; i += KEYSET_BATCH)
		TRY(settle_frames(batch, i, MIN(KEYSET_BATCH, batch->frames.count - i)));
	TRY(settle_nodes(batch));
	for (size_t i = 0; i < batch->sums.count; i += KEYSET_BATCH)
		TRY(settle_sums(batch, i, MIN(KEYSET_BATCH, batch->sums.count - i)));
	batch->frames.count = batch->sums.count = batch->values.count = 0;
	node_batch_clear(&batch->nodes);
	return NULL;
}

void insert_batch_release(struct insert_batch *batch)
{
	vec_release(&batch->user_path.entries);
	vec_release(&batch->kernel_path.entries);
	vec_release(&batch->frames);
	node_batch_release(&batch->nodes);
	vec_release(&batch->sums);
	vec_release(&batch->values);
}
