#include "dwarf/scopes.h"

#include <inttypes.h>

#include "base/text.h"

static bool is_function(const struct libdw *dw, Dwarf_Die *die)
{
	int tag = dw->dwarf_tag(die);

	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
}

static bool starts_at(const struct libdw *dw, Dwarf_Die *die, uint64_t address)
{
	Dwarf_Addr entry;

	return dw->dwarf_entrypc(die, &entry) == 0 && entry == address;
}

/* Functions may stand in namespaces, in classes, and in functions that do not hold their code. */
static bool descend(struct scopes *scopes, Dwarf_Die *parent, int depth)
{
	const struct libdw *dw = scopes->dw;

	if (depth == SCOPES_DEEPEST)
		return false;
	libdw_for_each_child(dw, child, parent)
	{
		if (!is_function(dw, child) && dw->dwarf_tag(child) != DW_TAG_lexical_block) {
			if (!scopes->count && descend(scopes, child, depth + 1))
				return true;
		} else if (dw->dwarf_haspc(child, scopes->address) > 0 ||
			   starts_at(dw, child, scopes->address)) {
			scopes->dies[scopes->count++] = *child;
			(void)descend(scopes, child, depth + 1);
			return true;
		} else if (descend(scopes, child, depth + 1)) {
			return true;
		}
	}
	return false;
}

/* Whether `typed` may be the function, which DWARF names without its namespaces. */
static bool is_named(const struct libdw *dw, Dwarf_Die *die, const char *typed)
{
	const char *name = dw->dwarf_diename(die), *colon = strrchr(typed, ':');

	return name && (text_equal(name, typed) || (colon && text_equal(name, colon + 1)));
}

static bool choose_function(struct scopes *scopes, const struct source_point *point)
{
	const struct libdw *dw = scopes->dw;
	bool found = false;

	for (size_t i = 0; i < scopes->count; i++) {
		Dwarf_Die *die = &scopes->dies[i];

		if (!is_function(dw, die))
			continue;
		/* A line that calls an inlined function belongs to the caller. */
		if (!point->function && libdw_number(dw, die, DW_AT_call_line, 0) == point->line)
			break;
		if (!point->function || is_named(dw, die, point->function)) {
			scopes->function = i;
			found = true;
		}
	}
	/* A symbol may be an alias. A function in several pieces has no entry to compare. */
	return found || point->offset || scopes->count == 1 ||
	       starts_at(dw, &scopes->dies[0], scopes->address) ||
	       !dw->dwarf_hasattr(&scopes->dies[0], DW_AT_low_pc);
}

static bool search_units(const struct libdw *dw, uint64_t address, struct scopes *out)
{
	Dwarf_CU *unit = NULL;
	uint8_t kind;

	*out = (struct scopes){ .dw = dw, .address = address };
	while (!out->count && dw->dwarf_get_units(dw->dwarf, unit, &unit, NULL, &kind,
						  &out->skeleton, &out->unit) == 0) {
		if (kind != DW_UT_skeleton)
			out->unit = out->skeleton;
		if (out->unit.addr && dw->dwarf_haspc(&out->skeleton, address) > 0)
			(void)descend(out, &out->unit, 0);
	}
	return out->count;
}

bool scopes_move(const struct libdw *dw, uint64_t address, struct scopes *scopes)
{
	if (!scopes->count || dw->dwarf_haspc(&scopes->dies[0], address) <= 0)
		return search_units(dw, address, scopes);
	scopes->address = address;
	scopes->count = 1;
	(void)descend(scopes, &scopes->dies[0], 1);
	return true;
}

struct error *scopes_find(const struct libdw *dw, uint64_t address,
			  const struct source_point *point, struct scopes *out)
{
	if (search_units(dw, address, out) && choose_function(out, point))
		return NULL;
	return error_new(ERROR_NOT_FOUND,
			 "the debug information does not describe the function at %#" PRIx64
			 "\nBuild its source file with -g.",
			 address);
}

