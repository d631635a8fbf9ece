/* The set of objects, and how records find theirs. */
#include <errno.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "object/cache/layout.h"
#include "resolve/dso/internal.h"

enum { KEY_WORDS = 7 };

/* Each fork of a process with generated code goes over its mappings. Together they are bounded. */
enum { MOST_FORK_WORK = 1 << 26, WORK_OF_REMAPPING = 64, MOST_GENERATIONS = 32 };

static struct error *check_symfs(const char *symfs)
{
	struct stat status;

	if (!symfs)
		return NULL;
	if (stat(symfs, &status) != 0)
		return error_system(errno, "--symfs: %s", symfs);
	return S_ISDIR(status.st_mode) ? NULL : error_system(ENOTDIR, "--symfs: %s", symfs);
}

struct error *objects_new(const struct name_sources *sources, const struct recording_origin *origin,
			  struct objects **out)
{
	AUTO(objects) *objects = calloc(1, sizeof(*objects));
	struct utsname machine = { 0 };

	TRY_ALLOC(objects);
	objects->sources = *sources;
	objects->origin = *origin;
	objects->system = system_here(NULL);
	if (sources->symfs && !*sources->symfs)
		objects->sources.symfs = NULL;
	TRY(check_symfs(objects->sources.symfs));
	uname(&machine);
	objects->same_host = !origin->hostname || text_equal(origin->hostname, machine.nodename);

	/* As in perf, --symfs brings its own cache. */
	const char *symfs = objects->sources.symfs;
	objects->cache_root = symfs && !sources->buildid_dir
				      ? text_format("%s/.debug", symfs)
				      : build_cache_root(sources->buildid_dir);
	TRY_ALLOC(objects->cache_root);
	if (origin->live)
		live_begin(objects);
	else
		objects->debuginfod = debuginfod_new(sources->progress);
	TRY(kernel_names_open(objects));
	*out = TAKE(objects);
	return NULL;
}

void objects_free(struct objects *objects)
{
	if (!objects)
		return;
	kernel_names_release(&objects->kernel);
	vec_for_each(object, &objects->all)
		object_free(*object);
	vec_release(&objects->all);
	live_release(objects);
	debuginfod_free(objects->debuginfod);
	textset_release(&objects->paths);
	vec_release(&objects->path_build_ids);
	keyset_release(&objects->keys);
	vec_release(&objects->lineages);
	notes_release(&objects->notes);
	arena_release(&objects->arena);
	free(objects->cache_root);
	free(objects);
}

size_t objects_count(const struct objects *objects)
{
	return objects->all.count;
}

struct object *objects_at(const struct objects *objects, size_t number)
{
	return objects->all.items[number];
}

static uint32_t path_number(struct objects *objects, const char *path)
{
	if (!vec_reserve(&objects->path_build_ids, 1))
		return KEY_NONE;

	uint32_t number = textset_add(&objects->paths, path, strlen(path));
	if (number == objects->path_build_ids.count)
		objects->path_build_ids.items[objects->path_build_ids.count++] =
			(struct build_id){ 0 };
	return number;
}

struct error *objects_note_build_id(struct objects *objects, const struct build_id_record *entry)
{
	bool in_kernel = entry->mode == MODE_KERNEL;

	if (build_id_equal(&entry->build_id, &(struct build_id){ 0 }) ||
	    entry->mode == MODE_GUEST_USER)
		return NULL;
	/* The kernel is listed under the path of its vmlinux, if perf found one. */
	if (in_kernel && (text_starts(entry->path, "[kernel.") ||
			  strstr(text_basename(entry->path), "vmlinu"))) {
		objects->kernel.build_id = entry->build_id;
		return NULL;
	}

	uint32_t number = path_number(objects, entry->path);
	TRY_ALLOC(number != KEY_NONE);
	objects->path_build_ids.items[number] = entry->build_id;
	return NULL;
}

/* Makes the key's path last. The lineage moves when the next one is added. */
struct error *objects_lineage(struct objects *objects, struct object_key *key, struct lineage **out)
{
	uint32_t path = path_number(objects, key->path);
	uint64_t words[KEY_WORDS] = { (uint64_t)path << 32 | key->kind, key->words[0],
				      key->words[1], key->words[2] };

