#include "view/script_frames.h"

#include <endian.h>

#include "base/text.h"
#include "object/demangle.h"

/* Further bits of a style. None of its bits is one of FIELDS_OF_PLACES. */
enum { OF_RETURN = 1 << 3, OF_KERNEL = 1 << 4, OF_GENERATED = 1 << 5 };

/* Past this much text a worker starts afresh, so that long names cannot exhaust memory. */
#define STORE_LIMIT (16 * MIB)
/* Texts are copied in blocks of this size, so the store and the output have that much to spare. */
enum { BLOCK = 32 };

/* What is known about the place that is being named. */
struct subject {
	struct place place;
	uint32_t style;
	bool named;
	struct symbol symbol;
	size_t source_count;
	struct source_frame source[MAX_SOURCE_FRAMES];
};

static void forget_demangled(struct frame_texts *texts)
{
	vec_for_each(name, &texts->demangled)
		free(*name);
	texts->demangled.count = 0;
	keyset_clear(&texts->mangled);
}

void frame_texts_release(struct frame_texts *texts)
{
	forget_demangled(texts);
	keyset_release(&texts->places);
	vec_release(&texts->texts);
	buffer_release(&texts->store);
	keyset_release(&texts->mangled);
	vec_release(&texts->demangled);
	vec_release(&texts->unnamed_samples);
}

static void store_untrusted(struct frame_texts *texts, const char *text)
{
	buffer_printable(&texts->store, text, strlen(text));
}

static void store_function(struct frame_texts *texts, const char *name)
{
	uint64_t key = (uintptr_t)name;

	if (!texts->input->no_demangle && name[0] == '_') {
		uint32_t number = vec_reserve(&texts->demangled, 1)
					  ? keyset_add(&texts->mangled, &key, 1)
					  : KEY_NONE;

		if (number == KEY_NONE) {
			texts->store.failed = true;
			return;
		}
		if (number == texts->demangled.count)
			texts->demangled.items[texts->demangled.count++] = demangle(name);
		if (texts->demangled.items[number])
			name = texts->demangled.items[number];
	}
	store_untrusted(texts, name);
}

static void store_symbol(struct frame_texts *texts, const struct subject *subject,
			 const char *function)
{
	if (!(subject->style & FIELD_SYM))
		return;
	if (!(subject->style & AS_BRANCH_END))
		buffer_char(&texts->store, ' ');
	if (!subject->named) {
		buffer_text(&texts->store, "[unknown]");
		return;
	}
	store_function(texts, function);
	if (subject->style & FIELD_SYMOFF) {
		buffer_text(&texts->store, "+0x");
		buffer_hex(&texts->store, subject->place.offset - subject->symbol.start, 0, ' ');
	}
}

static const char *file_label(const struct frame_texts *texts, const struct subject *subject)
{
	const char *path = object_path(subject->place.object), *image = texts->input->names.vmlinux;

	if (texts->options->kernel_path && image && text_starts(path, "[kernel."))
		return image;
	return path;
}

static void store_file(struct frame_texts *texts, const struct subject *subject)
{
	struct place place = subject->place;

	if (!(subject->style & (FIELD_DSO | FIELD_DSOFF)))
		return;
	buffer_text(&texts->store, " (");
	store_untrusted(texts, place.object ? file_label(texts, subject) : "[unknown]");
	if (place.object && (subject->style & (FIELD_DSOFF | OF_KERNEL)) == FIELD_DSOFF) {
		buffer_text(&texts->store, "+0x");
		buffer_hex(&texts->store,
			   subject->style & OF_GENERATED
				   ? object_link_address(place.object, place.offset)
				   : place.offset,
			   0, ' ');
	}
	buffer_char(&texts->store, ')');
}

/* `source` is NULL without debug information. */
static void store_source_line(struct frame_texts *texts, const struct subject *subject,
			      const struct source_frame *source)
{
	struct place place = subject->place;
	struct buffer *out = &texts->store;

	if (!(subject->style & FIELD_SRCLINE) || !place.object)
		return;
	buffer_text(out, "\n  ");
	if (source && source->file) {
		store_untrusted(texts, texts->options->full_source_path
					       ? source->file
					       : text_basename(source->file));
		buffer_char(out, ':');
		buffer_decimal(out, source->line, 0, ' ');
	} else {
		store_untrusted(texts, object_short_name(place.object));
		buffer_char(out, '[');
		buffer_hex(out, object_link_address(place.object, place.offset), 0, ' ');
		buffer_char(out, ']');
	}
}

static void store_place(struct frame_texts *texts, const struct subject *subject,
			const struct source_frame *source)
{
	store_symbol(texts, subject, subject->symbol.name);
	store_file(texts, subject);
	store_source_line(texts, subject, source);
}

