#include "cmd/probe/browse.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/text.h"
#include "object/common/demangle.h"
#include "object/source/files.h"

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

static MUST_USE struct error *find_extent(struct subject *subject, const struct source_point *first,
					  struct source_extent *out)
{
	SCOPED(subject_places) places = { 0 };
	struct source_point start = { .function = first->function, .file = first->file };

	TRY(subject_read_dwarf(subject));
	if (!first->function)
		return source_extent_of_file(subject->dw, first->file, out);
	subject->choice.most_places = UINT64_MAX;
	TRY(subject_find(subject, &start, &places));
	return subject_extent(subject, places.all.items->function, places.all.items, out);
}

/* Under `folder`, it tries ever shorter endings of the path. */
static const char *source_path(const struct source_extent *extent, const char *folder,
			       struct arena *arena)
{
	const char *path =
		*extent->path == '/' || !extent->folder || text_starts(extent->path, extent->folder)
			? extent->path
			: arena_format(arena, "%s/%s", extent->folder, extent->path);

	for (const char *ending = path; folder && ending; ending = strchr(ending + 1, '/')) {
		const char *moved = arena_format(arena, "%s/%s", folder, ending + (*ending == '/'));

		if (!moved || access(moved, R_OK) == 0)
			return moved;
	}
	return path;
}

static int by_number(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static bool has_code(const struct source_extent *extent, uint32_t line)
{
	return extent->with_code.count && bsearch(&line, extent->with_code.items,
						  extent->with_code.count, sizeof(line), by_number);
}

struct error *browse_lines(struct subject *subject, const char *text, const char *source_folder,
			   struct buffer *out)
{
	SCOPED(source_extent) extent = { 0 };
	SCOPED(source_files) sources = { 0 };
	struct source_range range;
	struct source_text line = { 0 };
	struct stat built;

	TRY(source_range_parse(text, &subject->arena, &range));
	TRY(find_extent(subject, &range.first, &extent));
	vec_sort(&extent.with_code, by_number);

	uint64_t zero = range.first.function ? extent.first : 0;
	uint64_t last = range.last == UINT64_MAX ? extent.last : zero + range.last;
	uint32_t first = (uint32_t)MAX(zero + range.first.line, 1);
	struct source_request request = { .path = source_path(&extent, source_folder,
							      &subject->arena) };
	TRY_ALLOC(request.path);
	if (stat(subject->file.path, &built) == 0)
		request.built = built.st_mtim;
	buffer_char(out, '<');
	buffer_printable_text(out, range.first.function ? range.first.function : "");
	buffer_text(out, range.first.function ? "@" : "");
	buffer_printable_text(out, request.path);
	buffer_printf(out, ":%" PRIu64 ">\n", first - zero);
	for (request.line = first; request.line <= last; request.line++) {
		TRY(source_files_find(&sources, &request, &line));
		if (!line.text)
			break;
		if (has_code(&extent, request.line) || request.line == zero)
			buffer_printf(out, "%7" PRIu64 "  ", request.line - zero);
		else
			buffer_repeat(out, ' ', 9);
		buffer_printable_text(out, line.text);
		buffer_char(out, '\n');
	}
	if (request.line == first)
		return error_new(ERROR_NOT_FOUND,
				 "cannot show line %" PRIu32 " of %s\nThe file is missing, or the "
				 "line is past the end. If the source has moved, name its folder "
				 "with -s.",
				 first, request.path);
	source_files_explain(&sources, subject->notes);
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
	if (request.argument_count || request.point.is_return)
		return error_new(ERROR_USAGE,
				 "-V takes a probe point without arguments or %%return");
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
