#include "analysis/profile/parents.h"

/* perf's, which suits only old kernels. */
static const char default_pattern[] = "^sys_|^do_page_fault";

static const char *pattern_of(const struct query *query)
{
	return query->parent_pattern ?: default_pattern;
}

struct error *parents_check_pattern(const char *pattern)
{
	regex_t compiled;

	TRY(pattern_compile(pattern, &compiled));
	regfree(&compiled);
	return NULL;
}

static uint32_t match(struct parents *parents, const struct resolved_frame *resolved)
{

	struct cells *cells = &parents->named->cells;

	if (!resolved->symbol.name)
		return parents->no_match;

	uint32_t function = cell_of_symbol(cells, (struct call){ .resolved = resolved });
	if (cells->failed)
		return parents->no_match;

	const char *name = cells->list.items[function].text;
	return regexec(&parents->pattern, name, 0, NULL, 0) ? parents->no_match
							    : cell_of_text(cells, name, 0);
}

struct error *parents_begin(struct parents *parents, const struct query *query,
			    const struct resolved_frames *resolved_frames,
			    struct named_profile *named)
{
	*parents = (struct parents){ .query = query,
				     .named = named,
				     .word = sort_keys_find(&query->keys, "parent")->word,
				     .no_match = cell_of_text(&named->cells, NO_PARENT, 0) };

	TRY(pattern_compile(pattern_of(query), &parents->pattern));
	parents->compiled = true;
	/* The resolved frames of a function follow each other. */
	vec_for_each(resolved, &resolved_frames->list) {
		bool as_before = resolved > resolved_frames->list.items &&
				 resolved->symbol.name == resolved[-1].symbol.name;
		uint32_t cell =
			as_before ? vec_last(&parents->of_resolved) : match(parents, resolved);

		TRY_ALLOC(vec_push(&parents->of_resolved, cell));
	}
	TRY_ALLOC(!named->cells.failed);
	return NULL;
}

/* As in perf, the first in the order of the call graphs. */
static uint32_t choose(const struct parents *parents, uint32_t outer, uint32_t inner)
{
	if (parents->query->graph.callers_first)
		return outer != parents->no_match ? outer : inner;
	return inner != parents->no_match ? inner : outer;
}

struct error *parents_enter_part(struct parents *parents, const struct profile_part *part,
				 const uint32_t *resolved_of)
{
	TRY_ALLOC(vec_reserve(&parents->of_stack, FIRST_NODE + (size_t)part->nodes.count));

	uint32_t *of_stack = parents->of_stack.items;
	of_stack[STACK_ROOT] = of_stack[STACK_CUT_ROOT] = parents->no_match;
	for (uint32_t i = 0; i < part->nodes.count; i++) {
		struct profile_node node = profile_node_at(&part->nodes, FIRST_NODE + i);

		of_stack[FIRST_NODE + i] =
			choose(parents, of_stack[node.caller],
			       parents->of_resolved.items[resolved_of[node.frame]]);
	}
	return NULL;
}

struct error *parents_assign(struct parents *parents, struct split_stack stack,
			     struct named_tally *tally)
{
	struct named_profile *named = parents->named;
	uint64_t words[1 + MAX_KEYS];

	memcpy(words, keyset_key(&named->contexts, tally->context, named->context_words),
	       named->context_words * sizeof(*words));
	words[parents->word] = choose(parents, parents->of_stack.items[stack.outer],
				      parents->of_stack.items[stack.inner]);
	parents->found_any |= words[parents->word] != parents->no_match;
	tally->context = keyset_add(&named->contexts, words, named->context_words);
	TRY_ALLOC(tally->context != KEY_NONE);
	return NULL;
}

void parents_finish(struct parents *parents, struct notes *notes)
{
	struct named_profile *named = parents->named;
	size_t kept = 0;

	if (!parents->found_any && named->tallies.count)
		notes_add(notes,
			  "no function on a stack matches '%s', so no sample has a parent\n"
			  "Name the callers to look for: tacho report -p REGEX.",
			  pattern_of(parents->query));
	if (!parents->query->only_with_parent)
		return;
	vec_for_each(tally, &named->tallies) {
		struct weight *selected = &named->totals[tally->event].selected;

		if (keyset_key(&named->contexts, tally->context,
			       named->context_words)[parents->word] != parents->no_match) {
			named->tallies.items[kept++] = *tally;
			continue;
		}
		selected->period -= tally->weight.period;
		selected->samples -= tally->weight.samples;
	}
	named->tallies.count = kept;
}

void parents_release(struct parents *parents)
{
	if (parents->compiled)
		regfree(&parents->pattern);
	vec_release(&parents->of_resolved);
	vec_release(&parents->of_stack);
}