static uint32_t store_stack_lines(struct frame_texts *texts, const struct subject *subject)
{
	const struct source_frame *source = subject->source_count ? subject->source : NULL;
	bool inlines = source && subject->named && !texts->input->no_inline;
	uint32_t lines = inlines ? (uint32_t)subject->source_count : 1, starts[MAX_SOURCE_FRAMES];
	struct buffer *out = &texts->store;
	size_t first = out->size;

	for (uint32_t line = 0; line < lines; line++) {
		starts[line] = (uint32_t)(out->size - first);
		buffer_char(out, '\t');
		buffer_repeat(out, ' ', ADDRESS_WIDTH);
		if (line + 1 == lines) {
			store_place(texts, subject, source ? &source[line] : NULL);
		} else {
			store_symbol(texts, subject,
				     source[line].function ? source[line].function : "??");
			store_source_line(texts, subject, &source[line]);
			buffer_text(out, " (inlined)");
		}
		buffer_char(out, '\n');
	}
	buffer_add(out, starts + 1, (lines - 1) * sizeof(*starts));
	return lines;
}

static struct error *compose(struct frame_texts *texts, struct place place, uint32_t style,
			     struct place_text *out)
{
	bool wants_inlines = style & AS_STACK_LINES && !texts->input->no_inline;
	bool wants_symbol = place.object && (style & FIELD_SYM || wants_inlines);
	bool wants_source = place.object && (style & FIELD_SRCLINE || wants_inlines);
	uint64_t offset =
		place_lookup_offset(place, style & OF_RETURN && (wants_symbol || wants_source));
	struct subject subject;

	subject.place = place;
	subject.style = style;
	subject.symbol = (struct symbol){ 0 };
	subject.named = wants_symbol && object_symbol(place.object, offset, &subject.symbol);
	subject.source_count =
		wants_source ? object_source(place.object, offset, subject.source) : 0;

	*out = (struct place_text){
		.start = (uint32_t)texts->store.size,
		.lines = 1,
		.unnamed_object =
			wants_symbol && !subject.named ? object_number(place.object) : KEY_NONE,
	};
	if (style & AS_STACK_LINES)
		out->lines = store_stack_lines(texts, &subject);
	else
		store_place(texts, &subject, subject.source_count ? subject.source : NULL);
	out->size =
		(uint32_t)(texts->store.size - out->start - (out->lines - 1) * sizeof(uint32_t));
	TRY_ALLOC(buffer_room(&texts->store, BLOCK) && !texts->store.failed);
	return NULL;
}

static struct error *find_text(struct frame_texts *texts, struct place place, uint32_t style,
			       struct place_text *out)
{
	if (UNLIKELY(texts->store.size > STORE_LIMIT)) {
		memset(texts->recent, 0, sizeof(texts->recent));
		keyset_clear(&texts->places);
		texts->texts.count = texts->store.size = 0;
		forget_demangled(texts);
	}

	uint64_t key[] = { (uintptr_t)place.object, place.object ? place.offset : 0, style };
	uint32_t number = keyset_add(&texts->places, key, COUNT_OF(key));

	TRY_ALLOC(number != KEY_NONE);
	if (number < texts->texts.count) {
		*out = texts->texts.items[number];
		return NULL;
	}
	TRY(compose(texts, place, style, out));
	TRY_ALLOC(vec_push(&texts->texts, *out));
	return NULL;
}

/* Eight hexadecimal digits, the first in the lowest address. */
static inline void spell_half(uint32_t value, unsigned blanks, char out[8])
{
	const uint64_t ones = UINT64_C(0x0101010101010101);
	uint64_t word = value;

	word = (word | word << 16) & UINT64_C(0x0000ffff0000ffff);
	word = (word | word << 8) & UINT64_C(0x00ff00ff00ff00ff);
	word = (word | word << 4) & 15 * ones;
	word += '0' * ones + ((word + 6 * ones) >> 4 & ones) * ('a' - '9' - 1);
	if (blanks)
		word -= ('0' - ' ') * ones << 8 * (8 - blanks);
	word = htobe64(word);
	memcpy(out, &word, sizeof(word));
}

static inline void spell_address(uint64_t address, char out[ADDRESS_WIDTH])
{
	unsigned blanks = (unsigned)__builtin_clzll(address | 1) / 4;

	spell_half((uint32_t)(address >> 32), MIN(blanks, 8), out);
	spell_half((uint32_t)address, blanks - MIN(blanks, 8), out + 8);
}

