#include "dwarf/libdw.h"

#include <dlfcn.h>
#include <inttypes.h>

#include "base/linkage.h"
#include "base/text.h"

type_id libdw_type_of(const struct libdw *dw, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;

	return dw->dwarf_formref_die(dw->dwarf_attr_integrate(die, DW_AT_type, &attribute), &type)
		       ? (type_id)type.addr
		       : 0;
}

uint64_t libdw_number(const struct libdw *dw, Dwarf_Die *die, unsigned name, uint64_t fallback)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dw->dwarf_formudata(dw->dwarf_attr_integrate(die, name, &attribute), &number)
		       ? fallback
		       : number;
}

bool libdw_address(const struct libdw *dw, Dwarf_Attribute *attribute, const Dwarf_Op *op,
		   uint64_t *out)
{
	Dwarf_Attribute indexed;

	*out = op->number;
	return op->atom == DW_OP_addr ||
	       ((op->atom == DW_OP_addrx || op->atom == DW_OP_GNU_addr_index) &&
		dw->dwarf_getlocation_attr(attribute, op, &indexed) == 0 &&
		dw->dwarf_formaddr(&indexed, out) == 0);
}

static bool die_of(const struct libdw *dw, type_id type, Dwarf_Die *out)
{
	return type && dw->dwarf_die_addr_die(dw->dwarf, (void *)type, out);
}

bool libdw_peel(const struct libdw *dw, type_id type, Dwarf_Die *out)
{
	return die_of(dw, type, out) && dw->dwarf_peel_type(out, out) == 0;
}

static unsigned count_dimensions(const struct libdw *dw, Dwarf_Die *array)
{
	unsigned count = 0;

	libdw_for_each_child(dw, child, array) count +=
		dw->dwarf_tag(child) == DW_TAG_subrange_type;
	return count;
}

static struct type_shape shape_of(const struct type_reader *reader, type_id type)
{
	const struct libdw *dw = (const struct libdw *)reader;
	struct type_shape shape = { 0 };
	Dwarf_Die die;

	if (!libdw_peel(dw, type, &die))
		return shape;
	if (dw->dwarf_aggregate_size(&die, &shape.size))
		shape.size = 0;

	uint64_t encoding = libdw_number(dw, &die, DW_AT_encoding, 0);
	switch (dw->dwarf_tag(&die)) {
	case DW_TAG_base_type:
	case DW_TAG_enumeration_type:
		shape.kind = encoding == DW_ATE_float ? SHAPE_FLOAT : SHAPE_INTEGER;
		shape.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		shape.kind = SHAPE_POINTER;
		shape.element = libdw_type_of(dw, &die);
		break;
	case DW_TAG_array_type:
		shape.kind = count_dimensions(dw, &die) == 1 ? SHAPE_ARRAY : SHAPE_OTHER;
		shape.element = libdw_type_of(dw, &die);
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		shape.kind = SHAPE_RECORD;
		break;
	default:
		break;
	}
	return shape;
}

bool libdw_place_member(const struct libdw *dw, Dwarf_Die *die, struct type_member *out)
{
	bool has_location = dw->dwarf_hasattr(die, DW_AT_data_member_location);
	uint64_t bytes = libdw_number(dw, die, DW_AT_data_member_location, UINT64_MAX);

	if (dw->dwarf_hasattr(die, DW_AT_declaration) || (has_location && bytes == UINT64_MAX))
		return false;
	out->type = libdw_type_of(dw, die);
	out->bit_size = (unsigned)libdw_number(dw, die, DW_AT_bit_size, 0);
	out->bit_offset =
		has_location ? 8 * bytes : libdw_number(dw, die, DW_AT_data_bit_offset, 0);
	/* The older attribute counts from the highest bit of the storage unit. */
	if (dw->dwarf_hasattr(die, DW_AT_bit_offset))
		out->bit_offset += 8 * libdw_number(dw, die, DW_AT_byte_size,
						    shape_of(&dw->reader, out->type).size) -
				   libdw_number(dw, die, DW_AT_bit_offset, 0) - out->bit_size;
	return true;
}

/* `budget` bounds the records that are entered. */
static bool find_member(const struct libdw *dw, type_id record, const char *name, int *budget,
			struct type_member *out)
{
	Dwarf_Die die;

	if (--*budget < 0 || !libdw_peel(dw, record, &die))
		return false;
	libdw_for_each_child(dw, child, &die)
	{
		const char *own = dw->dwarf_diename(child);

		if (dw->dwarf_tag(child) == DW_TAG_member && own && text_equal(own, name))
			return libdw_place_member(dw, child, out);
	}
	libdw_for_each_child(dw, child, &die)
	{
		int tag = dw->dwarf_tag(child);
		struct type_member part;

		if ((tag == DW_TAG_inheritance ||
		     (tag == DW_TAG_member && !dw->dwarf_diename(child))) &&
		    libdw_place_member(dw, child, &part) &&
		    find_member(dw, part.type, name, budget, out)) {
			out->bit_offset += part.bit_offset;
			return true;
		}
	}
	return false;
}

