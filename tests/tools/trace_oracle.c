/*
 * Prints seeded random samples of every format, with tacho and with libtraceevent.
 *
 *   trace_oracle ROUNDS [FILE]
 *
 * The formats are this kernel's, or those in the tracing data that FILE holds somewhere. Each
 * sample gives three lines: "system:name", the library's text (or FAILED), and tacho's. A format's
 * first sample has the "print fmt" line after the name.
 */
#include <stdio.h>
#include <traceevent/event-parse.h>

#include "base/text.h"
#include "os/tracefs.h"
#include "support/unit.h"
#include "tracefmt/collect.h"
#include "tracefmt/formats.h"
#include "tracefmt/layout.h"

enum { DYNAMIC_BYTES = 32, SYMBOL_BYTES = 256, SAMPLE_BYTES = 1 << 18, HIGHEST_ID = UINT16_MAX };

static void check(struct error *error)
{
	if (error) {
		fprintf(stderr, "%s\n", error->text);
		exit(1);
	}
}

static void collect_all(struct buffer *out)
{
	struct system system = system_here(NULL);
	AUTO_VEC(struct tracepoint_wanted) wanted = { 0 };
	SCOPED(listing) systems = { 0 };
	SCOPED(tracefs) tracefs = { 0 };

	check(tracefs_find(&system, &tracefs));
	system_list(&system, &systems, "%s/events", tracefs.folder);
	vec_for_each(group, &systems.names) {
		SCOPED(listing) names = { 0 };

		system_list(&system, &names, "%s/events/%s", tracefs.folder, *group);
		vec_for_each(name, &names.names) {
			int64_t id = system_number(&system, -1, "%s/events/%s/%s/id",
						   tracefs.folder, *group, *name);

			if (id >= 0 &&
			    !vec_push(&wanted, (struct tracepoint_wanted){ (uint64_t)id }))
				abort();
		}
	}
	check(tracing_data_collect(&system, wanted.items, wanted.count, out));
}

/* Every other block of addresses is a symbol. */
static const char *find_symbol(void *context, uint64_t address, uint64_t *offset)
{
	(void)context;
	*offset = address % SYMBOL_BYTES;
	return address / SYMBOL_BYTES % 2 ? "symbol" : NULL;
}

static char *resolve(void *context, unsigned long long *address, char **module)
{
	uint64_t offset;
	const char *name = find_symbol(context, *address, &offset);

	*address -= offset;
	*module = NULL;
	return (char *)name;
}

static void store(uint8_t *at, uint64_t value, size_t size, bool big_endian)
{
	for (size_t i = 0; i < size; i++)
		at[big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

/* Mostly small, to find names in tables. Never negative: the library ignores C's signs. */
static uint64_t random_number(uint64_t *seed, size_t size)
{
	uint64_t bits = random_below(seed, 2) ? 3 : random_below(seed, 8 * size);

	return random_below(seed, BIT(bits));
}

static void fill_array(const struct trace_field *field, uint8_t *at, size_t size, uint64_t *seed)
{
	bool is_string = strstr(field->type, "char") && !strstr(field->type, "unsigned");
	size_t length = is_string && size ? random_below(seed, size) : size;

	for (size_t i = 0; i < length; i++)
		at[i] = (uint8_t)(is_string ? 'a' + random_below(seed, 26)
					    : random_below(seed, 2) * random_number(seed, 1));
}

static size_t fill_sample(const struct trace_format *format, uint64_t id, uint8_t *sample,
			  uint64_t *seed)
{
	bool big_endian = format->kernel->big_endian;
	size_t size = format->least_size;

	memset(sample, 0, size + (format->field_count + 1) * DYNAMIC_BYTES);
	for (size_t i = 0; i < format->field_count; i++) {
		const struct trace_field *field = &format->fields[i];
		uint8_t *at = sample + field->offset;

		if (field->storage == TRACE_DATA_LOC || field->storage == TRACE_REL_LOC) {
			size_t base =
				field->storage == TRACE_REL_LOC ? field->offset + field->size : 0;

			store(at, DYNAMIC_BYTES << 16 | (size - base), field->size, big_endian);
			fill_array(field, sample + size, DYNAMIC_BYTES, seed);
			size += DYNAMIC_BYTES;
		} else if (field->is_array) {
			fill_array(field, at, field->size, seed);
			if (strstr(format->print_text, "%pIS") && field->size > 16)
				store(at, random_below(seed, 2) ? 2 : 10, 2, big_endian);
		} else {
			/* A length must not lead the library past its array. */
			bool is_length = strstr(field->name, "len") || strstr(field->name, "num_");

			store(at,
			      is_length ? random_below(seed, 4) : random_number(seed, field->size),
			      field->size, big_endian);
		}
	}
	store(sample, id, 2, big_endian);
	return size;
}

static void print_line(const char *text, size_t length)
{
	SCOPED(buffer) line = { 0 };

	buffer_printable(&line, text, length);
	puts(buffer_as_text(&line));
}

static void compare(const struct trace_format *format, uint64_t id, int rounds, uint8_t *sample)
{
	struct tep_handle *handle = tep_alloc();
	struct tep_event *event = NULL;
	uint64_t seed = strlen(format->text);

	tep_set_long_size(handle, (int)format->kernel->long_size);
	tep_set_file_bigendian(handle, format->kernel->big_endian);
	tep_set_function_resolver(handle, resolve, NULL);
	tep_parse_format(handle, &event, format->text, strlen(format->text), format->system);
	for (int round = 0; round < rounds; round++) {
		struct bytes raw = { sample, fill_sample(format, id, sample, &seed) };
		struct tep_record record = { .data = sample, .size = (int)raw.size };
		SCOPED(buffer) ours = { 0 };
		struct trace_seq theirs;

		printf("%s:%s", format->system, format->name);
		print_line(format->print_text, round ? 0 : strlen(format->print_text));
		trace_seq_init(&theirs);
		/* Without a program the library might divide by zero. */
		if (event && format->program)
			tep_print_event(handle, &theirs, &record, "%s", TEP_PRINT_INFO);
		if (!event || event->flags & TEP_EVENT_FL_FAILED)
			puts("FAILED");
		else
			print_line(theirs.buffer, theirs.len);
		trace_seq_destroy(&theirs);
		trace_format_print(format, raw, &(struct trace_symbols){ find_symbol }, &ours);
		print_line(ours.data, ours.size);
	}
	tep_free(handle);
}

int main(int count, char **arguments)
{
	struct system system = system_here(NULL);
	AUTO_FREE uint8_t *sample = calloc(1, SAMPLE_BYTES);
	AUTO(trace_formats) *formats = NULL;
	SCOPED(buffer) data = { 0 };

	if (count < 2 || !sample || (count > 2 && system_read(&system, &data, "%s", arguments[2])))
		return 2;
	if (count == 2)
		collect_all(&data);

	const char *start = memmem(data.data, data.size, TRACING_MAGIC, strlen(TRACING_MAGIC));
	if (!start)
		return 2;
	check(trace_formats_read(
		(struct bytes){ (const uint8_t *)start, data.size - (size_t)(start - data.data) },
		NULL, &formats));
	tep_set_loglevel(TEP_LOG_NONE);
	for (uint64_t id = 0; id <= HIGHEST_ID; id++) {
		const struct trace_format *format = NULL;
		AUTO(error) *error = trace_formats_find(formats, id, &format);

		if (!error)
			compare(format, id, (int)strtol(arguments[1], NULL, 10), sample);
		else if (error->kind != ERROR_NOT_FOUND)
			fprintf(stderr, "%s\n", error->text);
	}
	return 0;
}
