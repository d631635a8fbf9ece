#include "analysis/profile/frame_labels.h"

enum { KNOWN_FUNCTIONS = 2048 };

/* Where only functions and DSOs are told apart, all resolved frames of a function read the same. */
struct known_function {
	const struct resolved_frame *resolved;
	uint32_t code, frame; /* plus one */
};

struct speller {
	struct known_function functions[KNOWN_FUNCTIONS];
	struct named_profile *out;
	const struct query *query;
	bool by_function, inlines;
	bool failed; /* no memory: every number given out since is 0 */
};

static ALWAYS_INLINE uint32_t intern(struct speller *speller, struct keyset *set,
				     const uint64_t *key, size_t words)
{
	uint32_t number = keyset_add(set, key, words);

	speller->failed |= number == KEY_NONE;
	return number == KEY_NONE ? 0 : number;
}

/* Without a resolved frame, the code of the root under which cut stacks hang. */
static uint32_t code_of(struct speller *speller, struct call call)
{
	const struct sort_keys *keys = &speller->query->keys;
	struct cells *cells = &speller->out->cells;
	uint64_t words[MAX_KEYS] = { 0 };

	for (const struct sort_key *key = keys->of; key < keys->of + keys->count; key++) {
		if (key->subject != OF_CODE)
			continue;
		if (call.resolved)
			words[key->word] = key->cell(cells, call);
		else
			words[key->word] = cell_of_text(
				cells, "[truncated]",
				key->aspect == KEY_SYMBOL || key->aspect == KEY_SYMBOL_OFFSET ? '.'
											      : 0);
	}
	return intern(speller, &speller->out->codes, words, speller->out->code_words);
}

static uint32_t frame_of(struct speller *speller, struct call call)
{
	const struct query *query = speller->query;
	struct cells *cells = &speller->out->cells;
	uint32_t label = 0;

	if (query->graph.form != GRAPH_NONE)
		label = call.resolved ? cell_of_graph_node(cells, call, query->graph.unit)
				      : cell_of_text(cells, "[truncated]", 0);

	uint64_t key = pack_pair(label, query->children ? code_of(speller, call) : 0);
	if (query->keep_calls) {
		key = pack_pair(label, (uint32_t)speller->out->calls.count);
		speller->failed |= !vec_push(&speller->out->calls, call);
	}
	return intern(speller, &speller->out->frames, &key, 1);
}

/* NULL if what is worked out for this resolved frame holds for no other. */
static struct known_function *function_of_resolved(struct speller *speller,
						   const struct resolved_frame *resolved)
{
	if (!speller->by_function || !resolved->symbol.name)
		return NULL;

	struct known_function *known =
		&speller->functions[hash_u64((uintptr_t)resolved->symbol.name) % KNOWN_FUNCTIONS];
	const struct resolved_frame *other = known->resolved;
	if (!other || other->symbol.name != resolved->symbol.name ||
	    other->symbol.start != resolved->symbol.start ||
	    other->frame.location.dso != resolved->frame.location.dso ||
	    other->frame.mode != resolved->frame.mode)
		*known = (struct known_function){ .resolved = resolved };
	return known;
}

static uint32_t frame_of_resolved(struct speller *speller, struct call call)
{
	struct known_function *known =
		call.inlined ? NULL : function_of_resolved(speller, call.resolved);

	if (known && !known->frame)
		known->frame = 1 + frame_of(speller, call);
	return known ? known->frame - 1 : frame_of(speller, call);
}

static uint32_t code_of_resolved(struct speller *speller, const struct resolved_frame *resolved)
{
	struct known_function *known = function_of_resolved(speller, resolved);

	if (known && !known->code)
		known->code = 1 + code_of(speller, (struct call){ .resolved = resolved });
	return known ? known->code - 1 : code_of(speller, (struct call){ .resolved = resolved });
}

static MUST_USE struct error *add_frames(struct speller *speller,
					 const struct resolved_frame *resolved,
					 struct frame_labels *labels, struct frame_label *label)
{
	size_t count = speller->inlines ? MAX(resolved->source_count, 1) : 1;

