#include "resolve/probe/sites.h"

#include <ctype.h>
#include <fnmatch.h>

#include "arch/instruction.h"
#include "base/map.h"
#include "base/text.h"
#include "events/nearest.h"
#include "object/common/demangle.h"
#include "object/elf/symbols.h"
#include "resolve/go/table.h"

typedef void function_visitor(void *context, const struct probe_function *function);

struct site_search {
	const struct probe_file *file;
	const char *wanted; /* a function, or a source file */
	struct probe_sites *sites;
	MAP(bool) seen; /* whether a name matches, by its address; or the copies that have a site */
	const char *unread_ifunc;
	bool no_memory;
};

DEFINE_RELEASE(site_search, map, seen)

bool probe_sites_add(struct probe_sites *sites, const struct probe_file *file,
		     struct probe_site site)
{
	if (!probe_file_code_offset(file, site.address, &site.offset))
		return true;
	site.name = site.name ? arena_text(&sites->names, site.name) : NULL;
	return site.name && vec_push(&sites->list, site);
}

static int compare_sites(const void *left, const void *right)
{
	const struct probe_site *a = left, *b = right;

	if (a->offset != b->offset)
		return COMPARE(a->offset, b->offset);
	return a->kind != b->kind ? COMPARE(a->kind, b->kind) : strcmp(a->name, b->name);
}

void probe_sites_finish(struct probe_sites *sites)
{
	size_t kept = 0;

	vec_sort(&sites->list, compare_sites);
	vec_for_each(site, &sites->list)
		if (!kept || sites->list.items[kept - 1].offset != site->offset)
			sites->list.items[kept++] = *site;
	sites->list.count = kept;
}

void probe_sites_release(struct probe_sites *sites)
{
	vec_release(&sites->list);
	arena_release(&sites->names);
}

static void visit_symbols(struct elf_file *file, function_visitor *visit, void *context)
{
	const struct elf_section_header *section;

	for (size_t i = 0; file && (section = elf_file_section_header(file, i)); i++) {
		if (section->type != SHT_SYMTAB && section->type != SHT_DYNSYM)
			continue;

		struct elf_symbols symbols = elf_symbols_at(file, i);
		for (size_t k = 0; k < symbols.count; k++) {
			struct elf_symbol symbol = elf_symbols_get(&symbols, k);
			struct probe_function function = { .name = symbol.name,
							   .address = symbol.value,
							   .size = symbol.size,
							   .is_indirect =
								   symbol.type == STT_GNU_IFUNC };

			if (symbol.name && symbol.section != SHN_UNDEF &&
			    (symbol.type == STT_FUNC || function.is_indirect))
				visit(context, &function);
		}
	}
}

void probe_functions_visit(const struct probe_file *file, function_visitor *visit, void *context)
{
	const struct go_table *table = dso_go_table(file->dso);
	struct go_function go;

	visit_symbols(file->elf, visit, context);
	visit_symbols(probe_file_companion(file), visit, context);
	if (!table || elf_has_symtab(file->elf))
		return;
	for (uint64_t at = table->text; go_function_at(table, at, &go) && go.end > at; at = go.end)
		visit(context, &(struct probe_function){ .name = go.name,
							 .address = go.start,
							 .size = go.end - go.start });
}

/* Whether the name has this suffix of a compiler's, as "add.isra.0" has ".isra". */
static const char *find_suffix(const char *name, const char *suffix)
{
	const char *at = strstr(name, suffix), *rest = at ? at + strlen(suffix) : NULL;

	return rest && rest[0] == '.' && isdigit((unsigned char)rest[1]) ? at : NULL;
}

static char *without_suffixes(const char *name)
{
	static const char *const clones[] = { ".constprop", ".isra",   ".lto_priv",
					      ".llvm",	    ".__uniq", ".specialized" };
	size_t length = strcspn(name, "@");

	for (size_t i = 0; i < COUNT_OF(clones); i++) {
		const char *at = find_suffix(name, clones[i]);

		length = at ? MIN(length, (size_t)(at - name)) : length;
	}
	return strndup(name, length);
}

char *probe_source_name(const char *linkage_name)
{
	AUTO_FREE char *bare = without_suffixes(linkage_name);

	return bare ? demangle(bare) ?: TAKE(bare) : NULL;
}

bool probe_is_second_entry(const char *name)
{
	return find_suffix(name, ".part") || find_suffix(name, ".cold") ||
	       text_ends(name, ".cold") || (text_starts(name, "_ZN") && text_ends(name, "D0Ev"));
}

/* "Box<int>::get<2>" becomes "Box::get". Rust's "<A as B>::f" stays. */
static void drop_template_arguments(char *name)
{
	char *to = name;
	unsigned depth = 0;

	if (strstr(name, "operator"))
		return;
	for (const char *at = name; *at; at++) {
		if (*at == '<' && (depth || (to > name && isalnum((unsigned char)to[-1]))))
			depth++;
		else if (!depth)
			*to++ = *at;
		else if (*at == '>')
			depth--;
	}
	*to = '\0';
}

