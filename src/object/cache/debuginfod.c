#include "object/cache/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>
#include <time.h>

#include "base/clock.h"
#include "base/linkage.h"
#include "base/text.h"

#define LIBRARY "libdebuginfod.so.1"
#define LIMIT_VARIABLE "TACHO_DEBUGINFOD_SECONDS"

enum { DEFAULT_SECONDS = 30 };

typedef int finder(void *client, const unsigned char *id, int size, char **path);
typedef int watcher(void *client, long done, long total);

struct debuginfod {
	pthread_mutex_t lock;
	void (*progress)(const char *line);
	void *client;
	finder *find[2];
	void (*end)(void *client);
	void (*set_data)(void *client, void *data);
	uint64_t limit, spent;
	bool given_up;
	char *trouble;
};

struct transfer {
	const struct debuginfod *servers;
	const char *label;
	uint64_t began, shown;
	bool cancelled;
};

struct debuginfod *debuginfod_new(void (*progress)(const char *line))
{
	const char *urls = getenv("DEBUGINFOD_URLS"), *limit = getenv(LIMIT_VARIABLE);

	if (!urls || !urls[strspn(urls, " ")])
		return NULL;

	struct debuginfod *servers = calloc(1, sizeof(*servers));
	if (!servers)
		return NULL;
	pthread_mutex_init(&servers->lock, NULL);
	servers->progress = progress;
	servers->limit = DEFAULT_SECONDS * NS_PER_SECOND;

	const char *end = limit ? text_scan_scaled(limit, NS_PER_SECOND, &servers->limit) : "";
	if (!end || *end) {
		servers->given_up = true;
		servers->trouble = text_format("debuginfod was not asked\n" LIMIT_VARIABLE
					       " is \"%s\", which is not a number of seconds.",
					       limit);
	}
	return servers;
}

void debuginfod_free(struct debuginfod *servers)
{
	if (!servers)
		return;
	if (servers->client)
		servers->end(servers->client);
	pthread_mutex_destroy(&servers->lock);
	free(servers->trouble);
	free(servers);
}

static int watch(void *client, long done, long total)
{
	/* The library passes only the client, so this function must be looked up anew. */
	void *(*data_of)(void *) =
		dlsym(optional_library_open(LIBRARY), "debuginfod_get_user_data");
	struct transfer *transfer = data_of(client);
	const struct debuginfod *servers = transfer->servers;
	uint64_t time = clock_now(CLOCK_MONOTONIC);

	if (servers->progress && time - transfer->shown >= NS_PER_SECOND / 2) {
		AUTO_FREE char *line =
			total > 0
				? text_format("downloading names for %s: %.0f%% of %.1f MB",
					      transfer->label, 100.0 * (double)done / (double)total,
					      (double)total / 1e6)
				: text_format("asking debuginfod about %s", transfer->label);

		if (line)
			servers->progress(line);
		transfer->shown = time;
	}
	transfer->cancelled = servers->spent + (time - transfer->began) >= servers->limit;
	return transfer->cancelled;
}

/* The library is never unloaded: those that it brings along leave handlers behind. */
static bool load(struct debuginfod *servers)
{
	void *library = optional_library_open(LIBRARY);

	if (!library)
		return false;

	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	void (*set_watcher)(void *, watcher *) = dlsym(library, "debuginfod_set_progressfn");
	servers->find[DOWNLOAD_DEBUG_FILE] = dlsym(library, "debuginfod_find_debuginfo");
	servers->find[DOWNLOAD_PROGRAM] = dlsym(library, "debuginfod_find_executable");
	servers->end = dlsym(library, "debuginfod_end");
	servers->set_data = dlsym(library, "debuginfod_set_user_data");
	if (begin && set_watcher && servers->set_data && servers->find[DOWNLOAD_DEBUG_FILE] &&
	    servers->find[DOWNLOAD_PROGRAM] && servers->end)
		servers->client = begin();
	if (servers->client)
		set_watcher(servers->client, watch);
	return servers->client;
}

static void give_up(struct debuginfod *servers, char *why)
{
	servers->given_up = true;
	free(servers->trouble);
	servers->trouble = why;
}

/* Where the client keeps its files, as its manual has it. The result is malloc'd. */
static char *client_cache(void)
{
	const char *given = getenv("DEBUGINFOD_CACHE_PATH"), *caches = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME") ?: "/";

	if (given && *given)
		return strdup(given);

	AUTO_FREE char *former = text_format("%s/.debuginfod_client_cache", home);
	if (former && access(former, F_OK) == 0)
		return TAKE(former);
	return caches && *caches ? text_format("%s/debuginfod_client", caches)
				 : text_format("%s/.cache/debuginfod_client", home);
}

/*
 * elfutils 0.188 takes a cancelled query for a file that no server has. It leaves an empty file in
 * its cache, and for ten minutes no program asks again.
 */
static void forget_miss(enum download what, const struct build_id *id)
{
	AUTO_FREE char *cache = client_cache();
	AUTO_FREE char *path =
		cache ? text_format("%s/%s/%s", cache, build_id_spell(id).text,
				    what == DOWNLOAD_PROGRAM ? "executable" : "debuginfo")
		      : NULL;
	struct stat status;

	if (path && lstat(path, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size)
		unlink(path);
}

static char *fetch(struct debuginfod *servers, enum download what, const struct build_id *id,
		   const char *label)
{
	if (!servers->client && !load(servers)) {
		give_up(servers,
			text_format("debuginfod was not asked\nDEBUGINFOD_URLS is set, but " LIBRARY
				    " could not be loaded.\n%s",
				    optional_library_cure("libdebuginfod1")));
		return NULL;
	}

	uint64_t now = clock_now(CLOCK_MONOTONIC);
	struct transfer transfer = {
		.servers = servers, .label = label, .began = now, .shown = now
	};
	char *path = NULL;
	servers->set_data(servers->client, &transfer);
	int fd = servers->find[what](servers->client, id->bytes, id->size, &path);
	servers->spent += clock_now(CLOCK_MONOTONIC) - transfer.began;
	if (fd >= 0) {
		close(fd);
		return path;
	}
	if (transfer.cancelled)
		forget_miss(what, id);
	if (servers->spent >= servers->limit)
		give_up(servers,
			text_format(
				"debuginfod took too long, so some names or lines may be missing\n"
				"Downloads may take %g s in all. Finished ones are kept.\n"
				"Run this again, or raise " LIMIT_VARIABLE ".",
				(double)servers->limit / NS_PER_SECOND));
	else if (fd != -ENOENT && !servers->trouble)
		servers->trouble =
			text_format("debuginfod failed, so some names or lines may be missing\n"
				    "%s. Check DEBUGINFOD_URLS.",
				    strerror(-fd));
	return NULL;
}

char *debuginfod_fetch(struct debuginfod *servers, enum download what, const struct build_id *id,
		       const char *label)
{
	pthread_mutex_lock(&servers->lock);
	char *path = servers->given_up ? NULL : fetch(servers, what, id, label);
	pthread_mutex_unlock(&servers->lock);
	return path;
}

const char *debuginfod_trouble(const struct debuginfod *servers)
{
	return servers->trouble;
}