	TRY_ALLOC(vec_reserve(&labels->frames, count));
	label->first = (uint32_t)labels->frames.count;
	label->count = (uint32_t)count;
	for (size_t source = count; source--;)
		labels->frames.items[labels->frames.count++] =
			frame_of_resolved(speller, (struct call){ .resolved = resolved,
								  .source = source,
								  .inlined = source + 1 < count });
	return NULL;
}

static bool tells_only_functions(const struct query *query)
{
	for (const struct sort_key *key = query->keys.of; key < query->keys.of + query->keys.count;
	     key++)
		if (key->subject == OF_CODE && key->aspect != KEY_DSO && key->aspect != KEY_SYMBOL)
			return false;
	return query->graph.unit == GRAPH_BY_FUNCTION && !query->keep_calls;
}

static bool shows_inlined(const struct query *query, const struct pipeline_options *options)
{
	return (query->children || query->graph.form != GRAPH_NONE) && !options->no_inline;
}

enum symbolize_depth frame_labels_depth(const struct query *query,
					const struct pipeline_options *options)
{
	enum symbolize_depth depth = query->graph.form == GRAPH_NONE	      ? SYMBOLIZE_DSOS
				     : query->graph.unit == GRAPH_BY_FUNCTION ? SYMBOLIZE_FUNCTIONS
									      : SYMBOLIZE_LINES;

	for (const struct sort_key *key = query->keys.of; key < query->keys.of + query->keys.count;
	     key++) {
		if (key->aspect == KEY_SOURCE_LINE || key->aspect == KEY_SOURCE_FILE)
			depth = SYMBOLIZE_LINES;
		else if (key->subject != OF_SAMPLE && key->aspect != KEY_DSO)
			depth = MAX(depth, SYMBOLIZE_FUNCTIONS);
	}
	if (depth != SYMBOLIZE_DSOS && (shows_inlined(query, options) || query->keep_calls))
		return SYMBOLIZE_CALLS;
	return options->filter.only_named || query->keys.has_parent
		       ? MAX(depth, SYMBOLIZE_FUNCTIONS)
		       : depth;
}

/*
 * Without frame pointers most resolved frames are stray addresses, each with a cell and a frame of
 * its own.
 */
static bool make_room(const struct resolved_frames *resolved_frames, struct named_profile *named)
{
	size_t expected = KNOWN_FUNCTIONS;

	vec_for_each(resolved, &resolved_frames->list)
		expected += !resolved->symbol.name;
	return cells_reserve(&named->cells, expected) &&
	       keyset_reserve(&named->codes, expected, named->code_words) &&
	       keyset_reserve(&named->frames, expected, 1);
}

struct error *frame_labels_make(const struct resolved_frames *resolved_frames,
				const struct query *query, const struct pipeline_options *options,
				struct named_profile *named, struct frame_labels *out)
{
	struct speller speller = { .out = named,
				   .query = query,
				   .by_function = tells_only_functions(query),
				   .inlines = shows_inlined(query, options) };
	bool has_code_keys = query->keys.code_count;
	bool has_stacks = query_needs_stacks(query) || query->always_stacks;

	out->of_resolved = calloc(resolved_frames->list.count + 1, sizeof(*out->of_resolved));
	TRY_ALLOC(out->of_resolved && make_room(resolved_frames, named));
	for (size_t i = 0; i < resolved_frames->list.count; i++) {
		const struct resolved_frame *resolved = &resolved_frames->list.items[i];

		if (has_stacks && (resolved->symbol.name || !options->filter.only_named))
			TRY(add_frames(&speller, resolved, out, &out->of_resolved[i]));
		/* A sample belongs to the function that holds it, and to its innermost line. */
		if (has_code_keys && !resolved->frame.is_return)
			out->of_resolved[i].code = code_of_resolved(&speller, resolved);
	}
	out->cut_frame = frame_of(&speller, (struct call){ 0 });
	if (!has_code_keys)
		out->no_code = code_of(&speller, (struct call){ 0 });
	TRY_ALLOC(!speller.failed && !named->cells.failed);
	return NULL;
}

void frame_labels_release(struct frame_labels *labels)
{
	free(labels->of_resolved);
	vec_release(&labels->frames);
}
