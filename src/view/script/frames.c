#include "view/script/frames.h"

#include "view/format/digits.h"

/* Past this much text a worker starts afresh, so that long names cannot exhaust memory. */
#define STORE_LIMIT (16 * MIB)

void frame_texts_release(struct frame_texts *texts)
{
	location_store_release(&texts->store);
	map_release(&texts->locations);
	vec_release(&texts->postponed);
	map_release(&texts->functions);
	vec_release(&texts->unnamed_samples);
}

static void make_room(struct frame_texts *texts)
{
	if (LIKELY(texts->store.text.size < STORE_LIMIT))
		return;
	memset(texts->recent, 0, sizeof(texts->recent));
	memset(texts->leaves, 0, sizeof(texts->leaves));
	map_clear(&texts->locations);
	map_clear(&texts->functions);
	location_store_clear(&texts->store);
}

static MUST_USE struct error *find_text(struct frame_texts *texts, struct dso_offset location,
					uint32_t style, struct location_text *out)
{
	uint64_t key[] = { (uintptr_t)location.dso, location.dso ? location.offset : 0, style };

	make_room(texts);

	bool is_new;
	struct location_text *text = map_add(&texts->locations, key, &is_new);
	TRY_ALLOC(text);
	if (is_new)
		TRY(location_store_add(&texts->store, location, style, text));
	*out = *text;
	return NULL;
}

static MUST_USE struct error *fill_recent(struct frame_texts *texts, struct code_address code,
					  struct recent_address *out)
{
	const struct mapping *mapping = addr_space_find(code.space, code.address);
	bool generated = mapping && mapping->generated;

	TRY(find_text(texts, dso_offset_in(mapping, code.address, code.time),
		      code.style | (generated ? OF_GENERATED : 0), &out->text));
	out->address = code.address;
	out->space = code.space;
	out->style = generated ? 0 : code.style; /* other code may be there the next time */
	put_padded_hex(out->digits, code.address);
	return NULL;
}

static inline struct code_address code_at(const struct sample_ctx *ctx, uint64_t address,
					  enum cpu_mode mode, uint32_t style)
{
	return (struct code_address){ .address = address,
				      .time = ctx->time,
				      .space = snapshot_space(ctx->snapshot, mode),
				      .style = style | (mode == MODE_USER ? 0 : OF_KERNEL) };
}

static ALWAYS_INLINE MUST_USE struct error *
look_up(struct frame_texts *texts, struct code_address code, const struct recent_address **out)
{
	struct recent_address *recent = &texts->recent[hash_u64(code.address) % RECENT_ADDRESSES];

	*out = recent;
	if (LIKELY(recent->address == code.address && recent->space == code.space &&
		   recent->style == code.style))
		return NULL;
	return fill_recent(texts, code, recent);
}

static inline bool must_wait(const struct frame_texts *texts, enum cpu_mode mode)
{
	return mode == MODE_KERNEL && texts->dsos && UNLIKELY(dsos_reading_kernel(texts->dsos));
}

static MUST_USE struct error *postpone(struct frame_texts *texts, struct code_address code,
				       const struct buffer *out)
{
	TRY_ALLOC(vec_push(&texts->postponed, (struct postponed_frame){ out->size, code }));
	return NULL;
}

/* Both ends have a block to spare. Returns the end of the copy. */
static inline char *copy_blocks(char *to, const char *from, size_t size)
{
	for (size_t at = 0; at < size; at += COPY_BLOCK)
		memcpy(to + at, from + at, COPY_BLOCK);
	return to + size;
}

/* Returns where the text went, or NULL. */
static inline char *copy_text(const struct frame_texts *texts, const struct location_text *text,
			      struct buffer *out)
{
	size_t size = text->size;
	char *room = buffer_room(out, size + COPY_BLOCK);

	if (UNLIKELY(!room))
		return NULL;
	copy_blocks(room, texts->store.text.data + text->start, size);
	out->size += size;
	return room;
}

static inline MUST_USE struct error *count_unnamed(struct frame_texts *texts,
						   const struct location_text *text)
{
	if (LIKELY(text->unnamed_dso == KEY_NONE))
		return NULL;
	while (texts->unnamed_samples.count <= text->unnamed_dso)
		TRY_ALLOC(vec_add(&texts->unnamed_samples));
	texts->unnamed_samples.items[text->unnamed_dso]++;
	return NULL;
}

