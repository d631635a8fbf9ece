#include "tracefmt/collect.h"

#include <errno.h>
#include <inttypes.h>

#include "base/arena.h"
#include "base/keyset.h"
#include "base/text.h"
#include "os/tracefs.h"
#include "tracefmt/layout.h"
#include "tracefmt/types.h"

struct found_tracepoint {
	const char *system, *name;
};

struct format_search {
	const struct system *system;
	struct tracefs tracefs;
	struct keyset ids;
	bool *is_found; /* for each of the ids */
	VEC(struct found_tracepoint) found;
	struct arena arena;
};

static void format_search_release(struct format_search *collector)
{
	tracefs_release(&collector->tracefs);
	free(collector->is_found);
	keyset_release(&collector->ids);
	vec_release(&collector->found);
	arena_release(&collector->arena);
}

static bool has_all(const struct format_search *collector)
{
	return collector->found.count == collector->ids.count;
}

static MUST_USE struct error *consider(struct format_search *collector, const char *system,
				       const char *name)
{
	uint64_t id = (uint64_t)system_number(collector->system, -1, "%s/events/%s/%s/id",
					      collector->tracefs.folder, system, name);
	uint32_t number = keyset_find(&collector->ids, &id, 1);

	if (number == KEY_NONE || collector->is_found[number])
		return NULL;

	struct found_tracepoint found = { arena_text(&collector->arena, system),
					  arena_text(&collector->arena, name) };
	TRY_ALLOC(found.system && found.name && vec_push(&collector->found, found));
	collector->is_found[number] = true;
	return NULL;
}

/* The hint is an event's name: "system:name", perhaps with modifiers or terms after it. */
static MUST_USE struct error *follow_hint(struct format_search *collector, const char *hint)
{
	AUTO_FREE char *system = strdup(hint);
	TRY_ALLOC(system);

	char *name = strchr(system, ':');
	if (!name)
		return NULL;
	*name++ = '\0';
	name[strcspn(name, ":/")] = '\0';
	return consider(collector, system, name);
}

static MUST_USE struct error *search(struct format_search *collector)
{
	SCOPED(listing) systems = { 0 };
	int code = system_list(collector->system, &systems, "%s/events", collector->tracefs.folder);

	if (code < 0)
		return tracefs_unreadable(collector->tracefs.folder, -code);
	for (size_t i = 0; i < systems.names.count && !has_all(collector); i++) {
		const char *system = systems.names.items[i];
		SCOPED(listing) names = { 0 };

		TRY_ALLOC(system_list(collector->system, &names, "%s/events/%s",
				      collector->tracefs.folder, system) != -ENOMEM);
		vec_for_each(name, &names.names)
			TRY(consider(collector, system, *name));
	}
	for (uint32_t i = 0; i < collector->ids.count; i++)
		if (!collector->is_found[i])
			return error_new(ERROR_NOT_FOUND, "no tracepoint in %s has the id %" PRIu64,
					 collector->tracefs.folder,
					 *keyset_key(&collector->ids, i, 1));
	return NULL;
}

static int by_system(const void *a, const void *b)
{
	const struct found_tracepoint *left = a, *right = b;
	int order = text_equal(right->system, TRACING_OWN_SYSTEM) -
		    text_equal(left->system, TRACING_OWN_SYSTEM);

	if (!order)
		order = strcmp(left->system, right->system);
	return order ? order : strcmp(left->name, right->name);
}

static MUST_USE struct error *locate(struct format_search *collector,
				     const struct tracepoint_wanted *wanted, size_t count)
{
	TRY(tracefs_find(collector->system, &collector->tracefs));
	TRY_ALLOC(collector->is_found = calloc(count + 1, sizeof(bool)));
	for (size_t i = 0; i < count; i++)
		TRY_ALLOC(keyset_add(&collector->ids, &wanted[i].id, 1) != KEY_NONE);
	for (size_t i = 0; i < count; i++)
		if (wanted[i].name)
			TRY(follow_hint(collector, wanted[i].name));
	if (!has_all(collector))
		TRY(search(collector));
	vec_sort(&collector->found, by_system);
	return NULL;
}

/* Adds the length of a file under events/, and then its contents. */
static MUST_USE struct error *add_file(const struct format_search *collector, const char *path,
				       struct buffer *out)
{
	SCOPED(buffer) text = { 0 };
	int code = system_read(collector->system, &text, "%s/events/%s", collector->tracefs.folder,
			       path);

	if (code < 0)
		return tracefs_unreadable(collector->tracefs.folder, -code);
	buffer_u64(out, text.size);
	buffer_add(out, text.data, text.size);
	return NULL;
}

