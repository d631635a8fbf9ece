#include "resolve/probe/call_points.h"

#include "abi/calls.h"
#include "base/text.h"
#include "events/nearest.h"
#include "resolve/probe/call_exits.h"
#include "resolve/probe/markers.h"

/* The kernel takes tens of milliseconds to remove each. */
enum { MOST_POINTS = 1024 };

typedef MUST_USE struct error *site_finder(const struct probe_file *file, const char *place,
					   struct probe_sites *out);

struct found_sites {
	const struct probe_file *file;
	struct probe_sites sites;
};

DEFINE_RELEASE(found_sites, probe_sites, sites)

static size_t count_sites(const struct probe_sites *sites, enum site_kind kind)
{
	size_t count = 0;

	vec_for_each(site, &sites->list)
		count += site->kind == kind;
	return count;
}

static MUST_USE struct error *find_entries(const struct probe_file *file, const char *place,
					   struct probe_sites *out)
{
	TRY(probe_sites_find(file, place, out));
	if (count_sites(out, SITE_LINE))
		return error_new(ERROR_USAGE, "a line does not return\nName its function.");
	if (!count_sites(out, SITE_ENTRY))
		return error_new(ERROR_NOT_FOUND,
				 "it is always inlined in %s, so it has no return\n"
				 "Time its caller, or mark it noinline.",
				 file->path);
	return NULL;
}

static MUST_USE struct error *find_in(struct program_files *files, const char *name,
				      const char *place, site_finder *find, struct found_sites *out)
{
	probe_sites_release(&out->sites);
	TRY(program_files_open(files, name, &out->file));
	return find(out->file, place, &out->sites);
}

/* In the file of that name, or with NULL in the first of the target's that has the place. */
static MUST_USE struct error *find_sites(struct program_files *files, const char *name,
					 const char *place, site_finder *find,
					 struct found_sites *out)
{
	AUTO(error) *in_program = NULL;

	if (name)
		return find_in(files, name, place, find, out);
	vec_for_each(file, &files->known.list) {
		struct error *error = find_in(files, file->path, place, find, out);

		if (!error || error->kind != ERROR_NOT_FOUND)
			return error;
		if (in_program)
			error_free(error);
		else
			in_program = error;
	}
	if (!in_program)
		return error_new(
			ERROR_NOT_FOUND,
			"there is no program to look in: the command is missing, or is a script\n"
			"Name the file: FILE:%s",
			place);
	return error_explain(TAKE(in_program),
			     "Its libraries were searched too. For another file, write FILE:%s",
			     place);
}

static const char *after_prefix(const char *text, const char *prefix)
{
	return text + (text_starts(text, prefix) ? strlen(prefix) : 0);
}

static bool is_marker(const struct program_files *files, const char *name)
{
	AUTO_FREE char *place = text_format("*:%s", name);

	return place && files->known.list.count &&
	       sdt_file_has(files->known.list.items[0].path, place);
}

static MUST_USE struct error *find_function(struct program_files *files, const char *text,
					    struct call_points *out)
{
	size_t length = strcspn(text, ":");
	bool has_file = text[length] && text[length + 1] != ':' &&
			!text_to_u64(text + length + 1, &(uint64_t){ 0 });
	AUTO_FREE char *name = has_file ? strndup(text, length) : NULL;
	SCOPED(found_sites) found = { 0 };

	TRY_ALLOC(name || !has_file);

	const char *place = has_file ? text + length + 1 : text;
	struct error *error = find_sites(files, name, place, find_entries, &found);
	if (error && is_marker(files, text))
		return error_explain(error, "It is a marker. Give two, as START..END.");
	TRY(error);
	out->twin = probe_sites_find_twin(found.file, place, &found.sites);
	out->inlined_copies = count_sites(&found.sites, SITE_INLINED);
	return call_points_add_functions(out, files, found.file, &found.sites);
}

struct marker_name {
	const char *file, *provider, *name; /* the first may be NULL */
};

/* Cuts the text up. What it leaves out stays as it is in *out. */
static void read_marker_name(char *text, struct marker_name *out)
{
	char *last = strrchr(text, ':');

	out->name = last ? last + 1 : text;
	if (!last)
		return;
	*last = '\0';

	char *first = strrchr(text, ':');
	if (first)
		*first = '\0';
	if (first || strchr(text, '/'))
		out->file = after_prefix(text, "sdt:");
	if (first || !strchr(text, '/'))
		out->provider = first ? first + 1 : after_prefix(text, "sdt_");
}

/* A name that has no provider is compared with the others without theirs. */
static MUST_USE struct error *find_marker(const struct probe_file *file, const char *place,
					  struct probe_sites *out)
{
	struct error *error = sdt_find_sites(file, place, out);
	struct nearest nearest = { .typed = after_prefix(place, "*:") };
	struct sdt_marker marker;

	if (!error || error->kind != ERROR_NOT_FOUND || nearest.typed == place)
		return error;
	for (struct sdt_reader reader = sdt_reader_of(file->elf); sdt_read(&reader, &marker);)
		nearest_offer(&nearest, marker.name);
	return nearest_explain(&nearest, error);
}

/* The end is in the start's file, and has its provider, unless it says otherwise. */
static MUST_USE struct error *find_markers(struct program_files *files, const char *text,
					   size_t start_length, struct call_points *out)
{
	AUTO_FREE char *copy = strdup(text);
	struct marker_name marker = { .provider = "*" };

	TRY_ALLOC(copy);
	copy[start_length] = '\0';
	for (size_t end = 0; end < 2; end++) {
		SCOPED(found_sites) found = { 0 };

		read_marker_name(end ? copy + start_length + strlen("..") : copy, &marker);

		AUTO_FREE char *place = text_format("%s:%s", marker.provider, marker.name);
		TRY_ALLOC(place);
		TRY(find_sites(files, marker.file, place, find_marker, &found));
		vec_for_each(site, &found.sites.list)
			TRY(call_points_add(out, found.file, site,
					    CALL_AT_MARKER | (end ? CALL_RETURNS : CALL_ENTERS)));
	}
	return NULL;
}

/* Not those of "../program", or of "f(...)". NULL if there are none. */
static const char *find_dots(const char *text)
{
	for (const char *at = text; (at = strstr(at, "..")); at += strspn(at, "."))
		if (at > text && !strchr("./)", at[strlen("..")]))
			return at;
	return NULL;
}

struct error *call_points_find(struct program_files *files, const char *text,
			       struct call_points *out)
{
	const char *dots = find_dots(text);

	TRY(dots ? find_markers(files, text, (size_t)(dots - text), out)
		 : find_function(files, after_prefix(text, "uprobe:"), out));
	if (out->list.count > MOST_POINTS)
		return error_new(ERROR_LIMIT,
				 "it takes %zu probes, and at most %d can be set\n"
				 "Narrow the pattern, or time a caller.",
				 out->list.count, MOST_POINTS);
	return NULL;
}

void call_points_release(struct call_points *points)
{
	map_release(&points->list);
	free(TAKE(points->twin));
}
