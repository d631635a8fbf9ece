#include "dwarf/referents.h"

#include "base/sort.h"
#include "dwarf/members.h"

/* Of instructions looked at, for one operand. */
enum { MOST_STEPS = 32 };

static struct placed_instruction *instruction_at(const struct referent_finder *finder,
						 uint64_t address)
{
	struct placed_instruction *all = finder->instructions.items;
	size_t count = count_up_to(all, finder->instructions.count, sizeof(*all), address);

	return count && all[count - 1].address == address ? &all[count - 1] : NULL;
}

static struct placed_instruction decode_at(const struct function_code *function, uint64_t offset)
{
	struct bytes rest = { function->bytes.data + offset, function->bytes.size - offset };
	uint64_t address = function->address + offset;

	return (struct placed_instruction){ .address = address,
					    .decoded = function->decode(rest, address) };
}

/* It ends at an instruction whose length is not known. */
static MUST_USE struct error *decode_function(struct referent_finder *finder,
					      const struct function_code *function)
{
	if (finder->instructions.count && finder->instructions.items->address == function->address)
		return NULL;
	finder->instructions.count = 0;
	for (size_t at = 0, length = 1; length && at < function->bytes.size; at += length) {
		TRY_ALLOC(vec_push(&finder->instructions, decode_at(function, at)));
		length = vec_last(&finder->instructions).decoded.length;
	}
	vec_for_each(each, &finder->instructions) {
		struct placed_instruction *target =
			instruction_at(finder, each->address + (uint64_t)each->decoded.distance);

		if (target &&
		    (each->decoded.flow == FLOW_JUMP || each->decoded.flow == FLOW_BRANCH))
			target->is_label = true;
	}
	return NULL;
}

static struct type_shape shape_of(const struct referent_finder *finder, type_id type)
{
	return finder->dw->reader.shape(&finder->dw->reader, type);
}

static struct member_at member_of(const struct referent_finder *finder, struct referent referent)
{
	return members_descend(finder->dw, referent.type, referent.offset, false, NULL);
}

/* An index into what is no array means that the compiler has folded a constant into the address. */
static struct referent in_variable(const struct referent_finder *finder, type_id type,
				   uint64_t offset, bool indexed)
{
	struct referent found = { .type = type, .offset = offset, .indexed = indexed };

	return offset < shape_of(finder, type).size &&
			       (!indexed || member_of(finder, found).is_in_array)
		       ? found
		       : (struct referent){ 0 };
}

/* Past the end of a record lies anything, unless the record ends in an array. */
static struct referent behind_pointer(const struct referent_finder *finder, type_id pointer,
				      struct memory_operand operand)
{
	struct type_shape shape = shape_of(finder, pointer),
			  target = shape_of(finder, shape.element);
	struct referent found = { .type = shape.element,
				  .offset = operand.displacement,
				  .indexed = operand.indexed };

	if (shape.kind != SHAPE_POINTER || !target.size || (int64_t)found.offset < 0)
		return (struct referent){ 0 };
	if (target.kind != SHAPE_RECORD)
		found.offset %= target.size;
	if (member_of(finder, found).is_in_array)
		return found;
	/* The index counts whole records only if it cannot be that of a member. */
	return found.offset < target.size &&
			       !(found.indexed && members_have_array(finder->dw, found.type))
		       ? found
		       : (struct referent){ 0 };
}

/* Casts put several pointers into one register, of which one to a record tells the most. */
static MUST_USE struct error *from_variables(struct referent_finder *finder, uint64_t address,
					     struct memory_operand operand, struct referent *out)
{
	finder->variables.all.count = 0;
	if (scopes_move(finder->dw, address, &finder->scopes))
		TRY(scopes_locals(&finder->scopes, &finder->variables));
	vec_for_each(variable, &finder->variables.all) {
		struct variable_place place = variable->place;
		struct referent found = { 0 };

		if ((int)place.dwarf_register != operand.base)
			continue;
		if (place.kind == PLACE_RELATIVE)
			found = in_variable(finder, variable->type,
					    operand.displacement - (uint64_t)place.number,
					    operand.indexed);
		else if (place.kind == PLACE_REGISTER)
			found = behind_pointer(finder, variable->type, operand);
		if (found.type &&
		    (!out->type || (shape_of(finder, found.type).kind == SHAPE_RECORD &&
				    shape_of(finder, out->type).kind != SHAPE_RECORD)))
			*out = found;
	}
	return NULL;
}