	TRY_ALLOC(path != KEY_NONE && vec_reserve(&objects->lineages, 1));
	key->path = textset_text(&objects->paths, path);
	memcpy(&words[4], key->build_id.bytes, BUILD_ID_MAX);

	uint32_t number = keyset_add(&objects->keys, words, KEY_WORDS);
	TRY_ALLOC(number != KEY_NONE);
	if (number == objects->lineages.count)
		objects->lineages.items[objects->lineages.count++] = (struct lineage){ 0 };
	*out = &objects->lineages.items[number];
	return NULL;
}

static struct build_id recorded_build_id(const struct object *object)
{
	const struct objects *objects = object->owner;
	const char *path = object->key.kind == OBJECT_COMPAT_VDSO ? "[vdso32]" : object->path;

	if (object->key.build_id.size)
		return object->key.build_id;
	if (object->stored)
		return object->stored->build_id;
	if (object->key.kind == OBJECT_KERNEL)
		return objects->kernel.build_id;

	uint32_t number = textset_find(&objects->paths, path, strlen(path));
	return number == KEY_NONE ? (struct build_id){ 0 } : objects->path_build_ids.items[number];
}

static struct error *add_object(struct objects *objects, const struct object_key *key,
				const struct stored_object *stored, uint64_t time,
				struct object **out)
{
	TRY_ALLOC(objects->all.count < UINT32_MAX && vec_reserve(&objects->all, 1));

	struct object *object = calloc(1, sizeof(*object));
	TRY_ALLOC(object);
	object->owner = objects;
	object->number = (uint32_t)objects->all.count;
	objects->all.items[objects->all.count++] = object;
	object->key = *key;
	/* The table of paths is made afresh when objects are forgotten. */
	if (objects->origin.watched)
		object->key.path = arena_text(&object->arena, key->path);
	object->stored = stored;
	object->since = time;
	TRY_ALLOC(object->key.path && object_set_labels(object));
	object->build_id = recorded_build_id(object);
	if (key->kind == OBJECT_KERNEL)
		objects->kernel.build_id = object->build_id;
	object->kernel_build_id = objects->kernel.build_id;
	objects->has_jits |= key->kind == OBJECT_JIT;
	if (key->kind == OBJECT_JIT)
		TRY(jit_names_begin(object, time));
	*out = object;
	return NULL;
}

/* Whether the key now stands for other code than when `object` was made. */
static bool is_outdated(struct object *object, const struct mmap_record *record)
{
	struct jit_names *jit = object->jit;
	bool live = object->owner->origin.live;

	if (jit && is_jitdump(record))
		return jit->dump.path ? jit->dump_inode != record->inode
				      : jit_names_are_closed(jit);
	/* Its process has ended, and another has the pid. */
	if (jit)
		return live && jit_names_are_closed(jit) &&
		       (jit->ended_at || !object->owner->origin.watched) &&
		       system_has(&object->owner->system, "/proc/%d", record->pid);
	return live && !object->key.build_id.size && live_file_changed(object);
}

static const struct stored_object *stored_by(const struct lineage *lineage, uint64_t time)
{
	const struct stored_object *stored =
		lineage->newest ? lineage->newest->stored : lineage->first_stored;

	while (stored && stored->later && stored->later->since <= time)
		stored = stored->later;
	return stored;
}

static struct error *find_object(struct objects *objects, struct object_key key,
				 const struct mmap_record *record, uint64_t time,
				 struct object **out)
{
	struct lineage *lineage;

	TRY(objects_lineage(objects, &key, &lineage));

	struct object *object = lineage->newest;
	const struct stored_object *stored = stored_by(lineage, time);
	if (!object || (stored ? stored != object->stored : record && is_outdated(object, record)))
		TRY(add_object(objects, &key, stored, time, &lineage->newest));
	*out = lineage->newest;
	return NULL;
}

