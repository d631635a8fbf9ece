#include "analysis/annotate/hot_code.h"

#include "analysis/annotate/wanted_function.h"
#include "analysis/pipeline/off_cpu.h"
#include "analysis/profile/resolved_frames.h"
#include "resolve/dso/code.h"

struct sampled_place {
	uint32_t event;
	struct dso *dso;
	struct symbol symbol;
	struct code_hit hit;
};

struct gathering {
	struct pipeline *pipeline;
	VEC(struct sampled_place) spots;
	struct dso **stand_ins; /* by the number of a DSO */
};

static void gathering_release(struct gathering *gathering)
{
	vec_release(&gathering->spots);
	free(gathering->stand_ins);
}

/* One file is several DSOs if some processes were running when the recording began. */
static MUST_USE struct error *choose_stand_ins(struct gathering *gathering,
					       const struct resolved_frames *resolved_frames)
{
	struct dsos *dsos = pipeline_dsos(gathering->pipeline);
	AUTO_VEC(struct dso *) first_of_file = { 0 };
	SCOPED(textset) files = { 0 };

	TRY_ALLOC(gathering->stand_ins = calloc(dsos_count(dsos) + 1, sizeof(struct dso *)));
	vec_for_each(resolved, &resolved_frames->list) {
		struct dso *dso = resolved->frame.location.dso;
		struct build_id_record id;

		if (!dso || gathering->stand_ins[dso_number(dso)])
			continue;
		gathering->stand_ins[dso_number(dso)] = dso;
		if (!dso_build_id(dso, &id) || id.mode != MODE_USER)
			continue;

		AUTO_FREE char *key =
			text_format("%s%s", build_id_spell(&id.build_id).text, id.path);
		uint32_t file = key ? textset_add(&files, key, strlen(key)) : KEY_NONE;
		TRY_ALLOC(file != KEY_NONE &&
			  (file < first_of_file.count || vec_push(&first_of_file, dso)));
		gathering->stand_ins[dso_number(dso)] = first_of_file.items[file];
	}
	return NULL;
}

static MUST_USE struct error *gather_part(struct gathering *gathering,
					  const struct profile *profile,
					  const struct resolved_frames *resolved_frames,
					  unsigned number)
{
	const struct profile_part *part = &profile->parts[number];

	for (uint32_t i = 0; i < part->tallies.count; i++) {
		uint64_t key = *keyset_key(&part->tallies, i, TALLY_WORDS);
		const struct resolved_frame *resolved =
			&resolved_frames->list
				 .items[resolved_frames->of_frame[number][(uint32_t)key]];
		struct dso_offset location = resolved->frame.location;

		TRY_ALLOC(vec_push(
			&gathering->spots,
			(struct sampled_place){
				(uint32_t)*keyset_key(&part->contexts, (uint32_t)(key >> 32),
						      profile->context_words),
				location.dso ? gathering->stand_ins[dso_number(location.dso)]
					     : NULL,
				resolved->symbol,
				{ location.offset, part->weights.items[i] } }));
	}
	return NULL;
}

static MUST_USE struct error *gather(struct gathering *gathering, struct notes *notes,
				     struct hot_code *out)
{
	const struct recording *recording = pipeline_recording(gathering->pipeline);
	SCOPED(query)
	query = { .excludes.waits = holds_waits(recording) }; /* they have no instruction */
	SCOPED(profile) profile = { 0 };
	SCOPED(resolved_frames) resolved_frames = { 0 };

	TRY(sort_keys_parse(&query.keys, "symbol", recording, notes));
	TRY(profile_collect(gathering->pipeline, &query, &profile));
	TRY(resolved_frames_make(&profile, SYMBOLIZE_FUNCTIONS, pipeline_pool(gathering->pipeline),
				 &resolved_frames));
	TRY(choose_stand_ins(gathering, &resolved_frames));
	for (size_t event = 0; event < recording->events.count; event++)
		TRY_ALLOC(vec_add(&out->events));
	for (unsigned part = 0; part < profile.part_count; part++) {
		TRY(gather_part(gathering, &profile, &resolved_frames, part));
		for (size_t event = 0; event < out->events.count; event++)
			weight_add(&out->events.items[event].total,
				   profile.parts[part].totals[event].all);
	}
	return NULL;
}

static int compare_code(const struct dso *a, struct symbol in_a, const struct dso *b,
			struct symbol in_b)
{
	return COMPARE(a ? dso_number(a) : KEY_NONE, b ? dso_number(b) : KEY_NONE)
		       ?: COMPARE(!in_a.name, !in_b.name) ?: COMPARE(in_a.start, in_b.start);
}

static int by_function(const struct sampled_place *a, const struct sampled_place *b)
{
	return COMPARE(a->event, b->event) ?: compare_code(a->dso, a->symbol, b->dso, b->symbol);
}

static int by_offset(const void *first, const void *second)
{
	const struct sampled_place *a = first, *b = second;

	return by_function(a, b) ?: COMPARE(a->hit.offset, b->hit.offset);
}

static int heaviest_first(const void *first, const void *second)
{
	const struct hot_function *a = first, *b = second;

	return COMPARE(a->event, b->event)
		       ?: weight_compare(b->weight, a->weight)
		       ?: compare_code(a->code.dso, a->code.symbol, b->code.dso, b->code.symbol);
}

