/* tacho buildid-cache: adds programs to the build-id cache, lists them and removes them. */
#include <errno.h>

#include "base/text.h"
#include "cmd/cli/destination.h"
#include "cmd/common/input.h"
#include "cmd/files/build_ids.h"
#include "object/cache/debuginfod.h"
#include "object/cache/fill.h"
#include "object/cache/layout.h"
#include "object/cache/store.h"
#include "os/process_view.h"
#include "record/output/kernel_copy.h"

struct buildid_cache_settings {
	const char *add, *update, *remove, *purge, *missing, *kcore;
	const char *servers; /* "" for those of the environment; NULL for none */
	uint64_t target;
	bool list, purge_all, force, verbose;
};

struct buildid_cache_job {
	const struct buildid_cache_settings *settings;
	struct invocation *invocation;
	char *root;
	struct debuginfod *servers; /* or NULL */
	bool replaces; /* copies that the cache has already */
};

/* `path` is absolute. */
typedef MUST_USE struct error *file_action(const struct buildid_cache_job *job, const char *path);

static void report(const struct buildid_cache_job *job, const char *deed, const struct build_id *id,
		   const char *path)
{
	if (job->settings->verbose)
		say("%s %s %s", deed, build_id_spell(id).text, path);
}

static MUST_USE struct error *open_object(const struct buildid_cache_job *job, const char *path,
					  struct elf_file **out)
{
	int32_t pid = (int32_t)job->settings->target;

	if (!pid)
		return open_identifiable(path, out);

	AUTO_FREE char *seen = process_file_path(job->invocation->system, pid, path);
	return seen ? open_identifiable(seen, out)
		    : error_system(errno, "cannot find %s as process %d sees it", path, pid);
}

/* `why` says why this machine does not have it, and is returned if no server does. */
static MUST_USE struct error *download(const struct buildid_cache_job *job,
				       const struct build_id_record *entry, struct error *why)
{
	enum download what = entry->mode == MODE_USER ? DOWNLOAD_PROGRAM : DOWNLOAD_DEBUG_FILE;
	AUTO_FREE char *path = debuginfod_fetch(job->servers, what, &entry->build_id, entry->path);
	AUTO(elf_file) *file = NULL;

	if (!path)
		return error_explain(why, "%s",
				     debuginfod_trouble(job->servers) ?: "No server has it.");
	error_free(why);
	TRY(open_identifiable(path, &file));
	if (!build_id_equal(&elf_file_facts(file)->build_id, &entry->build_id))
		return error_new(ERROR_DAMAGED, "the server sent another build");
	return cache_fill_from_file(job->root, entry->path, file, false);
}

/* Every object that it lists. One's failure does not stop the others. */
static MUST_USE struct error *keep_recorded(const struct buildid_cache_job *job, const char *path)
{
	SCOPED(build_ids) list = { 0 };

	TRY(load_build_ids(job->invocation, path, job->settings->force, BUILD_IDS_LISTED, &list));
	vec_for_each(entry, &list.entries) {
		AUTO_FREE char *folder = cache_folder_of(job->root, &entry->build_id);
		AUTO(error) *error = folder ? NULL
					    : cache_fill(job->root, job->invocation->system,
							 entry->path, &entry->build_id);

		if (error && job->servers)
			error = download(job, entry, error);
		if (error) {
			say("%s is not added: %s", entry->path, error->text);
			job->invocation->status = STATUS_FAILED;
		} else if (!folder) {
			report(job, "added", &entry->build_id, entry->path);
		}
	}
	return NULL;
}

static MUST_USE struct error *keep_kernel_code(const struct buildid_cache_job *job)
{
	AUTO_FREE char *made = NULL;

	TRY(refuse_if(!text_equal(job->settings->kcore, "/proc/kcore"),
		      "--kcore copies the running kernel, so it takes /proc/kcore"));
	TRY(kernel_copy_cache(job->invocation->system, job->root, job->settings->force, &made));
	if (job->settings->verbose)
		say("%s%s", made ? "added " : "the cache has this kernel's code already",
		    made ?: "");
	return NULL;
}

static MUST_USE struct error *keep(const struct buildid_cache_job *job, const char *path)
{
	AUTO(elf_file) *file = NULL;

	if (!job->settings->target && is_recording(path))
		return keep_recorded(job, path);
	TRY(open_object(job, path, &file));
	TRY(cache_fill_from_file(job->root, path, file, job->replaces));
	report(job, job->replaces ? "updated" : "added", &elf_file_facts(file)->build_id, path);
	return NULL;
}

static MUST_USE struct error *remove_file(const struct buildid_cache_job *job, const char *path)
{
	AUTO(elf_file) *file = NULL;

	TRY(open_object(job, path, &file));

	struct error *error = cache_remove(job->root, &elf_file_facts(file)->build_id);
	if (error)
		return error_context(error, "cannot remove %s", path);
	report(job, "removed", &elf_file_facts(file)->build_id, path);
	return NULL;
}

/* Every build that was kept under `path`; for NULL, everything. */
static MUST_USE struct error *purge(const struct buildid_cache_job *job, const char *path)
{
	SCOPED(cache_listing) listing = { 0 };

	TRY(cache_list(job->root, &listing));
	vec_for_each(entry, &listing.entries) {
		if (path && !text_equal(entry->path, path))
			continue;
		TRY(cache_remove(job->root, &entry->id));
		report(job, "removed", &entry->id, entry->path);
	}
	return NULL;
}

