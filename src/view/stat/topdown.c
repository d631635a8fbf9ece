#include "view/stat/topdown.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "view/format/json.h"
#include "view/format/wrap.h"

enum { NAME_WIDTH = 44, FEW_SAMPLES = 100 };

/* Other shares have only their vendor's description. */
static const struct share_meaning {
	const char *names, *meaning, *advice;
} meanings[] = {
	{ "frontend_bound", "The core waits for instructions to be fetched and decoded.",
	  "Make the hot code smaller and straighter, as profile-guided optimisation does." },
	{ "fetch_latency ifetch_latency frontend_bound_latency frontend_bound_by_latency",
	  "For whole cycles no instructions arrive, as after a miss in their cache or TLB.",
	  "Put the hot code together, with profile-guided optimisation or a post-link optimiser." },
	{ "fetch_bandwidth ifetch_bandwidth frontend_bound_bandwidth frontend_bound_by_bandwidth",
	  "Instructions arrive, but more slowly than the core could run them.",
	  "Keep hot loops short, and take fewer branches in them." },
	{ "icache_misses", "The hot code does not fit in the instruction cache.",
	  "Inline and unroll less, and move rare paths out of hot functions." },
	{ "itlb_misses", "The hot code is spread over more pages than the TLB holds.",
	  "Order functions by their use, or map the code with huge pages." },
	{ "branch_resteers", "After a wrong or unknown branch, fetching has to start again.",
	  "Make the branches fewer, or easier to predict." },
	{ "bad_speculation", "The core does work that it then throws away.",
	  "Look for branches that depend on unpredictable data." },
	{ "branch_mispredicts bad_speculation_mispredicts bad_speculation_from_mispredicts",
	  "Branches go another way than predicted, and the work after them is thrown away.",
	  "Sort or partition the data, or compute without branching." },
	{ "machine_clears bad_speculation_pipeline_restarts bad_speculation_from_pipeline_restarts",
	  "The pipeline is flushed, as when threads write what others read, or code is changed.",
	  "Look for cache lines that threads share." },
	{ "backend_bound", "Instructions wait for their data, or for a unit to run them.",
	  "Look for cache misses, divisions and long chains of dependent operations." },
	{ "memory_bound backend_bound_memory backend_bound_by_memory",
	  "Instructions wait for loads and stores.", "Touch less memory, and touch it in order." },
	{ "core_bound backend_bound_cpu backend_bound_by_cpu",
	  "Instructions wait for each other's results, or for a busy execution unit.",
	  "Break long chains of dependent operations, and use vector instructions." },
	{ "l1_bound", "Loads wait although their data is in the first cache.",
	  "Look for chains of pointers, TLB misses, atomic operations and unaligned data." },
	{ "l2_bound", "Loads miss the first cache, and wait for the second.",
	  "Work on smaller blocks of data at a time." },
	{ "l3_bound", "Loads wait for the last cache, or for another core.",
	  "Work on smaller blocks of data, and share fewer cache lines between threads." },
	{ "dram_bound", "Loads miss every cache, and wait for main memory.",
	  "Make the data smaller, and use each cache line fully while it is there." },
	{ "mem_latency", "Loads wait for main memory, few at a time.",
	  "Replace chains of pointers by arrays, or prefetch so that the misses overlap." },
	{ "mem_bandwidth", "The program asks main memory for more than it can deliver.",
	  "Move fewer bytes: use smaller types, and fewer passes over the data." },
	{ "store_bound", "Stores queue up on their way to memory.",
	  "Write less, write in order, and keep threads' data on cache lines of their own." },
	{ "dtlb_load dtlb_store", "The data is spread over more pages than the TLB holds.",
	  "Use huge pages, or pack the data more closely." },
	{ "contested_accesses false_sharing", "Cores take the same cache lines from each other.",
	  "Give each thread's data cache lines of its own." },
	{ "divider", "Instructions wait for divisions or square roots.",
	  "Multiply by a reciprocal, or divide by constants." },
	{ "ports_utilization", "Few operations are ready to run in each cycle.",
	  "Break long chains of dependent operations, as with several accumulators." },
	{ "smt_contention", "The core's other thread takes these slots.",
	  "Give the program whole cores, if its own speed matters most." },
	{ "retiring light_operations retiring_fastpath retiring_from_fastpath",
	  "The core is busy with useful instructions, and little holds it up.",
	  "Only fewer instructions will help: a better algorithm, or vector instructions." },
	{ "heavy_operations microcode_sequencer retiring_microcode retiring_from_microcode",
	  "Some instructions take many operations each, or need the help of microcode.",
	  "Look for denormal numbers, gathers and string instructions." },
};

