#include "resolve/probe/marker_arguments.h"

#include <ctype.h>
#include <strings.h>

#include "arch/registers.h"
#include "base/text.h"
#include "perfdata/user_registers.h"

enum { MARKERS_VERSION = 1, LONGEST_OPERAND = 47, LONGEST_REGISTER = 7 };

static bool find_register(enum arch arch, const char *name, struct marker_argument *out)
{
	for (uint8_t bit = 0; register_name(arch, bit); bit++) {
		if (strcasecmp(name, register_name(arch, bit)) == 0) {
			out->bit = bit;
			return registers_for_unwinding(arch) & BIT(bit);
		}
	}
	return false;
}

/* "rax", "eax", "al" and "ah" are parts of AX, "sil" of SI, and "r8d" of R8. */
static bool find_x86_register(char *name, struct marker_argument *out)
{
	size_t length = strlen(name);

	if (name[0] == 'r' && isdigit((unsigned char)name[1])) {
		name[1 + strspn(name + 1, "0123456789")] = '\0';
	} else if (length == 3 && (name[0] == 'r' || name[0] == 'e')) {
		name++;
	} else if (length == 3 && name[2] == 'l') {
		name[2] = '\0';
	} else if (length == 2 && (name[1] == 'l' || name[1] == 'h')) {
		out->shift = name[1] == 'h' ? 8 : 0;
		name[1] = 'x';
	}
	return !text_equal(name, "ip") && find_register(ARCH_X86_64, name, out);
}

static bool find_arm64_register(char *name, struct marker_argument *out)
{
	if (name[0] == 'w')
		name[0] = 'x';
	return find_register(ARCH_ARM64, text_equal(name, "x30") ? "lr" : name, out);
}

/* Returns the rest of the text, which is all of it if no number is there. */
static const char *scan_number(const char *text, uint64_t *out)
{
	char *rest;

	*out = strtoull(text, &rest, 0);
	return rest;
}

/* The same for a register. `name` has room for LONGEST_REGISTER letters. */
static const char *scan_name(const char *text, char *name)
{
	size_t length = 0;

	for (; length < LONGEST_REGISTER && isalnum((unsigned char)text[length]); length++)
		name[length] = text[length];
	name[length] = '\0';
	return text + length;
}

/* "$5", "%eax" or "-20(%rbp)". */
static void locate_x86(const char *text, struct marker_argument *out)
{
	char name[LONGEST_REGISTER + 1] = { 0 };
	const char *rest = scan_number(text + (*text == '$'), &out->number);

	if (*text == '$' && rest > text + 1 && !*rest)
		out->kind = OPERAND_CONSTANT;
	else if (*text == '%' && !*scan_name(text + 1, name) && find_x86_register(name, out))
		out->kind = OPERAND_REGISTER;
	else if (text_starts(rest, "(%") && text_equal(scan_name(rest + 2, name), ")") &&
		 find_x86_register(name, out))
		out->kind = OPERAND_MEMORY;
}

/* "5", "x0" or "[sp, 12]". */
static void locate_arm64(const char *text, struct marker_argument *out)
{
	char name[LONGEST_REGISTER + 1] = { 0 };
	const char *digits = text + (*text == '#'), *rest = scan_number(digits, &out->number);

	if (rest > digits && !*rest) {
		out->kind = OPERAND_CONSTANT;
		return;
	}
	rest = scan_name(text + (*text == '['), name);
	if (!find_arm64_register(name, out))
		return;
	if (*text != '[' && !*rest)
		out->kind = OPERAND_REGISTER;
	else if (*text == '[' &&
		 text_equal(scan_number(rest + strspn(rest, ", #"), &out->number), "]"))
		out->kind = OPERAND_MEMORY;
}

void marker_point_parse(enum arch arch, const char *arguments, struct marker_point *out)
{
	struct sdt_argument read;

	for (out->count = 0;
	     out->count < MOST_MARKER_ARGUMENTS && sdt_read_argument(&arguments, &read);) {
		struct marker_argument *argument = &out->arguments[out->count++];
		char text[LONGEST_OPERAND + 1] = "";

		*argument = (struct marker_argument){ .size = read.size ?: sizeof(uint64_t),
						      .is_signed = read.is_signed,
						      .is_float = read.is_float };
		if (read.operand.size <= LONGEST_OPERAND)
			memcpy(text, read.operand.data, read.operand.size);
		if (arch == ARCH_X86_64)
			locate_x86(text, argument);
		else if (arch == ARCH_ARM64)
			locate_arm64(text, argument);
	}
}

