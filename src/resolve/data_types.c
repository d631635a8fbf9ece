#include "resolve/data_types.h"

#include "dwarf/members.h"
#include "dwarf/static_variables.h"
#include "object/elf/file.h"

struct typed_dso {
	struct dso *dso;
	struct libdw *dw; /* NULL without debug information */
	struct error *failure; /* of libdw */
	struct static_variables variables;
	bool has_variables;
};

static MUST_USE struct error *open_types(struct data_types *types, struct dso *dso,
					 struct typed_dso **out)
{
	struct typed_dso **known = map_add(&types->dsos, MAP_KEY((uintptr_t)dso), NULL);

	TRY_ALLOC(known);
	if ((*out = *known))
		return NULL;
	TRY_ALLOC(*out = *known = calloc(1, sizeof(**known)));
	(*out)->dso = dso;

	const struct elf_file *file =
		dso_debug_info(dso) ? dso_debug_file(dso) ?: dso_file(dso) : NULL;
	if (file)
		(*out)->failure = libdw_new(elf_file_facts(file)->path, &(*out)->dw);
	return NULL;
}

/* Takes what is in the scratch buffer. NULL without memory. */
static const char *keep_text(struct data_types *types)
{
	const char *text = textset_intern(&types->names.texts, buffer_as_text(&types->scratch),
					  types->scratch.failed ? 0 : types->scratch.size);

	types->scratch.size = 0;
	return types->scratch.failed ? NULL : text;
}

static MUST_USE struct error *describe(struct data_types *types, const struct libdw *dw,
				       type_id type, uint64_t offset, struct data_place *out)
{
	struct member_at member = members_descend(dw, type, offset, &types->scratch);
	struct type_shape shape = dw->reader.shape(&dw->reader, member.type);

	TRY_ALLOC(out->member = keep_text(types));
	dw->reader.spell(&dw->reader, type, &types->scratch);
	TRY_ALLOC(out->type = keep_text(types));
	dw->reader.spell(&dw->reader, member.type, &types->scratch);
	TRY_ALLOC(out->member_type = keep_text(types));
	out->offset = offset;
	out->size = dw->reader.shape(&dw->reader, type).size;
	out->member_size = shape.size;
	if (shape.kind == SHAPE_INTEGER || shape.kind == SHAPE_FLOAT || shape.kind == SHAPE_POINTER)
		out->into_scalar = member.is_bit_field ? 0 : member.rest;
	return NULL;
}

struct error *data_types_at(struct data_types *types, struct dso_offset location,
			    struct data_place *out)
{
	struct typed_dso *typed;
	struct symbol symbol;

	*out = (struct data_place){ 0 };
	if (!location.dso || dso_is_nameless(location.dso) || dso_is_generated(location.dso) ||
	    !dso_symbol(location.dso, location.offset, &symbol))
		return NULL;
	TRY_ALLOC(out->variable = types->no_demangle
					  ? symbol.name
					  : name_cache_readable(&types->names, symbol.name));
	out->offset = location.offset - symbol.start;
	out->size = symbol.size;
	TRY(open_types(types, location.dso, &typed));
	if (!typed->dw)
		return NULL;
	if (!typed->has_variables)
		TRY(static_variables_read(typed->dw, &typed->variables));
	typed->has_variables = true;

	uint64_t address = dso_link_address(location.dso, location.offset);
	const struct static_variable *variable = static_variables_find(&typed->variables, address);
	return variable ? describe(types, typed->dw, variable->type, address - variable->address,
				   out)
			: NULL;
}

void data_types_explain(const struct data_types *types, struct notes *notes)
{
	vec_for_each(each, &types->dsos) {
		const struct typed_dso *typed = *each;

		if (!typed || typed->dw)
			continue;
		if (typed->failure)
			notes_add(notes, "the types and members of data in %s are unknown\n%s",
				  dso_short_name(typed->dso), typed->failure->text);
		else if (*dso_path(typed->dso) == '/')
			notes_add(
				notes,
				"the types and members of data in %s are unknown: it has no debug information\n"
				"Build it with -g, or install its debug package.",
				dso_short_name(typed->dso));
	}
}

void data_types_release(struct data_types *types)
{
	vec_for_each(each, &types->dsos) {
		struct typed_dso *typed = *each;

		if (!typed)
			continue;
		if (typed->dw)
			libdw_free(typed->dw);
		error_free(typed->failure);
		static_variables_release(&typed->variables);
		free(typed);
	}
	map_release(&types->dsos);
	name_cache_release(&types->names);
	buffer_release(&types->scratch);
}
