#include "dwarf/functions.h"

#include "base/arena.h"
#include "base/sort.h"
#include "dwarf/code_ranges.h"

/* Entries that are nested deeper than this in a function are passed over. */
enum { MAX_NESTING = 1024 };
/* A nested function is walked again with each one around it, so walks are charged (debug_spend). */
enum { WALKED_BYTES_PER_CHARGE = 4 };

#define NO_SCOPE UINT32_MAX

struct inlined_calls {
	VEC(struct dwarf_scope) scopes; /* the function first; a scope comes after its parent */
	struct address_map scope_at;
};

struct die_walk {
	struct dwarf_unit *unit;
	const struct abbrev_table *abbrevs;
	struct cursor in;
	uint64_t offset; /* of the current entry */
};

static bool entries_open(struct die_walk *entries, struct dwarf_unit *unit, uint64_t offset)
{
	*entries = (struct die_walk){ .unit = unit,
				      .abbrevs = unit_abbrevs(unit),
				      .in = unit_at(unit, offset) };
	return entries->abbrevs;
}

/* Moves to the next entry's values. NULL at the end of a list of children. */
static inline const struct abbrev *entries_next(struct die_walk *entries)
{
	entries->offset = entries->unit->end - cursor_left(&entries->in);

	uint64_t code = read_uleb(&entries->in);
	const struct abbrev *abbrev = code ? abbrev_table_find(entries->abbrevs, code) : NULL;
	if (UNLIKELY(code && !abbrev))
		cursor_fail(&entries->in);
	return abbrev;
}

static bool add_function(struct dwarf_functions *functions, struct die_walk *entries,
			 const struct abbrev *abbrev)
{
	size_t ranges_before = functions->function_at.ranges.count;
	struct dwarf_entry entry;

	entry_read(entries->unit, abbrev, &entries->in, &entry);
	if (entries->in.overrun || functions->list.count == ADDRESS_UNMAPPED)
		return true;
	if (!vec_reserve(&functions->list, 1))
		return false;
	code_ranges_of_entry(entries->unit, &entry, &functions->function_at,
			     (uint32_t)functions->list.count);
	return functions->function_at.ranges.count == ranges_before ||
	       vec_push(&functions->list, (struct dwarf_function){ .entry = entries->offset });
}

void functions_read(struct dwarf_functions *functions, struct dwarf_unit *unit)
{
	struct die_walk entries;
	bool added = true;

	functions->unit = unit;
	if (!entries_open(&entries, unit, unit->root))
		return;
	/* Definitions turn up at any depth: in namespaces, in types, in other functions. */
	while (added && cursor_left(&entries.in)) {
		const struct abbrev *abbrev = entries_next(&entries);

		if (abbrev && abbrev->tag == DW_TAG_SUBPROGRAM && abbrev->has_code)
			added = add_function(functions, &entries, abbrev);
		else if (abbrev)
			entry_skip(unit, abbrev, &entries.in);
	}
	if (entries.in.overrun)
		debug_damaged(unit->file);
	if (!address_map_finish(&functions->function_at) || !added)
		debug_no_memory(unit->file);
}

/* Moves past the DIE's values, and returns the scope that its children are in. */
static uint32_t visit(struct inlined_calls *calls, struct die_walk *entries,
		      const struct abbrev *abbrev, uint32_t parent)
{
	uint32_t number = (uint32_t)calls->scopes.count;
	struct dwarf_entry entry;

	if (abbrev->tag != DW_TAG_INLINED_SUBROUTINE || parent == NO_SCOPE || number == NO_SCOPE) {
		entry_skip(entries->unit, abbrev, &entries->in);
		return abbrev->tag == DW_TAG_SUBPROGRAM ? NO_SCOPE : parent;
	}
	entry_read(entries->unit, abbrev, &entries->in, &entry);

	struct dwarf_scope scope = { .entry = entries->offset,
				     .parent = parent,
				     .call_file = value_as_u32(entry.at[AT_CALL_FILE], UINT32_MAX),
				     .call_line = value_as_u32(entry.at[AT_CALL_LINE], 0) };
	if (!vec_push(&calls->scopes, scope)) {
		debug_no_memory(entries->unit->file);
		return NO_SCOPE;
	}
	code_ranges_of_entry(entries->unit, &entry, &calls->scope_at, number);
	return number;
}

