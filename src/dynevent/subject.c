#include "dynevent/subject.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "arch/instruction.h"
#include "base/text.h"
#include "events/nearest.h"
#include "object/elf/symbols.h"
#include "object/kernel/running.h"
#include "os/process_view.h"
#include "resolve/elf/dso.h"
#include "resolve/probe/sites.h"

static MUST_USE struct error *open_vmlinux(struct subject *subject)
{
	const char *path = subject->choice.vmlinux;

	TRY(probe_file_open(path, &subject->file));
	subject->kernel_start = elf_symbol_value(subject->file.elf, "_text");
	if (!subject->kernel_start)
		return error_new(ERROR_USAGE, "%s is not a kernel with symbols: it has no _text",
				 path);

	struct build_id running = running_build_id(subject->system, NULL);
	if (subject->choice.may_be_other_kernel ||
	    (running.size &&
	     build_id_equal(&running, &elf_file_facts(subject->file.elf)->build_id)))
		return NULL;
	return error_new(
		ERROR_USAGE,
		"%s is not the kernel that runs: its build-id differs\nOnly -D, -F, -L and "
		"-V can use another.",
		path);
}

static MUST_USE struct error *open_program(struct subject *subject)
{
	const struct subject_choice *choice = &subject->choice;

	if (!choice->viewer)
		return probe_file_open_under(choice->program, choice->symfs, &subject->file);

	AUTO_FREE char *path =
		process_file_path(subject->system, (int32_t)choice->viewer, choice->program);
	if (!path)
		return error_system(errno, "cannot find %s as process %" PRIu64 " sees it",
				    choice->program, choice->viewer);
	return probe_file_open_under(path, choice->symfs, &subject->file);
}

struct error *subject_open(struct subject *subject)
{
	struct subject_choice *choice = &subject->choice;

	if (choice->program)
		return open_program(subject);
	if (!choice->module)
		return choice->vmlinux ? open_vmlinux(subject) : NULL;
	if (strchr(choice->module, '/') || text_ends(choice->module, ".ko"))
		return error_new(ERROR_UNSUPPORTED, "probes in a module's file are not built\n"
						    "Load the module, and give -m its name.");

	char *name = arena_text(&subject->arena, choice->module);
	TRY_ALLOC(choice->module = name);
	while ((name = strchr(name, '-')))
		*name = '_';
	TRY(subject_read_symbols(subject));
	vec_for_each(symbol, &subject->symbols.all)
		if (function_symbol_is_in(symbol, choice->module))
			return NULL;
	return error_new(ERROR_NOT_FOUND,
			 "no module '%s' is loaded\nLoad it with modprobe. If it is built into the "
			 "kernel, leave -m out.",
			 choice->module);
}

void subject_release(struct subject *subject)
{
	cleanup_libdw(&subject->dw);
	cleanup_kernel_types(&subject->btf);
	function_symbols_release(&subject->symbols);
	probe_file_release(&subject->file);
	arena_release(&subject->arena);
}

struct error *subject_read_symbols(struct subject *subject)
{
	if (subject->symbols.all.count)
		return NULL;
	return subject->file.elf ? function_symbols_of_file(&subject->file, &subject->symbols)
				 : function_symbols_of_kernel(subject->system, &subject->symbols);
}

struct error *subject_read_dwarf(struct subject *subject)
{
	if (subject->choice.module)
		return error_new(ERROR_UNSUPPORTED, "source lines in modules are not built\n"
						    "Probe a function, or FUNCTION+OFFSET.");
	if (!subject->file.elf)
		return error_new(ERROR_NOT_FOUND,
				 "source lines in the kernel need its debug information\nInstall "
				 "that, and name it: -k /usr/lib/debug/boot/vmlinux-$(uname -r). "
				 "For a program, use -x.");
	if (subject->dw)
		return NULL;

	/* libdw knows only the usual places. */
	const struct elf_file *debug =
		subject->choice.symfs ? probe_file_companion(&subject->file) : NULL;
	return libdw_new(debug ? elf_file_facts(debug)->path : subject->file.path, &subject->dw);
}

/* Clones such as "name.isra.0" count. A ".cold" or ".part" is entered from the function itself. */
static bool symbol_matches(const char *name, const char *pattern)
{
	char base[512];

	if (text_equal(name, pattern))
		return true;
	(void)snprintf(base, sizeof(base), "%.*s", (int)strcspn(name, "."), name);
	return fnmatch(pattern, base, 0) == 0 && !strstr(name, ".cold") && !strstr(name, ".part");
}

