#include "analysis/profile/broken_chains.h"

#include "abi/stack_end.h"
#include "base/text.h"

/* A few chains look broken in any program, such as those of the loader's start. */
enum { TELLING_PERCENT = 10 };

/* What the frames from a stack's root down to some node tell. */
enum chain_state { CHAIN_SOUND, CHAIN_ONLY_STRAYS, CHAIN_BROKEN };

/* What a frame is to a chain. Each is worked out when first needed. */
enum role { ROLE_UNKNOWN, ROLE_STRAY, ROLE_START, ROLE_UNNAMED_IN_LIBC, ROLE_OTHER };

struct event_chains {
	uint64_t all, broken; /* by weight */
};

static bool is_c_library(const char *name)
{
	return text_starts(name, "libc.so") || text_starts(name, "libc-") ||
	       text_starts(name, "libpthread") || text_starts(name, "ld-musl");
}

static enum role role_of(const struct resolved_frame *resolved)
{
	const char *name = resolved->symbol.name;

	if (!resolved->frame.location.dso)
		return ROLE_STRAY;
	if (name)
		return text_has_word("main start_thread _start clone clone3 __clone __clone3",
				     name) ||
				       text_starts(name, "__libc_start_")
			       ? ROLE_START
			       : ROLE_OTHER;
	return resolved->frame.is_return &&
			       is_c_library(dso_short_name(resolved->frame.location.dso))
		       ? ROLE_UNNAMED_IN_LIBC
		       : ROLE_OTHER;
}

/*
 * The C library's start keeps no frame pointer either, so garbage may lie above it. A chain that
 * got that far lacks nothing.
 */
static enum chain_state extend(enum chain_state chain, enum role role)
{
	if (role == ROLE_START || (role == ROLE_UNNAMED_IN_LIBC && chain == CHAIN_ONLY_STRAYS))
		return CHAIN_SOUND;
	return role == ROLE_STRAY ? chain : CHAIN_BROKEN;
}

static enum chain_state begin_chain(struct frame root)
{
	if (root.mode != MODE_USER || (root.is_return && root.location.dso))
		return CHAIN_SOUND;
	return CHAIN_ONLY_STRAYS;
}

static bool follows_frame_pointers(const struct event_attr *attr)
{
	return event_has_stacks(attr) && attr->max_stack != UNWIND_FRAMES &&
	       !(attr->sample_type & (SAMPLE_STACK_USER | SAMPLE_BRANCH_STACK));
}

static MUST_USE struct error *judge_nodes(const struct profile_part *part,
					  const struct resolved_frames *resolved_frames,
					  const uint32_t *resolved_of, uint8_t *chains)
{
	AUTO_FREE uint8_t *roles = calloc((size_t)part->frames.count + 1, 1);

	TRY_ALLOC(roles);
	for (uint32_t i = 0; i < part->nodes.count; i++) {
		struct profile_node node = profile_node_at(&part->nodes, FIRST_NODE + i);
		uint32_t frame = node.frame;
		enum chain_state chain = node.caller == STACK_ROOT
						 ? begin_chain(profile_frame(part, frame))
						 : chains[node.caller];

		if (chain == CHAIN_SOUND)
			continue;
		if (!roles[frame])
			roles[frame] =
				(uint8_t)role_of(&resolved_frames->list.items[resolved_of[frame]]);
		chains[FIRST_NODE + i] = (uint8_t)extend(chain, roles[frame]);
	}
	return NULL;
}

static void count_stacks(const struct recording *recording, const struct profile_part *part,
			 const uint8_t *chains, struct event_chains *of_event)
{
	for (uint32_t i = 0; i < part->tallies.count; i++) {
		struct profile_tally tally = profile_tally(part, i);

		if (!follows_frame_pointers(&recording->events.items[tally.event].attr))
			continue;
		of_event[tally.event].all += tally.weight.period;
		if (chains[tally.stack.outer] != CHAIN_SOUND)
			of_event[tally.event].broken += tally.weight.period;
	}
}

struct error *explain_broken_chains(const struct pipeline *pipeline, const struct profile *profile,
				    const struct resolved_frames *resolved_frames,
				    struct notes *notes)
{
	const struct recording *recording = pipeline_recording(pipeline);
	AUTO_FREE struct event_chains *of_event =
		calloc(recording->events.count, sizeof(*of_event));
	double worst = 0;

	TRY_ALLOC(of_event);
	/* Such a limit takes the roots away. */
	if (pipeline_options(pipeline)->max_stack)
		return NULL;
	for (unsigned i = 0; i < profile->part_count; i++) {
		const struct profile_part *part = &profile->parts[i];
		AUTO_FREE uint8_t *chains = calloc(FIRST_NODE + (size_t)part->nodes.count, 1);

		TRY_ALLOC(chains);
		TRY(judge_nodes(part, resolved_frames, resolved_frames->of_frame[i], chains));
		count_stacks(recording, part, chains, of_event);
	}
	for (size_t i = 0; i < recording->events.count; i++)
		worst = MAX(worst, percent_of(of_event[i].broken, of_event[i].all));
	if (worst >= TELLING_PERCENT)
		notes_add(
			notes,
			"%.0f%% of the stacks break off early: they lead through code built without frame pointers\n"
			"Record with 'tacho record --call-graph unwind', which needs none.",
			worst);
	return NULL;
}
