/* The set of DSOs, and how records find theirs. */
#include <errno.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "object/cache/layout.h"
#include "resolve/dso/internal.h"

enum { KEY_WORDS = 7 };

/* Each fork of a process with generated code goes over its mappings. Together they are bounded. */
enum { MOST_FORK_WORK = 1 << 26, WORK_OF_REMAPPING = 64, MOST_GENERATIONS = 32 };

static MUST_USE struct error *check_symfs(const char *symfs)
{
	struct stat status;

	if (!symfs)
		return NULL;
	if (stat(symfs, &status) != 0)
		return error_system(errno, "--symfs: %s", symfs);
	return S_ISDIR(status.st_mode) ? NULL : error_system(ENOTDIR, "--symfs: %s", symfs);
}

struct error *dsos_new(const struct symbol_sources *sources, const struct recording_origin *origin,
		       struct dsos **out)
{
	AUTO(dsos) *dsos = calloc(1, sizeof(*dsos));
	struct utsname machine = { 0 };

	TRY_ALLOC(dsos);
	dsos->sources = *sources;
	dsos->origin = *origin;
	dsos->system = system_here(NULL);
	if (sources->symfs && !*sources->symfs)
		dsos->sources.symfs = NULL;
	TRY(check_symfs(dsos->sources.symfs));
	uname(&machine);
	dsos->same_host = !origin->hostname || text_equal(origin->hostname, machine.nodename);

	/* As in perf, --symfs brings its own cache. */
	const char *symfs = dsos->sources.symfs;
	dsos->cache_root = symfs && !sources->buildid_dir ? text_format("%s/.debug", symfs)
							  : build_cache_root(sources->buildid_dir);
	TRY_ALLOC(dsos->cache_root);
	if (origin->live)
		live_begin(dsos);
	else
		dsos->debuginfod = debuginfod_new(sources->progress);
	TRY(kernel_names_open(dsos));
	*out = TAKE(dsos);
	return NULL;
}

void dsos_free(struct dsos *dsos)
{
	if (!dsos)
		return;
	kernel_names_release(&dsos->kernel);
	vec_for_each(dso, &dsos->all)
		dso_free(*dso);
	vec_release(&dsos->all);
	live_release(dsos);
	debuginfod_free(dsos->debuginfod);
	textset_release(&dsos->paths);
	vec_release(&dsos->path_build_ids);
	keyset_release(&dsos->keys);
	vec_release(&dsos->lineages);
	notes_release(&dsos->notes);
	arena_release(&dsos->arena);
	free(dsos->cache_root);
	free(dsos);
}

size_t dsos_count(const struct dsos *dsos)
{
	return dsos->all.count;
}

struct dso *dsos_at(const struct dsos *dsos, size_t number)
{
	return dsos->all.items[number];
}

static uint32_t path_number(struct dsos *dsos, const char *path)
{
	if (!vec_reserve(&dsos->path_build_ids, 1))
		return KEY_NONE;

	uint32_t number = textset_add(&dsos->paths, path, strlen(path));
	if (number == dsos->path_build_ids.count)
		dsos->path_build_ids.items[dsos->path_build_ids.count++] = (struct build_id){ 0 };
	return number;
}

struct error *dsos_note_build_id(struct dsos *dsos, const struct build_id_record *entry)
{
	bool in_kernel = entry->mode == MODE_KERNEL;

	if (build_id_equal(&entry->build_id, &(struct build_id){ 0 }) ||
	    entry->mode == MODE_GUEST_USER)
		return NULL;
	/* The kernel is listed under the path of its vmlinux, if perf found one. */
	if (in_kernel && (text_starts(entry->path, "[kernel.") ||
			  strstr(text_basename(entry->path), "vmlinu"))) {
		dsos->kernel.build_id = entry->build_id;
		return NULL;
	}

	uint32_t number = path_number(dsos, entry->path);
	TRY_ALLOC(number != KEY_NONE);
	dsos->path_build_ids.items[number] = entry->build_id;
	return NULL;
}

/* Makes the key's path last. The lineage moves when the next one is added. */
struct error *dsos_lineage(struct dsos *dsos, struct dso_key *key, struct lineage **out)
{
	uint32_t path = path_number(dsos, key->path);
	uint64_t words[KEY_WORDS] = { (uint64_t)path << 32 | key->kind, key->words[0],
				      key->words[1], key->words[2] };

