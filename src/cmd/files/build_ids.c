#include "cmd/files/build_ids.h"

#include "cmd/common/input.h"

struct error *load_build_ids(struct invocation *invocation, const char *path, bool force,
			     enum build_id_choice choice, struct build_ids *out)
{
	struct pipeline_options options = { .path = path,
					    .stream = { .off_cpu = OFF_CPU_RAW, .force = force } };
	AUTO(pipeline) *pipeline = NULL;

	TRY(input_open(&options, invocation, &pipeline));
	return build_ids_read(pipeline, choice, &invocation->notes, out);
}

struct error *open_identifiable(const char *path, struct elf_file **out)
{
	AUTO(elf_file) *file = NULL;

	TRY(elf_file_open(path, &file));
	if (!elf_file_facts(file)->build_id.size)
		return error_new(ERROR_NOT_FOUND,
				 "%s has no build-id\n"
				 "Link it with -Wl,--build-id.",
				 path);
	*out = TAKE(file);
	return NULL;
}

void add_build_id_line(struct buffer *out, const struct build_id *id, const char *path)
{
	buffer_printf(out, "%-*s ", 2 * BUILD_ID_MAX, build_id_spell(id).text);
	buffer_printable_text(out, path);
	buffer_char(out, '\n');
}

struct error *read_build_id_line(const char *line, struct build_id *id, const char **path)
{
	const char *hex = line + strspn(line, " \t");
	size_t digits = strspn(hex, "0123456789abcdefABCDEF"), blanks = strspn(hex + digits, " \t");

	if (!digits || digits % 2 || digits / 2 > BUILD_ID_MAX || (hex[digits] && !blanks))
		return error_new(ERROR_USAGE,
				 "'%s' does not begin with a build-id\n"
				 "'tacho buildid-list' prints lines of the right form.",
				 line);
	*id = (struct build_id){ .size = (uint8_t)(digits / 2) };
	for (size_t i = 0; i < id->size; i++)
		id->bytes[i] =
			(uint8_t)strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	*path = hex + digits + blanks;
	return NULL;
}
