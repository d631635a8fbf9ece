#include "dynevent/fetch.h"

#include <ctype.h>
#include <inttypes.h>

#include "arch/registers.h"
#include "base/text.h"
#include "events/nearest.h"

/* An object on the way from a variable to what is fetched. */
struct fetched {
	const struct fetch_site *site;
	const struct fetch_request *request;
	struct arena arena;
	type_id type;
	/* The value of `operand`, or memory at `offset` from that value or from the site's base. */
	enum { IS_OPERAND, AT_OPERAND, AT_BASE } where;
	const char *operand;
	int64_t offset;
	unsigned bit_offset, bit_size;
	bool in_user_memory;
};

DEFINE_RELEASE(fetched, arena, arena)

static struct type_shape shape_of(const struct fetched *object, type_id type)
{
	const struct type_reader *types = object->site->variables->types;

	return types->shape(types, type);
}

static MUST_USE struct error *start_in_register(struct fetched *object, unsigned number)
{
	enum arch arch = object->site->arch;
	const struct frame_layout *layout = frame_layout_of(arch, arch == ARCH_I386);

	if (!layout || number >= layout->count)
		return error_new(ERROR_UNSUPPORTED, "it is in a register that probes cannot read");

	char *name = arena_format(&object->arena, "%%%s",
				  register_name(arch, layout->sample_bit[number]));
	TRY_ALLOC(object->operand = name);
	for (; *name; name++)
		*name = (char)tolower(*name);
	return NULL;
}

static MUST_USE struct error *start_at(struct fetched *object, const struct variable *variable)
{
	const struct variable_place *place = &variable->place;

	object->type = variable->type;
	switch (place->kind) {
	case PLACE_RELATIVE:
		object->where = AT_OPERAND;
		object->offset = place->number;
		FALLTHROUGH;
	case PLACE_REGISTER:
		return start_in_register(object, place->dwarf_register);
	case PLACE_STATIC:
		object->where = AT_BASE;
		object->offset = (int64_t)((uint64_t)place->number - object->site->base);
		return NULL;
	case PLACE_CONSTANT:
		TRY_ALLOC(object->operand =
				  arena_format(&object->arena, "\\%" PRId64, place->number));
		return NULL;
	case PLACE_NOWHERE:
		break;
	}
	return error_new(ERROR_NOT_FOUND,
			 "'%s' is in no register or memory here\nTry another line, or build with "
			 "less optimisation. -V shows what can be read.",
			 variable->name);
}

/* The fetch argument that reads it, or NULL without memory. */
static const char *value_of(struct fetched *object)
{
	uint64_t offset = (uint64_t)object->offset;

	if (object->where == IS_OPERAND)
		return object->operand;
	if (object->where == AT_BASE)
		return arena_format(&object->arena, "@%s%+" PRId64,
				    object->site->is_user ? "" : "_text", object->offset);
	return arena_format(&object->arena, "%c%s%" PRIu64 "(%s)", object->offset < 0 ? '-' : '+',
			    object->in_user_memory ? "u" : "",
			    object->offset < 0 ? -offset : offset, object->operand);
}

static void advance(struct fetched *object, uint64_t bytes)
{
	object->offset = (int64_t)((uint64_t)object->offset + bytes);
}

/* To what a pointer points at, or to an array's first element. */
static MUST_USE struct error *enter(struct fetched *object)
{
	struct type_shape shape = shape_of(object, object->type);

	if (shape.kind == SHAPE_POINTER) {
		TRY_ALLOC(object->operand = value_of(object));
		object->where = AT_OPERAND;
		object->offset = 0;
		object->in_user_memory = object->request->in_user_memory;
	} else if (shape.kind != SHAPE_ARRAY || object->where == IS_OPERAND) {
		return error_new(ERROR_USAGE, "it is not a pointer, or an array of one dimension%s",
				 shape.kind == SHAPE_RECORD ? "\nUse '.' for its members." : "");
	}
	object->type = shape.element;
	return NULL;
}

static MUST_USE struct error *select_member(struct fetched *object, const char *name)
{
	const struct type_reader *types = object->site->variables->types;
	struct type_member member = { 0 };

	if (shape_of(object, object->type).kind == SHAPE_POINTER)
		return error_new(ERROR_USAGE, "a pointer has no members\nUse '->%s'.", name);
	if (!types->member(types, object->type, name, &member)) {
		SCOPED(buffer) type = { 0 };

		types->spell(types, object->type, &type);
		return error_new(ERROR_NOT_FOUND, "%s has no member '%s'", buffer_as_text(&type),
				 name);
	}
	if (object->where == IS_OPERAND && (member.bit_offset || member.bit_size))
		return error_new(ERROR_UNSUPPORTED, "'%s' is a part of a register", name);
	advance(object, member.bit_offset / 8);
	object->type = member.type;
	object->bit_offset = member.bit_offset % 8;
	object->bit_size = member.bit_size;
	return NULL;
}