	TRY_ALLOC(path != KEY_NONE && vec_reserve(&dsos->lineages, 1));
	key->path = textset_text(&dsos->paths, path);
	memcpy(&words[4], key->build_id.bytes, BUILD_ID_MAX);

	uint32_t number = keyset_add(&dsos->keys, words, KEY_WORDS);
	TRY_ALLOC(number != KEY_NONE);
	if (number == dsos->lineages.count)
		dsos->lineages.items[dsos->lineages.count++] = (struct lineage){ 0 };
	*out = &dsos->lineages.items[number];
	return NULL;
}

static struct build_id recorded_build_id(const struct dso *dso)
{
	const struct dsos *dsos = dso->owner;
	const char *path = dso->key.kind == DSO_COMPAT_VDSO ? "[vdso32]" : dso->path;

	if (dso->key.build_id.size)
		return dso->key.build_id;
	if (dso->stored)
		return dso->stored->build_id;
	if (dso->key.kind == DSO_KERNEL)
		return dsos->kernel.build_id;

	uint32_t number = textset_find(&dsos->paths, path, strlen(path));
	return number == KEY_NONE ? (struct build_id){ 0 } : dsos->path_build_ids.items[number];
}

static MUST_USE struct error *add_dso(struct dsos *dsos, const struct dso_key *key,
				      const struct stored_dso *stored, uint64_t time,
				      struct dso **out)
{
	TRY_ALLOC(dsos->all.count < UINT32_MAX && vec_reserve(&dsos->all, 1));

	struct dso *dso = calloc(1, sizeof(*dso));
	TRY_ALLOC(dso);
	dso->owner = dsos;
	dso->number = (uint32_t)dsos->all.count;
	dsos->all.items[dsos->all.count++] = dso;
	dso->key = *key;
	/* The table of paths is made afresh when DSOs are forgotten. */
	if (dsos->origin.watched)
		dso->key.path = arena_text(&dso->arena, key->path);
	dso->stored = stored;
	dso->since = time;
	TRY_ALLOC(dso->key.path && dso_set_labels(dso));
	dso->build_id = recorded_build_id(dso);
	if (key->kind == DSO_KERNEL)
		dsos->kernel.build_id = dso->build_id;
	dso->kernel_build_id = dsos->kernel.build_id;
	dsos->has_jits |= key->kind == DSO_JIT;
	if (key->kind == DSO_JIT)
		TRY(jit_names_begin(dso, time));
	*out = dso;
	return NULL;
}

/* Whether the key now stands for other code than when `dso` was made. */
static bool is_outdated(struct dso *dso, const struct mmap_record *record)
{
	struct jit_names *jit = dso->jit;
	bool live = dso->owner->origin.live;

	if (jit && is_jitdump(record))
		return jit->dump.path ? jit->dump_inode != record->inode
				      : jit_names_are_closed(jit);
	/* Its process has ended, and another has the pid. */
	if (jit)
		return live && jit_names_are_closed(jit) &&
		       (jit->ended_at || !dso->owner->origin.watched) &&
		       system_has(&dso->owner->system, "/proc/%d", record->pid);
	return live && !dso->key.build_id.size && live_file_changed(dso);
}

static const struct stored_dso *stored_by(const struct lineage *lineage, uint64_t time)
{
	const struct stored_dso *stored =
		lineage->newest ? lineage->newest->stored : lineage->first_stored;

	while (stored && stored->later && stored->later->since <= time)
		stored = stored->later;
	return stored;
}

static MUST_USE struct error *find_dso(struct dsos *dsos, struct dso_key key,
				       const struct mmap_record *record, uint64_t time,
				       struct dso **out)
{
	struct lineage *lineage;

	TRY(dsos_lineage(dsos, &key, &lineage));

	struct dso *dso = lineage->newest;
	const struct stored_dso *stored = stored_by(lineage, time);
	if (!dso || (stored ? stored != dso->stored : record && is_outdated(dso, record)))
		TRY(add_dso(dsos, &key, stored, time, &lineage->newest));
	*out = lineage->newest;
	return NULL;
}