static MUST_USE struct error *find_function(struct frame_texts *texts, struct dso_offset location,
					    uint32_t style, uint32_t *number)
{
	struct symbol symbol;

	make_room(texts);
	if (!location.dso || !(style & FIELD_SYM) ||
	    !dso_symbol(location.dso, location.offset, &symbol))
		symbol = (struct symbol){ .start = location.offset & ~(uint64_t)UINT32_MAX };

	uint64_t key[] = { (uintptr_t)location.dso, symbol.start, (uintptr_t)symbol.name, style };
	*number = keyset_find(&texts->functions.keys, key, COUNT_OF(key));
	if (*number != KEY_NONE)
		return NULL;

	struct function_text function = { .start = { location.dso, symbol.start }, .style = style };
	TRY(location_store_add(&texts->store, location, style, &function.text));
	function.head_size = (uint32_t)texts->store.offset_start - function.text.start;
	function.tail_start = (uint32_t)texts->store.offset_end - function.text.start;
	*number = (uint32_t)texts->functions.count;
	TRY_ALLOC(map_put(&texts->functions, key, function));
	return NULL;
}

static inline size_t leaf_slot(struct dso_offset location)
{
	return hash_u64(location.offset + (uintptr_t)location.dso) % RECENT_LEAVES;
}

static ALWAYS_INLINE MUST_USE struct error *look_up_function(struct frame_texts *texts,
							     struct dso_offset location,
							     uint32_t style,
							     const struct function_text **out)
{
	struct recent_leaf *leaf = &texts->leaves[leaf_slot(location)];
	uint32_t number;

	if (LIKELY(leaf->function)) {
		*out = &texts->functions.items[leaf->function - 1];
		if (LIKELY((*out)->start.offset + leaf->offset == location.offset &&
			   (*out)->start.dso == location.dso && (*out)->style == style))
			return NULL;
	}
	TRY(find_function(texts, location, style, &number));
	*out = &texts->functions.items[number];
	if (location.offset - (*out)->start.offset <= UINT32_MAX)
		*leaf = (struct recent_leaf){ number + 1,
					      (uint32_t)(location.offset - (*out)->start.offset) };
	return NULL;
}

static ALWAYS_INLINE MUST_USE struct error *add_function(struct frame_texts *texts,
							 uint64_t address,
							 struct dso_offset location, uint32_t style,
							 struct buffer *out)
{
	const struct function_text *function;

	TRY(look_up_function(texts, location, style, &function));

	const char *text = texts->store.text.data + function->text.start;
	char *room = buffer_room(out, function->text.size + 1 + 2 * ADDRESS_WIDTH + COPY_BLOCK);
	TRY_ALLOC(room);
	*room = ' ';

	char *end = copy_blocks(put_padded_hex(room + 1, address), text, function->head_size);
	if (function->tail_start > function->head_size)
		end = put_hex(end, location.offset - function->start.offset);
	end = copy_blocks(end, text + function->tail_start,
			  function->text.size - function->tail_start);
	out->size += (size_t)(end - room);
	return count_unnamed(texts, &function->text);
}

static ALWAYS_INLINE MUST_USE struct error *add_leaf(struct frame_texts *texts,
						     struct code_address code, struct buffer *out)
{
	const struct recent_address *found;

	if (!(code.style & (FIELD_DSOFF | FIELD_SRCLINE)))
		return add_function(texts, code.address,
				    dso_offset_in(addr_space_find(code.space, code.address),
						  code.address, code.time),
				    code.style, out);
	TRY(look_up(texts, code, &found));
	buffer_char(out, ' ');
	buffer_add(out, found->digits, ADDRESS_WIDTH);
	TRY_ALLOC(copy_text(texts, &found->text, out));
	return count_unnamed(texts, &found->text);
}

struct error *frame_texts_add_leaf(struct frame_texts *texts, const struct sample_ctx *ctx,
				   uint32_t fields, struct buffer *out)
{
	struct code_address code = code_at(ctx, ctx->sample.ip, ctx->sample.mode,
					   AS_SUFFIX | (fields & FIELDS_OF_LOCATIONS));

	return must_wait(texts, ctx->sample.mode) ? postpone(texts, code, out)
						  : add_leaf(texts, code, out);
}

