#include "dynevent/define.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "dynevent/fetch.h"
#include "dynevent/source.h"
#include "resolve/probe/sites.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
/* It leaves room for "__return" and a number. */
enum { LONGEST_STEM = DYNEVENT_LONGEST_NAME - 14 };

static const char *group_of(const struct subject *subject, struct arena *arena)
{
	if (!subject->choice.program)
		return "probe";

	const char *name = text_basename(subject->file.path);
	size_t length = strspn(name, NAME_CHARACTERS);
	return arena_format(arena, "probe_%.*s", (int)MIN(length, LONGEST_STEM), name);
}

/* "shop::Cart::add" makes "shop_Cart_add", and "open.isra.0" makes "open". */
static void spell_stem(const char *function, bool is_symbol, struct buffer *out)
{
	if (isdigit((unsigned char)*function))
		buffer_char(out, '_');
	for (const char *at = function; *at && out->size < LONGEST_STEM; at++) {
		if (is_symbol && *at == '.')
			break;
		if (strchr(NAME_CHARACTERS, *at))
			buffer_char(out, *at);
		else if (at[1] && strchr(NAME_CHARACTERS, at[1]))
			buffer_char(out, '_');
	}
}

static MUST_USE struct error *spell_name(struct subject *subject, const struct source_point *point,
					 const struct subject_place *place, struct buffer *out)
{
	const char *function = place->function ? place->function : point->function;
	AUTO_FREE char *around = NULL;

	if (!function) {
		TRY(subject_read_symbols(subject));

		const struct function_symbol *symbol =
			function_symbols_at(&subject->symbols, place->address);
		TRY_ALLOC(function = around = probe_source_name(symbol ? symbol->name : "line"));
	}
	spell_stem(function, !subject->choice.program, out);
	if (point->is_return)
		buffer_text(out, "__return");
	else if (point->function && point->line)
		buffer_printf(out, "_L%" PRIu64, point->line);
	return NULL;
}

struct definer {
	struct subject *subject;
	const struct dynevent_request *request;
	struct dynevent_naming naming;
	struct dynevents *out;
	size_t earlier; /* lines that other requests made */
};

static MUST_USE struct error *choose_name(const struct definer *definer,
					  const struct subject_place *place, struct dynevent *event)
{
	const struct dynevents *existing = definer->naming.existing;
	struct arena *arena = &definer->out->arena;
	SCOPED(buffer) stem = { 0 };

	if (definer->request->event)
		buffer_text(&stem, definer->request->event);
	else
		TRY(spell_name(definer->subject, &definer->request->point, place, &stem));
	event->name = arena_text(arena, buffer_as_text(&stem));
	for (unsigned number = 1;; number++) {
		TRY_ALLOC(event->name && !stem.failed);

		bool exists = existing && dynevents_have(existing, existing->all.count,
							 event->group, event->name);
		if (!exists &&
		    !dynevents_have(definer->out, definer->earlier, event->group, event->name))
			return NULL;
		if (exists && !definer->naming.renumbers)
			return error_new(ERROR_UNSUPPORTED,
					 "the event %s:%s already exists\nRemove it with -d, add "
					 "another with -f, or name this one: NAME=POINT.",
					 event->group, event->name);
		event->name = arena_format(arena, "%s_%u", buffer_as_text(&stem), number);
	}
}

static MUST_USE struct error *spell_place(const struct definer *definer,
					  const struct subject_place *place, const char **out)
{
	const struct subject *subject = definer->subject;
	struct arena *arena = &definer->out->arena;
	uint64_t start = subject->file.elf ? subject->kernel_start : subject->symbols.kernel_start;
	uint64_t offset = 0;

	if (subject->choice.program) {
		if (strpbrk(subject->file.path, " \t\n\r\v\f#"))
			return error_new(ERROR_UNSUPPORTED,
					 "tracefs takes no path with a space or '#'\nUse -e "
					 "uprobe:FILE:FUNCTION, which needs no definition.");
		if (!probe_file_code_offset(&subject->file, place->address, &offset))
			return error_new(ERROR_NOT_FOUND, "there is no code at that place");
		*out = arena_format(arena, "%s:0x%" PRIx64, subject->file.path, offset);
	} else if (start && !place->module) {
		/* Unlike a name, this tells static functions of one name apart. */
		*out = arena_format(arena, "_text+%" PRIu64, place->address - start);
	} else {
		*out = arena_format(arena, "%s%s%s+%" PRIu64, place->module ? place->module : "",
				    place->module ? ":" : "", place->function,
				    definer->request->point.offset);
	}
	TRY_ALLOC(*out);
	return NULL;
}

static struct fetch_site site_at(const struct subject *subject, uint64_t address)
{
	struct fetch_site site = { .arch = arch_of_host(),
				   .is_user = subject->choice.program,
				   .base = subject->kernel_start };
	uint64_t offset;

	if (!subject->file.elf)
		return site;