/* Adds the run of tracepoints at *next that belong to `system`, and moves past it. */
static MUST_USE struct error *add_system(const struct format_search *collector, const char *system,
					 size_t *next, struct buffer *out)
{
	const struct found_tracepoint *found = collector->found.items;
	size_t end = *next;

	while (end < collector->found.count && text_equal(found[end].system, system))
		end++;
	buffer_u32(out, (uint32_t)(end - *next));
	for (; *next < end; ++*next) {
		AUTO_FREE char *path = text_format("%s/%s/format", system, found[*next].name);

		TRY_ALLOC(path);
		TRY(add_file(collector, path, out));
	}
	return NULL;
}

static MUST_USE struct error *add_formats(const struct format_search *collector, struct buffer *out)
{
	const struct found_tracepoint *found = collector->found.items;
	uint32_t systems = 0;
	size_t next = 0;

	TRY(add_system(collector, TRACING_OWN_SYSTEM, &next, out));
	for (size_t i = next; i < collector->found.count; i++)
		systems += i == next || !text_equal(found[i].system, found[i - 1].system);
	buffer_u32(out, systems);
	while (next < collector->found.count) {
		buffer_terminated_text(out, found[next].system);
		TRY(add_system(collector, found[next].system, &next, out));
	}
	return NULL;
}

/* Without printk_formats, which a user may be forbidden to read, strings show as addresses. */
static void add_kernel_strings(const struct format_search *collector, struct buffer *out)
{
	SCOPED(buffer) text = { 0 };

	if (system_read(collector->system, &text, "%s/printk_formats", collector->tracefs.folder) <
	    0)
		text.size = 0;
	buffer_u32(out, (uint32_t)text.size);
	buffer_add(out, text.data, text.size);
}

static const char *const headers[] = { "header_page", "header_event" };

static void add_opening(struct buffer *out)
{
	buffer_terminated_text(out, TRACING_MAGIC TRACING_VERSION);
	buffer_char(out, HOST_IS_BIG_ENDIAN);
	buffer_char(out, sizeof(long));
	buffer_u32(out, (uint32_t)sysconf(_SC_PAGESIZE));
}

struct error *tracing_data_collect(const struct system *system,
				   const struct tracepoint_wanted *wanted, size_t count,
				   struct buffer *out)
{
	SCOPED(format_search) collector = { .system = system };

	TRY(locate(&collector, wanted, count));
	add_opening(out);
	for (size_t i = 0; i < COUNT_OF(headers); i++) {
		buffer_terminated_text(out, headers[i]);
		TRY(add_file(&collector, headers[i], out));
	}
	TRY(add_formats(&collector, out));
	buffer_u32(out, 0); /* kallsyms */
	add_kernel_strings(&collector, out);
	buffer_u64(out, 0); /* saved_cmdlines: COMM records say the same */
	TRY_ALLOC(!out->failed);
	return NULL;
}

static int word_length(const char *text)
{
	int length = 0;

	while (length < UINT8_MAX && is_name_character(text[length]))
		length++;
	return length;
}

static void add_blank_system(const struct tracepoint_wanted *wanted, struct buffer *out)
{
	const char *system = wanted->name ? wanted->name : "", *name = system + word_length(system);
	SCOPED(buffer) text = { 0 };

	if (name > system && *name == ':' && word_length(name + 1)) {
		buffer_printf(out, "%.*s%c", word_length(system), system, 0);
		buffer_printf(&text, "name: %.*s\n", word_length(name + 1), name + 1);
	} else {
		buffer_terminated_text(out, "unknown");
		buffer_printf(&text, "name: tracepoint_%" PRIu64 "\n", wanted->id);
	}
	buffer_printf(&text,
		      "ID: %" PRIu64 "\nformat:\n"
		      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
		      "\nprint fmt: \"[NO FORMAT]\"\n",
		      wanted->id);
	buffer_u32(out, 1);
	buffer_u64(out, text.size);
	buffer_add(out, text.data, text.size);
	out->failed |= text.failed;
}

void tracing_data_blank(const struct tracepoint_wanted *wanted, size_t count, struct buffer *out)
{
	add_opening(out);
	for (size_t i = 0; i < COUNT_OF(headers); i++) {
		buffer_terminated_text(out, headers[i]);
		buffer_u64(out, 1); /* perf refuses an empty one */
		buffer_char(out, '\n');
	}
	buffer_u32(out, 0); /* the system without a name */
	buffer_u32(out, (uint32_t)count);
	for (size_t i = 0; i < count; i++)
		add_blank_system(&wanted[i], out);
	buffer_u32(out, 0); /* kallsyms */
	buffer_u32(out, 0); /* printk_formats */
	buffer_u64(out, 0); /* saved_cmdlines */
}
