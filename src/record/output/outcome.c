#include "record/output/outcome.h"

#include <inttypes.h>

#include "record/session/session.h"

void outcome_count_loss(struct outcome *outcome, const struct record *record)
{
	struct cursor body = record->body;

	if (record->type == RECORD_LOST) {
		cursor_skip(&body, sizeof(uint64_t));
		outcome->lost_by_records += cursor_u64(&body);
	} else if (record->type == RECORD_LOST_SAMPLES) {
		outcome->dropped_by_hardware += cursor_u64(&body);
	} else if (record->type == RECORD_THROTTLE) {
		outcome->throttles++;
	}
}

static void explain_losses(const struct outcome *outcome, struct notes *notes)
{
	const struct session *session = outcome->session;

	if (outcome_lost(outcome) && session->settings->overwrite && !outcome->ring_was_full)
		notes_add(notes,
			  "%" PRIu64
			  " samples were lost: a buffer takes none while its snapshot is copied\n"
			  "Smaller buffers (-m) shorten that.",
			  outcome_lost(outcome));
	else if (outcome->lost_by_reading && !outcome->lost_by_records && !outcome->ring_was_full)
		notes_add(notes,
			  "%" PRIu64
			  " samples were lost in the kernel, although the buffers had room\n"
			  "This machine cannot keep up the rate. Sample less often (-F, -c).",
			  outcome->lost_by_reading);
	else if (outcome_lost(outcome))
		notes_add(
			notes,
			"%" PRIu64
			" records were lost: they came faster than the buffers of %zu KiB were emptied\n%s, or sample less often (-F, -c)%s.",
			outcome_lost(outcome), session->rings.size / KIB,
			session->rings.size < session->plan.ring_size
				? "Allow more locked memory (ulimit -l)"
				: "Use larger buffers (-m)",
			session->plan.unwinds || session_samples(session, SAMPLE_STACK_USER)
				? ", or copy no stacks (--call-graph fp)"
				: "");
	if (outcome->dropped_by_hardware)
		notes_add(notes,
			  "the hardware dropped %" PRIu64 " samples\n"
			  "Sample less often (-F, -c), or fewer precise events at once.",
			  outcome->dropped_by_hardware);
	if (outcome->throttles)
		notes_add(notes,
			  "the kernel throttled sampling %" PRIu64
			  " times, and took no samples meanwhile\n"
			  "Sample less often (-F, -c), or raise kernel.perf_event_max_sample_rate.",
			  outcome->throttles);
}

static const char *cure_for_cut_stacks(const struct session *session)
{
	if (session_copies_by_bpf(session))
		return "The limit is 8 MiB for a thread's stack, and 1 MiB for a coroutine's.";
	if (!session->copier.tried)
		return "Copy more: --call-graph unwind,65528.";
	if (stack_copier_is_allowed())
		return "Without the BPF program, the limit is 64 KiB. 'tacho doctor' says more.";
	if (session->plan.copy_sizes.large == LARGEST_STACK_COPY)
		return "Root (or CAP_BPF and CAP_PERFMON) gets whole stacks, by a BPF program.";
	return "Root (or CAP_BPF and CAP_PERFMON) gets whole stacks, by a BPF program.\n"
	       "Or allow more locked memory (ulimit -l), and copy more: --call-graph unwind,65528.";
}

/* Said now, while the workload can still be run again. Rarer cuts are left to the report. */
static void explain_cut_stacks(const struct outcome *outcome, struct notes *notes)
{
	enum { WORTH_SAYING_PERCENT = 5, WORTH_SAYING_COUNT = 10 };
	uint64_t all = 0, cut = outcome->stack_ends[STACK_CUT_COPY];

	for (size_t kind = 0; kind < STACK_END_KINDS; kind++)
		all += outcome->stack_ends[kind];
	if (cut >= WORTH_SAYING_COUNT && cut * 100 >= all * WORTH_SAYING_PERCENT)
		notes_add(
			notes,
			"%" PRIu64 " of %" PRIu64
			" stacks were deeper than the bytes copied, and are marked as cut or joined\n%s",
			cut, all, cure_for_cut_stacks(outcome->session));
}

void outcome_explain(const struct outcome *outcome, struct notes *notes)
{
	explain_losses(outcome, notes);
	explain_cut_stacks(outcome, notes);
	python_tally_explain(&outcome->python, notes);
	if (outcome->hurried_bytes)
		notes_add(notes,
			  "-z fell behind, so %.3f MB of %.3f were compressed at level 1\n"
			  "That limits what a kill could cost. A lower level takes less CPU time.",
			  (double)outcome->hurried_bytes / (double)MIB,
			  (double)outcome->plain_bytes / (double)MIB);
}
