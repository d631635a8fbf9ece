#include "view/script/locations.h"

#include "base/text.h"
#include "object/common/demangle.h"

/* What is known about the place that is being named. */
struct subject {
	struct dso_offset location;
	uint32_t style;
	bool named;
	struct symbol symbol;
	size_t source_count;
	struct source_frame source[MAX_SOURCE_FRAMES];
};

void location_store_clear(struct location_store *store)
{
	vec_for_each(name, &store->demangled)
		free(*name);
	store->demangled.count = store->text.size = 0;
	keyset_clear(&store->mangled);
}

void location_store_release(struct location_store *store)
{
	location_store_clear(store);
	buffer_release(&store->text);
	keyset_release(&store->mangled);
	vec_release(&store->demangled);
}

static void store_untrusted(struct location_store *store, const char *text)
{
	buffer_printable_text(&store->text, text);
}

static void store_function(struct location_store *store, const char *name)
{
	uint64_t key = (uintptr_t)name;

	if (!store->input->no_demangle && name[0] == '_') {
		uint32_t number = vec_reserve(&store->demangled, 1)
					  ? keyset_add(&store->mangled, &key, 1)
					  : KEY_NONE;

		if (number == KEY_NONE) {
			store->text.failed = true;
			return;
		}
		if (number == store->demangled.count)
			store->demangled.items[store->demangled.count++] = demangle(name);
		if (store->demangled.items[number])
			name = store->demangled.items[number];
	}
	store_untrusted(store, name);
}

static void store_symbol(struct location_store *store, const struct subject *subject,
			 const char *function)
{
	if (!(subject->style & FIELD_SYM))
		return;
	if (!(subject->style & AS_BRANCH_END))
		buffer_char(&store->text, ' ');
	if (!subject->named) {
		buffer_text(&store->text, "[unknown]");
		return;
	}
	store_function(store, function);
	if (!(subject->style & FIELD_SYMOFF))
		return;
	buffer_text(&store->text, "+0x");
	store->offset_start = store->text.size;
	buffer_hex(&store->text, subject->location.offset - subject->symbol.start, 0, ' ');
	store->offset_end = store->text.size;
}

static const char *file_label(const struct location_store *store, const struct subject *subject)
{
	const char *path = dso_path(subject->location.dso), *image = store->input->names.vmlinux;

	if (store->options->kernel_path && image && text_starts(path, "[kernel."))
		return image;
	return path;
}

static void store_file(struct location_store *store, const struct subject *subject)
{
	struct dso_offset location = subject->location;

	if (!(subject->style & (FIELD_DSO | FIELD_DSOFF)))
		return;
	buffer_text(&store->text, " (");
	store_untrusted(store, location.dso ? file_label(store, subject) : "[unknown]");
	if (location.dso && (subject->style & (FIELD_DSOFF | OF_KERNEL)) == FIELD_DSOFF) {
		buffer_text(&store->text, "+0x");
		buffer_hex(&store->text,
			   subject->style & OF_GENERATED
				   ? dso_link_address(location.dso, location.offset)
				   : location.offset,
			   0, ' ');
	}
	buffer_char(&store->text, ')');
}

/* `source` is NULL without debug information. */
static void store_source_line(struct location_store *store, const struct subject *subject,
			      const struct source_frame *source)
{
	struct dso_offset location = subject->location;
	struct buffer *out = &store->text;

	if (!(subject->style & FIELD_SRCLINE) || !location.dso)
		return;
	buffer_text(out, "\n  ");
	if (source && source->file) {
		store_untrusted(store, store->options->full_source_path
					       ? source->file
					       : text_basename(source->file));
		buffer_char(out, ':');
		buffer_decimal(out, source->line, 0, ' ');
	} else {
		store_untrusted(store, dso_short_name(location.dso));
		buffer_char(out, '[');
		buffer_hex(out, dso_link_address(location.dso, location.offset), 0, ' ');
		buffer_char(out, ']');
	}
}

static void store_location(struct location_store *store, const struct subject *subject,
			   const struct source_frame *source)
{
	store_symbol(store, subject, subject->symbol.name);
	store_file(store, subject);
	store_source_line(store, subject, source);
}

static uint32_t store_stack_lines(struct location_store *store, const struct subject *subject)
{
	const struct source_frame *source = subject->source_count ? subject->source : NULL;
	bool inlines = source && subject->named && !store->input->no_inline;
	uint32_t lines = inlines ? (uint32_t)subject->source_count : 1, starts[MAX_SOURCE_FRAMES];
	struct buffer *out = &store->text;
	size_t first = out->size;

	for (uint32_t line = 0; line < lines; line++) {
		starts[line] = (uint32_t)(out->size - first);
		buffer_char(out, '\t');
		buffer_repeat(out, ' ', ADDRESS_WIDTH);
		if (line + 1 == lines) {
			store_location(store, subject, source ? &source[line] : NULL);
		} else {
			store_symbol(store, subject,
				     source[line].function ? source[line].function : "??");
			store_source_line(store, subject, &source[line]);
			buffer_text(out, " (inlined)");
		}
		buffer_char(out, '\n');
	}
	buffer_add(out, starts + 1, (lines - 1) * sizeof(*starts));
	return lines;
}

struct error *location_store_add(struct location_store *store, struct dso_offset location,
				 uint32_t style, struct location_text *out)
{
	bool wants_inlines = style & AS_STACK_LINES && !store->input->no_inline;
	bool wants_symbol = location.dso && (style & FIELD_SYM || wants_inlines);
	bool wants_source = location.dso && (style & FIELD_SRCLINE || wants_inlines);
	uint64_t offset = dso_offset_for_lookup(location, style & OF_RETURN &&
								  (wants_symbol || wants_source));
	struct subject subject;

	subject.location = location;
	subject.style = style;
	subject.symbol = (struct symbol){ 0 };
	subject.named = wants_symbol && dso_symbol(location.dso, offset, &subject.symbol);
	subject.source_count =
		wants_source ? dso_source(location.dso, offset, SOURCE_CALLS, subject.source) : 0;

	store->offset_start = store->offset_end = store->text.size;
	*out = (struct location_text){
		.start = (uint32_t)store->text.size,
		.lines = 1,
		.unnamed_dso = wants_symbol && !subject.named ? dso_number(location.dso) : KEY_NONE,
	};
	if (style & AS_STACK_LINES)
		out->lines = store_stack_lines(store, &subject);
	else
		store_location(store, &subject, subject.source_count ? subject.source : NULL);
	out->size = (uint32_t)(store->text.size - out->start - (out->lines - 1) * sizeof(uint32_t));
	TRY_ALLOC(buffer_room(&store->text, COPY_BLOCK) && !store->text.failed);
	return NULL;
}
