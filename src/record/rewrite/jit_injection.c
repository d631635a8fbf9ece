#include "record/rewrite/jit_injection.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/map.h"
#include "base/new_file.h"
#include "base/sort.h"
#include "base/text.h"
#include "object/common/regular_file.h"
#include "object/jit/image.h"
#include "perfdata/describe.h"
#include "stream/stream.h"

static bool is_dump(const struct mmap_record *map)
{
	return map->executable && map->path[0] == '/' &&
	       text_starts(text_basename(map->path), "jit-") && text_ends(map->path, ".dump");
}

static MUST_USE struct error *see_map(struct jit_injection *injection,
				      const struct mmap_record *map, uint64_t time)
{
	if (!is_dump(map))
		return NULL;

	const uint64_t key[] = { (uint64_t)map->pid, hash_bytes(map->path, strlen(map->path)) };
	if (map_find(&injection->dumps, key))
		return NULL;

	struct jit_dump dump = { .path = arena_text(&injection->arena, map->path),
				 .pid = map->pid,
				 .mapped_at = time };
	TRY_ALLOC(dump.path && map_put(&injection->dumps, key, dump) &&
		  keyset_add(&injection->pids, key, 1) != KEY_NONE);
	return NULL;
}

bool jit_injection_replaces(const struct jit_injection *injection, const struct mmap_record *map)
{
	bool is_anonymous = text_equal(map->path, "//anon") ||
			    text_starts(map->path, "/dev/zero") ||
			    text_starts(map->path, "/anon_hugepage");

	return is_dump(map) ||
	       (is_anonymous && map->executable &&
		keyset_find(&injection->pids, &(uint64_t){ (uint64_t)map->pid }, 1) != KEY_NONE);
}

/* One dump on its way to files. */
struct dump_conversion {
	const struct jit_dump *dump;
	struct bytes bytes;
	struct jit_code code;
	struct jit_image image;
	MAP(struct mmap_record) maps; /* of the code that has a file, by its origin */
};

static void dump_conversion_release(struct dump_conversion *conversion)
{
	regular_file_unmap(conversion->bytes);
	jit_code_release(&conversion->code);
	jit_image_release(&conversion->image);
	map_release(&conversion->maps);
}

static MUST_USE struct error *write_image(const char *path, const struct jit_image *image,
					  mode_t mode)
{
	SCOPED(new_file) file = { 0 };

	TRY(new_file_open(&file, path, mode));
	TRY(new_file_write(&file, image->bytes.data, image->bytes.size));
	unlink(path); /* renaming over a file would make ext4 write this one out, and wait */
	return new_file_commit(&file);
}

/* A runtime may use an index twice; the later files then get a count too. */
static const char *name_file(struct jit_injection *injection, const struct jit_dump *dump,
			     uint64_t index)
{
	const uint64_t key[] = { (uint64_t)dump->pid, index };
	uint32_t known = injection->file_names.count;
	int folder = (int)(text_basename(dump->path) - dump->path);

	if (keyset_add(&injection->file_names, key, COUNT_OF(key)) == known)
		return arena_format(&injection->arena, "%.*sjitted-%d-%" PRIu64 ".so", folder,
				    dump->path, dump->pid, index);
	return arena_format(&injection->arena, "%.*sjitted-%d-%" PRIu64 "-%zu.so", folder,
			    dump->path, dump->pid, index, injection->mappings.count);
}

static MUST_USE struct error *make_file(struct jit_injection *injection,
					struct dump_conversion *conversion,
					const struct jit_piece *piece, struct mmap_record *map)
{
	const struct jit_dump *dump = conversion->dump;
	const struct jit_image *image = &conversion->image;
	const char *path = name_file(injection, dump, piece->origin->index);

	TRY_ALLOC(path);
	TRY(jit_image_make(&conversion->image, piece, conversion->code.machine));
	TRY(write_image(path, image, mode_for_copy_of(dump->path) & 0644));
	describe_build_id(
		&(struct build_id_record){
			.pid = -1, .mode = MODE_USER, .build_id = image->build_id, .path = path },
		&injection->build_ids);
	*map = (struct mmap_record){ .pid = dump->pid,
				     .tid = dump->pid,
				     .length = image->mapped_size,
				     .file_offset = JIT_IMAGE_CODE_AT,
				     .build_id = image->build_id,
				     .protection = PROT_READ | PROT_EXEC,
				     .flags = MAP_PRIVATE,
				     .mode = MODE_USER,
				     .executable = true,
				     .path = path };
	return NULL;
}