/* The register and offset of DW_OP_bregN. */
static struct variable_place relative_place(const Dwarf_Op *op)
{
	if (op->atom == DW_OP_bregx)
		return (struct variable_place){ .kind = PLACE_RELATIVE,
						.dwarf_register = (unsigned)op->number,
						.number = (int64_t)op->number2 };
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return (struct variable_place){ .kind = PLACE_RELATIVE,
						.dwarf_register = op->atom - DW_OP_breg0,
						.number = (int64_t)op->number };
	return (struct variable_place){ 0 };
}

static struct variable_place call_frame_address(const struct scopes *scopes, Dwarf_CFI *table)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *ops;
	size_t count;

	if (table && scopes->dw->dwarf_cfi_addrframe(table, scopes->address, &frame) == 0 &&
	    scopes->dw->dwarf_frame_cfa(frame, &ops, &count) == 0 && count == 1)
		return relative_place(ops);
	return (struct variable_place){ 0 };
}

/* How many operations the attribute's expression has at this address. */
static size_t expression_of(const struct scopes *scopes, Dwarf_Attribute *attribute, Dwarf_Op **ops)
{
	size_t count = 0;

	if (!attribute ||
	    scopes->dw->dwarf_getlocation_addr(attribute, scopes->address, ops, &count, 1) != 1)
		return 0;
	return count;
}

static struct variable_place frame_base(struct scopes *scopes)
{
	const struct libdw *dw = scopes->dw;
	Dwarf_Attribute attribute;
	Dwarf_Addr bias;
	Dwarf_Op *op;

	if (expression_of(scopes, dw->dwarf_attr(&scopes->dies[0], DW_AT_frame_base, &attribute),
			  &op) != 1)
		return (struct variable_place){ 0 };
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		return (struct variable_place){ .kind = PLACE_RELATIVE,
						.dwarf_register = op->atom - DW_OP_reg0 };
	if (op->atom != DW_OP_call_frame_cfa)
		return relative_place(op);

	struct variable_place base =
		call_frame_address(scopes, dw->dwfl_module_eh_cfi(dw->module, &bias));
	return base.kind ? base
			 : call_frame_address(scopes, dw->dwfl_module_dwarf_cfi(dw->module, &bias));
}

static struct variable_place constant_place(const Dwarf_Op *op)
{
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return (struct variable_place){ .kind = PLACE_CONSTANT,
						.number = op->atom - DW_OP_lit0 };
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return (struct variable_place){ .kind = PLACE_CONSTANT,
						.number = (int64_t)op->number };
	return (struct variable_place){ 0 };
}

static struct variable_place simple_place(struct scopes *scopes, Dwarf_Attribute *attribute,
					  const Dwarf_Op *op)
{
	uint64_t address;

	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		return (struct variable_place){ .kind = PLACE_REGISTER,
						.dwarf_register = op->atom - DW_OP_reg0 };
	if (libdw_address(scopes->dw, attribute, op, &address))
		return (struct variable_place){ .kind = address ? PLACE_STATIC : PLACE_NOWHERE,
						.number = (int64_t)address };
	if (op->atom != DW_OP_fbreg)
		return relative_place(op);

	struct variable_place place = frame_base(scopes);
	place.number = (int64_t)((uint64_t)place.number + op->number);
	return place;
}

static struct variable_place place_of(struct scopes *scopes, Dwarf_Die *variable)
{
	const struct libdw *dw = scopes->dw;
	Dwarf_Attribute attribute;
	Dwarf_Word constant;
	Dwarf_Op *ops;

	if (dw->dwarf_formudata(dw->dwarf_attr_integrate(variable, DW_AT_const_value, &attribute),
				&constant) == 0)
		return (struct variable_place){ .kind = PLACE_CONSTANT,
						.number = (int64_t)constant };

	size_t count =
		expression_of(scopes, dw->dwarf_attr(variable, DW_AT_location, &attribute), &ops);
	if (count == 2 && ops[1].atom == DW_OP_stack_value)
		return constant_place(ops);
	return count == 1 ? simple_place(scopes, &attribute, ops) : (struct variable_place){ 0 };
}

static MUST_USE struct error *add_variables(struct scopes *scopes, Dwarf_Die *scope,
					    struct variables *out)
{
	const struct libdw *dw = scopes->dw;