/* A process has one DSO for the code in its own mappings, and one for that in inherited ones. */
static MUST_USE struct error *note_jitdump(struct dsos *dsos, const struct mmap_record *record,
					   uint64_t time)
{
	struct dso_key key = jit_key(record->pid, true);
	struct lineage *inherited;
	struct dso *own;

	TRY(dsos_lineage(dsos, &key, &inherited));
	if (inherited->newest)
		TRY(jit_names_note_dump(inherited->newest, record, time));
	TRY(find_dso(dsos, jit_key(record->pid, false), record, time, &own));
	return jit_names_note_dump(own, record, time);
}

static size_t generations_of(const struct dso *dso)
{
	size_t count = 0;

	for (; dso; dso = dso->jit->parent)
		count++;
	return count;
}

struct error *dsos_fork(struct dsos *dsos, int32_t child, const struct addr_space *space,
			uint64_t time, struct dso **out)
{
	struct dso_key key = jit_key(child, true);
	struct dso *source = NULL;
	struct lineage *lineage;

	*out = NULL;
	if (!dsos->has_jits || dsos->fork_work > MOST_FORK_WORK)
		return NULL;
	for (const struct mapping *at = addr_space_next(space, 0); at;
	     at = addr_space_next(space, at->end)) {
		dsos->fork_work += at->generated ? WORK_OF_REMAPPING : 1;
		/* The parent's inherited memory leads to the grandparent's names too. */
		if (at->generated && (!source || at->dso->key.inherited))
			source = at->dso;
	}
	if (dsos->fork_work > MOST_FORK_WORK)
		notes_add(&dsos->notes,
			  "code that a forked child generated may bear its parent's names\n"
			  "There were too many forks to follow. Record for a shorter time.");
	if (!source || generations_of(source) > MOST_GENERATIONS)
		return NULL;
	TRY(dsos_lineage(dsos, &key, &lineage));
	TRY(add_dso(dsos, &key, stored_by(lineage, time), time, &lineage->newest));
	lineage->newest->jit->parent = source;
	*out = lineage->newest;
	return NULL;
}

static MUST_USE struct error *note_mapping(struct dso *dso, const struct mmap_record *record,
					   uint64_t time)
{
	struct mapped_by *first = &dso->first_mapping;
	struct mapped_by mapping = { .pid = record->pid,
				     .tid = record->tid,
				     .start = record->start,
				     .end = record->start + record->length,
				     .path = first->path };

	if (!first->path) {
		size_t length = strlen(dso->path);

		length -= text_ends(dso->path, " (deleted)") ? strlen(" (deleted)") : 0;
		TRY_ALLOC(mapping.path = arena_copy(&dso->arena, dso->path, length));
		*first = mapping;
	}
	if (record->executable && !dso->code_length && !once_done(&dso->file_sought)) {
		dso->code_offset = record->file_offset;
		dso->code_length = record->length;
	}
	if (dso->owner->origin.live && record->executable && !dso->file)
		live_hold_file(dso, &mapping, time);
	return NULL;
}

struct error *dsos_map(struct dsos *dsos, const struct mmap_record *record, uint64_t time,
		       struct mapping *out)
{
	struct dso_key key = dso_key_of(dsos, record);
	struct dso *dso;

	*out = (struct mapping){ .start = record->start };
	if (__builtin_add_overflow(record->start, record->length, &out->end))
		out->end = UINT64_MAX;
	if (is_jitdump(record))
		return note_jitdump(dsos, record, time);
	/* A kernel that hides its addresses is recorded with an empty map. */
	if (!record->length && (key.kind == DSO_KERNEL || key.kind == DSO_GUEST_KERNEL))
		out->end = UINT64_MAX;
	if (out->start == out->end)
		return NULL;
	TRY(find_dso(dsos, key, record, time, &dso));
	if (dso_is_elf(dso)) {
		TRY(note_mapping(dso, record, time));
		out->bias = record->start - (key.kind == DSO_FILE ? record->file_offset : 0);
	}
	out->dso = dso;
	out->generated = key.kind == DSO_JIT;
	return NULL;
}

struct error *dsos_map_ksymbol(struct dsos *dsos, const struct ksymbol_record *record,
			       struct mapping *out)
{
	struct dso_key key = { .kind = DSO_KSYMBOL, .path = record->name, .size = record->length };

	*out = (struct mapping){ .start = record->address,
				 .end = record->address + MIN(record->length, ~record->address),
				 .bias = record->address };
	return record->removed ? NULL : find_dso(dsos, key, NULL, 0, &out->dso);
}
