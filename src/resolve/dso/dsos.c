/* Makes and frees the DSOs, and finds the one that a record maps. */
#include <errno.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "dwarf/numbers.h"
#include "object/cache/layout.h"
#include "resolve/dso/internal.h"
#include "resolve/elf/internal.h"
#include "resolve/jit/internal.h"
#include "resolve/kernel/internal.h"
#include "resolve/python/dso.h"

enum { KEY_WORDS = 7 };

/* A DSO, and what it points to, in one allocation. */
struct dso_block {
	struct dso dso;
	struct stored_contents unpacked;
	max_align_t state[];
};

/* Each fork of a process with generated code goes over its mappings. Together they are bounded. */
enum { MOST_FORK_WORK = 1 << 26, WORK_OF_REMAPPING = 64, MOST_GENERATIONS = 32 };

/* "FOLDER", "FOLDER,hierarchy" or "FOLDER,flat". */
static MUST_USE struct error *take_symfs(struct dsos *dsos, const char *symfs)
{
	struct stat status;

	if (!symfs || !*symfs) {
		dsos->options.symfs = NULL;
		return NULL;
	}
	if (stat(symfs, &status) != 0 &&
	    (text_ends(symfs, ",flat") || text_ends(symfs, ",hierarchy"))) {
		dsos->symfs_is_flat = text_ends(symfs, ",flat");
		dsos->symfs_folder = strndup(symfs, (size_t)(strrchr(symfs, ',') - symfs));
		TRY_ALLOC(symfs = dsos->options.symfs = dsos->symfs_folder);
	}
	if (stat(symfs, &status) != 0 || access(symfs, R_OK) != 0)
		return error_system(errno, "--symfs: cannot read %s", symfs);
	return S_ISDIR(status.st_mode) ? NULL : error_system(ENOTDIR, "--symfs: %s", symfs);
}

struct error *dsos_new(const struct symbol_options *options, const struct recording_origin *origin,
		       struct dsos **out)
{
	AUTO(dsos) *dsos = calloc(1, sizeof(*dsos));
	struct utsname machine = { 0 };

	TRY_ALLOC(dsos);
	dsos->options = *options;
	dsos->origin = *origin;
	dsos->system = system_here(NULL);
	TRY(take_symfs(dsos, options->symfs));
	uname(&machine);
	dsos->same_host = !origin->hostname || text_equal(origin->hostname, machine.nodename);

	/* As in perf, --symfs brings its own cache. */
	const char *symfs = dsos->options.symfs;
	dsos->cache_root = symfs && !options->buildid_dir ? text_format("%s/.debug", symfs)
							  : build_cache_root(options->buildid_dir);
	TRY_ALLOC(dsos->cache_root);
	if (origin->live)
		live_begin(dsos);
	else
		dsos->debuginfod = debuginfod_new(options->progress);
	TRY(kernel_lists_open(dsos));
	*out = TAKE(dsos);
	return NULL;
}

void dsos_free(struct dsos *dsos)
{
	if (!dsos)
		return;
	if (dsos->kernel)
		kernel_lists_release(dsos->kernel);
	vec_for_each(dso, &dsos->all)
		dso_free(*dso);
	vec_release(&dsos->all);
	live_release(dsos);
	debuginfod_free(dsos->debuginfod);
	textset_release(&dsos->paths);
	vec_release(&dsos->path_build_ids);
	map_release(&dsos->lineages);
	notes_release(&dsos->notes);
	arena_release(&dsos->arena);
	free(dsos->cache_root);
	free(dsos->symfs_folder);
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
	if (build_id_equal(&entry->build_id, &(struct build_id){ 0 }) ||
	    entry->mode == MODE_GUEST_USER || kernel_note_build_id(dsos, entry))
		return NULL;

	uint32_t number = path_number(dsos, entry->path);
	TRY_ALLOC(number != KEY_NONE);
	dsos->path_build_ids.items[number] = entry->build_id;
	return NULL;
}

struct error *dsos_lineage(struct dsos *dsos, struct dso_key *key, struct dso_lineage **out)
{
	uint32_t path = path_number(dsos, key->path);
	uint64_t words[KEY_WORDS] = { (uint64_t)path << 32 | key->kind, key->words[0],
				      key->words[1], key->words[2] };

	TRY_ALLOC(path != KEY_NONE);
	key->path = textset_text(&dsos->paths, path);
	memcpy(&words[4], key->build_id.bytes, BUILD_ID_MAX);
	TRY_ALLOC(*out = map_add(&dsos->lineages, words, NULL));
	return NULL;
}