	libdw_for_each_child(dw, child, scope)
	{
		int tag = dw->dwarf_tag(child);
		struct variable variable = { .name = dw->dwarf_diename(child),
					     .entry = (uintptr_t)child->addr,
					     .block = (uintptr_t)scope->addr };

		if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) || !variable.name ||
		    dw->dwarf_hasattr(child, DW_AT_declaration))
			continue;
		variable.type = libdw_type_of(dw, child);
		variable.place = place_of(scopes, child);
		if (tag == DW_TAG_variable)
			variable.scope = scope == &scopes->unit ? VARIABLE_GLOBAL : VARIABLE_LOCAL;
		/* Probes cannot read vector registers. */
		if (variable.place.kind == PLACE_REGISTER &&
		    dw->reader.shape(&dw->reader, variable.type).kind == SHAPE_FLOAT)
			variable.place.kind = PLACE_NOWHERE;
		TRY_ALLOC(vec_push(&out->all, variable));
	}
	return NULL;
}

struct error *scopes_variables(struct scopes *scopes, struct variables *out)
{
	size_t end = scopes->function + 1;

	out->types = &scopes->dw->reader;
	while (end < scopes->count && !is_function(scopes->dw, &scopes->dies[end]))
		end++;
	while (end > scopes->function)
		TRY(add_variables(scopes, &scopes->dies[--end], out));
	return add_variables(scopes, &scopes->unit, out);
}

struct error *scopes_locals(struct scopes *scopes, struct variables *out)
{
	out->types = &scopes->dw->reader;
	for (size_t i = scopes->count; i--;)
		TRY(add_variables(scopes, &scopes->dies[i], out));
	return NULL;
}

/* A row of a line table that begins a statement. */
struct statement {
	Dwarf_Addr address;
	const char *path;
	int line;
	bool ends_prologue;
};

struct statements {
	const struct libdw *dw;
	Dwarf_Lines *rows;
	size_t count, next;
};

static struct statements statements_of(const struct libdw *dw, Dwarf_Die *unit)
{
	struct statements statements = { .dw = dw };

	if (dw->dwarf_getsrclines(unit, &statements.rows, &statements.count))
		statements.count = 0;
	return statements;
}

static bool next_statement(struct statements *statements, struct statement *out)
{
	const struct libdw *dw = statements->dw;

	while (statements->next < statements->count) {
		Dwarf_Line *row = dw->dwarf_onesrcline(statements->rows, statements->next++);
		bool begins, is_end;

		if (!dw->dwarf_linebeginstatement(row, &begins) && begins &&
		    !dw->dwarf_lineendsequence(row, &is_end) && !is_end &&
		    !dw->dwarf_lineaddr(row, &out->address) && !dw->dwarf_lineno(row, &out->line) &&
		    !dw->dwarf_lineprologueend(row, &out->ends_prologue) && out->line > 0 &&
		    (out->path = dw->dwarf_linesrc(row, NULL, NULL)))
			return true;
	}
	return false;
}

/* Whether a parameter has one place for the whole function, in the function's own frame. */
static bool needs_its_frame(struct scopes *scopes)
{
	const struct libdw *dw = scopes->dw;
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	bool counts_from_caller =
		expression_of(scopes,
			      dw->dwarf_attr(&scopes->dies[0], DW_AT_frame_base, &attribute),
			      &ops) == 1 &&
		ops->atom == DW_OP_call_frame_cfa;

	libdw_for_each_child(
		dw, child,
		&scopes->dies[0]) if (dw->dwarf_tag(child) == DW_TAG_formal_parameter &&
				      dw->dwarf_attr(child, DW_AT_location, &attribute) &&
				      dw->dwarf_getlocation(&attribute, &ops, &count) == 0 &&
				      count &&
				      (ops->atom == DW_OP_fbreg
					       ? !counts_from_caller || (int64_t)ops->number < 0
					       : relative_place(ops).kind !=
							 PLACE_NOWHERE)) return true;
	return false;
}

