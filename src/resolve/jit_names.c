/*
 * Names for generated code, from the process's jitdump or else its perf map. A map's code has its
 * address for an offset. A dump's pieces, which may share addresses, lie end to end from DUMPED on.
 */
#include <fcntl.h>
#include <time.h>

#include "base/sort.h"
#include "base/text.h"
#include "object/regular_file.h"
#include "resolve/object_state.h"

#define DUMPED BIT(58)

/* Keeps a descriptor for later if there are enough; else the file is sought again at the end. */
static int hold(struct objects *objects, int fd)
{
	if (fd >= 0 && !objects->descriptor_budget) {
		close(fd);
		return -1;
	}
	objects->descriptor_budget -= fd >= 0;
	return fd < 0 ? -1 : fd;
}

size_t jit_names_close(struct jit_names *jit)
{
	int *const held[] = { &jit->folder_fd, &jit->map_fd, &jit->dump_fd };
	size_t closed = 0;

	for (size_t i = 0; i < COUNT_OF(held); i++)
		closed += *held[i] >= 0 && close(take_descriptor(held[i])) == 0;
	return closed;
}

struct error *jit_names_begin(struct object *object, uint64_t time)
{
	struct objects *objects = object->owner;
	struct jit_names *jit = object->jit = arena_new(&object->arena, struct jit_names);
	int32_t pid = (int32_t)object->key.pid;

	TRY_ALLOC(jit);
	jit->folder_fd = jit->map_fd = jit->dump_fd = -1;
	if (!objects->origin.live)
		return NULL;

	int folder = process_foreign_folder(&objects->system, pid, "/tmp");
	jit->is_new = time;
	jit->own_pid = process_own_pid(&objects->system, pid);
	jit->own_tmp = folder >= 0;
	jit->folder_fd = hold(objects, folder);
	TRY_ALLOC(vec_push(&objects->watched_jits, object));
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

static struct error *open_dump(const struct object *object, int *fd)
{
	const struct objects *objects = object->owner;
	const struct mapped_by *mapping = &object->jit->dump;
	const char *symfs = objects->sources.symfs;
	struct dump_search search = { symfs ? 0 : object->jit->dump_inode, -1, NULL };
	AUTO_FREE char *path = text_format("%s%s", symfs ?: "", mapping->path);

