#include "view/script/locations.h"

#include "base/text.h"

/* What is known about the location that is being spelled. */
struct location_subject {
	struct dso_offset location;
	uint32_t style;
	struct symbolized found;
};

void location_store_clear(struct location_store *store)
{
	store->text.size = 0;
	name_cache_release(&store->names);
}

void location_store_release(struct location_store *store)
{
	buffer_release(&store->text);
	name_cache_release(&store->names);
}

static void store_symbol(struct location_store *store, const struct location_subject *subject,
			 const char *function)
{
	if (!(subject->style & FIELD_SYM))
		return;
	if (!(subject->style & AS_BRANCH_END))
		buffer_char(&store->text, ' ');
	if (!subject->found.symbol.name) {
		buffer_text(&store->text, "[unknown]");
		return;
	}
	if (!store->input->no_demangle)
		function = name_cache_readable(&store->names, function);
	store->text.failed |= !function;
	buffer_printable_text(&store->text, function ?: "");
	if (!(subject->style & FIELD_SYMOFF))
		return;
	buffer_text(&store->text, "+0x");
	store->offset_start = store->text.size;
	buffer_hex(&store->text, subject->location.offset - subject->found.symbol.start, 0, ' ');
	store->offset_end = store->text.size;
}

static void store_file(struct location_store *store, const struct location_subject *subject)
{
	struct dso_offset location = subject->location;

	if (!(subject->style & (FIELD_DSO | FIELD_DSOFF)))
		return;

	const char *path = location.dso ? dso_path(location.dso) : "[unknown]";
	if (store->options->kernel_path && text_starts(path, "[kernel."))
		path = store->input->symbols.vmlinux ?: path;
	buffer_text(&store->text, " (");
	buffer_printable_text(&store->text, path);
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

static void store_source_line(struct location_store *store, const struct location_subject *subject,
			      const struct source_frame *source)
{
	struct dso_offset location = subject->location;
	struct buffer *out = &store->text;

	if (!(subject->style & FIELD_SRCLINE) || !location.dso)
		return;
	buffer_text(out, "\n  ");
	if (source->file) {
		buffer_printable_text(out, store->options->full_source_path
						   ? source->file
						   : text_basename(source->file));
		buffer_char(out, ':');
		buffer_decimal(out, source->line, 0, ' ');
	} else {
		buffer_printable_text(out, dso_short_name(location.dso));
		buffer_char(out, '[');
		buffer_hex(out, dso_link_address(location.dso, location.offset), 0, ' ');
		buffer_char(out, ']');
	}
}

static void store_location(struct location_store *store, const struct location_subject *subject,
			   const struct source_frame *source)
{
	store_symbol(store, subject, subject->found.symbol.name);
	store_file(store, subject);
	store_source_line(store, subject, source);
}

static uint32_t store_stack_lines(struct location_store *store,
				  const struct location_subject *subject)
{
	const struct source_frame *source = subject->found.frames;
	bool inlines = subject->found.symbol.name && !store->input->no_inline;
	uint32_t lines = inlines ? (uint32_t)subject->found.count : 1, starts[MAX_SOURCE_FRAMES];
	struct buffer *out = &store->text;
	size_t first = out->size;

	for (uint32_t line = 0; line < lines; line++) {
		starts[line] = (uint32_t)(out->size - first);
		buffer_char(out, '\t');
		buffer_repeat(out, ' ', ADDRESS_WIDTH);
		if (line + 1 == lines) {
			store_location(store, subject, &source[line]);
		} else {
			store_symbol(store, subject, source[line].function ?: "??");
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
	enum symbolize_depth depth = wants_symbol ? SYMBOLIZE_FUNCTIONS : SYMBOLIZE_DSOS;
	struct location_subject subject; /* too large to zero */

	if (style & FIELD_SRCLINE || wants_inlines)
		depth = wants_symbol ? SYMBOLIZE_CALLS : SYMBOLIZE_CALLS_ONLY;
	subject.location = location;
	subject.style = style;
	symbolize(location, style & OF_RETURN, depth, &subject.found);

	store->offset_start = store->offset_end = store->text.size;
	*out = (struct location_text){
		.start = (uint32_t)store->text.size,
		.lines = 1,
		.unnamed_dso = wants_symbol && !subject.found.symbol.name ? dso_number(location.dso)
									  : KEY_NONE,
	};
	if (style & AS_STACK_LINES)
		out->lines = store_stack_lines(store, &subject);
	else
		store_location(store, &subject, subject.found.frames);
	out->size = (uint32_t)(store->text.size - out->start - (out->lines - 1) * sizeof(uint32_t));
	TRY_ALLOC(buffer_room(&store->text, COPY_BLOCK) && !store->text.failed);
	return NULL;
}