static MUST_USE struct error *add_stored(struct dsos *dsos, struct dso_key *key,
					 const struct stored_dso *entry)
{
	struct stored_dso *stored = arena_copy(&dsos->arena, entry, sizeof(*entry));
	struct dso_lineage *lineage;

	TRY_ALLOC(stored);
	TRY(dsos_lineage(dsos, key, &lineage));
	if (lineage->last_stored)
		lineage->last_stored->later = stored;
	else
		lineage->first_stored = stored;
	lineage->last_stored = stored;
	kernel_note_stored(dsos, key, stored);
	return NULL;
}

struct error *dsos_note_names_section(struct dsos *dsos, struct cursor section)
{
	uint64_t version = read_uleb(&section), count = read_uleb(&section);
	bool broken = section.overrun || !version;

	if (!broken && version > NAMES_SECTION_VERSION) {
		notes_add(
			&dsos->notes,
			"the names stored in the recording were not used\n"
			"A newer tacho wrote them. Names come from the files on this machine instead.");
		return NULL;
	}
	for (; count && !broken; count--) {
		struct stored_dso entry = { 0 };
		struct dso_key key;

		broken = !stored_read_entry(&section, &key, &entry);
		if (!broken && key.kind != DSO_KINDS)
			TRY(add_stored(dsos, &key, &entry));
	}
	if (broken)
		notes_add(
			&dsos->notes,
			"the names stored in the recording are damaged\n"
			"Those that could not be read come from the files on this machine instead.");
	return NULL;
}

static MUST_USE struct error *add_dso(struct dsos *dsos, const struct dso_ops *ops,
				      const struct dso_key *key, const struct stored_dso *stored,
				      uint64_t time, struct dso **out)
{
	AUTO_FREE struct dso_block *block = calloc(1, sizeof(*block) + ops->state_size);

	TRY_ALLOC(block && dsos->all.count < UINT32_MAX && vec_reserve(&dsos->all, 1));

	struct dso *dso = &block->dso;
	*dso = (struct dso){ .ops = ops,
			     .state = block->state,
			     .owner = dsos,
			     .number = (uint32_t)dsos->all.count,
			     .key = *key,
			     .build_id = key->build_id,
			     .since = time,
			     .stored = stored,
			     .unpacked = &block->unpacked };
	/* The table of paths is made afresh when DSOs are forgotten. */
	if (dsos->origin.watched)
		TRY_ALLOC(dso->key.path = arena_text(&dso->arena, key->path));
	dsos->all.items[dsos->all.count++] = &TAKE(block)->dso;
	dso->path = dso->key.path;
	dso->short_name = text_basename(dso->path);
	if (!dso->build_id.size)
		dso->build_id = stored ? stored->build_id : dsos_listed_build_id(dsos, dso->path);
	if (ops->init)
		TRY(ops->init(dso));
	*out = dso;
	return NULL;
}

void dso_free(struct dso *dso)
{
	if (dso->dwarf)
		debug_info_free(dso->dwarf);
	if (dso->ops->release)
		dso->ops->release(dso);
	stored_contents_release(dso->unpacked);
	free(dso->trouble);
	free(dso->obstacle);
	arena_release(&dso->arena);
	free(dso);
}

static const struct stored_dso *stored_by(const struct dso_lineage *lineage, uint64_t time)
{
	const struct stored_dso *stored =
		lineage->newest ? lineage->newest->stored : lineage->first_stored;

	while (stored && stored->later && stored->later->since <= time)
		stored = stored->later;
	return stored;
}

static MUST_USE struct error *find_dso(struct dsos *dsos, const struct dso_ops *ops,
				       struct dso_key key, const struct mmap_record *record,
				       uint64_t time, struct dso **out)
{
	struct dso_lineage *lineage;

	TRY(dsos_lineage(dsos, &key, &lineage));

	struct dso *dso = lineage->newest;
	const struct stored_dso *stored = stored_by(lineage, time);
	if (!dso ||
	    (stored ? stored != dso->stored : ops->is_outdated && ops->is_outdated(dso, record)))
		TRY(add_dso(dsos, ops, &key, stored, time, &lineage->newest));
	*out = lineage->newest;
	return NULL;
}

/* A process has one DSO for the code in its own mappings, and one for that in inherited ones. */
static MUST_USE struct error *note_jitdump(struct dsos *dsos, const struct mmap_record *record,
					   uint64_t time)
{
	struct dso_key key = jit_key(record->pid, true);
	struct dso_lineage *inherited;
	struct dso *own;

	TRY(dsos_lineage(dsos, &key, &inherited));
	if (inherited->newest)
		TRY(jit_note_dump(inherited->newest, record, time));
	TRY(find_dso(dsos, &jit_dso_ops, jit_key(record->pid, false), record, time, &own));
	return jit_note_dump(own, record, time);
}

