/* tacho config: shows and sets the keys of ~/.perfconfig. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cmd/cli/command.h"
#include "cmd/cli/destination.h"

struct config_settings {
	bool list, user, system;
	VEC(const char *) words;
};

DEFINE_RELEASE(config_settings, vec, words)

static MUST_USE struct error *take_word(void *settings, const char *word)
{
	TRY_ALLOC(vec_push(&((struct config_settings *)settings)->words, word));
	return NULL;
}

static void add_entry(struct buffer *out, const struct config_entry *entry)
{
	buffer_printable_text(out, entry->key);
	buffer_char(out, '=');
	buffer_printable_text(out, entry->value);
	buffer_char(out, '\n');
}

/* The key of "KEY" or "KEY=VALUE"; malloc'd. */
static MUST_USE struct error *read_key(const char *word, char **out)
{
	TRY_ALLOC(*out = strndup(word, strcspn(word, "=")));
	TRY(config_key_normalise(*out));
	if (strchr(word, '=') && !strchr(word, '=')[1])
		return error_new(ERROR_USAGE,
				 "%s needs a value\nTo unset it, take its line out of the file.",
				 *out);
	return NULL;
}

/* Until `lock` is closed, no other tacho changes the file. It is replaced, so its folder is locked.
 */
static MUST_USE struct error *read_to_change(const char *path, int *lock, struct buffer *text)
{
	AUTO_FREE char *folder = parent_folder(path);
	struct stat status;

	TRY_ALLOC(folder);
	if (!*path || (!lstat(path, &status) && (stat(path, &status) || !S_ISREG(status.st_mode))))
		return error_new(ERROR_UNSUPPORTED,
				 "no key can be kept in '%s', which is no file and leads to none\n"
				 "Mend the link, or name a file in PERF_CONFIG.",
				 path);
	/* Some file systems have no locks, and one writer needs none. */
	if ((*lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0)
		TEMP_FAILURE_RETRY(flock(*lock, LOCK_EX));
	return config_read_file(path, text);
}

/* All of the changes, or none. */
static MUST_USE struct error *change(const struct config_settings *settings,
				     enum config_scope scope)
{
	AUTO_CLOSE int lock = -1;
	SCOPED(destination) to = { 0 };
	SCOPED(buffer) text = { 0 };
	AUTO_FREE char *path = NULL;

	vec_for_each(word, &settings->words) {
		const char *equals = strchr(*word, '=');
		AUTO_FREE char *key = NULL;

		TRY(read_key(*word, &key));
		if (equals && !path)
			TRY(config_path(scope, &path) ?: read_to_change(path, &lock, &text));
		if (equals)
			TRY(config_edit(&text, key, equals + 1));
	}
	if (!path)
		return NULL;
	TRY(destination_open(&to, path));
	TRY(buffer_write(&text, to.fd, path));
	return destination_commit(&to);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(config_settings) settings = { 0 };
	SCOPED(config) config = { 0 };
	SCOPED(buffer) out = { 0 };

	TRY(parse_arguments(invocation, &settings));
	TRY(refuse_if(settings.user && settings.system, "choose one of --user and --system"));
	TRY(refuse_if(settings.list && settings.words.count, "--list takes no keys"));

	enum config_scope scope = settings.system ? CONFIG_SYSTEM
				  : settings.user ? CONFIG_USER
						  : CONFIG_ALL;
	TRY(change(&settings, scope));
	TRY(config_load(&config, scope));
	notes_add_all(&invocation->notes, &config.flaws);
	if (config.flaws.texts.count && !settings.words.count)
		invocation->status = STATUS_FAILED;
	vec_for_each(word, &settings.words) {
		AUTO_FREE char *key = NULL;

		TRY(read_key(*word, &key));
		if (!strchr(*word, '=') && config_find(&config, key))
			add_entry(&out, config_find(&config, key));
	}
	for (size_t i = 0; !settings.words.count && i < config.entries.count; i++)
		add_entry(&out, &config.entries.items[i]);
	return print(&out);
}

#define S struct config_settings
static const struct option options[] = {
	FLAG('l', "list", S, list, "print every key that is set (the default)"),
	FLAG(0, "user", S, user, "only ~/.perfconfig"),
	FLAG(0, "system", S, system, "only /etc/perfconfig"),
	EACH_OPERAND(take_word),
	END_OF_OPTIONS,
};

const struct command command_config = {
	.name = "config",
	.usage = "[OPTION...] [SECTION.NAME[=VALUE]...]",
	.summary = "Show or set the keys of ~/.perfconfig",
	.examples = "  tacho config report.children=false\n"
		    "  tacho config report.children\n"
		    "  tacho config --list\n",
	.options = options,
	.run = run,
};