static struct share_meaning meaning_of(const struct topdown_share *share)
{
	for (size_t i = 0; i < COUNT_OF(meanings); i++)
		if (text_has_word(meanings[i].names, topdown_share_name(share)))
			return meanings[i];
	return (struct share_meaning){ .meaning = share->definition.description };
}

/* NULL if it is none. */
static const char *why_estimate(const struct topdown_share *share)
{
	if (share->assumes_latency)
		return "it takes the tables' usual latencies";
	if (share->multiplexed)
		return "its events took turns on the counters";
	return share->from_several_runs ? "its events come from different runs" : NULL;
}

static void add_share(const struct topdown_view *view, size_t index, struct buffer *out)
{
	const struct topdown_share *share = &view->topdown->shares.items[index];
	int indent = 2 * (int)share->level;
	char percent[32];

	buffer_repeat(out, ' ', (size_t)indent);
	pad_text(out, share->definition.name, -(NAME_WIDTH - indent));
	if (share->why_unknown) {
		format_printable(out, " unknown: %s\n", share->why_unknown);
		return;
	}
	(void)snprintf(percent, sizeof(percent), "%s%.1f%%",
		       topdown_share_is_estimate(share) ? "~" : "", share->percent);
	pad_text(out, percent, 8);
	if (share->past_threshold)
		buffer_text(out,
			    index == view->bottleneck ? "  <== the limit" : "  past threshold");
	buffer_char(out, '\n');
}

static void add_shares(const struct topdown_view *view, size_t parent, struct buffer *out)
{
	for (size_t i = 0; i < view->topdown->shares.count; i++) {
		if (view->topdown->shares.items[i].parent != parent)
			continue;
		add_share(view, i, out);
		add_shares(view, i, out);
	}
}

static void add_legend(const struct topdown *topdown, struct buffer *out)
{
	bool first = true;

	vec_for_each(share, &topdown->shares) {
		const struct topdown_share *same = topdown->shares.items;

		if (share->why_unknown || !why_estimate(share))
			continue;
		while (same->why_unknown ||
		       !text_equal(why_estimate(same) ?: "", why_estimate(share)))
			same++;
		if (same == share)
			buffer_printf(out, "%s %s", first ? "\n  ~ marks an estimate:" : ", or",
				      why_estimate(share));
		first = false;
	}
	buffer_text(out, first ? "" : ".\n");
	if (topdown->shares.count && vec_last(&topdown->shares).level > 2)
		buffer_text(out,
			    "\n  Below level 2, shares may be of cycles and overlap: compare only "
			    "those of one parent.\n");
}

static void add_verdict(const struct topdown_view *view, struct buffer *out)
{
	bool any_known = false;

	vec_for_each(share, &view->topdown->shares)
		any_known |= !share->why_unknown;
	if (view->bottleneck == NO_SHARE) {
		buffer_text(out,
			    any_known
				    ? "\nNo share is past its threshold: no one cause stands out.\n"
				    : "\nNo share could be counted.\n");
		return;
	}

	const struct topdown_share *share = &view->topdown->shares.items[view->bottleneck];
	struct share_meaning meaning = meaning_of(share);
	format_printable(out, "\nWhat limits it: %s\n", share->definition.name);
	wrap_text(out, "  ", meaning.meaning);
	if (meaning.advice)
		wrap_text(out, "  ", meaning.advice);
}

