/*
 * The operations of generated code. Its symbols come from the process's jitdump, or else its perf
 * map. A map's code has its address for an offset. A dump's pieces, which may share addresses, lie
 * end to end from DUMPED on.
 */
#include <ctype.h>

#include "base/sort.h"
#include "base/text.h"
#include "resolve/jit/internal.h"
#include "resolve/stored/entry.h"

#define DUMPED BIT(58)

const char jit_advice[] =
	"Code that a runtime generates has names only if the runtime lists them. Start it with:\n"
	"  node    --perf-prof, or --perf-basic-prof\n"
	"  Java    -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit (17 and later)\n"
	"  Python  -X perf (3.12 and later)\n"
	"  .NET    DOTNET_PerfMapEnabled=1 in its environment";

/* Memory without a file. The memfds are those in which .NET and Android keep generated code. */
static const char *const anonymous_paths[] = {
	"//anon",
	"/dev/zero",
	"/anon_hugepage",
	"/SYSV",
	"[heap]",
	"[stack",
	"[anon:",
	"[anon_shmem:",
	"/memfd:doublemapper",
	"/memfd:jit-cache",
};

bool mmap_is_anonymous(const struct mmap_record *record)
{
	const char *path = record->path;

	/* Every mapping comes here, and its second character rules out nearly every row. */
	for (size_t i = 0; *path && i < COUNT_OF(anonymous_paths); i++)
		if (path[1] == anonymous_paths[i][1] && text_starts(path, anonymous_paths[i]))
			return true;
	return !*path;
}

bool mmap_is_jitdump(const struct mmap_record *record)
{
	const char *name = text_basename(record->path);

	return record->mode == MODE_USER && text_starts(name, "jit-") &&
	       isdigit((unsigned char)name[4]) && text_ends(name, ".dump");
}

static bool recognize(const struct mmap_record *record, enum arch arch __attribute__((unused)),
		      struct dso_key *key, struct mapping *mapping)
{
	mapping->generated = record->executable && mmap_is_anonymous(record);
	if (mapping->generated)
		*key = jit_key(record->pid, false);
	return mapping->generated;
}

static MUST_USE struct error *init(struct dso *dso)
{
	struct jit_dso *jit = jit_of(dso);

	jit->folder_fd = jit->map_fd = jit->dump_fd = -1;
	dso->path = arena_format(&dso->arena, "/tmp/perf-%d.map", (int32_t)dso->key.pid);
	dso->short_name = arena_format(&dso->arena, "[JIT] tid %d", (int32_t)dso->key.pid);
	TRY_ALLOC(dso->path && dso->short_name);
	if (!dso->stored)
		dso->build_id = dsos_listed_build_id(dso->owner, dso->path);
	dso->owner->has_jits = true;
	return dso->owner->origin.live ? jit_watch(dso) : NULL;
}

static bool is_outdated(struct dso *dso, const struct mmap_record *record)
{
	const struct dsos *dsos = dso->owner;
	const struct jit_dso *jit = jit_of(dso);
	/* Once its files are being read, no later one can be added. */
	bool closed = jit->has_reader || once_done(&jit->loaded);

	if (mmap_is_jitdump(record))
		return jit->dump.path ? jit->dump_inode != record->inode : closed;
	/* Its process has ended, and another has the pid. */
	return dsos->origin.live && closed && (jit->ended_at || !dsos->origin.watched) &&
	       system_has(&dsos->system, "/proc/%d", record->pid);
}

/* A dump that is still there may have grown since its pieces were stored. */
static void prefer_whole_dump(const struct dso *dso)
{
	struct jit_code whole = { 0 };
	AUTO(error) *error = jit_read_dump(dso, &whole);

	if (error || whole.pieces.count < jit_of(dso)->dumped.pieces.count) {
		jit_code_release(&whole);
		return;
	}
	jit_code_release(&jit_of(dso)->dumped);
	jit_of(dso)->dumped = whole;
}

static MUST_USE struct error *index_code(struct jit_dso *jit)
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

void jit_forget_if_grown(struct dso *dso)
{
	struct jit_dso *jit = jit_of(dso);

	if (jit->has_reader || !once_done(&jit->loaded) ||
	    jit_size_of_files(dso) == jit->loaded_bytes)
		return;
	jit_code_release(&jit->listed);
	jit_code_release(&jit->dumped);
	jit->dumped_offsets.count = 0;
	jit->loaded.state = ONCE_IDLE;
	/* The last line may have been half written. */
	dso->damaged = false;
	free(atomic_exchange(&dso->trouble, NULL));
}

void dsos_reread_jits(struct dsos *dsos)
{
	vec_for_each(dso, &dsos->watched_jits)
		jit_forget_if_grown(*dso);
}

static bool has_pieces(const struct jit_dso *jit)
{
	return jit->listed.pieces.count || jit->dumped.pieces.count;
}