static size_t generations_of(const struct dso *dso)
{
	size_t count = 0;

	for (; dso; dso = dso->parent)
		count++;
	return count;
}

struct error *dsos_fork(struct dsos *dsos, int32_t child, const struct addr_space *space,
			uint64_t time, struct dso **out)
{
	struct dso_key key = jit_key(child, true);
	struct dso *source = NULL;
	struct dso_lineage *lineage;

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
	TRY(add_dso(dsos, &jit_dso_ops, &key, stored_by(lineage, time), time, &lineage->newest));
	lineage->newest->parent = source;
	*out = lineage->newest;
	return NULL;
}

/* A library in an archive is a file of its own, whose path is "ARCHIVE!/NAME", as on Android. */
static MUST_USE struct error *map_member(struct dsos *dsos, struct mmap_record record,
					 uint64_t time, const struct zip_member *member,
					 struct mapping *out)
{
	struct dso_key key = out->dso->key;
	AUTO_FREE char *path =
		text_format("%s!/%s", elf_of(out->dso)->first_mapping.path, member->name);

	TRY_ALLOC(key.path = path);
	record.file_offset -= member->offset;
	out->bias += member->offset;
	TRY(find_dso(dsos, &elf_dso_ops, key, &record, time, &out->dso));
	if (!elf_of(out->dso)->member_size) {
		elf_of(out->dso)->member_offset = member->offset;
		elf_of(out->dso)->member_size = member->size;
	}
	return elf_dso_ops.note_mapping(out->dso, &record, time);
}

/* The runtime's lists name what they can of the mapping, and its file the rest. */
static MUST_USE struct error *map_as_generated(struct dsos *dsos, const struct mmap_record *record,
					       uint64_t time, struct mapping *out)
{
	out->file = out->dso;
	out->generated = true;
	return find_dso(dsos, &jit_dso_ops, jit_key(record->pid, false), record, time, &out->dso);
}

struct error *dsos_map(struct dsos *dsos, const struct mmap_record *record, uint64_t time,
		       struct mapping *out)
{
	struct dso_key key;

	*out = (struct mapping){ .start = record->start,
				 .end = record->start + MIN(record->length, ~record->start) };
	if (mmap_is_jitdump(record))
		return note_jitdump(dsos, record, time);

	const struct dso_ops *ops = dso_kinds_recognize(record, dsos->origin.arch, &key, out);
	if (out->start == out->end)
		return NULL;
	TRY(find_dso(dsos, ops, key, record, time, &out->dso));
	if (ops->note_mapping)
		TRY(ops->note_mapping(out->dso, record, time));
	if (ops == &python_dso_ops)
		return python_dso_place(record, out);
	if (ops != &elf_dso_ops || !elf_of(out->dso)->is_other_file)
		return NULL;

	const struct zip_member *member =
		zip_members_find(&elf_of(out->dso)->members, record->file_offset);
	if (member)
		return map_member(dsos, *record, time, member, out);
	return record->executable ? map_as_generated(dsos, record, time, out) : NULL;
}

struct error *dsos_keep_stored_names(struct dsos *dsos, const struct mmap_record *record,
				     uint64_t time, struct mapping *moved)
{
	struct dso_key key = jit_key(record->pid, false);
	struct dso_lineage *lineage;
	struct dso *jit;
	bool stored;

	TRY(dsos_lineage(dsos, &key, &lineage));
	if (!record->executable || !stored_by(lineage, time))
		return NULL;
	TRY(find_dso(dsos, &jit_dso_ops, key, record, time, &jit));
	if (dso_fails(jit, jit_stores_names_in(jit, moved->start, moved->end, &stored)) || !stored)
		return NULL;
	return map_as_generated(dsos, record, time, moved);
}

struct error *dsos_map_ksymbol(struct dsos *dsos, const struct ksymbol_record *record,
			       struct mapping *out)
{
	struct dso_key key = { .kind = DSO_KSYMBOL, .path = record->name, .size = record->length };

	*out = (struct mapping){ .start = record->address,
				 .end = record->address + MIN(record->length, ~record->address),
				 .bias = record->address };
	return record->removed ? NULL : find_dso(dsos, &ksymbol_dso_ops, key, NULL, 0, &out->dso);
}
