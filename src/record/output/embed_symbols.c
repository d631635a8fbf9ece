#include "record/output/embed_symbols.h"

#include "analysis/pipeline/sampled.h"
#include "base/text.h"
#include "object/cache/layout.h"
#include "object/cache/store.h"
#include "object/elf/file.h"

#define LARGEST_CACHED_FILE (256 * MIB)

/* The DSOs that go in the table of build-ids. */
struct listed {
	VEC(struct dso *) dsos;
};

static void listed_release(struct listed *listed)
{
	vec_release(&listed->dsos);
}

static MUST_USE struct error *list_dsos(struct dsos *dsos, const struct sampled *sampled, bool all,
					struct listed *out)
{
	for (size_t i = 0; all && i < dsos_count(dsos); i++)
		TRY_ALLOC(vec_push(&out->dsos, dsos_at(dsos, i)));
	vec_for_each(address, &sampled->addresses)
		if (!all && (!out->dsos.count || vec_last(&out->dsos) != address->dso))
			TRY_ALLOC(vec_push(&out->dsos, address->dso));
	return NULL;
}

static void describe_build_ids(const struct listed *listed, struct payloads *payloads)
{
	struct buffer *out = payloads_set(payloads, FEATURE_BUILD_ID);
	struct build_id_record entry;

	vec_for_each(dso, &listed->dsos)
		if (dso_build_id(*dso, &entry))
			describe_build_id(&entry, out);
	payloads->has[FEATURE_BUILD_ID] = out->size || out->failed;
}

static MUST_USE struct error *cache_dso(const char *root, struct dso *dso)
{
	struct build_id_record entry;

	dso_check_file(dso);

	struct elf_file *file =
		dso_build_id(dso, &entry) && entry.mode == MODE_USER ? dso_file(dso) : NULL;

	if (!file || elf_file_facts(file)->image.size > LARGEST_CACHED_FILE)
		return NULL;

	struct cache_item item = { .path = entry.path,
				   .id = entry.build_id,
				   .file = text_starts(entry.path, "[vdso") ? CACHED_VDSO
									    : CACHED_ELF,
				   .contents = elf_file_facts(file)->image };
	TRY(cache_add(root, &item, false));
	elf_file_rest(file, item.contents);
	return NULL;
}

/* Only stock perf needs the cache, so one that cannot be written is not worth a word. */
static void fill_cache(const struct listed *listed, const char *chosen_root)
{
	AUTO_FREE char *root = build_cache_root(chosen_root);

	vec_for_each(dso, &listed->dsos)
		if (root)
			error_free(cache_dso(root, *dso));
}

static MUST_USE struct error *add_features(const struct symbol_embedding *embedding)
{
	const struct record_settings *settings = embedding->settings;
	/* By its descriptor: the workload may have moved the file, or put another in its place. */
	AUTO_FREE char *path = text_format("/proc/self/fd/%d", embedding->writer->fd);
	struct pipeline_options options = { .path = path,
					    .stream = { .off_cpu = OFF_CPU_RAW, .force = true },
					    .jobs = settings->jobs,
					    .tracker = embedding->tracker,
					    .progress = embedding->progress };
	SCOPED(progress_stage)
	stage = progress_enter(embedding->progress, "adding names to the recording");
	SCOPED(notes) for_readers = { 0 };
	AUTO(pipeline) *pipeline = NULL;
	SCOPED(sampled) sampled = { 0 };
	SCOPED(payloads) payloads = { 0 };
	SCOPED(listed) listed = { 0 };

	TRY_ALLOC(path);
	if (access(path, R_OK))
		options.path = embedding->path;
	TRY(pipeline_open(&options, &for_readers, &pipeline));
	TRY(sampled_collect(pipeline, !settings->no_symbols, &sampled));
	if (!settings->no_symbols)
		TRY(names_section_write(embedding->tracker->dsos, sampled.addresses.items,
					sampled.addresses.count, embedding->has_stack_copies,
					pipeline_pool(pipeline),
					payloads_set(&payloads, FEATURE_NAMES)));
	if (!settings->no_buildid) {
		TRY(list_dsos(embedding->tracker->dsos, &sampled, settings->buildid_all, &listed));
		describe_build_ids(&listed, &payloads);
	}
	TRY(writer_finish(embedding->writer, &payloads));
	if (!settings->no_buildid_cache)
		fill_cache(&listed, settings->buildid_dir);
	return NULL;
}

void embed_symbols(const struct symbol_embedding *embedding, struct notes *notes)
{
	const struct record_settings *settings = embedding->settings;

	if (embedding->writer->pipe_form || !embeds_symbols(settings))
		return;

	AUTO(error) *error = add_features(embedding);
	if (error)
		notes_add(notes, "%s is whole, but carries no names: keep its binaries\n%s",
			  embedding->path, error->text);
}
