#include "resolve/probe/listing.h"

#include <fnmatch.h>

#include "base/buffer.h"
#include "base/text.h"
#include "resolve/probe/markers.h"

struct probe_lister {
	const char *prefix, *pattern;
	struct probe_listing *out;
	bool no_memory;
};

bool probe_listing_is_asked(const char *word)
{
	return text_starts(word, "uprobe:") || text_starts(word, "sdt:");
}

static void add(struct probe_lister *lister, const char *name, const char *arguments)
{
	struct arena *texts = &lister->out->texts;

	lister->no_memory |= !name;
	if (!name || fnmatch(lister->pattern, name, 0) != 0)
		return;

	struct listed_probe probe = { arena_format(texts, "%s:%s", lister->prefix, name),
				      arena_text(texts, arguments) };
	lister->no_memory |=
		!probe.event || !probe.arguments || !vec_push(&lister->out->all, probe);
}

static void add_function(void *context, const struct probe_function *function)
{
	AUTO_FREE char *name = probe_source_name(function->name);

	if (!probe_is_second_entry(function->name))
		add(context, name, "");
}

static void add_marker(struct probe_lister *lister, struct sdt_marker marker)
{
	AUTO_FREE char *name = text_format("%s:%s", marker.provider, marker.name);
	SCOPED(buffer) text = { 0 };

	for (struct sdt_argument argument; sdt_read_argument(&marker.arguments, &argument);) {
		buffer_text(&text, text.size ? ", " : "(");
		if (argument.size)
			buffer_printf(&text, "%c%d ",
				      argument.is_float	   ? 'f'
				      : argument.is_signed ? 's'
							   : 'u',
				      8 * argument.size);
		buffer_add(&text, argument.operand.data, argument.operand.size);
	}
	buffer_text(&text, text.size ? ")" : "");
	add(lister, name, buffer_as_text(&text));
	lister->no_memory |= text.failed;
}

static int compare_probes(const void *left, const void *right)
{
	const struct listed_probe *a = left, *b = right;

	return strcmp(a->event, b->event) ?: strcmp(a->arguments, b->arguments);
}

struct error *probe_listing_read(const char *word, struct probe_listing *out)
{
	const char *name = strchr(word, ':') + 1, *end = strchrnul(name, ':');
	AUTO_FREE char *prefix = strndup(word, (size_t)(end - word));
	struct probe_lister lister = { .prefix = prefix,
				       .pattern = *end ? end + 1 : "*",
				       .out = out };
	bool of_markers = text_starts(word, "sdt:");
	SCOPED(probe_file) file = { 0 };
	struct sdt_marker marker;
	size_t kept = 0;

	TRY_ALLOC(prefix);
	TRY(probe_file_open(prefix + (name - word), &file));
	for (struct sdt_reader reader = sdt_reader_of(file.elf);
	     of_markers && sdt_read(&reader, &marker);)
		add_marker(&lister, marker);
	if (!of_markers)
		probe_functions_visit(&file, add_function, &lister);
	TRY_ALLOC(!lister.no_memory);
	vec_sort(&out->all, compare_probes);
	vec_for_each(probe, &out->all)
		if (!kept || !text_equal(out->all.items[kept - 1].event, probe->event))
			out->all.items[kept++] = *probe;
	out->all.count = kept;
	return kept ? NULL
		    : error_new(ERROR_NOT_FOUND, "%s has no %s that match '%s'", file.path,
				of_markers ? "markers" : "functions", lister.pattern);
}

void probe_listing_release(struct probe_listing *listing)
{
	vec_release(&listing->all);
	arena_release(&listing->texts);
}
