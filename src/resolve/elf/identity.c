/* Whether a file is the one that was recorded: by its build-id, or else by its inode and times. */
#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include "object/common/regular_file.h"
#include "resolve/elf/internal.h"

void file_search_release(struct file_search *search)
{
	elf_file_free(search->found);
	error_free(search->objection);
}

enum inode_likeness { DIFFERENT, ALIKE, SAME };

/* File systems reuse inode numbers at once. Not all of them count generations. */
static enum inode_likeness compare_inode(const struct dso_key *key, int fd,
					 const struct stat *status)
{
	long generation = 0;

	/* Overlays keep a mark of their own in the high bits. */
	if ((uint32_t)key->inode != (uint32_t)status->st_ino)
		return DIFFERENT;
	if (key->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0)
		return (uint32_t)generation == (uint32_t)key->generation ? SAME : DIFFERENT;
	return ALIKE;
}

static bool on_recorded_device(const struct dso_key *key, const struct stat *status)
{
	return key->device == ((uint64_t)major(status->st_dev) << 32 | minor(status->st_dev));
}

static MUST_USE struct error *another_file(const char *path, const char *evidence)
{
	return error_new(ERROR_NOT_FOUND, "%s is not the file that was recorded: %s", path,
			 evidence);
}

static MUST_USE struct error *check_inode(const struct file_search *search, int fd,
					  const char *path)
{
	const struct dso_key *key = &search->dso->key;
	const struct dsos *dsos = search->dso->owner;
	const struct stat *status = &search->status;
	enum inode_likeness likeness = key->inode ? compare_inode(key, fd, status) : ALIKE;

	/* With overlays and btrfs, stat and the record name different devices. */
	bool placed = !key->inode || search->foreign || on_recorded_device(key, status) ||
		      (!major(status->st_dev) && status->st_ino > 1024);
	if (likeness == DIFFERENT || (likeness == ALIKE && !placed))
		return another_file(path, "its inode differs");
	if (likeness == ALIKE && !dsos->same_host)
		return another_file(path,
				    "that was on another machine, and no build-id was recorded");
	/* A new link changes ctime too, and perf's cache makes links. */
	if (changed_after_recording(dsos, status->st_mtim) ||
	    (status->st_nlink == 1 && changed_after_recording(dsos, status->st_ctim)))
		return another_file(path, "it has changed since");
	return NULL;
}

/* Whether the mapping is that of a segment of code, or of the whole file at once. */
static bool fits_mapping(const struct dso *dso, const struct elf_file *file)
{
	struct elf_dso *elf = elf_of(dso);
	uint64_t page = (uint64_t)getpagesize();
	size_t count;
	const struct elf_segment *segments = elf_file_segments(file, &count);

	for (size_t i = 0; i < count; i++) {
		const struct elf_segment *code = &segments[i], *last = &segments[count - 1];
		uint64_t into_page = code->offset % page;
		uint64_t to_end = last->address + last->memory_size - code->address;

		if (code->executable && code->offset - into_page == elf->code_offset &&
		    (align_up(into_page + code->file_size, page) == elf->code_length ||
		     align_up(into_page + to_end, page) == elf->code_length))
			return true;
	}
	return !elf->code_length;
}

/*
 * perf lists the build-id of whatever it sees at a path when the recording ends. That says nothing
 * of a file that had been replaced by then, or that lay in a container which is gone.
 */
static bool may_be_listed_in_error(const struct file_search *search, int fd)
{
	const struct dso *dso = search->dso;
	const struct dsos *dsos = dso->owner;

	return dso->key.inode && !dso->key.build_id.size && !dso->stored && !dsos->options.symfs &&
	       dsos->same_host && dsos->origin.made_at > machine_booted_at() &&
	       compare_inode(&dso->key, fd, &search->status) == DIFFERENT &&
	       !changed_after_recording(dsos, search->status.st_ctim);
}

/* On another file system, a container may well have had a copy of the same file. */
static MUST_USE struct error *check_listed(struct file_search *search, const struct elf_file *file,
					   const char *path)
{
	bool beside = major(search->status.st_dev) &&
		      on_recorded_device(&search->dso->key, &search->status);

	if (!beside && fits_mapping(search->dso, file)) {
		elf_of(search->dso)->unproven = true;
		return NULL;
	}
	search->replaced = true;
	return another_file(
		path, "it was replaced during the recording, or a container had another there");
}

/* A program under development may be overwritten in place, which a mapping of it would show. */
static bool is_worth_copying(const struct dsos *dsos, const struct stat *status)
{
	enum { DAY = 24 * 3600 };

	return dsos->origin.live && (size_t)status->st_size <= MIN(MIB, dsos->copy_budget) &&
	       status->st_mtime > dsos->began_at - DAY && status->st_nlink;
}

static MUST_USE struct error *load(struct file_search *search, int fd, const char *path,
				   struct elf_file **out)
{
	const struct elf_dso *elf = elf_of(search->dso);
	size_t size = (size_t)search->status.st_size;

	search->copied = !elf->member_size && is_worth_copying(search->dso->owner, &search->status);
	if (elf->member_size)
		return elf_file_from_archive(fd, path, elf->member_offset, elf->member_size, out);
	if (!search->copied)
		return elf_file_from_descriptor(fd, path, out);

	AUTO_FREE void *image = malloc(size + 1);
	TRY_ALLOC(image);

	ssize_t got = pread(fd, image, size, 0);
	return got < 0 ? error_system(errno, "%s", path)
		       : elf_file_adopt(TAKE(image), (size_t)got, path, out);
}

static bool is_other_file(const struct dso *dso, int fd)
{
	char magic[SELFMAG];

	return !dso->build_id.size && !elf_of(dso)->member_size &&
	       pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) != 0;
}

static MUST_USE struct error *examine(struct file_search *search, const char *path)
{
	const struct dso *dso = search->dso;
	AUTO(elf_file) *file = NULL;
	AUTO_CLOSE int fd = -1;

	TRY(regular_file_open(path, &fd));
	if (fstat(fd, &search->status) != 0)
		return error_system(errno, "%s", path);
	/* Under --symfs all files are copies, and the user vouches for them. */
	if (!dso->build_id.size && !dso->owner->options.symfs)
		TRY(check_inode(search, fd, path));
	if (search->wanted != ELF_FILE && is_other_file(dso, fd))
		return other_file_take(search->dso, fd, path, &search->status);
	if (search->wanted == OTHER_FILE)
		return NULL;
	TRY(load(search, fd, path, &file));
	if (dso->build_id.size && !build_id_equal(&elf_file_facts(file)->build_id, &dso->build_id))
		return another_file(path, "its build-id differs");
	if (dso->build_id.size && may_be_listed_in_error(search, fd))
		TRY(check_listed(search, file, path));
	search->found = TAKE(file);
	return NULL;
}

bool file_search_offer(void *context, const char *path)
{
	struct file_search *search = context;
	AUTO(error) *objection = examine(search, path);

	if (objection && objection->kind == ERROR_NO_MEMORY)
		search->dso->lacked_memory = true;
	if (!search->objection)
		search->objection = TAKE(objection);
	return search->found || (search->wanted != ELF_FILE && elf_of(search->dso)->is_other_file);
}
