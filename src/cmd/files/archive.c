/* tacho archive: packs the cached programs that a recording needs, for another machine. */
#include "object/cache/archive.h"
#include "base/new_file.h"
#include "base/text.h"
#include "cmd/common/input.h"
#include "cmd/files/build_ids.h"
#include "object/cache/fill.h"
#include "object/cache/layout.h"
#include "object/cache/store.h"

struct archive_settings {
	bool force;
};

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

static MUST_USE struct error *write_archive(const char *root, const struct build_id *ids,
					    size_t count, const char *path)
{
	SCOPED(new_file) file = { 0 };
	SCOPED(buffer) out = { 0 };

	TRY(new_file_open(&file, path, 0600)); /* it may hold the kernel's addresses */
	TRY(cache_archive(root, ids, count, file.fd));
	TRY(new_file_commit(&file));
	buffer_text(
		&out,
		"On the machine that will report, unpack it with:\n\n  mkdir -p ~/.debug && tar xf ");
	add_shell_word(&out, path);
	buffer_text(&out, " -C ~/.debug\n");
	return print(&out);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	struct archive_settings settings = { 0 };
	SCOPED(build_ids) list = { 0 };
	AUTO_VEC(struct build_id) ids = { 0 };

	TRY(parse_arguments(invocation, &settings));

	char **operands = invocation->arguments.words;
	if (operands[0] && operands[1])
		return error_new(ERROR_USAGE, "archive takes one recording, after its options");

	const char *input = operands[0] ? operands[0] : "perf.data";
	AUTO_FREE char *output =
		text_format("%s.tar.bz2", text_equal(input, "-") ? "perf.data" : input);
	AUTO_FREE char *root = build_cache_root(invocation->buildid_dir);
	TRY_ALLOC(output && root);
	TRY(load_build_ids(invocation, input, settings.force, BUILD_IDS_HIT, &list));
	vec_for_each(entry, &list.entries)
		if (make_cached(invocation, root, entry))
			TRY_ALLOC(vec_push(&ids, entry->build_id));
	if (!ids.count)
		return error_new(
			ERROR_NOT_FOUND,
			"there is nothing to archive\n"
			"No sample of %s fell in an object that has a build-id and is on this machine.",
			input);
	return write_archive(root, ids.items, ids.count, output);
}

#define S struct archive_settings
static const struct option options[] = {
	FORCE_OPTION(S, force),
	END_OF_OPTIONS,
};

const struct command command_archive = {
	.name = "archive",
	.usage = "[OPTIONS] [FILE]",
	.summary = "Pack the programs that a recording needs into FILE.tar.bz2",
	.examples = "  tacho archive perf.data\n",
	.options = options,
	.not_built = "--all --unpack --exclude-buildids",
	.takes_operands = true,
	.run = run,
};