/* A file that has gone can still be purged. */
static char *absolute_path(const char *name)
{
	char *path = realpath(name, NULL);

	if (path || name[0] == '/' || name[0] == '[')
		return path ? path : strdup(name);

	AUTO_FREE char *here = getcwd(NULL, 0);
	return text_format("%s/%s", here ? here : ".", text_starts(name, "./") ? name + 2 : name);
}

/* One file's failure does not stop the others. */
static MUST_USE struct error *for_each_file(const struct buildid_cache_job *job, const char *list,
					    file_action *act)
{
	AUTO_FREE char *names = strdup(list ? list : "");

	TRY_ALLOC(names);
	for (char *rest = names, *name; (name = strsep(&rest, ","));) {
		if (!*name)
			continue;

		AUTO_FREE char *path = job->settings->target && name[0] == '/'
					       ? strdup(name)
					       : absolute_path(name);
		AUTO(error) *error = path ? act(job, path) : error_no_memory();
		if (error) {
			say("%s", error->text);
			job->invocation->status = STATUS_FAILED;
		}
	}
	return NULL;
}

static MUST_USE struct error *list_cached(const struct buildid_cache_job *job)
{
	SCOPED(cache_listing) listing = { 0 };
	SCOPED(buffer) out = { 0 };

	TRY(cache_list(job->root, &listing));
	vec_for_each(entry, &listing.entries)
		add_build_id_line(&out, &entry->id, entry->path);
	return print(&out);
}

static MUST_USE struct error *list_missing(const struct buildid_cache_job *job)
{
	SCOPED(build_ids) list = { 0 };
	SCOPED(buffer) out = { 0 };

	TRY(load_build_ids(job->invocation, job->settings->missing, job->settings->force,
			   BUILD_IDS_LISTED, &list));
	vec_for_each(entry, &list.entries) {
		AUTO_FREE char *folder = cache_folder_of(job->root, &entry->build_id);

		if (!folder)
			add_build_id_line(&out, &entry->build_id, entry->path);
	}
	return print(&out);
}

static MUST_USE struct error *parse_servers(void *field, const char *urls)
{
	*(const char **)field = urls && !text_equal(urls, "system") ? urls : "";
	return NULL;
}

/* The client library reads them from the environment. */
static MUST_USE struct error *find_servers(const char *urls, struct debuginfod **out)
{
	// NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread reads the environment yet
	TRY_ALLOC(!*urls || !setenv("DEBUGINFOD_URLS", urls, true));
	*out = debuginfod_new(say_line);
	return refuse_if(!*out, "--debuginfod has no server\n"
				"Give --debuginfod=URL, or set DEBUGINFOD_URLS.");
}

DEFINE_AUTO(debuginfod)

static MUST_USE struct error *run(struct invocation *invocation)
{
	struct buildid_cache_settings settings = { 0 };

	TRY(parse_arguments(invocation, &settings));
	TRY(refuse_if(
		!settings.add && !settings.update && !settings.remove && !settings.purge &&
			!settings.purge_all && !settings.missing && !settings.list &&
			!settings.kcore,
		"nothing to do\n"
		"Give one of --add, --update, --remove, --purge, --purge-all, --kcore, --missing and --list."));

	AUTO(debuginfod) *servers = NULL;
	if (settings.servers && settings.add)
		TRY(find_servers(settings.servers, &servers));

	AUTO_FREE char *root = build_cache_root(invocation->buildid_dir);
	struct buildid_cache_job job = {
		.settings = &settings, .invocation = invocation, .root = root, .servers = servers
	};
	TRY_ALLOC(root);
	TRY(for_each_file(&job, settings.add, keep));
	TRY(for_each_file(&job, settings.remove, remove_file));
	TRY(for_each_file(&job, settings.purge, purge));
	if (settings.purge_all)
		TRY(purge(&job, NULL));
	job.replaces = true;
	TRY(for_each_file(&job, settings.update, keep));
	if (settings.kcore)
		TRY(keep_kernel_code(&job));
	if (settings.missing)
		TRY(list_missing(&job));
	return settings.list ? list_cached(&job) : NULL;
}

#define S struct buildid_cache_settings
static const struct option options[] = {
	TEXT('a', "add", "FILES", S, add,
	     "keep a copy of these files, or of a recording's objects"),
	TEXT('u', "update", "FILES", S, update, "the same, replacing earlier copies"),
	TEXT('r', "remove", "FILES", S, remove, "remove the present build of each"),
	TEXT('p', "purge", "FILES", S, purge, "remove every build of each"),
	FLAG('P', "purge-all", S, purge_all, "remove everything"),
	FLAG('l', "list", S, list, "list what the cache holds"),
	TEXT('M', "missing", "FILE", S, missing, "list what it lacks for a recording"),
	TEXT('k', "kcore", "/proc/kcore", S, kcore, "keep the running kernel's code, for perf"),
	CALL(0, "debuginfod", "[=URLS]", S, servers, parse_servers,
	     "with -a RECORDING, download what this machine lacks"),
	NUMBER(0, "target-ns", "PID", S, target, 1, INT32_MAX,
	       "find files as this process sees them"),
	FORCE_OPTION(S, force),
	HELP("force", "read a file of another user; with -k, make a new copy"),
	FLAG('v', "verbose", S, verbose, "say what is done"),
	END_OF_OPTIONS,
};

const struct command command_buildid_cache = {
	.name = "buildid-cache",
	.usage = "OPTIONS",
	.summary = "Keep copies of programs, by build-id, for later reports",
	.examples = "  tacho buildid-cache --add ./server,./libcore.so\n"
		    "  tacho buildid-cache --missing perf.data\n",
	.options = options,
	.run = run,
};
