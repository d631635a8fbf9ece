/* tacho archive: packs the cached programs that a recording needs, for another machine. */
#include "object/cache/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/utsname.h>

#include "base/new_file.h"
#include "base/text.h"
#include "cmd/common/input.h"
#include "cmd/files/build_ids.h"
#include "object/cache/fill.h"
#include "object/cache/layout.h"
#include "object/cache/store.h"
#include "object/common/lines.h"

struct archive_settings {
	bool force, all, unpack;
	const char *input, *excluded;
};

struct excluded_ids {
	VEC(struct build_id) all;
};

DEFINE_RELEASE(excluded_ids, vec, all)

static MUST_USE struct error *take_operand(void *all, const char *path)
{
	struct archive_settings *settings = all;

	TRY(refuse_if(settings->input, "archive takes one recording"));
	settings->input = path;
	return NULL;
}

static MUST_USE struct error *exclude_line(void *excluded, struct cursor line)
{
	AUTO_FREE char *text = strndup((const char *)line.at, cursor_left(&line));
	struct build_id *id = vec_add(&((struct excluded_ids *)excluded)->all);
	const char *path;

	TRY_ALLOC(text && id);
	/* perf lists an object without a build-id by its path alone. */
	return strchr("/[#", *text) ? NULL : read_build_id_line(text, id, &path);
}

static MUST_USE struct error *read_excluded(const char *path, struct excluded_ids *out)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? error_system(errno, "cannot read %s", path)
		      : lines_read(fd, path, exclude_line, out);
}

static bool is_excluded(const struct excluded_ids *excluded, const struct build_id *id)
{
	vec_for_each(other, &excluded->all)
		if (build_id_equal(other, id))
			return true;
	return false;
}

/* Whether the cache has the DSO, once it has been given the chance. If not, a note says why. */
static bool make_cached(struct invocation *invocation, const char *root,
			const struct build_id_record *entry)
{
	AUTO(error) *error = cache_fill(root, invocation->system, entry->path, &entry->build_id);
	AUTO_FREE char *folder = cache_folder_of(root, &entry->build_id);

	if (!folder)
		notes_add(&invocation->notes,
			  "%s is not in the archive: %s\n"
			  "Give build %s to \"tacho buildid-cache --add\", and archive again.",
			  entry->path, error ? error->text : "the cache lost it",
			  build_id_spell(&entry->build_id).text);
	return folder;
}

static void add_shell_word(struct buffer *out, const char *word)
{
	buffer_char(out, '\'');
	for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1) {
		buffer_printable(out, word, (size_t)(quote - word));
		buffer_text(out, "'\\''");
	}
	buffer_printable_text(out, word);
	buffer_char(out, '\'');
}

static MUST_USE struct error *write_archive(const char *root, struct archive_contents contents,
					    const char *path)
{
	SCOPED(new_file) file = { 0 };
	SCOPED(buffer) out = { 0 };

	TRY(new_file_open(&file, path, 0600)); /* it may hold the kernel's addresses */
	TRY(cache_archive(root, contents, file.fd));
	TRY(new_file_commit(&file));
	buffer_text(&out, "On the machine that will report, unpack it with:\n\n  ");
	buffer_text(&out, contents.recording ? "tacho archive --unpack "
					     : "mkdir -p ~/.debug && tar xf ");
	add_shell_word(&out, path);
	buffer_text(&out, contents.recording ? "\n" : " -C ~/.debug\n");
	return print(&out);
}

/* As perf names it; malloc'd. */
static char *bundle_name(void)
{
	char date[sizeof("20261231-235959")] = "";
	struct utsname here = { 0 };
	time_t now = time(NULL);
	struct tm local;

	uname(&here);
	if (localtime_r(&now, &local))
		strftime(date, sizeof(date), "%Y%m%d-%H%M%S", &local);
	return text_format("perf.all-%s-%s.tar.bz2", text_basename(here.nodename), date);
}