	uint16_t machine = elf_file_facts(subject->file.elf)->machine;
	site.arch = machine == EM_X86_64    ? ARCH_X86_64
		    : machine == EM_386	    ? ARCH_I386
		    : machine == EM_AARCH64 ? ARCH_ARM64
					    : ARCH_UNKNOWN;
	/* The kernel takes the file to start as far before the probe as the probe's offset says. */
	if (site.is_user && elf_file_offset_of(subject->file.elf, address, &offset))
		site.base = address - offset;
	return site;
}

static MUST_USE struct error *define_place(const struct definer *definer,
					   const struct source_point *point,
					   struct subject_place *place)
{
	const struct dynevent_request *request = definer->request;
	struct subject *subject = definer->subject;
	struct arena *arena = &definer->out->arena;
	SCOPED(variables) variables = { 0 };
	SCOPED(buffer) arguments = { 0 };
	struct dynevent event = {
		.is_user = subject->choice.program,
		.is_return = request->point.is_return,
		.group = request->group ? arena_text(arena, request->group)
					: group_of(subject, arena),
	};

	TRY_ALLOC(event.group);
	if (dynevent_request_names_variables(request))
		TRY(subject_variables(subject, point, place, &variables));

	struct fetch_site site = site_at(subject, place->address);
	site.variables = &variables;
	TRY(fetch_arguments(request, &site, &arguments));
	TRY(choose_name(definer, place, &event));
	TRY(spell_place(definer, place, &event.place));
	event.arguments = arena_text(arena, buffer_as_text(&arguments));
	TRY_ALLOC(event.arguments && !arguments.failed && vec_push(&definer->out->all, event));
	return NULL;
}

struct error *dynevent_define(struct subject *subject, const struct dynevent_request *request,
			      struct dynevent_naming naming, struct dynevents *out)
{
	struct definer definer = { .subject = subject,
				   .request = request,
				   .naming = naming,
				   .out = out,
				   .earlier = out->all.count };
	SCOPED(source_points) points = { 0 };

	TRY(source_points_expand(subject, &request->point, &points));
	vec_for_each(point, &points.all) {
		SCOPED(subject_places) places = { 0 };

		TRY(subject_find(subject, point, &places));
		if (out->all.count - definer.earlier + places.all.count >
		    subject->choice.most_places)
			return error_new(ERROR_LIMIT,
					 "its lines have over %" PRIu64
					 " places\nNarrow it, or raise --max-probes.",
					 subject->choice.most_places);
		vec_for_each(place, &places.all)
			TRY(define_place(&definer, point, place));
	}
	return NULL;
}

static bool spell_function(const struct function_symbols *symbols, uint64_t address,
			   struct buffer *out)
{
	const struct function_symbol *symbol = function_symbols_at(symbols, address);
	AUTO_FREE char *name = symbol ? probe_source_name(symbol->name) : NULL;

	if (!name)
		return false;
	buffer_printable_text(out, name);
	if (address != symbol->address)
		buffer_printf(out, "+%" PRIu64, address - symbol->address);
	return true;
}

/* The file may be gone, or have no symbols. */
static void spell_user_place(const char *path, const char *offset_text, struct buffer *out)
{
	SCOPED(probe_file) file = { 0 };
	SCOPED(function_symbols) symbols = { 0 };
	uint64_t offset = strtoull(offset_text, NULL, 16), address;
	AUTO(error) *error = probe_file_open(path, &file);

	if (!error)
		error = function_symbols_of_file(&file, &symbols);
	if (error || !elf_file_address_of(file.elf, offset, &address) ||
	    !spell_function(&symbols, address, out))
		buffer_printf(out, "0x%" PRIx64, offset);
}

static MUST_USE struct error *spell_kernel_place(const char *place, struct subject *kernel,
						 struct buffer *out)
{
	uint64_t offset;

	if (text_starts(place, "_text+") && text_to_u64(place + strlen("_text+"), &offset)) {
		TRY(subject_read_symbols(kernel));

		uint64_t start = kernel->symbols.kernel_start;
		if (start && spell_function(&kernel->symbols, start + offset, out))
			return NULL;
	}
	buffer_printable(out, place, strlen(place) - (text_ends(place, "+0") ? 2 : 0));
	return NULL;
}

struct error *dynevent_describe(const struct dynevent *event, struct subject *kernel,
				struct buffer *out)
{
	const char *colon = strrchr(event->place, ':'), *inside = colon ? colon + 1 : event->place;
	AUTO_FREE char *container =
		strndup(event->place, colon ? (size_t)(colon - event->place) : 0);

	TRY_ALLOC(container);
	buffer_text(out, "on ");
	if (event->is_user)
		spell_user_place(container, inside, out);
	else
		TRY(spell_kernel_place(inside, kernel, out));
	buffer_text(out, event->is_return ? "%return" : "");
	buffer_text(out, *container ? " in " : "");
	buffer_printable_text(out, container);
	buffer_text(out, *event->arguments ? " with" : "");
	for (const char *at = event->arguments; *at; at += 1 + strcspn(at + 1, " "))
		buffer_printable(out, at, 1 + strcspn(at + 1, "= "));
	return NULL;
}
