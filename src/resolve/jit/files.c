/* Finds a process's jitdump and perf map, and while recording, holds on to them. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "base/pool.h"
#include "base/text.h"
#include "object/common/regular_file.h"
#include "resolve/jit/internal.h"
#include "resolve/stored/entry.h"

/* Keeps a descriptor for later if there are enough; else the file is sought again at the end. */
static int hold(struct dsos *dsos, int fd)
{
	if (fd >= 0 && !dsos->descriptor_budget) {
		close(fd);
		return -1;
	}
	dsos->descriptor_budget -= fd >= 0;
	return fd < 0 ? -1 : fd;
}

void jit_close(struct dso *dso)
{
	struct jit_dso *jit = jit_of(dso);
	int *const held[] = { &jit->folder_fd, &jit->map_fd, &jit->dump_fd };

	if (jit->has_reader)
		pthread_join(jit->reader, NULL);
	jit->has_reader = false;
	for (size_t i = 0; i < COUNT_OF(held); i++)
		dso->owner->descriptor_budget +=
			*held[i] >= 0 && close(take_descriptor(held[i])) == 0;
}

struct error *jit_watch(struct dso *dso)
{
	struct dsos *dsos = dso->owner;
	struct jit_dso *jit = jit_of(dso);
	int32_t pid = (int32_t)dso->key.pid;
	int folder = process_foreign_folder(&dsos->system, pid, "/tmp");

	jit->is_new = dso->since;
	jit->own_pid = process_own_pid(&dsos->system, pid);
	jit->own_tmp = folder >= 0;
	jit->folder_fd = hold(dsos, folder);
	TRY_ALLOC(vec_push(&dsos->watched_jits, dso));
	return NULL;
}

struct dump_search {
	uint64_t inode;
	int fd;
	struct error *objection;
};

static bool offer_dump(void *context, const char *path)
{
	struct dump_search *search = context;
	AUTO_CLOSE int fd = -1;
	AUTO(error) *error = regular_file_open(path, &fd);
	struct stat status;

	if (!error && search->inode &&
	    (fstat(fd, &status) != 0 || (uint32_t)status.st_ino != (uint32_t)search->inode))
		error = error_new(ERROR_NOT_FOUND, "%s is not the file that was recorded", path);
	if (!error)
		search->fd = take_descriptor(&fd);
	else if (!search->objection)
		search->objection = TAKE(error);
	return search->fd >= 0;
}

static MUST_USE struct error *open_dump(const struct dso *dso, int *fd)
{
	const struct dsos *dsos = dso->owner;
	const struct mapped_by *mapping = &jit_of(dso)->dump;
	const char *symfs = dsos->options.symfs;
	struct dump_search search = { .inode = symfs ? 0 : jit_of(dso)->dump_inode,
				      .fd = -1,
				      .objection = NULL };
	AUTO_FREE char *path = text_format("%s%s", symfs ?: "", mapping->path);

	TRY_ALLOC(path);
	if (dsos->origin.live)
		process_offer_paths(&dsos->system, mapping, offer_dump, &search);
	if (search.fd < 0) {
		error_free(TAKE(search.objection));
		offer_dump(&search, path);
	}
	if (search.fd < 0)
		return search.objection;
	error_free(search.objection);
	*fd = search.fd;
	return NULL;
}

struct error *jit_note_dump(struct dso *dso, const struct mmap_record *record, uint64_t time)
{
	struct jit_dso *jit = jit_of(dso);
	int fd = -1;

	if (jit->dump.path || jit->has_reader)
		return NULL;
	jit->dump = (struct mapped_by){ .pid = record->pid,
					.tid = record->tid,
					.start = record->start,
					.end = record->start + record->length,
					.path = arena_text(&dso->arena, record->path) };
	TRY_ALLOC(jit->dump.path);
	jit->dump_time = time;
	jit->dump_inode = record->inode;
	if (dso->owner->origin.live) {
		error_free(open_dump(dso, &fd));
		jit->dump_fd = hold(dso->owner, fd);
	}
	return NULL;
}