static MUST_USE struct error *follow(struct fetched *object, const struct access_step *step)
{
	if (step->kind != ACCESS_DOT)
		TRY(enter(object));
	if (step->kind != ACCESS_INDEX)
		return select_member(object, step->member);

	uint64_t size = shape_of(object, object->type).size;
	if (!size)
		return error_new(ERROR_UNSUPPORTED, "its elements have no known size");
	advance(object, (uint64_t)step->index * size);
	return NULL;
}

static bool fits_a_register(struct type_shape shape)
{
	return shape.kind != SHAPE_OTHER && shape.kind != SHAPE_ARRAY &&
	       shape.kind != SHAPE_RECORD && shape.size <= 8 &&
	       __builtin_popcountll(shape.size) == 1;
}

/* `letter` is 'u', 's' or 'x', or 0 to go by the type. */
static MUST_USE struct error *spell_own_type(const struct fetched *object, char letter,
					     struct buffer *out)
{
	struct type_shape shape = shape_of(object, object->type);

	if (!fits_a_register(shape))
		return error_new(ERROR_USAGE,
				 "it is not a number or a pointer\nName a member or an "
				 "element, or give a type such as :string or :x64.");
	if (object->bit_size) {
		unsigned container = 8;

		while (container < object->bit_offset + object->bit_size && container <= 64)
			container *= 2;
		if (container > 64 || HOST_IS_BIG_ENDIAN)
			return error_new(ERROR_UNSUPPORTED, "a probe cannot read this bit field");
		buffer_printf(out, "b%u@%u/%u", object->bit_size, object->bit_offset, container);
		return NULL;
	}
	if (!letter)
		letter = shape.is_signed ? 's' : 'x';
	buffer_printf(out, "%c%" PRIu64, letter, 8 * shape.size);
	return NULL;
}

static MUST_USE struct error *spell_fetch(struct fetched *object, struct buffer *out)
{
	const char *type = object->request->type, *value = NULL;

	if (type && text_has_word("string ustring", type)) {
		struct type_shape shape = shape_of(object, object->type);

		if (shape_of(object, shape.element).size != 1)
			return error_new(ERROR_USAGE,
					 "a string must be a pointer to char, or an array of it");
		TRY(enter(object));
	}
	TRY_ALLOC(value = value_of(object));
	buffer_printf(out, "%s:", value);
	if (!type || text_has_word("u s x", type))
		return spell_own_type(object, (char)(type ? *type : 0), out);
	buffer_text(out, type);
	return NULL;
}

/* As in perf, the default is the last member, or else the variable and the type it was given. */
static void spell_name(const struct fetch_request *request, struct buffer *out)
{
	const char *name = request->variable, *type = request->type;

	for (size_t i = 0; i < request->step_count; i++)
		if (request->steps[i].member)
			name = request->steps[i].member;
	buffer_printf(out, " %s", request->name ? request->name : name);
	if (!request->name && !request->step_count && type)
		buffer_printf(out, "_%.*s", (int)strcspn(type, "@["), type);
	buffer_char(out, '=');
}

static MUST_USE struct error *fetch_variable(const struct fetch_request *request,
					     const struct fetch_site *site, struct buffer *out)
{
	const struct variable *variable = variables_find(site->variables, request->variable);
	SCOPED(fetched) object = { .site = site, .request = request };

	if (!variable) {
		struct nearest near = { .typed = request->variable };

		vec_for_each(other, &site->variables->all)
			nearest_offer(&near, other->name);
		return nearest_explain(&near, error_new(ERROR_NOT_FOUND,
							"no variable '%s' is in scope\n"
							"-V shows those that are.",
							request->variable));
	}
	if (request->in_user_memory && site->is_user)
		return error_new(ERROR_USAGE, "@user is only for probes in the kernel");
	TRY(start_at(&object, variable));
	for (size_t i = 0; i < request->step_count; i++)
		TRY(follow(&object, &request->steps[i]));
	spell_name(request, out);
	return spell_fetch(&object, out);
}

/* Those that are numbers or pointers, and can be read here. */
static MUST_USE struct error *fetch_many(const struct fetch_request *request,
					 const struct fetch_site *site, struct buffer *out)
{
	const struct variables *variables = site->variables;
	bool locals = text_equal(request->raw, "$vars");

	if (request->name || request->type)
		return error_new(ERROR_USAGE, "it takes no name and no type");
	vec_for_each(variable, &variables->all)
		if (variable->scope <= (locals ? VARIABLE_LOCAL : VARIABLE_PARAMETER) &&
		    variable_is_readable(variables, variable) &&
		    fits_a_register(variables->types->shape(variables->types, variable->type)))
			TRY(fetch_variable(&(struct fetch_request){ .variable = variable->name },
					   site, out));
	return NULL;
}

struct error *fetch_arguments(const struct dynevent_request *request, const struct fetch_site *site,
			      struct buffer *out)
{
	for (size_t i = 0; i < request->argument_count; i++) {
		const struct fetch_request *argument = &request->arguments[i];
		struct error *error = NULL;

		if (fetch_request_is_many(argument))
			error = fetch_many(argument, site, out);
		else if (argument->variable)
			error = fetch_variable(argument, site, out);
		else
			buffer_printf(out, " %s", argument->text);
		if (error)
			return error_context(error, "cannot fetch '%s'", argument->text);
	}
	return NULL;
}
