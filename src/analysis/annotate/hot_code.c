#include "analysis/annotate/hot_code.h"

#include "analysis/annotate/hot_addresses.h"
#include "analysis/annotate/wanted_function.h"
#include "analysis/pipeline/caveats.h"
#include "base/sort.h"
#include "resolve/dso/code.h"

/* A hot address on its way into a function. */
struct named_hit {
	uint64_t order; /* its DSO's number, and then the low half of its offset */
	uint32_t event;
	struct dso *dso;
	struct symbol symbol;
	struct code_hit hit;
};

typedef VEC(struct named_hit) named_hits;

static uint32_t number_of(const struct dso *dso)
{
	return dso ? dso_number(dso) : KEY_NONE;
}

/* Fills the events' totals, and the hits in the order of their DSOs. */
static MUST_USE struct error *collect(struct pipeline *pipeline, struct notes *notes,
				      named_hits *hits, struct hot_code *out)
{
	const struct recording *recording = pipeline_recording(pipeline);
	/* A wait has no instruction. */
	SCOPED(query) query = { .excludes.timed = recording->has_timed };
	SCOPED(profile) profile = { 0 };
	SCOPED(hot_addresses) addresses = { 0 };

	TRY(sort_keys_parse(&query.keys, "symbol", recording, notes));
	TRY(profile_collect(pipeline, &query, &profile));
	for (size_t event = 0; event < recording->events.count; event++) {
		TRY_ALLOC(vec_add(&out->events));
		for (unsigned part = 0; part < profile.part_count; part++)
			weight_add(&vec_last(&out->events).total,
				   profile.parts[part].totals[event].all);
	}
	TRY(hot_addresses_collect(&addresses, &profile));
	vec_for_each(address, &addresses.list) {
		struct dso_offset at = address->location;
		struct named_hit hit = { .order = (uint64_t)number_of(at.dso) << 32 |
						  (uint32_t)at.offset,
					 .event = address->event,
					 .dso = at.dso,
					 .hit = { at.offset, address->weight } };

		TRY_ALLOC(vec_push(hits, hit));
	}
	TRY_ALLOC(sort_by_first_word(hits->items, hits->count, sizeof(*hits->items)));
	return NULL;
}

/* A job for each DSO, since reading its symbols is most of the work. */
static MUST_USE struct error *find_symbols(void *context, size_t number,
					   unsigned worker __attribute__((unused)))
{
	named_hits *hits = context;
	size_t end = count_up_to(hits->items, hits->count, sizeof(*hits->items),
				 (uint64_t)number << 32 | UINT32_MAX);

	while (end-- && hits->items[end].order >> 32 == number) {
		struct named_hit *hit = &hits->items[end];

		if (!dso_symbol(hit->dso, hit->hit.offset, &hit->symbol))
			hit->symbol = (struct symbol){ 0 };
	}
	return NULL;
}

/*
 * One file is several DSOs if some processes were running when the recording began. Its hits all go
 * to the first of them.
 */
static MUST_USE struct error *unite_dsos(named_hits *hits)
{
	AUTO_VEC(struct dso *) first_of_file = { 0 };
	SCOPED(textset) files = { 0 };
	struct dso *own = NULL, *first = NULL;

	vec_for_each(hit, hits) {
		struct build_id_record id;

		if (hit->dso != own) {
			first = own = hit->dso;
			if (!own || !dso_build_id(own, &id) || id.mode != MODE_USER)
				continue;

			AUTO_FREE char *key =
				text_format("%s%s", build_id_spell(&id.build_id).text, id.path);
			uint32_t file = key ? textset_add(&files, key, strlen(key)) : KEY_NONE;
			TRY_ALLOC(file != KEY_NONE &&
				  (file < first_of_file.count || vec_push(&first_of_file, own)));
			first = first_of_file.items[file];
		}
		hit->dso = first;
	}
	return NULL;
}

static int compare_code(const struct dso *a, struct symbol in_a, const struct dso *b,
			struct symbol in_b)
{
	return COMPARE(number_of(a), number_of(b))
		       ?: COMPARE(!in_a.name, !in_b.name) ?: COMPARE(in_a.start, in_b.start);
}