static bool evaluate(const struct marker_argument *argument, enum arch arch, uint64_t mask,
		     const struct sample_tail *tail, uint64_t *out)
{
	const struct frame_layout *layout = frame_layout_of(arch, false);
	struct cursor stack = tail->user_stack;
	uint64_t base, sp;

	*out = argument->number;
	if (argument->kind == OPERAND_UNKNOWN || argument->kind == OPERAND_CONSTANT)
		return argument->kind == OPERAND_CONSTANT;
	if (!sample_user_register(tail, mask, argument->bit, &base))
		return false;
	*out = base >> argument->shift;
	if (argument->kind == OPERAND_REGISTER)
		return true;
	if (!sample_user_register(tail, mask, layout->sample_bit[layout->sp], &sp))
		return false;
	cursor_skip(&stack, base + argument->number - sp);
	*out = argument->size == 8   ? cursor_u64(&stack)
	       : argument->size == 4 ? cursor_u32(&stack)
	       : argument->size == 2 ? cursor_u16(&stack)
				     : cursor_u8(&stack);
	return !stack.overrun;
}

static void spell_value(const struct marker_argument *argument, uint64_t value, struct buffer *out)
{
	unsigned unused = 64 - 8 * argument->size;
	uint32_t low = (uint32_t)value;
	double wide;
	float narrow;

	memcpy(&wide, &value, sizeof(wide));
	memcpy(&narrow, &low, sizeof(narrow));
	if (argument->is_float && argument->size >= sizeof(narrow))
		buffer_printf(out, "%g", argument->size == sizeof(wide) ? wide : narrow);
	else if (argument->is_signed)
		buffer_signed(out, (int64_t)(value << unused) >> unused, 0);
	else
		buffer_decimal(out, value << unused >> unused, 0, ' ');
}

void marker_point_spell(const struct marker_point *point, enum arch arch, uint64_t register_mask,
			const struct sample_tail *tail, struct buffer *out)
{
	for (size_t i = 0; i < point->count; i++) {
		uint64_t value;

		buffer_text(out, i ? " arg" : "arg");
		buffer_decimal(out, i + 1, 0, ' ');
		buffer_char(out, '=');
		if (evaluate(&point->arguments[i], arch, register_mask, tail, &value))
			spell_value(&point->arguments[i], value, out);
		else
			buffer_char(out, '?');
	}
}

static void add_needs(const struct marker_argument *argument, uint32_t flag,
		      struct marker_needs *needs)
{
	const struct frame_layout *layout = frame_layout_of(arch_of_host(), false);

	if (argument->kind == OPERAND_REGISTER) {
		needs->registers |= BIT(argument->bit);
	} else if (argument->kind == OPERAND_MEMORY) {
		/* Clang reaches the stack through any register. */
		needs->registers |= BIT(argument->bit) | BIT(layout->sample_bit[layout->sp]);
		needs->on_stack |= flag;
	} else if (argument->kind != OPERAND_CONSTANT) {
		needs->out_of_reach |= flag;
	}
}

struct marker_needs marker_needs_of(const struct event_probe *probe)
{
	struct marker_needs needs = { 0 };
	struct marker_point point;

	for (size_t i = 0; probe && i < probe->point_count; i++) {
		marker_point_parse(arch_of_host(), probe->points[i].arguments ?: "", &point);
		for (size_t k = 0; k < point.count; k++)
			add_needs(&point.arguments[k], 1U << k, &needs);
	}
	return needs;
}

void describe_markers(const struct event_list *list, struct payloads *payloads)
{
	struct buffer *out = NULL;

	vec_for_each(event, &list->events) {
		for (size_t i = 0; event->probe && i < event->probe->point_count; i++) {
			const struct probe_point *point = &event->probe->points[i];

			if (!point->arguments || !*point->arguments)
				continue;
			if (!out) {
				out = payloads_set(payloads, FEATURE_MARKERS);
				buffer_u32(out, MARKERS_VERSION);
			}
			buffer_u64(out, point->offset);
			buffer_terminated_text(out, event->name);
			buffer_terminated_text(out, point->arguments);
		}
	}
}

struct error *marker_points_read(const struct recording *recording, enum arch arch,
				 const char *event_name, struct marker_points *out)
{
	struct cursor in = recording_feature(recording, FEATURE_MARKERS);

	for (bool known = cursor_u32(&in) == MARKERS_VERSION; known && cursor_left(&in);) {
		struct marker_point point = { .offset = cursor_u64(&in) };
		const char *name = cursor_text(&in), *arguments = cursor_text(&in);

		if (in.overrun || !text_equal(name, event_name))
			continue;
		marker_point_parse(arch, arguments, &point);
		TRY_ALLOC(vec_push(&out->all, point));
	}
	return NULL;
}
