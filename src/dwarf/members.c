#include "dwarf/members.h"

#include <inttypes.h>

static uint64_t size_of(const struct libdw *dw, type_id type)
{
	return dw->reader.shape(&dw->reader, type).size;
}

static bool is_part(const struct libdw *dw, Dwarf_Die *die, struct type_member *out)
{
	int tag = dw->dwarf_tag(die);

	return (tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
	       libdw_place_member(dw, die, out);
}

/* An array without a length, at the end of a record, holds whatever follows. */
static bool holds(const struct libdw *dw, const struct type_member *member, uint64_t offset)
{
	struct type_shape shape = dw->reader.shape(&dw->reader, member->type);
	uint64_t first = member->bit_offset / 8;

	if (offset < first)
		return false;
	if (member->bit_size)
		return offset <= (member->bit_offset + member->bit_size - 1) / 8;
	return offset - first < shape.size || (!shape.size && shape.kind == SHAPE_ARRAY);
}

/* A member goes before a base class, which may be empty, or lend its padding. */
static bool enter_record(const struct libdw *dw, Dwarf_Die *record, struct member_at *at,
			 struct buffer *path)
{
	struct type_member best = { 0 };
	const char *name = NULL;
	int best_rank = 0;

	libdw_for_each_child(dw, child, record)
	{
		int tag = dw->dwarf_tag(child);
		struct type_member member;

		if (!is_part(dw, child, &member) || !holds(dw, &member, at->rest))
			continue;

		uint64_t size = size_of(dw, member.type);
		int rank = !size ? 1 : tag == DW_TAG_member ? 4 : size > 1 ? 3 : 2;
		if (rank > best_rank) {
			best = member;
			best_rank = rank;
			name = tag == DW_TAG_member ? dw->dwarf_diename(child) : NULL;
		}
	}
	if (!best_rank)
		return false;
	if (name && path)
		buffer_printf(path, ".%s", name);
	*at = (struct member_at){ .type = best.type,
				  .rest = at->rest - best.bit_offset / 8,
				  .is_bit_field = best.bit_size,
				  .is_in_array = at->is_in_array };
	return true;
}

static bool enter_array(const struct libdw *dw, Dwarf_Die *array, struct member_at *at,
			bool hides_indices, struct buffer *path)
{
	type_id element = libdw_type_of(dw, array);
	uint64_t strides[TYPE_DEEPEST], stride = size_of(dw, element);
	size_t count = 0;

	libdw_for_each_child(dw, child, array)
	{
		if (dw->dwarf_tag(child) != DW_TAG_subrange_type)
			continue;
		if (count == TYPE_DEEPEST)
			return false;
		strides[count++] =
			libdw_number(dw, child, DW_AT_count,
				     libdw_number(dw, child, DW_AT_upper_bound, UINT64_MAX) + 1);
	}
	/* From the innermost on, each length gives way to its stride. */
	for (size_t i = count; i--;) {
		uint64_t length = strides[i];

		if (!stride)
			return false;
		strides[i] = stride;
		stride *= length;
	}
	for (size_t i = 0; i < count; i++) {
		if (path && hides_indices)
			buffer_text(path, "[]");
		else if (path)
			buffer_printf(path, "[%" PRIu64 "]", at->rest / strides[i]);
		at->rest %= strides[i];
	}
	at->type = element;
	at->is_in_array = true;
	return true;
}

struct member_at members_descend(const struct libdw *dw, type_id type, uint64_t offset,
				 bool hides_indices, struct buffer *path)
{
	struct member_at at = { .type = type, .rest = offset };
	Dwarf_Die die;

	for (int depth = 0; depth < TYPE_DEEPEST && libdw_peel(dw, at.type, &die); depth++) {
		int tag = dw->dwarf_tag(&die);
		bool is_record = tag == DW_TAG_structure_type || tag == DW_TAG_class_type;

		if (is_record ? !enter_record(dw, &die, &at, path)
			      : tag != DW_TAG_array_type ||
					!enter_array(dw, &die, &at, hides_indices, path))
			break;
	}
	return at;
}

/* `budget` bounds the types that are entered. Past it, there may be one. */
static bool has_array(const struct libdw *dw, type_id type, int *budget)
{
	struct type_member member;
	Dwarf_Die die;

	if (!libdw_peel(dw, type, &die))
		return false;
	if (--*budget < 0 || dw->dwarf_tag(&die) == DW_TAG_array_type)
		return true;
	libdw_for_each_child(dw, child, &die)
	{
		if (is_part(dw, child, &member) && has_array(dw, member.type, budget))
			return true;
	}
	return false;
}

bool members_have_array(const struct libdw *dw, type_id record)
{
	return has_array(dw, record, &(int){ 1000 });
}

static MUST_USE struct error *list_within(const struct libdw *dw, struct nested_member parent,
					  struct nested_members *out)
{
	Dwarf_Die record;

	if (parent.depth == TYPE_DEEPEST || out->all.count >= MOST_NESTED_MEMBERS ||
	    !libdw_peel(dw, parent.place.type, &record))
		return NULL;
	libdw_for_each_child(dw, child, &record)
	{
		struct nested_member member = { .name = dw->dwarf_diename(child),
						.depth = parent.depth + 1 };

		if (!is_part(dw, child, &member.place))
			continue;
		member.place.bit_offset += parent.place.bit_offset;
		TRY_ALLOC(vec_push(&out->all, member));
		TRY(list_within(dw, member, out));
	}
	return NULL;
}

struct error *members_list(const struct libdw *dw, type_id record, struct nested_members *out)
{
	return list_within(dw, (struct nested_member){ .place.type = record }, out);
}