	TRY_ALLOC(path);
	if (objects->origin.live)
		process_offer_paths(&objects->system, mapping, offer_dump, &search);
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

struct error *jit_names_note_dump(struct object *object, const struct mmap_record *record,
				  uint64_t time)
{
	struct jit_names *jit = object->jit;
	int fd = -1;

	if (jit->dump.path)
		return NULL;
	jit->dump = (struct mapped_by){ record->pid, record->tid, record->start,
					record->start + record->length,
					arena_text(&object->arena, record->path) };
	TRY_ALLOC(jit->dump.path);
	jit->dump_time = time;
	jit->dump_inode = record->inode;
	if (object->owner->origin.live) {
		error_free(open_dump(object, &fd));
		jit->dump_fd = hold(object->owner, fd);
	}
	return NULL;
}

/* /tmp is open to all, so links and special files are not followed. */
static int open_map_in(int folder, const char *prefix, int32_t pid)
{
	AUTO_FREE char *path = text_format("%sperf-%d.map", prefix, pid);
	struct stat status;

	if (!path || fstatat(folder, path, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
	    !S_ISREG(status.st_mode))
		return -1;
	return openat(folder, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

static int open_map(const struct object *object)
{
	const struct objects *objects = object->owner;
	const struct jit_names *jit = object->jit;
	int32_t pid = (int32_t)object->key.pid, own_pid = jit->own_pid;

	if (jit->map_fd >= 0)
		return fcntl(jit->map_fd, F_DUPFD_CLOEXEC, 0);
	if (jit->folder_fd >= 0)
		return open_map_in(jit->folder_fd, "", own_pid);
	if (objects->sources.symfs) {
		AUTO_FREE char *prefix = text_format("%s/tmp/", objects->sources.symfs);

		return prefix ? open_map_in(AT_FDCWD, prefix, pid) : -1;
	}

	/* A process that still runs may have a /tmp and a pid of its own. */
	int64_t started_at = objects->same_host ? process_started_at(&objects->system, pid) : 0;
	if (started_at && (objects->origin.live || started_at <= objects->origin.made_at)) {
		AUTO_CLOSE int folder = process_foreign_folder(&objects->system, pid, "/tmp");

		own_pid = process_own_pid(&objects->system, pid);
		if (folder >= 0)
			return open_map_in(folder, "", own_pid);
	}
	return jit->own_tmp ? -1 : open_map_in(AT_FDCWD, "/tmp/", own_pid ?: pid);
}

/* False once there is nothing more to wait for. */
static bool watch(struct object *object)
{
	struct objects *objects = object->owner;
	struct jit_names *jit = object->jit;

	if (!jit->ended_at && !system_has(&objects->system, "/proc/%d", (int32_t)object->key.pid)) {
		jit->ended_at = time(NULL);
		if (!jit->own_tmp)
			jit->map_fd = hold(objects, open_map(object));
	}
	/* The map appears some time after the code's memory, and may go with its container. */
	if (jit->folder_fd >= 0 &&
	    (jit->map_fd = open_map_in(jit->folder_fd, "", jit->own_pid)) >= 0)
		close(take_descriptor(&jit->folder_fd));
	/* The process's last records may still be on their way. */
	if (!jit->ended_at || time(NULL) <= jit->ended_at + 1)
		return true;
	/* Read now, before another process gets the pid and overwrites the files. */
	jit_names_of(object);
	objects->descriptor_budget += jit_names_close(jit);
	return false;
}

void objects_poll(struct objects *objects)
{
	size_t kept = 0;

	vec_for_each(object, &objects->watched_jits)
		if (watch(*object))
			objects->watched_jits.items[kept++] = *object;
	objects->watched_jits.count = kept;
}

/* Maps stay in /tmp long after their processes, and pids come round again. */
static bool is_of_another_process(const struct object *object, int fd)
{
	const struct objects *objects = object->owner;
	struct statx status;

	if (objects->sources.symfs ||
	    statx(fd, "", AT_EMPTY_PATH, STATX_MTIME | STATX_BTIME, &status) != 0)
		return false;
	if (objects->origin.live)
		return object->jit->is_new && status.stx_mtime.tv_sec < objects->began_at - 1;
	/* A map that is written later for a process that ran then, as Java's is, is still its own.
	 */
	int64_t started_at = process_started_at(&objects->system, (int32_t)object->key.pid);
	return objects->same_host && objects->origin.made_at &&
	       started_at > objects->origin.made_at && status.stx_mtime.tv_sec >= started_at;
}

static struct error *read_map(struct object *object)
{
	struct jit_code *code = &object->jit->listed;
	AUTO_CLOSE int fd = open_map(object);

	if (fd < 0)
		return NULL;
	if (is_of_another_process(object, fd))
		return error_new(ERROR_NOT_FOUND,
				 "%s was written by another process with the same pid",
				 object->path);
	TRY(perf_map_read(code, fd, object->path));
	if (code->bad_entries)
		return error_new(ERROR_DAMAGED,
				 "%s has %ju lines that are not of the form START SIZE NAME",
				 object->path, (uintmax_t)code->bad_entries);
	return NULL;
}

static struct error *read_dump(const struct object *object, struct jit_code *code)
{
	struct jit_names *jit = object->jit;
	struct jitdump_clock clock = { object->owner->origin.monotonic_clock, jit->dump_time };
	AUTO_CLOSE int fd = -1;
	struct bytes dump;

	if (!jit->dump.path)
		return NULL;
	if (jit->dump_fd < 0)
		TRY(open_dump(object, &fd));
	TRY(regular_file_map(MAX(fd, jit->dump_fd), jit->dump.path, &dump));

	struct error *error = jitdump_read(code, dump, jit->dump.path, clock);
	regular_file_unmap(dump);
	return error;
}

/* A dump that is still there may have grown since its pieces were stored. */
static void prefer_whole_dump(const struct object *object)
{
	struct jit_code whole = { 0 };
	AUTO(error) *error = read_dump(object, &whole);

	if (error || whole.pieces.count < object->jit->dumped.pieces.count) {
		jit_code_release(&whole);
		return;
	}
	jit_code_release(&object->jit->dumped);
	object->jit->dumped = whole;
}

static struct error *index_code(struct jit_names *jit)
{
	uint64_t offset = DUMPED;

	if (!vec_reserve(&jit->dumped_offsets, jit->dumped.pieces.count))
		jit_code_release(&jit->dumped);

	struct error *error = jit_code_finish(&jit->dumped);
	vec_for_each(piece, &jit->dumped.pieces) {
		jit->dumped_offsets.items[jit->dumped_offsets.count++] = offset;
		offset += piece->size;
	}
	if (error)
		jit_code_release(&jit->listed);
	return error ?: jit_code_finish(&jit->listed);
}

static uint64_t size_of_files(const struct object *object)
{
	AUTO_CLOSE int map = open_map(object);
	AUTO_CLOSE int dump = -1;
	struct stat status;

	if (object->jit->dump.path && object->jit->dump_fd < 0)
		error_free(open_dump(object, &dump));
	return (fstat(map, &status) ? 0 : (uint64_t)status.st_size) +
	       (fstat(MAX(dump, object->jit->dump_fd), &status) ? 0 : (uint64_t)status.st_size);
}

void objects_reread_jits(struct objects *objects)
{
	vec_for_each(each, &objects->watched_jits) {
		struct object *object = *each;
		struct jit_names *jit = object->jit;

		if (!once_done(&jit->loaded) || size_of_files(object) == jit->loaded_bytes)
			continue;
		jit_code_release(&jit->listed);
		jit_code_release(&jit->dumped);
		jit->dumped_offsets.count = 0;
		jit->loaded.state = ONCE_IDLE;
		/* The last line may have been half written. */
		object->damaged = false;
		free(atomic_exchange(&object->trouble, NULL));
	}
}

struct jit_names *jit_names_of(struct object *object)
{
	struct jit_names *jit = object->jit;

	if (once_begin(&jit->loaded)) {
		if (object->owner->origin.watched)
			jit->loaded_bytes = size_of_files(object);
		if (object->stored)
			object_fails(object, stored_jit_read(object));
		/* Java writes its map when asked, which may be after the recording. */
		if (!jit->listed.pieces.count && !jit->dumped.pieces.count &&
		    !(object->stored && (object->stored->flags & STORED_HAD_FILE))) {
			object_fails(object, read_dump(object, &jit->dumped));
			object_fails(object, read_map(object));
		} else if (object->stored && (object->stored->flags & STORED_DUMP_UNFINISHED)) {
			prefer_whole_dump(object);
		}
		object_fails(object, index_code(jit));
		once_end(&jit->loaded);
	}
	return jit;
}

void jit_names_release(struct jit_names *jit)
{
	jit_names_close(jit);
	jit_code_release(&jit->listed);
	jit_code_release(&jit->dumped);
	vec_release(&jit->dumped_offsets);
}

struct object *object_generator(struct object *object, uint64_t address, uint64_t *time)
{
	while (object->jit && object->jit->parent) {
		const struct jit_names *jit = jit_names_of(object);

		if (jit_code_find(&jit->dumped, address, *time) ||
		    jit_code_find(&jit->listed, address, UINT64_MAX))
			break;
		*time = MIN(*time, object->since);
		object = jit->parent;
	}
	return object;
}

uint64_t object_generated_offset(struct object *object, uint64_t address, uint64_t time)
{
	if (!object->jit)
		return address;

	const struct jit_names *jit = jit_names_of(object);
	const struct jit_piece *piece = jit_code_find(&jit->dumped, address, time);
	/* Where two clocks were only matched up, code may seem to run just before it was made. */
	if (!piece && !object->owner->origin.monotonic_clock)
		piece = jit_code_find_first(&jit->dumped, address);
	if (!piece)
		return address;
	if (!object->owner->origin.monotonic_clock && !jit->dump_time && !jit->unclocked &&
	    !text_equal(jit_code_find_first(&jit->dumped, address)->name,
			jit_code_find(&jit->dumped, address, UINT64_MAX)->name))
		object->jit->unclocked = true;
	return jit->dumped_offsets.items[piece - jit->dumped.pieces.items] +
	       (address - piece->address);
}

/* Also gives the offset at which the piece starts. */
static const struct jit_piece *piece_at(struct object *object, uint64_t offset, uint64_t *start)
{
	const struct jit_names *jit = jit_names_of(object);
	size_t before = count_up_to(jit->dumped_offsets.items, jit->dumped_offsets.count,
				    sizeof(uint64_t), offset);
	const struct jit_piece *piece = before ? &jit->dumped.pieces.items[before - 1]
					       : jit_code_find(&jit->listed, offset, UINT64_MAX);

	if (!piece)
		return NULL;
	*start = before ? jit->dumped_offsets.items[before - 1] : piece->address;
	return offset - *start < piece->size ? piece : NULL;
}

bool jit_symbol(struct object *object, uint64_t offset, struct symbol *out)
{
	uint64_t start;
	const struct jit_piece *piece = piece_at(object, offset, &start);

	if (!piece)
		return false;
	*out = (struct symbol){ piece->name, start, piece->size };

	const struct jit_piece *first =
		offset < DUMPED ? jit_code_find_first(&object->jit->listed, offset) : NULL;
	if (first && first != piece && !text_equal(first->name, piece->name))
		object->jit->ambiguous = true;
	return true;
}

size_t jit_source(struct object *object, uint64_t offset, struct source_frame *out)
{
	uint64_t start;
	const struct jit_piece *piece = piece_at(object, offset, &start);
	const struct jit_line *line = piece ? jit_piece_line(piece, offset - start) : NULL;

	if (line)
		*out = (struct source_frame){ piece->name, line->file, line->line };
	return line ? 1 : 0;
}

uint64_t jit_address(struct object *object, uint64_t offset)
{
	uint64_t start;
	const struct jit_piece *piece = offset >= DUMPED ? piece_at(object, offset, &start) : NULL;

	return piece ? piece->address + (offset - start) : offset;
}
