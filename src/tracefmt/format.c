#include "tracefmt/formats.h"

#include "base/text.h"
#include "tracefmt/types.h"

enum { MAX_FIELDS = 1024, MAX_SAMPLE_BYTES = UINT16_MAX };

static char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && (text[length - 1] == ' ' || text[length - 1] == '\t'))
		text[--length] = '\0';
	return text + strspn(text, " \t");
}

static bool number_after(const char *text, const char *label, uint32_t *out)
{
	const char *at = strstr(text, label);
	uint64_t value;

	if (!at || !text_scan_scaled(at + strlen(label), 1, &value) || value > MAX_SAMPLE_BYTES)
		return false;
	*out = (uint32_t)value;
	return true;
}

static bool is_number_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* `length` is what stood between the brackets after the name, or NULL. */
static void classify(struct trace_field *field, const char *length, unsigned long_size)
{
	const char *type = field->type;
	uint64_t count;

	if (text_starts(type, "__data_loc"))
		field->storage = TRACE_DATA_LOC;
	else if (text_starts(type, "__rel_loc"))
		field->storage = TRACE_REL_LOC;
	else if (!field->size)
		field->storage = TRACE_TO_END;
	field->is_array = length || field->storage != TRACE_INLINE || !is_number_size(field->size);
	field->is_text = field->is_array && (strstr(type, "char") || strstr(type, "u8") ||
					     strstr(type, "s8") || text_equal(type, "__data_loc"));
	field->is_address = strchr(type, '*') ||
			    (strstr(type, "long") && (!field->is_signed || field->size == 4));
	field->item_size = trace_int_named(type, strlen(type), long_size).size;
	if (length && text_to_u64(length, &count) && count && is_number_size(field->size / count))
		field->item_size = (uint8_t)(field->size / count);
	if (!field->item_size)
		field->item_size = 1;
}

/* `line` is like "char comm[16];\toffset:8;\tsize:16;\tsigned:0;", and is cut up in place. */
static bool parse_field(char *line, const struct traced_kernel *kernel, struct trace_field *field)
{
	char *rest = strchr(line, ';'), *length = NULL;
	uint32_t is_signed;

	if (!rest || !number_after(rest, "offset:", &field->offset) ||
	    !number_after(rest, "size:", &field->size))
		return false;
	field->is_signed = number_after(rest, "signed:", &is_signed) && is_signed;
	field->swapped = kernel->swapped;
	*rest = '\0';
	line = trim(line);
	while (text_ends(line, "]") && (rest = strrchr(line, '['))) {
		line[strlen(line) - 1] = '\0';
		*rest = '\0';
		length = length ? rest : rest + 1; /* two dimensions give no item size */
	}

	char *name = line + strlen(line);
	while (name > line && is_name_character(name[-1]))
		name--;
	if (!*name || name == line)
		return false;
	/* The byte before the line is the colon of "field:": that makes room to end the type. */
	memmove(line - 1, line, (size_t)(name - line));
	name[-1] = '\0';
	field->name = name;
	field->type = trim(line - 1);
	field->is_common = text_starts(name, "common_");
	classify(field, length, kernel->long_size);
	return true;
}

static size_t count_fields(const char *text)
{
	size_t count = 0;

	for (; (text = strchr(text, '\n')); text++)
		count += text_starts(text + 1 + strspn(text + 1, " \t"), "field");
	return count;
}

struct error *format_parse(struct trace_format *format, struct arena *arena)
{
	static const char print_label[] = "\nprint fmt:";
	const char *print = strstr(format->text, print_label);
	char *lines = arena_copy(arena, format->text,
				 print ? (size_t)(print - format->text) : strlen(format->text));

	TRY_ALLOC(lines);
	format->print_text = print ? print + strlen(print_label) : "";

	size_t count = count_fields(lines);
	if (count > MAX_FIELDS)
		return error_new(ERROR_LIMIT, "it has more than %d fields", MAX_FIELDS);
	TRY_ALLOC(format->fields = arena_array(arena, count + 1, sizeof(*format->fields)));

	char *line = strsep(&lines, "\n");
	if (!text_starts(line, "name:"))
		return error_new(ERROR_DAMAGED, "it has no name");
	format->name = trim(line + strlen("name:"));
	while ((line = strsep(&lines, "\n"))) {
		if (!text_starts(line = trim(line), "field"))
			continue;

		struct trace_field *field = &format->fields[format->field_count++];
		char *colon = strchr(line, ':');
		if (!colon || !parse_field(colon + 1, format->kernel, field))
			return error_new(ERROR_DAMAGED, "field %zu is damaged",
					 format->field_count);
		format->least_size = MAX(format->least_size, (size_t)field->offset + field->size);
	}
	return NULL;
}

const struct trace_field *format_find_field(const struct trace_format *format, const char *name,
					    size_t length)
{
	/* From the end: a tracepoint's own field hides a common one of the same name. */
	for (size_t i = format->field_count; i--;) {
		const struct trace_field *field = &format->fields[i];

		if (strncmp(field->name, name, length) == 0 && !field->name[length])
			return field;
	}
	return NULL;
}

const struct trace_field *trace_format_field(const struct trace_format *format, const char *name)
{
	return format_find_field(format, name, strlen(name));
}