static void read_calls(struct inlined_calls *calls, struct dwarf_unit *unit, uint64_t function)
{
	uint32_t parents[MAX_NESTING] = { 0 };
	struct die_walk entries;

	if (!debug_spend(unit->file, 0) || !entries_open(&entries, unit, function))
		return;

	const struct abbrev *abbrev = entries_next(&entries);
	if (!abbrev || !abbrev->has_children)
		return;
	entry_skip(unit, abbrev, &entries.in);
	for (size_t depth = 1; depth && cursor_left(&entries.in);) {
		abbrev = entries_next(&entries);
		if (!abbrev) {
			depth--;
			continue;
		}

		uint32_t scope = visit(calls, &entries, abbrev,
				       depth <= MAX_NESTING ? parents[depth - 1] : NO_SCOPE);
		if (abbrev->has_children && depth++ < MAX_NESTING)
			parents[depth - 1] = scope;
	}
	debug_spend(unit->file, (entries.offset - function) / WALKED_BYTES_PER_CHARGE);
	if (!address_map_finish(&calls->scope_at))
		debug_no_memory(unit->file);
}

static struct inlined_calls *calls_of(struct dwarf_unit *unit, struct dwarf_function *function)
{
	if (LIKELY(function->calls))
		return function->calls;

	struct dwarf_scope whole = { .entry = function->entry, .parent = NO_SCOPE };
	AUTO_FREE struct inlined_calls *calls = calloc(1, sizeof(*calls));
	if (!calls || !vec_push(&calls->scopes, whole)) {
		debug_no_memory(unit->file);
		return NULL;
	}
	read_calls(calls, unit, function->entry);
	function->calls = TAKE(calls);
	return function->calls;
}

size_t functions_find(struct dwarf_functions *functions, uint64_t address,
		      const struct dwarf_scope *out[MAX_SOURCE_FRAMES])
{
	uint32_t number = address_map_find(&functions->function_at, address);
	size_t count = 0;

	if (number == ADDRESS_UNMAPPED)
		return 0;

	struct inlined_calls *calls = calls_of(functions->unit, &functions->list.items[number]);
	if (!calls)
		return 0;
	number = address_map_find(&calls->scope_at, address);
	for (number = number == ADDRESS_UNMAPPED ? 0 : number; number != NO_SCOPE;) {
		struct dwarf_scope *scope = &calls->scopes.items[number];

		if (!scope->named) {
			scope->name = entry_function_name(functions->unit, scope->entry,
							  &scope->start_line);
			scope->named = true;
		}
		out[count++] = scope;
		number = count == MAX_SOURCE_FRAMES - 1 && number ? 0 : scope->parent;
	}
	return count;
}

static bool entry_address(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
			  uint64_t *out)
{
	struct dwarf_value entry_pc = entry->at[AT_ENTRY_PC];
	SCOPED(address_map) code = { 0 };

	if (unit_address(unit, entry_pc, out))
		return !is_discarded(*out, unit->encoding.address_size);
	code_ranges_of_entry(unit, entry, &code, 0);
	if (code.ranges.count)
		*out = code.ranges.items[0].start + value_as_u32(entry_pc, 0);
	return code.ranges.count;
}

/* From this entry on, names lie in this namespace or type. */
struct name_scope {
	uint64_t offset;
	const char *prefix;
};

struct name_scopes {
	VEC(struct name_scope) changes;
	struct arena prefixes;
};

static void name_scopes_release(struct name_scopes *scopes)
{
	vec_release(&scopes->changes);
	arena_release(&scopes->prefixes);
}