static MUST_USE struct error *make_functions(struct gathering *gathering, struct hot_code *out)
{
	vec_sort(&gathering->spots, by_offset);
	TRY_ALLOC(vec_reserve(&out->hits, gathering->spots.count));
	vec_for_each(location, &gathering->spots) {
		struct code_hit *next = out->hits.items + out->hits.count;

		if (location == gathering->spots.items || by_function(location, location - 1))
			TRY_ALLOC(vec_push(
				&out->functions,
				(struct hot_function){ { location->dso, location->symbol, next },
						       .event = location->event }));

		struct hot_function *function = &vec_last(&out->functions);
		if (function->code.hit_count && next[-1].offset == location->hit.offset) {
			weight_add(&next[-1].weight, location->hit.weight);
		} else {
			*next = location->hit;
			out->hits.count++;
			function->code.hit_count++;
		}
		weight_add(&function->weight, location->hit.weight);
	}
	vec_sort(&out->functions, heaviest_first);
	return NULL;
}

/* Tells the DSOs what they could not name, and finds the functions there all the same. */
static void take_unnamed(struct gathering *gathering, struct arena *names)
{
	struct dsos *dsos = pipeline_dsos(gathering->pipeline);
	uint64_t all = 0;

	vec_for_each(location, &gathering->spots)
		all += location->hit.weight.samples;
	vec_for_each(location, &gathering->spots) {
		uint64_t unnamed = location->symbol.name ? 0 : location->hit.weight.samples;

		if (!location->dso)
			continue;
		dsos_note_unnamed(dsos, location->dso, (double)unnamed / (double)all);
		if (!location->symbol.name)
			dso_unnamed_function(location->dso, location->hit.offset, names,
					     &location->symbol);
	}
}

static MUST_USE struct error *select_functions(const struct hot_query *query,
					       struct annotator *annotator, struct hot_code *code)
{
	struct suggestion wanted = { .typed = query->symbol };
	size_t kept = 0, named = 0;

	vec_for_each(function, &code->functions) {
		struct hot_event *event = &code->events.items[function->event];

		if (query->symbol && !function_is_wanted(annotator, function->code.dso,
							 function->code.symbol, &wanted))
			continue;
		named++;
		if (percent_of(function->weight.period, event->total.period) < query->percent_limit)
			continue;
		if (!event->function_count++)
			event->functions = &code->functions.items[kept];
		code->functions.items[kept++] = *function;
	}
	code->functions.count = kept;
	if (!named)
		return no_such_function(&wanted);
	return kept ? NULL : error_new(ERROR_NOT_FOUND, "no function reaches --percent-limit");
}

static int hottest_first(const void *first, const void *second)
{
	const struct hot_line *a = first, *b = second;

	return weight_compare(b->weight, a->weight)
		       ?: COMPARE(a->function, b->function) ?: COMPARE(a->offset, b->offset);
}

static MUST_USE struct error *
add_lines(struct annotator *annotator, const struct hot_function *function, struct hot_event *event)
{
	const struct sampled_function *code = &function->code;
	size_t first = event->hottest.count;
	AUTO_VEC(uint64_t) heaviest = { 0 };
	SCOPED(keyset) spots = { 0 };

	for (const struct code_hit *hit = code->hits; hit < code->hits + code->hit_count; hit++) {
		struct source_line source = annotator_locate(annotator, code->dso, hit->offset);
		uint32_t number = source_line_number(&spots, &source, hit->offset);

		TRY_ALLOC(number != KEY_NONE);
		if (number == heaviest.count)
			TRY_ALLOC(vec_add(&heaviest) &&
				  vec_push(&event->hottest,
					   (struct hot_line){
						   { 0 }, function, hit->offset, source }));
		assert(number < heaviest.count && heaviest.items && event->hottest.items);

		struct hot_line *line = &event->hottest.items[first + number];
		weight_add(&line->weight, hit->weight);
		if (hit->weight.period > heaviest.items[number]) {
			heaviest.items[number] = hit->weight.period;
			line->offset = hit->offset;
		}
	}
	return NULL;
}

static MUST_USE struct error *summarise(struct annotator *annotator, size_t most,
					struct hot_event *event)
{
	for (size_t i = 0; most && i < event->function_count; i++) {
		const struct hot_function *function = &event->functions[i];

		/* No line is heavier than its function. */
		if (event->hottest.count == most &&
		    weight_compare(function->weight, vec_last(&event->hottest).weight) <= 0)
			break;
		if (function->code.symbol.name)
			TRY(add_lines(annotator, function, event));
		vec_sort(&event->hottest, hottest_first);
		event->hottest.count = MIN(event->hottest.count, most);
	}
	vec_for_each(line, &event->hottest)
		TRY(annotator_read_source(annotator, line->function->code.dso, &line->source));
	return NULL;
}

struct error *hot_code_find(struct pipeline *pipeline, const struct hot_query *query,
			    struct annotator *annotator, struct notes *notes, struct hot_code *out)
{
	SCOPED(gathering) gathering = { .pipeline = pipeline };

	TRY(gather(&gathering, notes, out));
	take_unnamed(&gathering, &out->names);
	TRY(make_functions(&gathering, out));
	if (!out->functions.count)
		return error_new(ERROR_NOT_FOUND,
				 pipeline_counts(pipeline)->records.of_type[RECORD_SAMPLE]
					 ? "no sample of %s passes the filters"
					 : "%s has no samples",
				 pipeline_recording(pipeline)->path);
	TRY(select_functions(query, annotator, out));
	vec_for_each(event, &out->events)
		TRY(summarise(annotator, query->summary_lines, event));
	return NULL;
}

void hot_code_release(struct hot_code *code)
{
	vec_for_each(event, &code->events)
		vec_release(&event->hottest);
	vec_release(&code->events);
	vec_release(&code->functions);
	vec_release(&code->hits);
	arena_release(&code->names);
}