/* Code that moved has the origin of its first place, and keeps that file. */
static MUST_USE struct error *convert_piece(struct jit_injection *injection,
					    struct dump_conversion *conversion,
					    const struct jit_piece *piece)
{
	bool is_new;
	struct mmap_record *map =
		map_add(&conversion->maps, MAP_KEY((uintptr_t)piece->origin), &is_new);

	TRY_ALLOC(map);
	if (is_new)
		TRY(make_file(injection, conversion, piece, map));

	struct jit_mapping mapping = { piece->since, *map };
	mapping.map.start = piece->address;
	TRY_ALLOC(vec_push(&injection->mappings, mapping));
	return NULL;
}

static MUST_USE struct error *read_dump(struct dump_conversion *conversion, bool monotonic_clock,
					struct notes *notes)
{
	const struct jit_dump *dump = conversion->dump;
	AUTO_CLOSE int fd = -1;

	if (!monotonic_clock)
		notes_add(
			notes,
			"the times of generated code are estimated\n"
			"The recording has another clock than its jitdump. Record with \"-k 1\".");

	struct error *error = regular_file_open(dump->path, &fd);
	if (error)
		return error_explain(
			error,
			"Inject where the recording was made, before its jitdump is removed.");
	TRY(regular_file_map(fd, dump->path, &conversion->bytes));
	TRY(jitdump_read(&conversion->code, conversion->bytes, dump->path,
			 (struct jitdump_clock){ monotonic_clock, dump->mapped_at }));
	if (conversion->code.bad_entries || conversion->code.cut_short)
		notes_add(
			notes,
			"%s is %s\nSome code may have no name, or that of code which it replaced.",
			dump->path, conversion->code.bad_entries ? "damaged" : "cut short");
	return NULL;
}

static MUST_USE struct error *find_dumps(struct jit_injection *injection, struct stream *stream)
{
	bool swapped = stream_recording(stream)->swapped;
	const struct window *window;

	do {
		TRY(stream_next(stream, &window));
		vec_for_each(change, &window->changes.list) {
			struct record record = record_at(change->at, swapped);
			struct mmap_record map;

			if ((record.type == RECORD_MMAP || record.type == RECORD_MMAP2) &&
			    mmap_record_read(&record, &map))
				TRY(see_map(injection, &map, change->time));
		}
	} while (!window->last);
	return NULL;
}

struct error *jit_injection_load(struct jit_injection *injection, const char *path, bool force,
				 struct notes *notes)
{
	AUTO(stream) *stream = NULL;

	TRY(stream_open(path, (struct stream_options){ .off_cpu = OFF_CPU_RAW, .force = force },
			notes, &stream));
	TRY(find_dumps(injection, stream));
	if (!injection->dumps.count || !stream_recording(stream)->events.count) {
		notes_add(
			notes,
			"the recording maps no jit-PID.dump, so there is no code to add\n"
			"Ask the runtime for one: node takes --perf-prof, and Python -X perf_jit.");
		return NULL;
	}

	const struct event_attr *attr = &stream_recording(stream)->events.items[0].attr;
	bool monotonic_clock = attr->flags & ATTR_USE_CLOCKID && attr->clockid == CLOCK_MONOTONIC;
	if (!(attr->flags & ATTR_SAMPLE_ID_ALL) || !(attr->sample_type & SAMPLE_TIME))
		return error_new(ERROR_UNSUPPORTED,
				 "the recording has no times, so generated code cannot be placed\n"
				 "Record again with \"-k 1\", and without --no-timestamp.");
	vec_for_each(dump, &injection->dumps) {
		SCOPED(dump_conversion)
		conversion = { .dump = dump, .code.keeps_origins = true };

		TRY(read_dump(&conversion, monotonic_clock, notes));
		vec_for_each(piece, &conversion.code.pieces)
			TRY(convert_piece(injection, &conversion, piece));
	}
	TRY_ALLOC(!injection->build_ids.failed);
	TRY_ALLOC(sort_by_first_word(injection->mappings.items, injection->mappings.count,
				     sizeof(struct jit_mapping)));
	return NULL;
}

void jit_injection_compose(struct jit_injection *injection, struct record_trailer trailer,
			   struct buffer *out)
{
	uint64_t now = trailer.time;

	for (; injection->added < injection->mappings.count; injection->added++) {
		const struct jit_mapping *next = &injection->mappings.items[injection->added];

		if (next->time > now)
			break;
		trailer.time = next->time;
		compose_mmap(out, &next->map, trailer);
	}
}

void jit_injection_release(struct jit_injection *injection)
{
	map_release(&injection->dumps);
	vec_release(&injection->mappings);
	keyset_release(&injection->pids);
	keyset_release(&injection->file_names);
	buffer_release(&injection->build_ids);
	arena_release(&injection->arena);
}