/* /tmp is open to all, so links and special files are not followed. Fails with -errno. */
static int open_map_in(int folder, const char *prefix, int32_t pid)
{
	AUTO_FREE char *path = text_format("%sperf-%d.map", prefix, pid);
	struct stat status;

	if (!path || fstatat(folder, path, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
	    !S_ISREG(status.st_mode))
		return -ENOENT;

	int fd = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

static int open_map(const struct dso *dso)
{
	const struct dsos *dsos = dso->owner;
	const struct jit_dso *jit = jit_of(dso);
	int32_t pid = (int32_t)dso->key.pid, own_pid = jit->own_pid;

	if (jit->map_fd >= 0) {
		int fd = fcntl(jit->map_fd, F_DUPFD_CLOEXEC, 0);

		return fd < 0 ? -errno : fd;
	}
	if (jit->folder_fd >= 0)
		return open_map_in(jit->folder_fd, "", own_pid);
	if (dsos->options.symfs) {
		AUTO_FREE char *prefix = text_format("%s/tmp/", dsos->options.symfs);

		return prefix ? open_map_in(AT_FDCWD, prefix, pid) : -ENOMEM;
	}

	/* A process that still runs may have a /tmp and a pid of its own. */
	int64_t started_at = dsos->same_host ? process_started_at(&dsos->system, pid) : 0;
	if (started_at && (dsos->origin.live || started_at <= dsos->origin.made_at)) {
		AUTO_CLOSE int folder = process_foreign_folder(&dsos->system, pid, "/tmp");

		own_pid = process_own_pid(&dsos->system, pid);
		if (folder >= 0)
			return open_map_in(folder, "", own_pid);
	}
	return jit->own_tmp ? -ENOENT : open_map_in(AT_FDCWD, "/tmp/", own_pid ?: pid);
}

static void *read_aside(void *dso)
{
	jit_loaded(dso);
	return NULL;
}

/* Long lists take seconds, and the recorder's samples must not wait. False until it is done. */
static bool read_at_end(struct dso *dso)
{
	enum { QUICKLY_READ = 256 * KIB };
	const struct recording_origin *origin = &dso->owner->origin;
	bool in_recorder = !origin->watched && !origin->embedded;
	struct jit_dso *jit = jit_of(dso);

	if (jit->has_reader)
		return once_done(&jit->loaded);
	/* An earlier file of a series may have needed them. */
	if (in_recorder)
		jit_forget_if_grown(dso);
	if (in_recorder && jit_size_of_files(dso) > QUICKLY_READ)
		jit->has_reader = !thread_start(&jit->reader, read_aside, dso);
	if (!jit->has_reader)
		jit_loaded(dso);
	return !jit->has_reader;
}

/* False once there is nothing more to wait for. */
static bool watch(struct dso *dso)
{
	struct dsos *dsos = dso->owner;
	struct jit_dso *jit = jit_of(dso);

	if (!jit->ended_at && !system_has(&dsos->system, "/proc/%d", (int32_t)dso->key.pid)) {
		jit->ended_at = time(NULL);
		if (!jit->own_tmp)
			jit->map_fd = hold(dsos, open_map(dso));
	}
	/* The map appears some time after the code's memory, and may go with its container. */
	if (jit->folder_fd >= 0 && !jit->has_reader &&
	    (jit->map_fd = open_map_in(jit->folder_fd, "", jit->own_pid)) >= 0)
		close(take_descriptor(&jit->folder_fd));
	/* The process's last records may still be on their way. */
	if (!jit->ended_at || time(NULL) <= jit->ended_at + 1)
		return true;
	/* Read now, before another process gets the pid and overwrites the files. */
	if (!read_at_end(dso))
		return true;
	jit_close(dso);
	return false;
}

void dsos_poll(struct dsos *dsos)
{
	size_t kept = 0;

	vec_for_each(dso, &dsos->watched_jits)
		if (watch(*dso))
			dsos->watched_jits.items[kept++] = *dso;
	dsos->watched_jits.count = kept;
}

/* Maps stay in /tmp long after their processes, and pids come round again. */
static bool is_of_another_process(const struct dso *dso, int fd)
{
	const struct dsos *dsos = dso->owner;
	struct stat status;

	if (dsos->options.symfs || fstat(fd, &status) != 0)
		return false;
	if (dsos->origin.live)
		return jit_of(dso)->is_new && status.st_mtime < dsos->began_at - 1;
	if (stored_has(dso, STORED_MAP_FINAL))
		return true;

	int64_t started_at = process_started_at(&dsos->system, (int32_t)dso->key.pid);
	bool by_present_process = started_at && status.st_mtime >= started_at - 1;
	if (!dsos->same_host)
		return by_present_process;
	if (!dsos->origin.made_at)
		return false;
	if (started_at > dsos->origin.made_at)
		return status.st_mtime >= started_at;
	/* The recorder saw this very process, and it is younger than the map. */
	return dso->stored && started_at && !by_present_process;
}

/*
 * A list has nothing in it that proves whose it is. One that is younger than the recording may be
 * the process's own, as Java's is, and one on another machine may have been copied there.
 */
static void note_doubts(const struct dso *dso, int fd)
{
	const struct dsos *dsos = dso->owner;
	struct stat status;

	if (dsos->options.symfs || dsos->origin.live || fstat(fd, &status) != 0)
		return;

	int64_t started_at = process_started_at(&dsos->system, (int32_t)dso->key.pid);
	bool still_runs = started_at && started_at <= dsos->origin.made_at;
	if (!dsos->same_host)
		jit_of(dso)->doubts[DOUBT_OTHER_MACHINE] = true;
	else if (!still_runs && changed_after_recording(dsos, status.st_mtim))
		jit_of(dso)->doubts[DOUBT_WRITTEN_LATER] = true;
}

struct error *jit_read_map(struct dso *dso)
{
	struct jit_code *code = &jit_of(dso)->listed;
	AUTO_CLOSE int fd = open_map(dso);

	if (fd == -ENOENT)
		return NULL;
	jit_of(dso)->map_unreadable = fd < 0;
	if (fd < 0)
		return error_system(-fd, "%s", dso->path);
	if (is_of_another_process(dso, fd))
		return error_new(ERROR_NOT_FOUND,
				 "%s was written by another process with the same pid", dso->path);
	note_doubts(dso, fd);
	TRY(perf_map_read(code, fd, dso->path));
	if (code->bad_entries)
		return error_new(ERROR_DAMAGED,
				 "%s has %ju lines that are not of the form START SIZE NAME",
				 dso->path, (uintmax_t)code->bad_entries);
	return NULL;
}

struct error *jit_read_dump(const struct dso *dso, struct jit_code *code)
{
	struct jit_dso *jit = jit_of(dso);
	struct jitdump_clock clock = { dso->owner->origin.monotonic_clock, jit->dump_time };
	AUTO_CLOSE int fd = -1;
	struct bytes dump;

	if (!jit->dump.path)
		return NULL;
	if (jit->dump_fd < 0)
		TRY(open_dump(dso, &fd));
	TRY(regular_file_map(MAX(fd, jit->dump_fd), jit->dump.path, &dump));

	/* A dump that the recorder saw unfinished is expected to have grown. */
	if (!stored_has(dso, STORED_DUMP_UNFINISHED))
		note_doubts(dso, MAX(fd, jit->dump_fd));

	struct error *error = jitdump_read(code, dump, jit->dump.path, clock);
	regular_file_unmap(dump);
	return error;
}

uint64_t jit_size_of_files(const struct dso *dso)
{
	AUTO_CLOSE int map = open_map(dso);
	AUTO_CLOSE int dump = -1;
	struct stat status;

	if (jit_of(dso)->dump.path && jit_of(dso)->dump_fd < 0)
		error_free(open_dump(dso, &dump));
	return (fstat(map, &status) ? 0 : (uint64_t)status.st_size) +
	       (fstat(MAX(dump, jit_of(dso)->dump_fd), &status) ? 0 : (uint64_t)status.st_size);
}