struct jit_dso *jit_loaded(struct dso *dso)
{
	struct jit_dso *jit = jit_of(dso);

	if (once_begin(&jit->loaded)) {
		if (dso->owner->origin.live)
			jit->loaded_bytes = jit_size_of_files(dso);
		if (dso->stored)
			dso_fails(dso, stored_read_pieces(dso, &jit->listed, &jit->dumped));
		jit->dumped.cut_short = stored_has(dso, STORED_DUMP_CUT_SHORT);
		/* Java writes its map when asked, which may be after the recording. */
		if (!has_pieces(jit) && !stored_has(dso, STORED_HAD_FILE)) {
			dso_fails(dso, jit_read_dump(dso, &jit->dumped));
			dso_fails(dso, jit_read_map(dso));
		} else if (stored_has(dso, STORED_DUMP_UNFINISHED)) {
			prefer_whole_dump(dso);
		}
		jit->doubts[DOUBT_DAMAGED] =
			jit->dumped.bad_entries || stored_has(dso, STORED_DUMP_DAMAGED);
		dso_fails(dso, index_code(jit));
		once_end(&jit->loaded);
	}
	return jit;
}

/* The lists are not loaded for it, since a jitdump may yet be announced. */
struct error *jit_stores_names_in(struct dso *dso, uint64_t start, uint64_t end, bool *out)
{
	SCOPED(jit_code) code = { 0 };

	*out = false;
	if (dso->stored)
		TRY(stored_read_pieces(dso, &code, &code));
	vec_for_each(piece, &code.pieces)
		*out |= piece->address < end && piece->address + piece->size > start;
	return NULL;
}

static void release(struct dso *dso)
{
	struct jit_dso *jit = jit_of(dso);

	jit_close(dso);
	jit_code_release(&jit->listed);
	jit_code_release(&jit->dumped);
	vec_release(&jit->dumped_offsets);
}

struct dso *dso_generator(struct dso *dso, uint64_t address, uint64_t *time)
{
	while (dso->parent) {
		const struct jit_dso *jit = jit_loaded(dso);

		if (jit_code_find(&jit->dumped, address, *time) ||
		    jit_code_find(&jit->listed, address, UINT64_MAX))
			break;
		*time = MIN(*time, dso->since);
		dso = dso->parent;
	}
	return dso;
}

uint64_t dso_generated_offset(struct dso *dso, uint64_t address, uint64_t time)
{
	if (dso->ops != &jit_dso_ops)
		return address;

	const struct jit_dso *jit = jit_loaded(dso);
	const struct jit_piece *piece = jit_code_find(&jit->dumped, address, time);
	/* Where two clocks were only matched up, code may seem to run just before it was made. */
	if (!piece && !dso->owner->origin.monotonic_clock)
		piece = jit_code_find_first(&jit->dumped, address);
	if (!piece)
		return address;
	if (!dso->owner->origin.monotonic_clock && !jit->dump_time &&
	    !jit->doubts[DOUBT_UNCLOCKED] &&
	    !text_equal(jit_code_find_first(&jit->dumped, address)->name,
			jit_code_find(&jit->dumped, address, UINT64_MAX)->name))
		jit_of(dso)->doubts[DOUBT_UNCLOCKED] = true;
	return jit->dumped_offsets.items[piece - jit->dumped.pieces.items] +
	       (address - piece->address);
}

/* Also gives the offset at which the piece starts. */
static const struct jit_piece *piece_at(struct dso *dso, uint64_t offset, uint64_t *start)
{
	const struct jit_dso *jit = jit_loaded(dso);
	size_t before = count_up_to(jit->dumped_offsets.items, jit->dumped_offsets.count,
				    sizeof(uint64_t), offset);
	const struct jit_piece *piece = before ? &jit->dumped.pieces.items[before - 1]
					       : jit_code_find(&jit->listed, offset, UINT64_MAX);

	if (!piece)
		return NULL;
	*start = before ? jit->dumped_offsets.items[before - 1] : piece->address;
	return offset - *start < piece->size ? piece : NULL;
}

bool dso_lists(struct dso *dso, uint64_t offset)
{
	uint64_t start;

	return piece_at(dso, offset, &start);
}

static bool find_symbol(struct dso *dso, uint64_t offset, struct symbol *out)
{
	uint64_t start;
	const struct jit_piece *piece = piece_at(dso, offset, &start);

	if (!piece)
		return false;
	*out = (struct symbol){ .name = piece->name, .start = start, .size = piece->size };
	jit_of(dso)->gave_names = true;

	const struct jit_piece *first =
		offset < DUMPED ? jit_code_find_first(&jit_of(dso)->listed, offset) : NULL;
	if (first && first != piece && !text_equal(first->name, piece->name))
		jit_of(dso)->doubts[DOUBT_AMBIGUOUS] = true;
	return true;
}