static MUST_USE struct error *find_in_kallsyms(struct subject *subject,
					       const struct source_point *point,
					       struct subject_places *out)
{
	const char *module = subject->choice.module;
	struct nearest near = { .typed = point->function };

	TRY(subject_read_symbols(subject));
	vec_for_each(symbol, &subject->symbols.all) {
		struct subject_place place = { .function = symbol->name,
					       .module = symbol->module,
					       .address = symbol->address };

		if ((!module || function_symbol_is_in(symbol, module)) &&
		    symbol_matches(symbol->name, point->function))
			TRY_ALLOC(vec_push(&out->all, place));
	}
	if (out->all.count)
		return NULL;
	vec_for_each(symbol, &subject->symbols.all)
		if (!module || function_symbol_is_in(symbol, module))
			nearest_offer(&near, symbol->name);
	return nearest_explain(&near, error_new(ERROR_NOT_FOUND,
						"%s has no function '%s'\nIt may be inlined "
						"everywhere. -F lists the functions; for a "
						"program's, use -x.",
						module ? module : "the kernel", point->function));
}

static MUST_USE struct error *find_in_file(struct subject *subject, const char *wanted,
					   bool entries_only, struct subject_places *out)
{
	SCOPED(probe_sites) sites = { 0 };
	size_t before = out->all.count;

	TRY(probe_sites_find(&subject->file, wanted, &sites));
	vec_for_each(site, &sites.list) {
		struct subject_place place = { .address = site->address };

		if (site->kind == SITE_INLINED &&
		    (entries_only || subject->choice.without_inlined)) {
			if (!subject->choice.without_inlined)
				notes_add(
					subject->notes,
					"the inlined copies of %s are not probed, so their calls "
					"are missed\nOnly a whole function has a return or offsets.",
					site->name);
			continue;
		}
		if (site->kind != SITE_LINE)
			TRY_ALLOC(place.function = arena_text(&subject->arena, site->name));
		TRY_ALLOC(vec_push(&out->all, place));
	}
	return out->all.count > before
		       ? NULL
		       : error_new(ERROR_NOT_FOUND, "%s is inlined everywhere", wanted);
}

struct error *subject_extent(struct subject *subject, const char *function,
			     const struct subject_place *place, struct source_extent *out)
{
	struct scopes scopes;

	TRY(subject_read_dwarf(subject));
	TRY(scopes_find(subject->dw, place->address, &(struct source_point){ .function = function },
			&scopes));
	return scopes_extent(&scopes, out);
}

static MUST_USE struct error *keep_those_of_file(struct subject *subject, const char *file,
						 struct subject_places *places)
{
	size_t kept = 0;

	vec_for_each(place, &places->all) {
		SCOPED(source_extent) extent = { 0 };

		TRY(subject_extent(subject, place->function, place, &extent));
		if (source_path_ends(extent.path, file))
			places->all.items[kept++] = *place;
	}
	places->all.count = kept;
	return kept ? NULL : error_new(ERROR_NOT_FOUND, "the function is not in %s", file);
}

static MUST_USE struct error *find_line(struct subject *subject, const char *file, uint64_t line,
					struct subject_places *out)
{
	AUTO_FREE char *wanted = text_format("%s:%" PRIu64, file, line);

	TRY_ALLOC(wanted);
	return find_in_file(subject, wanted, false, out);
}

/* Replaces a function's places with those of one of its lines. */
static MUST_USE struct error *move_to_line(struct subject *subject,
					   const struct source_point *point,
					   struct subject_places *places)
{
	SCOPED(source_extent) extent = { 0 };

	TRY(subject_extent(subject, places->all.items->function, places->all.items, &extent));
	vec_for_each(place, &places->all) {
		SCOPED(source_extent) other = { 0 };

		TRY(subject_extent(subject, place->function, place, &other));
		if (other.first != extent.first ||
		    !text_equal(text_basename(other.path), text_basename(extent.path)))
			return error_new(ERROR_USAGE, "several functions have that name\n"
						      "Give FUNCTION@FILE:LINE, or FILE:LINE.");
		extent.last = MAX(extent.last, other.last);
	}
	if (point->line > extent.last - extent.first)
		return error_new(ERROR_NOT_FOUND,
				 "the function's code ends at its line %" PRIu64
				 "\nLines count from its first, as -L shows them.",
				 extent.last - extent.first);
	places->all.count = 0;
	return find_line(subject, extent.path, extent.first + point->line, places);
}

