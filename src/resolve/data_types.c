#include "resolve/data_types.h"

#include "dwarf/members.h"
#include "dwarf/referents.h"
#include "object/elf/file.h"
#include "resolve/dso/code.h"

struct typed_dso {
	struct dso *dso;
	struct libdw *dw; /* NULL without debug information */
	struct error *failure; /* of libdw */
	struct static_variables variables;
	struct referent_finder finder;
	struct arena code_arena;
	uint64_t function_start;
	struct function_code function; /* the last that was asked about */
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
	struct typed_dso *typed = *out;
	if (file)
		typed->failure = libdw_new(elf_file_facts(file)->path, &typed->dw);
	if (typed->failure && typed->failure->kind == ERROR_NO_MEMORY)
		return TAKE(typed->failure);
	typed->finder.dw = typed->dw;
	typed->finder.statics = &typed->variables;
	return typed->dw ? static_variables_read(typed->dw, &typed->variables) : NULL;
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
				       struct referent referent, struct data_place *out)
{
	type_id type = referent.type;
	struct member_at member =
		members_descend(dw, type, referent.offset, referent.indexed, &types->scratch);
	struct type_shape shape = dw->reader.shape(&dw->reader, member.type);

	TRY_ALLOC(out->member = keep_text(types));
	dw->reader.spell(&dw->reader, type, &types->scratch);
	TRY_ALLOC(out->type = keep_text(types));
	dw->reader.spell(&dw->reader, member.type, &types->scratch);
	TRY_ALLOC(out->member_type = keep_text(types));
	out->type_id = type;
	out->offset = referent.offset;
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

	uint64_t address = dso_link_address(location.dso, location.offset);
	const struct static_variable *variable = static_variables_find(&typed->variables, address);
	return variable ? describe(types, typed->dw,
				   (struct referent){ .type = variable->type,
						      .offset = address - variable->address },
				   out)
			: NULL;
}

/* Leaves the function without a decoder if its code cannot be had, or is another machine's. */
static MUST_USE struct error *load_function(struct typed_dso *typed, struct symbol symbol)
{
	SCOPED(notes) unsaid = { 0 };
	struct code_run code;

	if (typed->function.decode && typed->function_start == symbol.start)
		return NULL;
	arena_release(&typed->code_arena);
	typed->function = (struct function_code){ 0 };
	typed->function_start = symbol.start;

	AUTO(error) *error = dso_code(typed->dso, symbol, &typed->code_arena, &unsaid, &code);
	if (error)
		return error->kind == ERROR_NO_MEMORY ? TAKE(error) : NULL;
	typed->function.address = code.address;
	typed->function.bytes = code.bytes;
	if (code.machine == EM_X86_64 || code.machine == EM_AARCH64)
		typed->function.decode =
			code.machine == EM_X86_64 ? operand_decode_x86_64 : operand_decode_arm64;
	return NULL;
}

static void take_element(const struct libdw *dw, struct referent *referent)
{
	for (int depth = 0; depth < TYPE_DEEPEST; depth++) {
		type_id element = dw->reader.shape(&dw->reader, referent->type).element;
		uint64_t size = dw->reader.shape(&dw->reader, element).size;

		if (!size || dw->reader.shape(&dw->reader, referent->type).kind == SHAPE_POINTER)
			return;
		referent->type = element;
		referent->offset %= size;
	}
}

static MUST_USE struct error *find_touched(struct data_types *types, struct dso_offset instruction,
					   struct data_place *out)
{
	struct referent referent;
	struct typed_dso *typed;
	struct symbol symbol;

	TRY(open_types(types, instruction.dso, &typed));
	if (!typed->dw || !dso_symbol(instruction.dso, instruction.offset, &symbol))
		return NULL;
	TRY(load_function(typed, symbol));
	if (!typed->function.decode)
		return NULL;
	TRY(referent_find(&typed->finder, &typed->function,
			  typed->function.address + (instruction.offset - symbol.start),
			  &referent));
	out->is_stack_operation = referent.is_stack_operation;
	if (!referent.type)
		return NULL;
	take_element(typed->dw, &referent);
	return describe(types, typed->dw, referent, out);
}

struct error *data_types_touched(struct data_types *types, struct dso_offset instruction,
				 struct data_place *out)
{
	uint64_t key[] = { (uintptr_t)instruction.dso, instruction.offset };
	bool is_new;

	*out = (struct data_place){ 0 };
	if (!instruction.dso || dso_is_nameless(instruction.dso) ||
	    dso_is_generated(instruction.dso))
		return NULL;

	struct data_place *place = map_add(&types->touched, key, &is_new);
	TRY_ALLOC(place);
	if (is_new)
		TRY(find_touched(types, instruction, place));
	*out = *place;
	return NULL;
}

struct error *data_types_fields(struct data_types *types, const struct dso *dso,
				const struct data_place *place, struct data_fields *out)
{
	struct typed_dso **typed = map_find(&types->dsos, MAP_KEY((uintptr_t)dso));
	SCOPED(nested_members) members = { 0 };

	assert(typed);

	const struct type_reader *reader = &(*typed)->dw->reader;
	TRY_ALLOC(vec_push(&out->all,
			   (struct data_field){ .type = place->type, .size = place->size }));
	TRY(members_list((*typed)->dw, place->type_id, &members));
	vec_for_each(member, &members.all) {
		struct type_shape shape = reader->shape(reader, member->place.type);
		unsigned bits = member->place.bit_size;
		struct data_field field = {
			.name = member->name,
			.depth = member->depth,
			.offset = member->place.bit_offset / 8,
			.size = bits ? (member->place.bit_offset % 8 + bits + 7) / 8 : shape.size,
			.bits = bits,
			.is_endless = !shape.size && shape.kind == SHAPE_ARRAY,
		};

		reader->spell(reader, member->place.type, &types->scratch);
		TRY_ALLOC((field.type = keep_text(types)) && vec_push(&out->all, field));
	}
	return NULL;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void data_types_explain(const struct data_types *types, struct notes *notes)
{
	enum { MOST_NAMED = 5 };
	AUTO_VEC(const char *) names = { 0 };
	SCOPED(buffer) list = { 0 };

	vec_for_each(each, &types->dsos) {
		const struct typed_dso *typed = *each;

		if (typed && typed->failure)
			notes_add(notes, "types and members are unknown in %s\n%s",
				  dso_short_name(typed->dso), typed->failure->text);
		else if (typed && !typed->dw)
			notes->incomplete |= !vec_push(&names, dso_short_name(typed->dso));
	}
	vec_sort(&names, by_name);
	for (size_t i = 0; i < MIN(names.count, MOST_NAMED); i++)
		buffer_printf(&list, "%s%s", i ? ", " : "", names.items[i]);
	notes->incomplete |= list.failed;
	if (names.count && !list.failed)
		notes_add(
			notes,
			"types and members are unknown in %s%s\n"
			"They need a program's debug information: build with -g, or install its debug package. The kernel's are not read.",
			buffer_as_text(&list), names.count > MOST_NAMED ? " and others" : "");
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
		referent_finder_release(&typed->finder);
		arena_release(&typed->code_arena);
		free(typed);
	}
	map_release(&types->dsos);
	map_release(&types->touched);
	name_cache_release(&types->names);
	buffer_release(&types->scratch);
}
