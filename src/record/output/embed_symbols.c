#include "record/output/embed_symbols.h"

#include "analysis/pipeline/sampled.h"
#include "base/new_file.h"
#include "base/text.h"
#include "object/cache/layout.h"
#include "object/cache/store.h"
#include "object/elf/file.h"
#include "resolve/jit/dso.h"

#define LARGEST_CACHED_FILE (256 * MIB)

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
	elf_file_evict(file, item.contents);
	return NULL;
}

/* Finishes the file with a table of the sampled DSOs' build-ids, and puts them into the cache. */
static MUST_USE struct error *finish_with_build_ids(struct writer *writer,
						    struct payloads *payloads,
						    const struct sideband_tracker *sideband,
						    const struct sampled *sampled)
{
	const struct record_settings *settings = sideband->session->settings;
	struct buffer *table = payloads_set(payloads, FEATURE_BUILD_ID);
	AUTO_VEC(struct dso *) dsos = { 0 };
	struct build_id_record entry;

	for (size_t i = 0; settings->buildid_all && i < dsos_count(sideband->tracker.dsos); i++)
		TRY_ALLOC(vec_push(&dsos, dsos_at(sideband->tracker.dsos, i)));
	vec_for_each(address, &sampled->addresses)
		if (!settings->buildid_all && (!dsos.count || vec_last(&dsos) != address->dso))
			TRY_ALLOC(vec_push(&dsos, address->dso));
	vec_for_each(dso, &dsos)
		if (dso_build_id(*dso, &entry))
			describe_build_id(&entry, table);
	payloads->has[FEATURE_BUILD_ID] = table->size || table->failed;
	TRY(writer_finish(writer, payloads));

	/* Only stock perf needs the cache, so one that cannot be written is not worth a word. */
	AUTO_FREE char *root =
		settings->no_buildid_cache ? NULL : build_cache_root(settings->buildid_dir);
	for (size_t i = 0; root && i < dsos.count; i++)
		error_free(cache_dso(root, dsos.items[i]));
	return NULL;
}

static MUST_USE struct error *add_features(struct writer *writer, const char *name,
					   struct sideband_tracker *sideband,
					   struct progress *progress)
{
	const struct record_settings *settings = sideband->session->settings;
	bool has_stack_copies = session_samples(sideband->session, SAMPLE_STACK_USER);
	/* By its descriptor: the workload may have moved the file, or put another in its place. */
	struct descriptor_path path = descriptor_path(writer->fd);
	struct pipeline_options options = { .path = path.text,
					    .stream = { .off_cpu = OFF_CPU_RAW, .force = true },
					    .jobs = settings->jobs,
					    .tracker = &sideband->tracker,
					    .progress = progress };
	SCOPED(progress_stage)
	stage = progress_enter(progress, "adding names to the recording");
	SCOPED(notes) for_readers = { 0 };
	AUTO(pipeline) *pipeline = NULL;
	SCOPED(sampled) sampled = { 0 };
	SCOPED(payloads) payloads = { 0 };

	if (access(path.text, R_OK))
		options.path = name;
	dsos_reread_jits(sideband->tracker.dsos);
	TRY(pipeline_open(&options, &for_readers, &pipeline));
	TRY(sampled_collect(pipeline, !settings->no_symbols, &sampled));
	if (!settings->no_symbols)
		TRY(names_section_write(sideband->tracker.dsos, sampled.addresses.items,
					sampled.addresses.count, has_stack_copies,
					pipeline_pool(pipeline),
					payloads_set(&payloads, FEATURE_NAMES)));
	return settings->no_buildid ? writer_finish(writer, &payloads)
				    : finish_with_build_ids(writer, &payloads, sideband, &sampled);
}

bool embed_symbols(struct writer *writer, const char *path, struct sideband_tracker *sideband,
		   struct progress *progress, struct notes *notes)
{
	if (writer->pipe_form || !embeds_symbols(sideband->session->settings))
		return false;

	AUTO(error) *error = add_features(writer, path, sideband, progress);
	if (error)
		notes_add(notes, "%s is whole, but carries no names: keep its binaries\n%s", path,
			  error->text);
	return !error && !sideband->session->settings->no_symbols;
}