static bool text_matches(const char *wanted, const char *name)
{
	return name && (text_equal(wanted, name) || fnmatch(wanted, name, 0) == 0);
}

static bool name_matches(struct site_search *search, const char *name)
{
	const char *wanted = search->wanted;

	if (text_equal(wanted, name))
		return true;
	if (probe_is_second_entry(name))
		return false;
	if (strchr(wanted, '(') && may_be_mangled(name)) {
		AUTO_FREE char *bare = without_suffixes(name);
		AUTO_FREE char *signature = bare ? demangle_signature(bare) : NULL;

		if (signature && text_equal(wanted, signature))
			return true;
	}

	AUTO_FREE char *source = probe_source_name(name);
	search->no_memory |= !source;
	if (!source || text_matches(wanted, source))
		return source;
	drop_template_arguments(source);
	return text_matches(wanted, source);
}

static void add_site(struct site_search *search, enum site_kind kind, const char *name,
		     uint64_t address)
{
	AUTO_FREE char *shown = kind == SITE_LINE ? strdup(name) : probe_source_name(name);
	struct probe_site site = { .address = address, .kind = kind, .name = shown };

	search->no_memory |= !probe_sites_add(search->sites, search->file, site);
}

/* A Go function starts again once its stack has grown, but it makes its frame only once. */
static uint64_t past_stack_check(const struct probe_file *file, uint64_t entry)
{
	enum { LONGEST_CHECK = 96 };
	const struct go_table *table = dso_go_table(file->dso);
	struct go_function function;

	if (!table || !go_function_at(table, entry, &function))
		return entry;
	for (uint64_t at = entry; at < MIN(function.end, entry + LONGEST_CHECK); at++)
		if (go_frame_size(table, &function, at) > 0)
			return at;
	return entry;
}

/* A resolver takes the address of each version, by "lea". Only the chosen one will ever run. */
static void add_ifunc_choices(struct site_search *search, const struct probe_function *resolver)
{
	enum { LEA_LENGTH = 7, REX_W = 0x48, LEA = 0x8d, RIP_RELATIVE = 0x05 };
	struct bytes code = elf_file_loaded_at(search->file->elf, resolver->address);
	bool is_x86_64 = elf_file_facts(search->file->elf)->machine == EM_X86_64;
	size_t size = is_x86_64 ? MIN(code.size, resolver->size) : 0;
	size_t before = search->sites->list.count;
	struct decoded_instruction instruction = { .length = 1 };

	for (size_t at = 0; at < size && instruction.length; at += instruction.length) {
		const uint8_t *bytes = code.data + at;

		instruction_decode_x86_64((struct bytes){ bytes, size - at }, &instruction);
		if (instruction.length == LEA_LENGTH && size - at >= LEA_LENGTH &&
		    (bytes[0] & 0xf8) == REX_W && bytes[1] == LEA &&
		    (bytes[2] & 0xc7) == RIP_RELATIVE)
			add_site(search, SITE_ENTRY, resolver->name,
				 resolver->address + at + LEA_LENGTH +
					 (uint64_t)(int32_t)load_u32(bytes + 3, false));
	}

	/* With one version in sight, the other is elsewhere, as gettimeofday's is in the vdso. */
	const struct probe_site *sites = search->sites->list.items;
	bool has_choice = false;
	for (size_t i = before; i < search->sites->list.count; i++)
		has_choice |= sites[i].offset != sites[before].offset;
	if (!has_choice)
		search->unread_ifunc = resolver->name;
}

static void try_function(void *context, const struct probe_function *function)
{
	struct site_search *search = context;

	if (!name_matches(search, function->name))
		return;
	if (function->is_indirect)
		add_ifunc_choices(search, function);
	else
		add_site(search, SITE_ENTRY, function->name,
			 past_stack_check(search->file, function->address));
}

/* GCC may split a function and inline the part again, which then looks like a call to itself. */
static bool is_rejoined_part(const struct site_search *search, const struct source_start *start)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t count, copies = 0;

	if (!start->called_at_start)
		return false;
	count = debug_info_find(dso_debug_info(search->file->dso), start->address, SOURCE_CALLS,
				frames);
	for (size_t i = 0; i < count; i++)
		copies += frames[i].function && text_equal(frames[i].function, start->name);
	return copies > 1;
}

static void try_inlined(void *context, const struct source_start *start)
{
	struct site_search *search = context;
	AUTO_FREE char *scoped =
		start->scope ? text_format("%s%s", start->scope, start->name) : NULL;
	bool *matches = scoped ? &(bool){ name_matches(search, scoped) }
			       : map_find_or_put(&search->seen, MAP_KEY((uintptr_t)start->name),
						 name_matches(search, start->name));

	search->no_memory |= !matches || (start->scope && !scoped);
	if (matches && *matches && !is_rejoined_part(search, start))
		add_site(search, SITE_INLINED, scoped ?: start->name, start->address);
}