static struct referent from_address(const struct referent_finder *finder,
				    struct memory_operand operand)
{
	const struct static_variable *variable =
		static_variables_find(finder->statics, operand.displacement);

	return variable ? in_variable(finder, variable->type,
				      operand.displacement - variable->address, operand.indexed)
			: (struct referent){ 0 };
}

/* The one instruction that can have run just before it, or NULL. */
static const struct placed_instruction *predecessor(const struct placed_instruction *at)
{
	return !at->is_label && (at[-1].decoded.flow == FLOW_NEXT ||
				 at[-1].decoded.flow == FLOW_BRANCH)
		       ? at - 1
		       : NULL;
}

static MUST_USE struct error *trace(struct referent_finder *finder,
				    const struct placed_instruction *at,
				    struct memory_operand operand, int *steps,
				    struct referent *out);

/* The instruction `at` has put the operand's base into its register. */
static MUST_USE struct error *trace_origin(struct referent_finder *finder,
					   const struct placed_instruction *at,
					   struct memory_operand operand, int *steps,
					   struct referent *out)
{
	struct memory_operand origin = at->decoded.operand;
	struct referent holder = { 0 };

	if (at->decoded.touches != TOUCHES_OPERAND) {
		origin.displacement += operand.displacement;
		origin.indexed |= operand.indexed;
		return trace(finder, at, origin, steps, out);
	}
	TRY(trace(finder, at, origin, steps, &holder));

	struct member_at pointer = member_of(finder, holder);
	if (!pointer.rest)
		*out = behind_pointer(finder, pointer.type, operand);
	return NULL;
}

static MUST_USE struct error *trace_base(struct referent_finder *finder,
					 const struct placed_instruction *at,
					 struct memory_operand operand, int *steps,
					 struct referent *out)
{
	if (operand.base == NO_REGISTER) {
		*out = from_address(finder, operand);
		return NULL;
	}
	while (--*steps >= 0) {
		TRY(from_variables(finder, at->address, operand, out));
		if (out->type || !(at = predecessor(at)))
			break;
		if (at->decoded.destination == operand.base)
			return trace_origin(finder, at, operand, steps, out);
		if (at->decoded.clobbers & 1U << operand.base)
			break;
	}
	return NULL;
}

/* Compilers move a part of an array's offset into its index. Returns that part. */
static uint64_t offset_in_index(const struct placed_instruction *at, struct memory_operand operand)
{
	for (int steps = 0;
	     operand.index != NO_REGISTER && steps < MOST_STEPS && (at = predecessor(at));
	     steps++) {
		if (at->decoded.destination == operand.index &&
		    at->decoded.touches != TOUCHES_OPERAND &&
		    at->decoded.operand.base != NO_REGISTER)
			return at->decoded.operand.displacement << operand.scale;
		if (at->decoded.clobbers & 1U << operand.index)
			break;
	}
	return 0;
}

/* Finds what the operand means just before `at` runs. */
static MUST_USE struct error *trace(struct referent_finder *finder,
				    const struct placed_instruction *at,
				    struct memory_operand operand, int *steps, struct referent *out)
{
	struct memory_operand whole = operand;

	whole.displacement += offset_in_index(at, operand);
	if (whole.displacement != operand.displacement) {
		TRY(trace_base(finder, at, whole, steps, out));
		if (member_of(finder, *out).is_in_array)
			return NULL;
		*out = (struct referent){ 0 };
	}
	TRY(trace_base(finder, at, operand, steps, out));
	if (out->type || operand.index == NO_REGISTER || operand.scale)
		return NULL;
	/* An index that is not scaled may be the pointer itself. */
	operand.base = operand.index;
	return trace_base(finder, at, operand, steps, out);
}

struct error *referent_find(struct referent_finder *finder, const struct function_code *function,
			    uint64_t address, struct referent *out)
{
	*out = (struct referent){ 0 };
	if (address - function->address >= function->bytes.size)
		return NULL;
	TRY(decode_function(finder, function));
	finder->instructions.items->is_label = true;

	struct placed_instruction alone = decode_at(function, address - function->address);
	const struct placed_instruction *at = instruction_at(finder, address) ?: &alone;
	alone.is_label = true;
	out->is_stack_operation = at->decoded.touches == TOUCHES_STACK;
	return at->decoded.touches == TOUCHES_OPERAND
		       ? trace(finder, at, at->decoded.operand, &(int){ MOST_STEPS }, out)
		       : NULL;
}

void referent_finder_release(struct referent_finder *finder)
{
	vec_release(&finder->instructions);
	variables_release(&finder->variables);
}