static size_t find_source(struct dso *dso, uint64_t offset,
			  enum source_detail detail __attribute__((unused)),
			  struct source_frame *out)
{
	uint64_t start;
	const struct jit_piece *piece = piece_at(dso, offset, &start);
	const struct jit_line *line = piece ? jit_piece_line(piece, offset - start) : NULL;

	if (!line)
		return 0;
	*out = (struct source_frame){ .function = piece->name,
				      .file = line->file,
				      .line = line->line };
	jit_of(dso)->gave_names = true;
	return 1;
}

static uint64_t link_address(struct dso *dso, uint64_t offset)
{
	uint64_t start;
	const struct jit_piece *piece = offset >= DUMPED ? piece_at(dso, offset, &start) : NULL;

	return piece ? piece->address + (offset - start) : offset;
}

static uint64_t store(struct dso *dso, struct stored_writer *writer)
{
	const struct jit_dso *jit = jit_loaded(dso);

	stored_put_pieces(writer, &jit->listed);
	stored_put_pieces(writer, &jit->dumped);

	bool running = !jit->ended_at &&
		       system_has(&dso->owner->system, "/proc/%d", (int32_t)dso->key.pid);
	return (has_pieces(jit) ? STORED_HAD_FILE : 0) |
	       (running && jit->dump.path ? STORED_DUMP_UNFINISHED : 0) |
	       (running || jit->map_unreadable ? 0 : STORED_MAP_FINAL) |
	       (jit->doubts[DOUBT_DAMAGED] ? STORED_DUMP_DAMAGED : 0) |
	       (jit->dumped.cut_short ? STORED_DUMP_CUT_SHORT : 0);
}

static const char *explain(const struct dso *dso)
{
	if (stored_trouble(dso))
		return stored_trouble(dso);
	if (stored_has(dso, STORED_DUMP_UNFINISHED))
		return "The runtime was still running, and node holds back the end of its jitdump until it exits.\n"
		       "Report again after that, or start it with --perf-basic-prof too.";
	if (jit_of(dso)->doubts[DOUBT_DAMAGED])
		return "Its jitdump is damaged.";
	if (jit_of(dso)->dumped.cut_short)
		return "Its jitdump is cut short, so newer code has no name, or that of code which it replaced.\n"
		       "Let the runtime exit by itself: node holds back the end of its jitdump until then.";
	if (stored_has(dso, STORED_HAD_FILE) || has_pieces(jit_of(dso)))
		return "The runtime's list of its code leaves these addresses out.";
	return jit_advice;
}

static const char *const doubt_notes[JIT_DOUBTS] = {
	[DOUBT_AMBIGUOUS] =
		"some generated code may bear the name of the code that replaced it\n"
		"A perf map has no times, and this one gives some sampled addresses several names.\n"
		"Have the runtime write a jitdump instead (for node: --perf-prof).",
	[DOUBT_UNCLOCKED] =
		"some generated code may bear the name of other code that was at its address\n"
		"The jitdump began before the recording, so their clocks could not be matched.\n"
		"Record with -k monotonic.",
	[DOUBT_DAMAGED] =
		"a jitdump is damaged, so some generated code may bear the name of code that it replaced\n"
		"The entries that could be made out were used. Record again.",
	[DOUBT_WRITTEN_LATER] =
		"generated code is named from a map or jitdump that was written after the recording\n"
		"A later process with the same pid may have written it. If it is the right one, say so with --symfs /.",
	[DOUBT_OTHER_MACHINE] =
		"generated code is named from a map or jitdump on this machine, but was recorded on another\n"
		"A process here with the same pid may have written it. If it is the right one, say so with --symfs /.",
};

static void add_doubts(const struct dsos *dsos, struct notes *notes)
{
	bool raised[JIT_DOUBTS] = { 0 };

	vec_for_each(dso, &dsos->all)
		if ((*dso)->ops == &jit_dso_ops && jit_of(*dso)->gave_names)
			for (size_t i = 0; i < JIT_DOUBTS; i++)
				raised[i] |= jit_of(*dso)->doubts[i];
	for (size_t i = 0; i < JIT_DOUBTS; i++)
		if (raised[i])
			notes_add(notes, "%s", doubt_notes[i]);
}

const struct dso_ops jit_dso_ops = {
	.state_size = sizeof(struct jit_dso),
	.is_generated = true,
	.recognize = recognize,
	.init = init,
	.is_outdated = is_outdated,
	.explain = explain,
	.add_doubts = add_doubts,
	.release = release,
	.symbol = find_symbol,
	.source = find_source,
	.link_address = link_address,
	.why_no_code =
		"It was generated while the program ran.\n"
		"If the runtime writes a jitdump (node --perf-prof), run \"tacho inject --jit\" and annotate its output.",
	.store = store,
};