static struct error *fill_recent(struct frame_texts *texts, const struct space *space,
				 uint64_t address, uint32_t style, uint64_t time,
				 struct recent_address *out)
{
	const struct mapping *mapping = space_find(space, address);
	bool generated = mapping && mapping->generated;

	TRY(find_text(texts, place_in(mapping, address, time),
		      style | (generated ? OF_GENERATED : 0), &out->text));
	out->address = address;
	out->space = space;
	out->style = generated ? 0 : style; /* other code may be there the next time */
	spell_address(address, out->digits);
	return NULL;
}

static inline struct error *look_up(struct frame_texts *texts, const struct visit *visit,
				    uint64_t address, enum cpu_mode mode, uint32_t style,
				    const struct recent_address **out)
{
	const struct space *space = moment_space(visit->moment, mode);
	struct recent_address *recent = &texts->recent[hash_u64(address) % RECENT_ADDRESSES];

	style |= mode == MODE_USER ? 0 : OF_KERNEL;
	*out = recent;
	if (LIKELY(recent->address == address && recent->space == space && recent->style == style))
		return NULL;
	return fill_recent(texts, space, address, style, visit->time, recent);
}

/* Returns where the text went, or NULL. */
static inline char *copy_text(const struct frame_texts *texts, const struct place_text *text,
			      struct buffer *out)
{
	const char *from = texts->store.data + text->start;
	size_t size = text->size;
	char *room = buffer_room(out, size + BLOCK);

	if (UNLIKELY(!room))
		return NULL;
	for (size_t at = 0; at < size; at += BLOCK)
		memcpy(room + at, from + at, BLOCK);
	out->size += size;
	return room;
}

static struct error *count_unnamed(struct frame_texts *texts, uint32_t object)
{
	while (texts->unnamed_samples.count <= object)
		TRY_ALLOC(vec_add(&texts->unnamed_samples));
	texts->unnamed_samples.items[object]++;
	return NULL;
}

struct error *frame_texts_add_leaf(struct frame_texts *texts, const struct visit *visit,
				   uint32_t fields, struct buffer *out)
{
	const struct recent_address *found;

	TRY(look_up(texts, visit, visit->sample.ip, visit->sample.mode,
		    AS_SUFFIX | (fields & FIELDS_OF_PLACES), &found));
	buffer_char(out, ' ');
	buffer_add(out, found->digits, ADDRESS_WIDTH);
	TRY_ALLOC(copy_text(texts, &found->text, out));
	return UNLIKELY(found->text.unnamed_object != KEY_NONE)
		       ? count_unnamed(texts, found->text.unnamed_object)
		       : NULL;
}

struct error *frame_texts_add_stack(struct frame_texts *texts, const struct visit *visit,
				    uint32_t fields, struct buffer *out)
{
	uint32_t style = AS_STACK_LINES | (fields & FIELDS_OF_PLACES);
	bool unwound = visit->event->attr.sample_type & SAMPLE_STACK_USER &&
		       visit->tail.user_abi != REGS_ABI_NONE;
	const struct stack *stack;

	TRY(visit_stack(visit, &stack));
	buffer_char(out, '\n');
	vec_for_each(entry, &stack->entries) {
		/* For the callers that it unwinds, perf shows the last byte of the call. */
		bool steps_back = unwound && entry->is_return && entry->mode == MODE_USER;
		const struct recent_address *found;

		TRY(look_up(texts, visit, entry->address - steps_back, entry->mode,
			    style | (entry->is_return && !steps_back ? OF_RETURN : 0), &found));

		const struct place_text *text = &found->text;
		char *copy = copy_text(texts, text, out);
		TRY_ALLOC(copy);
		memcpy(copy + 1, found->digits, ADDRESS_WIDTH);
		for (size_t line = 1; UNLIKELY(line < text->lines); line++) {
			const char *starts = texts->store.data + text->start + text->size;

			memcpy(copy + 1 + load_u32(starts + (line - 1) * sizeof(uint32_t), false),
			       found->digits, ADDRESS_WIDTH);
		}
		if (UNLIKELY(text->unnamed_object != KEY_NONE) && entry == stack->entries.items)
			TRY(count_unnamed(texts, text->unnamed_object));
	}
	return NULL;
}

struct error *frame_texts_add_name(struct frame_texts *texts, const struct visit *visit,
				   uint64_t address, uint32_t style, struct buffer *out)
{
	enum cpu_mode mode = visit->sample.mode;
	const struct recent_address *found;

	moment_find_anywhere(visit->moment, address, &mode);
	TRY(look_up(texts, visit, address, mode, style, &found));
	TRY_ALLOC(copy_text(texts, &found->text, out));
	return NULL;
}