/* A line has several statements in one copy of a function. The first stands for it. */
static void try_line(void *context, const struct source_start *start)
{
	struct site_search *search = context;
	size_t length = strlen(start->name), wanted = strlen(search->wanted);
	bool is_new = false;

	if (!text_ends(start->name, search->wanted) ||
	    (length > wanted && start->name[length - wanted - 1] != '/'))
		return;
	search->no_memory |= !map_add(&search->seen, MAP_KEY((uintptr_t)start->copy), &is_new);
	if (is_new)
		add_site(search, SITE_LINE, start->name, start->address);
}

static MUST_USE struct error *find_line(struct site_search *search, uint32_t line)
{
	struct debug_info *info = dso_debug_info(search->file->dso);

	if (!info)
		return error_new(
			ERROR_NOT_FOUND,
			"%s has no source lines\nBuild it with -g, or install its debug package.",
			search->file->path);
	debug_info_visit_line(info, line, (struct start_visitor){ try_line, search });
	TRY_ALLOC(!search->no_memory && !debug_info_gaps(info).no_memory);
	if (search->sites->list.count)
		return NULL;
	return error_new(
		ERROR_NOT_FOUND,
		"%s has no code for line %u of %s\nChoose a line on which a statement begins.",
		search->file->path, line, search->wanted);
}

struct name_offers {
	struct nearest nearest;
	struct arena names;
};

DEFINE_RELEASE(name_offers, arena, names)

static void offer_function(void *context, const struct probe_function *function)
{
	struct name_offers *offers = context;
	AUTO_FREE char *source = probe_source_name(function->name);
	const char *kept = source ? arena_text(&offers->names, source) : NULL;

	if (kept && !probe_is_second_entry(function->name))
		nearest_offer(&offers->nearest, kept);
}

static RETURNS_ERROR struct error *no_such_function(const struct probe_file *file, const char *name)
{
	SCOPED(name_offers) offers = { .nearest.typed = name };
	struct error *error =
		error_new(ERROR_NOT_FOUND, "%s has no function '%s'", file->path, name);

	probe_functions_visit(file, offer_function, &offers);
	error = nearest_explain(&offers.nearest, error);
	if (!dso_debug_info(file->dso))
		error = error_explain(
			error, "Without debug information, inlined%s functions cannot be found.",
			elf_has_symtab(file->elf) ? "" : " and static");
	return error;
}

static MUST_USE struct error *find_function(struct site_search *search)
{
	struct debug_info *info = dso_debug_info(search->file->dso);

	probe_functions_visit(search->file, try_function, search);
	if (info)
		debug_info_visit_inlined(info, (struct start_visitor){ try_inlined, search });
	TRY_ALLOC(!search->no_memory && !(info && debug_info_gaps(info).no_memory));
	if (search->unread_ifunc)
		return error_new(
			ERROR_UNSUPPORTED,
			"'%s' is an ifunc, and its resolver does not show what it may choose\n"
			"Name one of its versions instead.",
			search->unread_ifunc);
	return search->sites->list.count ? NULL : no_such_function(search->file, search->wanted);
}

struct error *probe_sites_find(const struct probe_file *file, const char *place,
			       struct probe_sites *out)
{
	const char *colon = strrchr(place, ':');
	uint64_t line = 0;
	bool is_line = colon && text_to_u64(colon + 1, &line) && line <= UINT32_MAX;
	AUTO_FREE char *wanted = is_line ? strndup(place, (size_t)(colon - place)) : strdup(place);
	SCOPED(site_search) search = { .file = file, .wanted = wanted, .sites = out };

	TRY_ALLOC(wanted);
	TRY(is_line ? find_line(&search, (uint32_t)line) : find_function(&search));
	probe_sites_finish(out);
	return NULL;
}

struct twin_search {
	struct site_search other;
	const struct probe_sites *sites;
	char *twin;
};

/* As "__libc_malloc" is to "malloc", and "fopen64" to "fopen". */
static bool is_alias(const char *name, const char *other)
{
	return *other == '_' || strstr(other, name) || strstr(name, other);
}

static void try_twin(void *context, const struct probe_function *function)
{
	struct twin_search *search = context;
	SCOPED(probe_sites) choices = { 0 };

	search->other.sites = &choices;
	if (function->is_indirect)
		add_ifunc_choices(&search->other, function);
	search->other.sites = NULL;
	vec_for_each(site, &search->sites->list) {
		bool shared = site->address == function->address;

		vec_for_each(choice, &choices.list)
			shared |= site->address == choice->address;
		if (search->twin || !shared || site->kind != SITE_ENTRY ||
		    name_matches(&search->other, function->name))
			continue;

		AUTO_FREE char *name = probe_source_name(function->name);
		if (name && !is_alias(site->name, name))
			search->twin = TAKE(name);
	}
}

char *probe_sites_find_twin(const struct probe_file *file, const char *place,
			    const struct probe_sites *sites)
{
	struct twin_search search = { .other = { .file = file, .wanted = place }, .sites = sites };

	probe_functions_visit(file, try_twin, &search);
	return search.twin;
}