/* Moves past the DIE's values, and returns the prefix of its children. NULL without memory. */
static const char *enter_scope(struct name_scopes *scopes, struct die_walk *entries,
			       const struct abbrev *abbrev, const char *outer)
{
	enum { CLASS = 0x02, STRUCTURE = 0x13, UNION = 0x17, NAMESPACE = 0x39, LONGEST = 256 };
	struct dwarf_entry entry;

	if (!abbrev->has_children || (abbrev->tag != CLASS && abbrev->tag != STRUCTURE &&
				      abbrev->tag != UNION && abbrev->tag != NAMESPACE)) {
		entry_skip(entries->unit, abbrev, &entries->in);
		return outer;
	}
	entry_read(entries->unit, abbrev, &entries->in, &entry);
	return arena_format(&scopes->prefixes, "%.*s%.*s::", LONGEST, outer, LONGEST,
			    unit_text(entries->unit, entry.at[AT_NAME]) ?: "(anonymous namespace)");
}

/* GCC gives no linkage name to a C++ function that only its own unit can see. */
static bool read_name_scopes(struct name_scopes *scopes, struct die_walk entries)
{
	const char *prefixes[MAX_NESTING] = { "" };

	for (size_t depth = 0; cursor_left(&entries.in) && depth + 1 < MAX_NESTING;) {
		const struct abbrev *abbrev = entries_next(&entries);

		if (!abbrev) {
			depth -= depth > 0;
			continue;
		}
		if (abbrev->tag == DW_TAG_SUBPROGRAM &&
		    (!scopes->changes.count ||
		     vec_last(&scopes->changes).prefix != prefixes[depth]) &&
		    !vec_push(&scopes->changes,
			      (struct name_scope){ entries.offset, prefixes[depth] }))
			return false;
		prefixes[depth + 1] = enter_scope(scopes, &entries, abbrev, prefixes[depth]);
		if (!prefixes[depth + 1])
			return false;
		depth += abbrev->has_children;
	}
	return true;
}

static const char *scope_of(const struct name_scopes *scopes, uint64_t offset)
{
	size_t count = count_up_to(scopes->changes.items, scopes->changes.count,
				   sizeof(struct name_scope), offset);

	return count && *scopes->changes.items[count - 1].prefix
		       ? scopes->changes.items[count - 1].prefix
		       : NULL;
}

void functions_visit_inlined(struct dwarf_unit *unit, struct start_visitor visitor)
{
	SCOPED(name_scopes) scopes = { 0 };
	struct die_walk entries;

	if (!entries_open(&entries, unit, unit->root))
		return;
	if (!read_name_scopes(&scopes, entries))
		debug_no_memory(unit->file);
	while (cursor_left(&entries.in)) {
		const struct abbrev *abbrev = entries_next(&entries);
		struct source_start start = { 0 };
		struct dwarf_entry entry;
		uint32_t start_line;

		if (!abbrev)
			continue;
		if (abbrev->tag != DW_TAG_INLINED_SUBROUTINE) {
			entry_skip(unit, abbrev, &entries.in);
			continue;
		}
		entry_read(unit, abbrev, &entries.in, &entry);
		if (entries.in.overrun || !entry_address(unit, &entry, &start.address))
			continue;
		start.name = entry_function_name(unit, entries.offset, &start_line);
		start.scope = scope_of(&scopes, entry_plain_declaration(unit, entries.offset));
		start.called_at_start = value_as_u32(entry.at[AT_CALL_LINE], 0) == start_line;
		if (start.name)
			visitor.visit(visitor.context, &start);
	}
}

void functions_release(struct dwarf_functions *functions)
{
	vec_for_each(function, &functions->list) {
		if (!function->calls)
			continue;
		vec_release(&function->calls->scopes);
		address_map_release(&function->calls->scope_at);
		free(function->calls);
	}
	vec_release(&functions->list);
	address_map_release(&functions->function_at);
}