static MUST_USE struct error *pack(const struct archive_settings *settings, const char *root,
				   struct invocation *invocation)
{
	const char *input = settings->input ?: "perf.data";
	bool is_pipe = text_equal(input, "-");
	SCOPED(excluded_ids) excluded = { 0 };
	SCOPED(build_ids) list = { 0 };
	AUTO_VEC(struct build_id) ids = { 0 };
	AUTO_FREE char *output = settings->all
					 ? bundle_name()
					 : text_format("%s.tar.bz2", is_pipe ? "perf.data" : input);

	TRY_ALLOC(output);
	TRY(refuse_if(settings->all && is_pipe, "--all needs the recording as a file"));
	if (settings->excluded)
		TRY(read_excluded(settings->excluded, &excluded));
	TRY(load_build_ids(invocation, input, settings->force, BUILD_IDS_HIT, &list));
	vec_for_each(entry, &list.entries)
		if (!is_excluded(&excluded, &entry->build_id) &&
		    make_cached(invocation, root, entry))
			TRY_ALLOC(vec_push(&ids, entry->build_id));
	if (!ids.count)
		return error_new(
			ERROR_NOT_FOUND,
			"there is nothing to archive\n"
			"No sample of %s fell in an object that has a build-id and is on this machine%s.",
			input, settings->excluded ? ", and is not excluded" : "");
	return write_archive(root,
			     (struct archive_contents){ .ids = ids.items,
							.count = ids.count,
							.recording = settings->all ? input : NULL },
			     output);
}

static MUST_USE struct error *unpack(const char *path, const char *root, struct notes *notes)
{
	CLEANUP(globfree) glob_t found = { 0 };
	struct unpacked unpacked = { 0 };

	// NOLINTNEXTLINE(concurrency-mt-unsafe): only tilde expansion is, and it is off
	TRY_ALLOC(path || glob("perf.*.tar.bz2", 0, NULL, &found) != GLOB_NOSPACE);
	if (!path && found.gl_pathc != 1)
		return error_new(
			ERROR_NOT_FOUND,
			"%zu files here are called perf.*.tar.bz2\nName the one to unpack.",
			found.gl_pathc);
	path = path ?: found.gl_pathv[0];
	TRY(cache_unpack(root, path, &unpacked));
	if (!unpacked.objects && !unpacked.has_recording)
		return error_new(ERROR_NOT_FOUND, "%s holds no object of a build-id cache", path);
	notes_add(notes, "objects unpacked into %s: %zu%s", root, unpacked.objects,
		  unpacked.has_recording ? "\nThe recording is " BUNDLED_RECORDING "." : "");
	return NULL;
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	struct archive_settings settings = { 0 };

	TRY(parse_arguments(invocation, &settings));
	TRY(refuse_if(settings.unpack && (settings.all || settings.excluded),
		      "--unpack takes only the archive's name"));

	AUTO_FREE char *root = build_cache_root(invocation->buildid_dir);
	TRY_ALLOC(root);
	return settings.unpack ? unpack(settings.input, root, &invocation->notes)
			       : pack(&settings, root, invocation);
}

#define S struct archive_settings
static const struct option options[] = {
	FLAG(0, "all", S, all, "pack the recording too, into perf.all-HOST-DATE.tar.bz2"),
	TEXT(0, "exclude-buildids", "FILE", S, excluded,
	     "leave out the build-ids in FILE, one a line"),
	FLAG(0, "unpack", S, unpack, "unpack FILE, or the one perf.*.tar.bz2, into the cache"),
	FORCE_OPTION(S, force),
	EACH_FILE(take_operand),
	END_OF_OPTIONS,
};

const struct command command_archive = {
	.name = "archive",
	.usage = "[OPTIONS] [FILE]",
	.summary = "Pack the programs that a recording needs into FILE.tar.bz2",
	.examples = "  tacho archive perf.data\n"
		    "  tacho archive --unpack perf.data.tar.bz2\n",
	.options = options,
	.takes_operands = true,
	.run = run,
};