static bool member_of(const struct type_reader *reader, type_id record, const char *name,
		      struct type_member *out)
{
	int budget = 1000;

	return find_member((const struct libdw *)reader, record, name, &budget, out);
}

static void spell_type(const struct libdw *dw, type_id type, int depth, struct buffer *out)
{
	Dwarf_Die die;

	if (depth > TYPE_DEEPEST || !die_of(dw, type, &die)) {
		buffer_text(out, "void");
		return;
	}

	int tag = dw->dwarf_tag(&die);
	const char *name = dw->dwarf_diename(&die);
	const char *keyword = tag == DW_TAG_structure_type     ? "struct "
			      : tag == DW_TAG_union_type       ? "union "
			      : tag == DW_TAG_enumeration_type ? "enum "
			      : tag == DW_TAG_subroutine_type  ? "(function_type)"
							       : "";
	if (name || *keyword) {
		buffer_printf(out, "%s%s", keyword, name ? name : "");
		return;
	}
	spell_type(dw, libdw_type_of(dw, &die), depth + 1, out);
	buffer_text(out, tag == DW_TAG_pointer_type	? "*"
			 : tag == DW_TAG_reference_type ? "&"
			 : tag == DW_TAG_array_type	? "[]"
							: "");
}

static void spell(const struct type_reader *reader, type_id type, struct buffer *out)
{
	spell_type((const struct libdw *)reader, type, 0, out);
}

static void add_span(uint64_t start, uint64_t end, bool *any, struct buffer *out)
{
	if (start == end)
		return;
	buffer_printf(out, "%s%" PRId64 "-%" PRId64, *any ? "," : "", (int64_t)start, (int64_t)end);
	*any = true;
}

void libdw_spell_lifetime(const struct libdw *dw, const struct variable *variable, uint64_t origin,
			  struct buffer *out)
{
	Dwarf_Die entry, block;
	Dwarf_Attribute location;
	Dwarf_Addr base, start, end;
	Dwarf_Op *ops;
	size_t count;
	bool any = false, everywhere = variable->place.kind == PLACE_CONSTANT;

	if (!die_of(dw, variable->entry, &entry) || !die_of(dw, variable->block, &block))
		return;
	if (dw->dwarf_attr(&entry, DW_AT_location, &location))
		for (ptrdiff_t at = 0; (at = dw->dwarf_getlocations(&location, at, &base, &start,
								    &end, &ops, &count)) > 0;) {
			everywhere = end == UINT64_MAX;
			if (!everywhere)
				add_span(start - origin, end - origin, &any, out);
		}
	for (ptrdiff_t at = 0;
	     everywhere && (at = dw->dwarf_ranges(&block, at, &base, &start, &end)) > 0;)
		add_span(start - origin, end - origin, &any, out);
}

static bool find_functions(struct libdw *dw)
{
	void *library = optional_library_open("libdw.so.1");

#define FIND(name) &&(dw->name = (__typeof__(dw->name))dlsym(library, #name))
	return library LIBDW_FUNCTIONS(FIND);
#undef FIND
}

struct error *libdw_new(const char *path, struct libdw **out)
{
	AUTO(libdw) *dw = calloc(1, sizeof(*dw));
	Dwarf_Addr bias;

	TRY_ALLOC(dw);
	if (!find_functions(dw))
		return error_new(ERROR_UNSUPPORTED,
				 "libdw, which reads variables and types, could not be loaded\n%s",
				 optional_library_cure("libdw1"));
	dw->reader = (struct type_reader){ .shape = shape_of, .member = member_of, .spell = spell };
	dw->callbacks.find_debuginfo = dw->dwfl_standard_find_debuginfo;
	TRY_ALLOC(dw->session = dw->dwfl_begin(&dw->callbacks));
	dw->module = dw->dwfl_report_elf(dw->session, path, path, -1, 0, true);
	if (dw->module && dw->dwfl_report_end(dw->session, NULL, NULL) == 0)
		dw->dwarf = dw->dwfl_module_getdwarf(dw->module, &bias);
	if (!dw->dwarf)
		return error_new(ERROR_NOT_FOUND,
				 "cannot read the debug information of %s: %s\nLines and variables "
				 "need it. Build with -g, or install the debug package.",
				 path, dw->dwfl_errmsg(-1));
	*out = TAKE(dw);
	return NULL;
}

void libdw_free(struct libdw *dw)
{
	if (dw->session)
		dw->dwfl_end(dw->session);
	free(dw);
}
