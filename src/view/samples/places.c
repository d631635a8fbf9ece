#include "view/samples/places.h"

#include "analysis/pipeline/caveats.h"

static MUST_USE struct error *find_format(const struct recording *recording,
					  const struct recorded_event *event, struct notes *notes,
					  const struct trace_format **out)
{
	if (event->attr.type != EVENT_TYPE_TRACEPOINT)
		return NULL;
	if (!(event->attr.sample_type & SAMPLE_RAW)) {
		notes_add(notes, "the samples of %s were recorded without their fields",
			  event->name);
		return NULL;
	}

	AUTO(error) *error = recording_find_format(recording, &event->attr, out);
	if (error && error->kind == ERROR_NO_MEMORY)
		return TAKE(error);
	if (error)
		notes_add(notes, "the samples of %s come without their fields\n%s", event->name,
			  error->text);
	return NULL;
}

struct error *sample_writers_init(struct sample_writers *writers, struct pipeline *pipeline,
				  struct notes *notes)
{
	const struct recording *recording = pipeline_recording(pipeline);

	writers->pipeline = pipeline;
	while (writers->all.count < pool_workers(pipeline_pool(pipeline)))
		TRY_ALLOC(vec_add(&writers->all));
	vec_for_each(writer, &writers->all) {
		writer->json.out = &writer->out;
		writer->demangles = !pipeline_options(pipeline)->no_demangle;
	}
	vec_for_each(event, &recording->events) {
		TRY_ALLOC(vec_push(&writers->formats, NULL));
		TRY(find_format(recording, event, notes, &vec_last(&writers->formats)));
	}
	return NULL;
}

uint64_t sample_writers_finish(const struct sample_writers *writers, struct notes *notes)
{
	struct dsos *dsos = pipeline_dsos(writers->pipeline);
	uint64_t samples = 0;

	vec_for_each(writer, &writers->all)
		samples += writer->samples;
	vec_for_each(writer, &writers->all)
		vec_for_each(place, &writer->places)
			if (place->samples && place->location.dso)
				dsos_note_unnamed(dsos, place->location.dso,
						  place->symbol ? 0
								: (double)place->samples /
									  (double)samples);
	dsos_explain_twins(dsos, notes);
	if (!samples)
		explain_emptiness(writers->pipeline, notes);
	return samples;
}

void sample_writers_release(struct sample_writers *writers)
{
	vec_for_each(writer, &writers->all) {
		buffer_release(&writer->out);
		buffer_release(&writer->scratch);
		map_release(&writer->places);
		name_cache_release(&writer->names);
	}
	vec_release(&writers->all);
	vec_release(&writers->formats);
}

const char *sample_writer_name(struct sample_writer *writer, const char *name)
{
	if (!name || !writer->demangles)
		return name;
	name = name_cache_readable(&writer->names, name);
	writer->out.failed |= !name;
	return name;
}

struct place *sample_writer_place(struct sample_writer *writer, const struct sample_ctx *ctx,
				  struct stack_entry code, bool *is_new)
{
	const struct mapping *mapping =
		addr_space_find(snapshot_space(ctx->snapshot, code.mode), code.address);
	struct dso_offset location = dso_offset_in(mapping, code.address, ctx->time);
	uint64_t key[] = { code.address, (uintptr_t)location.dso, location.offset, code.is_return };
	bool added = false;
	struct place *place = map_add(&writer->places, key, &added);

	if (is_new)
		*is_new = added;
	if (added) {
		struct symbolized found; /* too large to zero */

		symbolize(location, code.is_return, SYMBOLIZE_FUNCTIONS, &found);
		*place = (struct place){ .location = location,
					 .symbol = sample_writer_name(writer, found.symbol.name) };
	}
	return place;
}

void sample_writer_add_scratch(struct sample_writer *writer, const char *key)
{
	json_bytes(&writer->json, key, writer->scratch.data ?: "", writer->scratch.size);
	writer->out.failed |= writer->scratch.failed;
	writer->scratch.size = 0;
}