uint64_t scopes_first_readable_address(struct scopes *scopes)
{
	const struct libdw *dw = scopes->dw;
	Dwarf_Die *function = &scopes->dies[0];
	uint64_t second = 0;

	if (scopes->function || !starts_at(dw, function, scopes->address) ||
	    !needs_its_frame(scopes))
		return scopes->address;

	/* gcc does not mark the prologue's end, but begins a second statement there. */
	struct statements statements = statements_of(dw, &scopes->skeleton);
	for (struct statement row; next_statement(&statements, &row);) {
		if (row.address < scopes->address || dw->dwarf_haspc(function, row.address) <= 0)
			continue;
		if (row.ends_prologue)
			return row.address;
		if (!second && row.address > scopes->address)
			second = row.address;
	}
	return second ? second : scopes->address;
}

bool source_path_ends(const char *path, const char *ending)
{
	while (text_starts(ending, "./"))
		ending += 2;
	return text_equal(path, ending) ||
	       (text_ends(path, ending) && path[strlen(path) - strlen(ending) - 1] == '/');
}

static const char *folder_of(const struct libdw *dw, Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;

	return dw->dwarf_formstring(dw->dwarf_attr(unit, DW_AT_comp_dir, &attribute));
}

/* libdw 0.188's dwarf_decl_file aborts in a split unit, and takes DWARF 5's file 0 for none. */
static const char *file_of(const struct libdw *dw, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (dw->dwarf_formudata(dw->dwarf_attr_integrate(function, DW_AT_decl_file, &attribute),
				&index) ||
	    !dw->dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dw->dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dw->dwarf_filesrc(files, index, NULL, NULL);
}

/* An inlined function shares addresses with its callers' statements, but ends before their lines.
 */
static uint64_t first_line_of_next_caller(struct scopes *scopes, const struct source_extent *extent)
{
	uint64_t least = UINT64_MAX;

	for (size_t i = 0; i < scopes->function; i++) {
		const char *path = file_of(scopes->dw, &scopes->dies[i]);
		uint64_t line = libdw_number(scopes->dw, &scopes->dies[i], DW_AT_decl_line, 0);

		if (path && text_equal(path, extent->path) && line > extent->first)
			least = MIN(least, line);
	}
	return least;
}

static bool is_in_inlined_call(const struct libdw *dw, Dwarf_Die *function, uint64_t address)
{
	struct scopes inner = { .dw = dw, .address = address };

	(void)descend(&inner, function, 0);
	for (size_t i = 0; i < inner.count; i++)
		if (is_function(dw, &inner.dies[i]))
			return true;
	return false;
}

struct error *scopes_extent(struct scopes *scopes, struct source_extent *out)
{
	const struct libdw *dw = scopes->dw;
	Dwarf_Die *function = &scopes->dies[scopes->function];
	struct statements statements = statements_of(dw, &scopes->skeleton);
	int first;

	out->path = file_of(dw, function);
	out->folder = folder_of(dw, &scopes->skeleton);
	if (!out->path || dw->dwarf_decl_line(function, &first))
		return error_new(ERROR_NOT_FOUND, "the debug information has no source for it");
	out->first = out->last = (uint64_t)first;

	uint64_t limit = first_line_of_next_caller(scopes, out);
	for (struct statement row; next_statement(&statements, &row);) {
		if (row.line < first ||
		    !text_equal(text_basename(row.path), text_basename(out->path)))
			continue;
		TRY_ALLOC(vec_push(&out->with_code, (uint32_t)row.line));
		if ((uint64_t)row.line > out->last && (uint64_t)row.line < limit &&
		    dw->dwarf_haspc(function, row.address) > 0 &&
		    !is_in_inlined_call(dw, function, row.address))
			out->last = (uint64_t)row.line;
	}
	return NULL;
}

struct error *source_extent_of_file(const struct libdw *dw, const char *file,
				    struct source_extent *out)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	*out = (struct source_extent){ .first = 1, .last = UINT64_MAX };
	while (dw->dwarf_get_units(dw->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
		struct statements statements = statements_of(dw, &die);

		for (struct statement row; next_statement(&statements, &row);) {
			if (!out->path && source_path_ends(row.path, file)) {
				out->path = row.path;
				out->folder = folder_of(dw, &die);
			}
			if (out->path && text_equal(row.path, out->path))
				TRY_ALLOC(vec_push(&out->with_code, (uint32_t)row.line));
		}
	}
	return out->path
		       ? NULL
		       : error_new(ERROR_NOT_FOUND, "no code comes from a source file '%s'", file);
}