/* A process has one object for the code in its own mappings, and one for that in inherited ones. */
static struct error *note_jitdump(struct objects *objects, const struct mmap_record *record,
				  uint64_t time)
{
	struct object_key key = jit_key(record->pid, true);
	struct lineage *inherited;
	struct object *own;

	TRY(objects_lineage(objects, &key, &inherited));
	if (inherited->newest)
		TRY(jit_names_note_dump(inherited->newest, record, time));
	TRY(find_object(objects, jit_key(record->pid, false), record, time, &own));
	return jit_names_note_dump(own, record, time);
}

static size_t generations_of(const struct object *object)
{
	size_t count = 0;

	for (; object; object = object->jit->parent)
		count++;
	return count;
}

struct error *objects_fork(struct objects *objects, int32_t child, const struct space *space,
			   uint64_t time, struct object **out)
{
	struct object_key key = jit_key(child, true);
	struct object *source = NULL;
	struct lineage *lineage;

	*out = NULL;
	if (!objects->has_jits || objects->fork_work > MOST_FORK_WORK)
		return NULL;
	for (const struct mapping *at = space_next(space, 0); at; at = space_next(space, at->end)) {
		objects->fork_work += at->generated ? WORK_OF_REMAPPING : 1;
		/* The parent's inherited memory leads to the grandparent's names too. */
		if (at->generated && (!source || at->object->key.inherited))
			source = at->object;
	}
	if (objects->fork_work > MOST_FORK_WORK)
		notes_add(&objects->notes,
			  "code that a forked child generated may bear its parent's names\n"
			  "There were too many forks to follow. Record for a shorter time.");
	if (!source || generations_of(source) > MOST_GENERATIONS)
		return NULL;
	TRY(objects_lineage(objects, &key, &lineage));
	TRY(add_object(objects, &key, stored_by(lineage, time), time, &lineage->newest));
	lineage->newest->jit->parent = source;
	*out = lineage->newest;
	return NULL;
}

static struct error *note_mapping(struct object *object, const struct mmap_record *record,
				  uint64_t time)
{
	struct mapped_by *first = &object->first_mapping;
	struct mapped_by mapping = { record->pid, record->tid, record->start,
				     record->start + record->length, first->path };

	if (!first->path) {
		size_t length = strlen(object->path);

		length -= text_ends(object->path, " (deleted)") ? strlen(" (deleted)") : 0;
		TRY_ALLOC(mapping.path = arena_copy(&object->arena, object->path, length));
		*first = mapping;
	}
	if (record->executable && !object->code_length && !once_done(&object->file_sought)) {
		object->code_offset = record->file_offset;
		object->code_length = record->length;
	}
	if (object->owner->origin.live && record->executable && !object->file)
		live_hold_file(object, &mapping, time);
	return NULL;
}

struct error *objects_map(struct objects *objects, const struct mmap_record *record, uint64_t time,
			  struct mapping *out)
{
	struct object_key key = object_key_of(objects, record);
	struct object *object;

	*out = (struct mapping){ .start = record->start };
	if (__builtin_add_overflow(record->start, record->length, &out->end))
		out->end = UINT64_MAX;
	if (is_jitdump(record))
		return note_jitdump(objects, record, time);
	/* A kernel that hides its addresses is recorded with an empty map. */
	if (!record->length && (key.kind == OBJECT_KERNEL || key.kind == OBJECT_GUEST_KERNEL))
		out->end = UINT64_MAX;
	if (out->start == out->end)
		return NULL;
	TRY(find_object(objects, key, record, time, &object));
	if (object_is_elf(object)) {
		TRY(note_mapping(object, record, time));
		out->bias = record->start - (key.kind == OBJECT_FILE ? record->file_offset : 0);
	}
	out->object = object;
	out->generated = key.kind == OBJECT_JIT;
	return NULL;
}

struct error *objects_map_ksymbol(struct objects *objects, const struct ksymbol_record *record,
				  struct mapping *out)
{
	struct object_key key = { OBJECT_KSYMBOL, record->name, .size = record->length };

	*out = (struct mapping){ .start = record->address,
				 .end = record->address + MIN(record->length, ~record->address),
				 .bias = record->address };
	return record->removed ? NULL : find_object(objects, key, NULL, 0, &out->object);
}
