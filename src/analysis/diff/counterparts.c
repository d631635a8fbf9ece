/*
 * Matches programs and libraries whose files are named differently on the two sides. Only those
 * that one side lacks are candidates. Each trait that two of them share is a vote for the pair.
 */
#include <ctype.h>

#include "analysis/diff/diff_rows.h"
#include "base/map.h"

enum { BASE, OTHER, BOTH };
enum { COMM_LENGTH = 15, FEWEST_SAMPLES = 5 };
enum trait_kind { TRAIT_FUNCTION, TRAIT_NAME_WITHOUT_NUMBERS, TRAIT_MAIN_PROGRAM };

/* What a function counts for is its share of the DSO's samples. */
#define ENOUGH_VOTES 0.5

struct presence {
	uint64_t in_dso[BOTH], in_comm[BOTH];
	bool paired;
};

/* A trait, with the candidate on each side that has most of it; or a pair, with its votes. */
struct claim {
	uint32_t dso[BOTH];
	double strength[BOTH];
};

struct claims {
	MAP(struct claim) list;
};

struct matcher {
	const struct comparison *comparison;
	struct diff_rows *diff_rows;
	struct counterpart *counterparts;
	size_t side;
	struct presence *presence; /* by text */
	uint64_t samples[BOTH];
	struct textset bare_names;
	struct claims functions, traits, pairs;
};

static void matcher_release(struct matcher *matcher)
{
	free(matcher->presence);
	textset_release(&matcher->bare_names);
	map_release(&matcher->functions.list);
	map_release(&matcher->traits.list);
	map_release(&matcher->pairs.list);
}

/* NULL without memory. */
static struct claim *claim_of(struct claims *claims, uint32_t high, uint32_t low)
{
	return map_add(&claims->list, MAP_KEY(pack_pair(high, low)), NULL);
}

/* BOTH for a row of a side that is not being matched. */
static unsigned half_of(const struct matcher *matcher, const struct diff_row *row)
{
	size_t side = matcher->comparison->files.items[row->file].side;

	return !side ? BASE : side == matcher->side ? OTHER : BOTH;
}

static bool is_candidate(const struct matcher *matcher, uint32_t dso, unsigned half)
{
	const uint64_t *samples = matcher->presence[dso].in_dso;

	return samples[half] && !samples[!half] && matcher->counterparts[dso].as_dso == dso &&
	       textset_text(&matcher->diff_rows->texts, dso)[0] != '[';
}

static void count_presence(struct matcher *matcher)
{
	vec_for_each(row, &matcher->diff_rows->rows) {
		unsigned half = half_of(matcher, row);

		if (half == BOTH)
			continue;
		matcher->presence[matcher->counterparts[row->dso].as_dso].in_dso[half] +=
			row->weight.samples;
		matcher->presence[row->comm].in_comm[half] += row->weight.samples;
		matcher->samples[half] += row->weight.samples;
	}
}

static MUST_USE struct error *offer(struct claim *trait, unsigned half, uint32_t dso,
				    double strength)
{
	TRY_ALLOC(trait);
	if (strength > trait->strength[half]) {
		trait->strength[half] = strength;
		trait->dso[half] = dso;
	}
	return NULL;
}

static MUST_USE struct error *offer_functions(struct matcher *matcher)
{
	vec_for_each(row, &matcher->diff_rows->rows) {
		unsigned half = half_of(matcher, row);

		if (half == BOTH || row->function == KEY_NONE ||
		    !is_candidate(matcher, row->dso, half) ||
		    matcher->presence[row->dso].in_dso[half] < FEWEST_SAMPLES)
			continue;

		struct claim *sum = claim_of(&matcher->functions, row->dso, row->function);
		TRY_ALLOC(sum);
		sum->strength[half] += (double)row->weight.samples /
				       (double)matcher->presence[row->dso].in_dso[half];
		TRY(offer(claim_of(&matcher->traits, TRAIT_FUNCTION, row->function), half, row->dso,
			  sum->strength[half]));
	}
	return NULL;
}

/* The name that the kernel gives a process which runs this file; KEY_NONE if none had it. */
static uint32_t comm_of(const struct matcher *matcher, uint32_t dso)
{
	const char *name = textset_text(&matcher->diff_rows->texts, dso);

	return textset_find(&matcher->diff_rows->texts, name, strnlen(name, COMM_LENGTH));
}

static MUST_USE struct error *offer_name(struct matcher *matcher, uint32_t dso, unsigned half)
{
	SCOPED(buffer) bare = { 0 };
	uint32_t comm = comm_of(matcher, dso);

	for (const char *at = textset_text(&matcher->diff_rows->texts, dso); *at; at++)
		if (!isdigit((unsigned char)*at) && *at != '.')
			buffer_char(&bare, *at);

	uint32_t name = textset_add(&matcher->bare_names, buffer_as_text(&bare),
				    bare.failed ? 0 : bare.size);
	TRY_ALLOC(name != KEY_NONE && !bare.failed);
	TRY(offer(claim_of(&matcher->traits, TRAIT_NAME_WITHOUT_NUMBERS, name), half, dso,
		  ENOUGH_VOTES));
	if (comm == KEY_NONE || matcher->presence[comm].in_comm[half] * 2 <= matcher->samples[half])
		return NULL;
	return offer(claim_of(&matcher->traits, TRAIT_MAIN_PROGRAM, 0), half, dso, ENOUGH_VOTES);
}