static int by_function(const struct named_hit *a, const struct named_hit *b)
{
	return COMPARE(a->event, b->event) ?: compare_code(a->dso, a->symbol, b->dso, b->symbol);
}

static int by_offset(const void *first, const void *second)
{
	const struct named_hit *a = first, *b = second;

	return by_function(a, b) ?: COMPARE(a->hit.offset, b->hit.offset);
}

static int heaviest_first(const void *first, const void *second)
{
	const struct hot_function *a = first, *b = second;

	return COMPARE(a->event, b->event)
		       ?: weight_compare(b->weight, a->weight)
		       ?: compare_code(a->code.dso, a->code.symbol, b->code.dso, b->code.symbol);
}

static MUST_USE struct error *make_functions(named_hits *hits, struct hot_code *out)
{
	vec_sort(hits, by_offset);
	TRY_ALLOC(vec_reserve(&out->hits, hits->count));
	vec_for_each(each, hits) {
		struct code_hit *next = out->hits.items + out->hits.count;
		struct sampled_function code = { .dso = each->dso,
						 .symbol = each->symbol,
						 .hits = next };

		if (each == hits->items || by_function(each, each - 1))
			TRY_ALLOC(vec_push(
				&out->functions,
				(struct hot_function){ .code = code, .event = each->event }));

		struct hot_function *function = &vec_last(&out->functions);
		if (function->code.hit_count && next[-1].offset == each->hit.offset) {
			weight_add(&next[-1].weight, each->hit.weight);
		} else {
			*next = each->hit;
			out->hits.count++;
			function->code.hit_count++;
		}
		weight_add(&function->weight, each->hit.weight);
	}
	vec_sort(&out->functions, heaviest_first);
	return NULL;
}

/* Tells the DSOs what they could not name, and finds the functions there all the same. */
static void take_unnamed(struct dsos *dsos, named_hits *hits, struct arena *names)
{
	uint64_t all = 0;

	vec_for_each(each, hits)
		all += each->hit.weight.samples;
	vec_for_each(each, hits) {
		uint64_t unnamed = each->symbol.name ? 0 : each->hit.weight.samples;

		if (!each->dso)
			continue;
		dsos_note_unnamed(dsos, each->dso, (double)unnamed / (double)all);
		if (!each->symbol.name)
			dso_unnamed_function(each->dso, each->hit.offset, names, &each->symbol);
	}
}

static MUST_USE struct error *select_functions(const struct hot_query *query,
					       struct annotator *annotator, struct hot_code *code)
{
	struct suggestion wanted = { .typed = query->symbol };
	size_t kept = 0, shown = 0;

	vec_for_each(function, &code->functions) {
		struct hot_event *event = &code->events.items[function->event];

		if (query->symbol && !function_is_wanted(annotator, function->code.dso,
							 function->code.symbol, &wanted))
			continue;
		code->functions.items[kept++] = *function;
		if (percent_of(function->weight.period, event->total.period) < query->percent_limit)
			continue;
		shown++;
		if (!event->function_count++)
			event->functions = &code->functions.items[kept - 1];
	}
	code->functions.count = kept;
	if (!kept)
		return no_such_function(&wanted);
	return shown ? NULL : error_new(ERROR_NOT_FOUND, "no function reaches --percent-limit");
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
		struct hot_line first_hit = { .function = function,
					      .offset = hit->offset,
					      .source = source };

		TRY_ALLOC(number != KEY_NONE);
		if (number == heaviest.count)
			TRY_ALLOC(vec_add(&heaviest) && vec_push(&event->hottest, first_hit));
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
	struct dsos *dsos = pipeline_dsos(pipeline);
	CLEANUP(cleanup_memory) named_hits hits = { 0 };

	TRY(collect(pipeline, notes, &hits, out));
	TRY(check_times(pipeline, &pipeline_options(pipeline)->filter));
	TRY(pool_run(pipeline_pool(pipeline), dsos_count(dsos), find_symbols, &hits));
	TRY(unite_dsos(&hits));
	take_unnamed(dsos, &hits, &out->names);
	dsos_explain_twins(dsos, notes);
	TRY(make_functions(&hits, out));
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