static void add_places(const struct topdown_view *view, struct buffer *out)
{
	size_t located = view->locator.share;

	format_printable(out, "\nWhere, by %s", view->locator.event);
	buffer_printf(out, " (%" PRIu64 " samples):\n", view->hot->samples);
	vec_for_each(function, &view->hot->functions) {
		buffer_printf(out, "  %5.1f%%  ", function->percent);
		format_printable(out, "%s  (%s)\n", function->name, function->dso);
		for (size_t i = 0; i < function->line_count; i++) {
			buffer_printf(out, "          %5.1f%%  ", function->lines[i].percent);
			format_printable(out, "%s\n", function->lines[i].place);
		}
	}
	if (located == NO_SHARE)
		buffer_text(out,
			    "  No event is known for this share, so these are the places where "
			    "the time goes.\n");
	else if (located != view->bottleneck)
		format_printable(
			out, "  No event is known for this share, so these are the places of %s.\n",
			view->topdown->shares.items[located].definition.name);
	if (!view->hot->samples)
		buffer_text(out, "  The event gave no samples: let the command run longer.\n");
	else if (view->hot->samples < FEW_SAMPLES)
		buffer_text(
			out,
			"  So few samples give only a rough estimate: let the command run longer.\n");
	if (view->hot->samples && !view->precise)
		buffer_text(out,
			    "  The event is not precise here: the cause may lie some instructions "
			    "before a line.\n");
}

void topdown_text(const struct topdown_view *view, struct buffer *out)
{
	const struct topdown *topdown = view->topdown;

	buffer_text(out, "\nShares of the pipeline's slots");
	if (topdown->core) {
		format_printable(out, " on %s", topdown->core->name);
		buffer_printf(out, ", which ran %.0f%% of it", topdown->core_percent);
	}
	buffer_printf(out, " (%u run%s):\n\n", topdown->runs, topdown->runs == 1 ? "" : "s");
	add_shares(view, NO_SHARE, out);
	add_legend(topdown, out);
	add_verdict(view, out);
	if (view->locator.event)
		add_places(view, out);
}

static const char *name_of(const struct topdown *topdown, size_t share)
{
	return share == NO_SHARE ? NULL : topdown->shares.items[share].definition.name;
}

static void add_json_places(const struct topdown_view *view, struct json *json)
{
	json_object(json, "places");
	json_text(json, "event", view->locator.event);
	json_text(json, "share", name_of(view->topdown, view->locator.share));
	json_unsigned(json, "samples", view->hot->samples);
	json_bool(json, "precise", view->precise);
	json_array(json, "functions");
	vec_for_each(function, &view->hot->functions) {
		json_object(json, NULL);
		json_text(json, "name", function->name);
		json_text(json, "dso", function->dso);
		json_real(json, "percent", function->percent, 2);
		json_array(json, "lines");
		for (size_t i = 0; i < function->line_count; i++) {
			json_object(json, NULL);
			json_text(json, "line", function->lines[i].place);
			json_real(json, "percent", function->lines[i].percent, 2);
			json_end_object(json);
		}
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void topdown_json(const struct topdown_view *view, const struct notes *notes, struct buffer *out)
{
	const struct topdown *topdown = view->topdown;
	struct json json = { .out = out, .open_depth = 2 };

	json_object(&json, NULL);
	json_unsigned(&json, "runs", topdown->runs);
	json_text(&json, "core", topdown->core ? topdown->core->name : NULL);
	json_real(&json, "core_percent", topdown->core ? topdown->core_percent : NAN, 2);
	json_array(&json, "shares");
	vec_for_each(share, &topdown->shares) {
		json_object(&json, NULL);
		json_text(&json, "name", share->definition.name);
		json_unsigned(&json, "level", share->level);
		json_text(&json, "parent", name_of(topdown, share->parent));
		json_real(&json, "percent", share->percent, 2);
		json_bool(&json, "past_threshold", share->past_threshold);
		json_text(&json, "estimate", why_estimate(share));
		json_text(&json, "unknown", share->why_unknown);
		json_text(&json, "meaning", meaning_of(share).meaning);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_text(&json, "limit", name_of(topdown, view->bottleneck));
	if (view->locator.event)
		add_json_places(view, &json);
	else
		json_null(&json, "places");
	json_notes(&json, notes);
	json_end_object(&json);
}
