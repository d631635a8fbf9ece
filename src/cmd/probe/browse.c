#include "cmd/probe/browse.h"

#include <inttypes.h>

#include "base/text.h"
#include "dynevent/source.h"
#include "object/common/demangle.h"

struct sorted_lines {
	VEC(const char *) all;
	struct arena arena;
};

static void sorted_lines_release(struct sorted_lines *lines)
{
	vec_release(&lines->all);
	arena_release(&lines->arena);
}

static MUST_USE struct error *sorted_lines_add(struct sorted_lines *lines, struct buffer *line)
{
	const char *copy = arena_text(&lines->arena, buffer_as_text(line));

	TRY_ALLOC(copy && !line->failed && vec_push(&lines->all, copy));
	line->size = 0;
	return NULL;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sorted_lines_spell(struct sorted_lines *lines, struct buffer *out)
{
	vec_sort(&lines->all, by_text);
	vec_for_each(line, &lines->all)
		if (line == lines->all.items || !text_equal(line[-1], *line))
			buffer_printf(out, "%s\n", *line);
}

struct error *browse_functions(struct subject *subject, const char *filter, bool demangles,
			       struct buffer *out)
{
	SCOPED(sorted_lines) lines = { 0 };
	SCOPED(buffer) line = { 0 };

	TRY(subject_read_symbols(subject));
	vec_for_each(symbol, &subject->symbols.all) {
		AUTO_FREE char *demangled = demangles ? demangle(symbol->name) : NULL;
		const char *name = demangled ? demangled : symbol->name;

		if (function_symbol_is_in(symbol, subject->choice.module) &&
		    name_filter_passes(filter, name)) {
			buffer_printable_text(&line, name);
			TRY(sorted_lines_add(&lines, &line));
		}
	}
	if (!lines.all.count)
		notes_add(subject->notes, "no function passes the filter '%s'", filter);
	sorted_lines_spell(&lines, out);
	return NULL;
}

struct error *browse_lines(struct subject *subject, const char *text, struct buffer *out)
{
	SCOPED(probed_source) source = { 0 };
	struct source_range range;

	TRY(source_range_parse(text, &subject->arena, &range));
	TRY(probed_source_open(subject, &range.first, &source));

	uint64_t zero = range.first.function ? source.extent.first : 0;
	uint64_t last = range.last == UINT64_MAX ? source.extent.last : zero + range.last;
	uint32_t first = (uint32_t)MAX(zero + range.first.line, 1), number = first;
	buffer_char(out, '<');
	buffer_printable_text(out, range.first.function ? range.first.function : "");
	buffer_text(out, range.first.function ? "@" : "");
	buffer_printable_text(out, source.request.path);
	buffer_printf(out, ":%" PRIu64 ">\n", first - zero);
	for (const char *line; number <= last; number++) {
		TRY(probed_source_line(&source, number, &line));
		if (!line)
			break;
		if (probed_source_has_code(&source, number) || number == zero)
			buffer_printf(out, "%7" PRIu64 "  ", number - zero);
		else
			buffer_repeat(out, ' ', 9);
		buffer_printable_text(out, line);
		buffer_char(out, '\n');
	}
	if (number == first)
		return error_new(ERROR_NOT_FOUND,
				 "cannot show line %" PRIu32 " of %s\nThe file is missing, or the "
				 "line is past the end. If the source has moved, name its folder "
				 "with -s.",
				 first, source.request.path);
	source_files_explain(&source.files, subject->notes);
	return NULL;
}

static bool is_listed(const struct variables *variables, const struct variable *variable,
		      const struct variable_listing *listing)
{
	if (variable->scope == VARIABLE_GLOBAL && !listing->with_globals)
		return false;
	return (listing->with_ranges ? variables_find(variables, variable->name) == variable
				     : variable_is_readable(variables, variable)) &&
	       name_filter_passes(listing->filter, variable->name);
}

static void spell_lifetime(const struct subject *subject, const struct variable *variable,
			   const struct function_symbol *function, struct buffer *out)
{
	if (!function || variable->scope == VARIABLE_GLOBAL)
		return;
	buffer_text(out, "\t@<");
	buffer_printable_text(out, function->name);
	buffer_text(out, "+[");
	libdw_spell_lifetime(subject->dw, variable, function->address, out);
	buffer_text(out, "]>");
}

static MUST_USE struct error *spell_variables(const struct subject *subject,
					      const struct variables *variables,
					      const struct function_symbol *function,
					      const struct variable_listing *listing,
					      struct buffer *out)
{
	SCOPED(sorted_lines) lines = { 0 };
	SCOPED(buffer) line = { 0 };

	vec_for_each(variable, &variables->all) {
		SCOPED(buffer) type = { 0 };

		if (!is_listed(variables, variable, listing))
			continue;
		variables->types->spell(variables->types, variable->type, &type);
		buffer_text(&line, "\t\t");
		if (listing->with_ranges)
			buffer_text(&line,
				    variable->place.kind == PLACE_NOWHERE ? "[INV]\t" : "[VAL]\t");
		buffer_printable_text(&line, buffer_as_text(&type));
		TRY_ALLOC(!type.failed);
		buffer_char(&line, '\t');
		buffer_printable_text(&line, variable->name);
		if (listing->with_ranges)
			spell_lifetime(subject, variable, function, &line);
		TRY(sorted_lines_add(&lines, &line));
	}
	if (!lines.all.count)
		buffer_text(out, "\t\t(none can be read here)\n");
	sorted_lines_spell(&lines, out);
	return NULL;
}

struct error *browse_variables(struct subject *subject, const char *point,
			       const struct variable_listing *listing, struct buffer *out)
{
	SCOPED(subject_places) places = { 0 };
	struct dynevent_request request;

	TRY(dynevent_request_parse(point, &subject->arena, &request));
	if (request.argument_count || request.point.is_return || request.point.pattern)
		return error_new(ERROR_USAGE,
				 "-V takes a probe point without arguments, ;PATTERN or %%return");
	if (listing->with_ranges)
		TRY(subject_read_dwarf(subject));
	TRY(subject_find(subject, &request.point, &places));
	TRY(subject_read_symbols(subject));
	buffer_text(out, "Available variables at ");
	buffer_printable_text(out, point);
	buffer_char(out, '\n');
	vec_for_each(place, &places.all) {
		SCOPED(variables) variables = { 0 };

		TRY(subject_variables(subject, &request.point, place, &variables));

		const struct function_symbol *symbol =
			subject->file.elf ? function_symbols_at(&subject->symbols, place->address)
					  : NULL;
		buffer_text(out, "\t@<");
		buffer_printable_text(out, symbol	     ? symbol->name
					   : place->function ? place->function
							     : "");
		buffer_printf(out, "+%" PRIu64 ">\n",
			      symbol ? place->address - symbol->address : 0);
		TRY(spell_variables(subject, &variables, symbol, listing, out));
	}
	return NULL;
}
