/* Reads single DIEs, and follows the references between them to a function's name. */
#include "dwarf/unit.h"

#include "dwarf/companion.h"

/*
 * Ends cycles. A real chain has up to four: a copy, its abstract instance, definition, declaration.
 */
enum { MAX_REFERENCES = 16 };

void entry_read(const struct dwarf_unit *unit, const struct abbrev *abbrev, struct cursor *in,
		struct dwarf_entry *out)
{
	struct cursor specs = cursor_over(abbrev->specs, abbrev->specs_size, false);

	for (size_t i = 0; i < AT_COUNT; i++)
		out->at[i] = (struct dwarf_value){ 0 };
	for (struct attribute_spec spec; attribute_spec_read(&specs, &spec);) {
		struct dwarf_value value = form_read(in, spec.form, unit->encoding);

		if (spec.form == DW_FORM_IMPLICIT_CONST)
			value.number = spec.constant;
		out->at[attribute_from_name(spec.name)] = value;
	}
}

void entry_skip_slowly(const struct dwarf_unit *unit, const struct abbrev *abbrev,
		       struct cursor *in)
{
	struct cursor specs = cursor_over(abbrev->specs, abbrev->specs_size, false);

	for (struct attribute_spec spec; attribute_spec_read(&specs, &spec);)
		form_read(in, spec.form, unit->encoding);
}

static bool entry_at(struct dwarf_unit *unit, uint64_t offset, struct dwarf_entry *out)
{
	const struct abbrev_table *table = unit_abbrevs(unit);
	struct cursor in = unit_at(unit, offset);
	const struct abbrev *abbrev = table ? abbrev_table_find(table, read_uleb(&in)) : NULL;

	if (abbrev)
		entry_read(unit, abbrev, &in, out);
	return (abbrev && !in.overrun) || debug_damaged(unit->file);
}

static int compare_to_unit(const void *key, const void *item)
{
	const uint64_t *offset = key;
	const struct dwarf_unit *unit = item;

	return *offset < unit->root ? -1 : *offset >= unit->end;
}

/* The unit that a reference leads into, or NULL. */
static struct dwarf_unit *follow(struct dwarf_unit *unit, struct dwarf_value reference,
				 uint64_t *offset)
{
	struct debug_file *file = unit->file;

	*offset = reference.number;
	if (reference.kind == VALUE_UNIT_REFERENCE) {
		*offset += unit->start;
		return unit;
	}
	if (reference.kind == VALUE_SHARED_REFERENCE)
		file = companion_shared(file);
	else if (reference.kind != VALUE_FILE_REFERENCE)
		return NULL;
	if (!file || !file->unit_count)
		return NULL;
	return bsearch(offset, file->units, file->unit_count, sizeof(*unit), compare_to_unit);
}

const char *entry_function_name(struct dwarf_unit *unit, uint64_t offset, uint32_t *start_line)
{
	const char *name = NULL;
	struct dwarf_entry entry;

	*start_line = 0;
	for (int hop = 0; hop < MAX_REFERENCES && unit && entry_at(unit, offset, &entry); hop++) {
		const char *linkage_name = unit_text(unit, entry.at[AT_LINKAGE_NAME]);
		bool is_instance = entry.at[AT_ABSTRACT_ORIGIN].kind != VALUE_ABSENT;

		if (!*start_line)
			*start_line = value_as_u32(entry.at[AT_DECL_LINE], 0);
		if (linkage_name)
			return linkage_name;
		if (!name)
			name = unit_text(unit, entry.at[AT_NAME]);
		unit = follow(unit, entry.at[is_instance ? AT_ABSTRACT_ORIGIN : AT_SPECIFICATION],
			      &offset);
	}
	return name;
}

uint64_t entry_plain_declaration(struct dwarf_unit *unit, uint64_t offset)
{
	struct dwarf_entry entry;

	for (int hop = 0; hop < MAX_REFERENCES && entry_at(unit, offset, &entry); hop++) {
		bool is_instance = entry.at[AT_ABSTRACT_ORIGIN].kind != VALUE_ABSENT;
		struct dwarf_value next =
			entry.at[is_instance ? AT_ABSTRACT_ORIGIN : AT_SPECIFICATION];

		if (entry.at[AT_LINKAGE_NAME].kind != VALUE_ABSENT)
			return 0;
		if (next.kind == VALUE_ABSENT)
			return offset;
		if (follow(unit, next, &offset) != unit)
			return 0;
	}
	return 0;
}
