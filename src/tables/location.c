#include "tables/location.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/text.h"

#define INDEX_FILE "tacho/tables.index"

/* NULL if it is not set, or empty. libtacho may be part of a set-user-ID program. */
static const char *variable(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

struct error *installed_index_path(const struct system *system, bool for_all_users, char **out)
{
	const char *given = variable("TACHO_TABLES"), *data = variable("XDG_DATA_HOME");
	const char *home = variable("HOME");

	if (given && !for_all_users)
		*out = strdup(given);
	else if (for_all_users || (!data && !home))
		*out = text_format("%s/var/lib/" INDEX_FILE, system->root);
	else
		*out = text_format("%s%s/" INDEX_FILE, data ?: home, data ? "" : "/.local/share");
	TRY_ALLOC(*out);
	return NULL;
}

struct error *installed_index_check_place(const char *path)
{
	AUTO_CLOSE int fd =
		variable("TACHO_TABLES") ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	char magic[sizeof(TABLES_MAGIC)] = "";

	if (fd < 0 || read(fd, magic, sizeof(magic) - 1) <= 0 || text_equal(magic, TABLES_MAGIC))
		return NULL;
	return error_new(ERROR_USAGE,
			 "%s is no index, and would be lost\n"
			 "TACHO_TABLES names the index, not its source.",
			 path);
}

static MUST_USE struct error *with_cure(const char *path, struct error *error)
{
	if (!error || error->kind == ERROR_NO_MEMORY)
		return error;
	return error_explain(error_context(error, "%s", path),
			     "Make it again with 'tacho tables install'.");
}

static MUST_USE struct error *map_index(int fd, struct installed_index *out)
{
	struct stat status;

	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size) {
		void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

		if (data == MAP_FAILED)
			return error_system(errno, "cannot read it");
		out->mapped = (struct bytes){ data, (size_t)status.st_size };
	}
	return tables_index_read(out->mapped, &out->index);
}

static MUST_USE struct error *try_place(const struct system *system, bool for_all_users,
					struct installed_index *out)
{
	AUTO_FREE char *path = NULL;

	TRY(installed_index_path(system, for_all_users, &path));

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	/* After su, HOME may be another user's. */
	if (fd < 0 && !variable("TACHO_TABLES") &&
	    (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
		return NULL;
	TRY(with_cure(path, fd < 0 ? error_system(errno, "cannot read it") : map_index(fd, out)));
	out->path = TAKE(path);
	return NULL;
}

struct error *installed_index_open(const struct system *system, struct installed_index *out)
{
	TRY(try_place(system, false, out));
	return out->path ? NULL : try_place(system, true, out);
}

struct error *installed_index_model(const struct installed_index *installed, const char *cpuid,
				    struct tables_model *out)
{
	return with_cure(installed->path, tables_index_model(&installed->index, cpuid, out));
}

void installed_index_release(struct installed_index *installed)
{
	if (installed->mapped.data)
		munmap((void *)installed->mapped.data, installed->mapped.size);
	free(installed->path);
	*installed = (struct installed_index){ 0 };
}
