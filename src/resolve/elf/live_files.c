/*
 * While recording, each file is taken as soon as it is mapped: later it may be deleted, rebuilt, or
 * gone with its container. Files are held as mappings or copies, which need no descriptor.
 */
#include <sys/resource.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "object/common/regular_file.h"
#include "object/kernel/running.h"
#include "resolve/elf/internal.h"

enum { MOST_ROOTS = 32, MOST_DESCRIPTORS = 512, LARGEST_VDSO = 256 * 1024 };

/* Half of the mappings that Linux allows a process by default. */
enum { MOST_FILES = 32000 };

struct container_root {
	int fd;
	dev_t device;
	ino_t inode;
	const char *path;
};

void live_begin(struct dsos *dsos)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	dsos->descriptor_budget = MIN(limit.rlim_cur / 4, MOST_DESCRIPTORS);
	dsos->copy_budget = 8 * MIB;
	dsos->began_at = time(NULL);
	if (!dsos->origin.embedded)
		regular_file_survive_truncation();
}

void live_release(struct dsos *dsos)
{
	vec_for_each(root, &dsos->roots)
		close(root->fd);
	vec_release(&dsos->roots);
	vec_release(&dsos->watched_jits);
}

/* A container's root leads to its debug files, and to programs that end before they are seen. */
static const char *hold_root(struct dsos *dsos, int32_t pid)
{
	AUTO_CLOSE int fd = process_foreign_folder(&dsos->system, pid, "/");
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return NULL;
	vec_for_each(root, &dsos->roots)
		if (root->device == status.st_dev && root->inode == status.st_ino)
			return root->path;

	struct container_root root = { .fd = fd,
				       .device = status.st_dev,
				       .inode = status.st_ino,
				       .path = arena_format(&dsos->arena, "/proc/self/fd/%d", fd) };
	if (dsos->roots.count >= MIN(MOST_ROOTS, dsos->descriptor_budget / 2) || !root.path ||
	    !vec_push(&dsos->roots, root))
		return NULL;
	dsos->descriptor_budget--;
	take_descriptor(&fd);
	return root.path;
}

static void search_everywhere(struct file_search *search, const struct mapped_by *mapping)
{
	struct dso *dso = search->dso;
	struct dsos *dsos = dso->owner;

	if (file_search_offer(search, mapping->path))
		return;
	search->foreign = true;
	if (process_offer_paths(&dsos->system, mapping, file_search_offer, search)) {
		elf_of(dso)->root = hold_root(dsos, mapping->pid);
		return;
	}
	search->foreign = false;
	vec_for_each(root, &dsos->roots) {
		AUTO_FREE char *path = text_format("%s%s", root->path, mapping->path);

		if (path && file_search_offer(search, path)) {
			elf_of(dso)->root = root->path;
			return;
		}
	}
}

/* Without a build-id, only the time shows that a file was overwritten before it was opened. */
static bool written_since(const struct dso *dso, const struct stat *status, uint64_t time)
{
	if (dso->key.build_id.size || !time || !dso->owner->origin.monotonic_clock)
		return false;

	uint64_t monotonic = clock_now(CLOCK_MONOTONIC), wall = clock_now(CLOCK_REALTIME);
	uint64_t mapped_at = wall - monotonic + time, written_at = timespec_ns(status->st_mtim);
	return written_at > mapped_at && written_at <= wall;
}

static struct elf_file *copy_vdso(const struct dsos *dsos, const struct mapped_by *mapping)
{
	size_t size = MIN(mapping->end - mapping->start, LARGEST_VDSO);
	AUTO_FREE void *image = malloc(size);
	struct elf_file *file = NULL;

	if (image && process_read_memory(&dsos->system, mapping->pid, mapping->start, image, size))
		error_free(elf_file_adopt(TAKE(image), size, "[vdso32]", &file));
	return file;
}

static void give_up(struct dso *dso)
{
	elf_of(dso)->overwritten = true;
	dso_set_trouble(dso, "Its file was overwritten during the recording.\n"
			     "Remove or rename a program before putting a new one in its place.");
}

void live_hold_file(struct dso *dso, const struct mapped_by *mapping, uint64_t time)
{
	struct elf_dso *elf = elf_of(dso);
	SCOPED(file_search) search = { .dso = dso, .wanted = ANY_FILE };

	if (dso->key.kind != DSO_FILE) {
		struct elf_file *vdso = NULL;

		if (dso->key.kind == DSO_VDSO)
			dso_fails(dso, running_vdso(&vdso));
		else
			vdso = copy_vdso(dso->owner, mapping);
		elf->file = vdso;
		return;
	}
	if (dso->owner->files_held == MOST_FILES) {
		dso_set_trouble(
			dso,
			"The recorder was already holding its limit of %d files.\nRecord for a shorter time.",
			MOST_FILES);
		return;
	}
	search_everywhere(&search, mapping);
	if (elf->is_other_file)
		return;
	if (!search.found) {
		file_search_explain(&search);
		return;
	}

	struct bytes image = elf_file_facts(search.found)->image;
	if (search.copied)
		dso->owner->copy_budget -= image.size;
	elf_file_evict(search.found, image);
	dso->owner->files_held++;
	elf->copied = search.copied;
	elf->file_status = search.status;
	free(atomic_exchange(&dso->trouble, NULL));
	if (written_since(dso, &search.status, time))
		give_up(dso);
	elf->file = TAKE(search.found);
}

static bool path_changed(const char *path, const struct stat *then)
{
	struct stat now;

	return stat(path, &now) == 0 && now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
	       (now.st_size != then->st_size ||
		timespec_ns(now.st_mtim) != timespec_ns(then->st_mtim));
}

bool dso_was_overwritten(const struct dso *dso)
{
	const struct elf_dso *elf = dso->key.kind == DSO_FILE ? elf_of(dso) : NULL;

	if (elf && elf->members.list.count)
		return path_changed(elf->first_mapping.path, &elf->file_status);
	if (!elf || !elf->file)
		return false;
	if (!elf->root)
		return elf->overwritten ||
		       path_changed(elf_file_facts(elf->file)->path, &elf->file_status);

	AUTO_FREE char *path = text_format("%s%s", elf->root, elf->first_mapping.path);
	return elf->overwritten || (path && path_changed(path, &elf->file_status));
}

static bool has_same_sections(const struct elf_file *a, const struct elf_file *b)
{
	size_t count = elf_file_section_count(a);

	if (count != elf_file_section_count(b))
		return false;
	for (size_t i = 0; i < count; i++)
		if (elf_file_section_header(a, i)->offset != elf_file_section_header(b, i)->offset)
			return false;
	return true;
}

void dso_check_file(struct dso *dso)
{
	AUTO(elf_file) *now = NULL;

	if (!dso_was_overwritten(dso) || elf_of(dso)->copied)
		return;

	/* Its time alone may have been touched. */
	const struct elf_facts *then = elf_file_facts(elf_of(dso)->file);
	error_free(elf_file_from_memory(then->image, then->path, &now));
	if (!now || !then->build_id.size ||
	    !build_id_equal(&elf_file_facts(now)->build_id, &then->build_id) ||
	    !has_same_sections(now, elf_of(dso)->file))
		give_up(dso);
}