/* The kernel checks this for its own code only. Code that cannot be decoded passes. */
static bool splits_an_instruction(const struct elf_file *file, uint64_t start, uint64_t offset)
{
	uint16_t machine = elf_file_facts(file)->machine;
	uint64_t at = 0;

	if (machine != EM_X86_64)
		return machine == EM_AARCH64 && offset % 4;
	while (at < offset) {
		struct decoded_instruction instruction;

		instruction_decode_x86_64(elf_file_loaded_at(file, start + at), &instruction);
		if (instruction.flow == FLOW_STOP)
			return false;
		at += instruction.length;
	}
	return at != offset;
}

static MUST_USE struct error *move_by_offset(struct subject *subject, uint64_t offset,
					     struct subject_places *places)
{
	const struct function_symbols *symbols = &subject->symbols;
	struct subject_place *place = places->all.items;

	TRY(subject_read_symbols(subject));
	if (places->all.count > 1)
		return error_new(ERROR_USAGE,
				 "an offset needs one function, and %zu have that name",
				 places->all.count);
	if (!place->address)
		return NULL;

	const struct function_symbol *function = function_symbols_at(symbols, place->address);
	if (!function || function != function_symbols_at(symbols, function->address + offset))
		return error_new(ERROR_USAGE, "the offset is past the function's end");
	if (subject->file.elf &&
	    splits_an_instruction(subject->file.elf, function->address, offset))
		return error_new(ERROR_USAGE, "no instruction starts at that offset\n"
					      "A probe there would corrupt the code.");
	place->address = function->address + offset;
	return NULL;
}

static MUST_USE struct error *find_places(struct subject *subject, const struct source_point *point,
					  struct subject_places *out)
{
	if (point->file || point->line)
		TRY(subject_read_dwarf(subject));
	if (!point->function)
		return find_line(subject, point->file, point->line, out);
	TRY(subject->file.elf
		    ? find_in_file(subject, point->function, point->is_return || point->offset, out)
		    : find_in_kallsyms(subject, point, out));
	if (point->file)
		TRY(keep_those_of_file(subject, point->file, out));
	if (point->line)
		return move_to_line(subject, point, out);
	return point->offset ? move_by_offset(subject, point->offset, out) : NULL;
}

struct error *subject_find(struct subject *subject, const struct source_point *point,
			   struct subject_places *out)
{
	if (point->is_return && subject->choice.program && dso_go_table(subject->file.dso))
		return error_new(
			ERROR_UNSUPPORTED,
			"a return probe would crash a Go program\nIt rewrites the return "
			"address, which Go reads when a stack grows. Probe the line of the "
			"return.");
	TRY(find_places(subject, point, out));
	if (out->all.count > subject->choice.most_places)
		return error_new(ERROR_LIMIT,
				 "it has %zu places, and the limit is %" PRIu64
				 "\nNarrow it, or raise --max-probes.",
				 out->all.count, subject->choice.most_places);
	return NULL;
}

static MUST_USE struct error *parameters_from_btf(struct subject *subject,
						  const struct source_point *point,
						  const struct subject_place *place,
						  struct variables *out)
{
	if (point->offset)
		return error_new(ERROR_UNSUPPORTED,
				 "BTF tells where parameters are only at a function's entry\nName "
				 "registers, or give the kernel's debug information with -k.");
	if (!subject->btf ||
	    !function_symbol_is_in(&(struct function_symbol){ .module = place->module },
				   subject->btf_module)) {
		cleanup_kernel_types(&subject->btf);
		subject->btf = NULL;
		subject->btf_module = place->module;
		TRY(kernel_types_new(subject->system, place->module, &subject->btf));
	}
	return kernel_types_parameters(subject->btf, place->function, out);
}

struct error *subject_variables(struct subject *subject, const struct source_point *point,
				struct subject_place *place, struct variables *out)
{
	struct source_point meant = *point;
	struct scopes scopes;

	if (!subject->file.elf)
		return parameters_from_btf(subject, point, place, out);
	if (place->function)
		meant.function = place->function;
	TRY(subject_read_dwarf(subject));
	TRY(scopes_find(subject->dw, place->address, &meant, &scopes));
	place->address = scopes_first_readable_address(&scopes);
	if (place->address != scopes.address)
		TRY(scopes_find(subject->dw, place->address, &meant, &scopes));
	return scopes_variables(&scopes, out);
}