void frame_texts_expect(const struct frame_texts *texts, const struct addr_space *space,
			const struct alike_sample *samples, size_t count, struct dso_offset *out)
{
	const struct mapping *mapping = NULL;

	for (size_t i = 0; i < count; i++) {
		uint64_t address = samples[i].ip;

		if (!mapping || address - mapping->start >= mapping->end - mapping->start)
			mapping = addr_space_find(space, address);
		out[i] = dso_offset_in(mapping, address, samples[i].time);
		__builtin_prefetch(&texts->leaves[leaf_slot(out[i])]);
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t function = texts->leaves[leaf_slot(out[i])].function;

		if (function)
			__builtin_prefetch(&texts->functions.items[function - 1]);
	}
}

struct error *frame_texts_add_expected(struct frame_texts *texts, uint64_t address,
				       struct dso_offset location, uint32_t fields,
				       struct buffer *out)
{
	return add_function(texts, address, location, AS_SUFFIX | (fields & FIELDS_OF_LOCATIONS),
			    out);
}

/* A signal or makecontext makes a function's first byte a return address. */
static MUST_USE struct error *look_up_without_call(struct frame_texts *texts,
						   struct code_address call,
						   const struct recent_address **found)
{
	struct code_address after = call;

	after.address++;
	after.style |= OF_RETURN;
	TRY(look_up(texts, after, found));
	return (*found)->text.unnamed_dso == KEY_NONE ? NULL : look_up(texts, call, found);
}

static ALWAYS_INLINE MUST_USE struct error *add_stack_lines(struct frame_texts *texts,
							    struct code_address code,
							    bool stepped_back, struct buffer *out)
{
	const struct recent_address *found;

	TRY(look_up(texts, code, &found));
	if (UNLIKELY(stepped_back && found->text.unnamed_dso != KEY_NONE))
		TRY(look_up_without_call(texts, code, &found));

	const struct location_text *text = &found->text;
	char *copy = copy_text(texts, text, out);
	TRY_ALLOC(copy);
	memcpy(copy + 1, found->digits, ADDRESS_WIDTH);
	for (size_t line = 1; UNLIKELY(line < text->lines); line++) {
		const char *starts = texts->store.text.data + text->start + text->size;

		memcpy(copy + 1 + load_u32(starts + (line - 1) * sizeof(uint32_t), false),
		       found->digits, ADDRESS_WIDTH);
	}
	return code.is_sampled ? count_unnamed(texts, text) : NULL;
}

struct error *frame_texts_add_stack(struct frame_texts *texts, const struct sample_ctx *ctx,
				    uint32_t fields, struct buffer *out)
{
	uint32_t style = AS_STACK_LINES | (fields & FIELDS_OF_LOCATIONS);
	bool unwound = ctx->event->attr.sample_type & SAMPLE_STACK_USER &&
		       ctx->tail.user_abi != REGS_ABI_NONE;
	const struct stack *stack;

	TRY(sample_ctx_stack(ctx, &stack));
	buffer_char(out, '\n');
	vec_for_each(entry, &stack->entries) {
		/* For the callers that it unwinds, perf shows the last byte of the call. */
		bool steps_back = unwound && entry->is_return && entry->mode == MODE_USER;
		struct code_address code =
			code_at(ctx, entry->address - steps_back, entry->mode,
				style | (entry->is_return && !steps_back ? OF_RETURN : 0));

		code.is_sampled = entry == stack->entries.items;
		TRY(must_wait(texts, entry->mode) ? postpone(texts, code, out)
						  : add_stack_lines(texts, code, steps_back, out));
	}
	return NULL;
}

struct error *frame_texts_add_postponed(struct frame_texts *texts, const struct code_address *code,
					struct buffer *out)
{
	return code->style & AS_STACK_LINES ? add_stack_lines(texts, *code, false, out)
					    : add_leaf(texts, *code, out);
}

struct error *frame_texts_add_name(struct frame_texts *texts, const struct sample_ctx *ctx,
				   uint64_t address, uint32_t style, struct buffer *out)
{
	enum cpu_mode mode = ctx->sample.mode;
	const struct recent_address *found;

	snapshot_find_anywhere(ctx->snapshot, address, &mode);
	TRY(look_up(texts, code_at(ctx, address, mode, style), &found));
	TRY_ALLOC(copy_text(texts, &found->text, out));
	return NULL;
}