static MUST_USE struct error *count_votes(struct matcher *matcher)
{
	vec_for_each(trait, &matcher->traits.list) {
		if (!(trait->strength[BASE] > 0 && trait->strength[OTHER] > 0))
			continue;

		struct claim *pair = claim_of(&matcher->pairs, trait->dso[BASE], trait->dso[OTHER]);
		TRY_ALLOC(pair);
		for (unsigned half = BASE; half < BOTH; half++) {
			pair->dso[half] = trait->dso[half];
			pair->strength[half] += trait->strength[half];
		}
	}
	return NULL;
}

static double votes_of(const struct claim *pair)
{
	return MAX(pair->strength[BASE], pair->strength[OTHER]);
}

static int most_votes_first(const void *first, const void *second)
{
	const struct claim *a = first, *b = second;
	int order = COMPARE(votes_of(b), votes_of(a));

	return order ? order
		     : COMPARE(pack_pair(a->dso[BASE], a->dso[OTHER]),
			       pack_pair(b->dso[BASE], b->dso[OTHER]));
}

static void take_pairs(struct matcher *matcher, struct notes *notes)
{
	const struct textset *texts = &matcher->diff_rows->texts;
	struct presence *presence = matcher->presence;

	vec_sort(&matcher->pairs.list, most_votes_first);
	vec_for_each(pair, &matcher->pairs.list) {
		uint32_t base = pair->dso[BASE], other = pair->dso[OTHER];
		uint32_t base_comm = comm_of(matcher, base), other_comm = comm_of(matcher, other);

		if (votes_of(pair) < ENOUGH_VOTES || presence[base].paired ||
		    presence[other].paired)
			continue;
		presence[base].paired = presence[other].paired = true;
		matcher->counterparts[other].as_dso = base;
		if (base_comm != KEY_NONE && other_comm != KEY_NONE &&
		    presence[base_comm].in_comm[BASE] && !presence[other_comm].in_comm[BASE])
			matcher->counterparts[other_comm].as_comm = base_comm;
		notes_add(notes, "%s is taken for another build of %s, and shown under that name",
			  textset_text(texts, other), textset_text(texts, base));
	}
}

static MUST_USE struct error *match_side(struct matcher *matcher, struct notes *notes)
{
	size_t count = matcher->diff_rows->texts.texts.count;

	matcher->presence = calloc(count + 1, sizeof(*matcher->presence));
	TRY_ALLOC(matcher->presence);
	count_presence(matcher);
	TRY(offer_functions(matcher));
	for (uint32_t dso = 0; dso < count; dso++)
		for (unsigned half = BASE; half < BOTH; half++)
			if (is_candidate(matcher, dso, half))
				TRY(offer_name(matcher, dso, half));
	TRY(count_votes(matcher));
	take_pairs(matcher, notes);
	return NULL;
}

static MUST_USE struct error *compare_builds(const struct diff_rows *diff_rows,
					     struct counterpart *counterparts)
{
	struct known {
		uint32_t build_id; /* plus one */
		bool lacks_one;
	};
	AUTO_FREE struct known *known = calloc(diff_rows->texts.texts.count + 1, sizeof(*known));

	TRY_ALLOC(known);
	vec_for_each(build, &diff_rows->builds) {
		uint32_t dso = counterparts[build->dso].as_dso;
		struct counterpart *counterpart = &counterparts[dso];

		if (build->build_id == KEY_NONE)
			known[dso].lacks_one = true;
		else if (!known[dso].build_id)
			known[dso].build_id = build->build_id + 1;
		else if (known[dso].build_id != build->build_id + 1)
			counterpart->several_builds = true;
		counterpart->one_build = !known[dso].lacks_one && !counterpart->several_builds;
	}
	return NULL;
}

struct error *counterparts_find(struct comparison *comparison, struct notes *notes,
				struct counterpart **out)
{
	struct diff_rows *diff_rows = comparison->diff_rows;
	size_t count = diff_rows->texts.texts.count;

	*out = arena_array(&comparison->arena, count + 1, sizeof(**out));
	TRY_ALLOC(*out);
	for (uint32_t text = 0; text < count; text++)
		(*out)[text] = (struct counterpart){ .as_dso = text, .as_comm = text };
	for (size_t side = 1; side < comparison->side_count; side++) {
		SCOPED(matcher)
		matcher = { .comparison = comparison,
			    .diff_rows = diff_rows,
			    .counterparts = *out,
			    .side = side };

		TRY(match_side(&matcher, notes));
	}
	return compare_builds(diff_rows, *out);
}
