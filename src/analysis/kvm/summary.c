#include "analysis/kvm/summary.h"

#include <inttypes.h>

#include "base/text.h"
#include "os/kvm.h"

static const char *name_of(struct kvm_summary *summary, const struct kvm_stat *stat,
			   const uint64_t *kind)
{
	enum kvm_subject subject = summary->query->subject;

	if (subject == KVM_EXITS)
		return textset_text(&stat->events.reasons, (uint32_t)kind[0]);
	return arena_format(&summary->arena, "0x%" PRIx64 ":%s", kind[0],
			    subject == KVM_PORTS ? (kind[1] ? "POUT" : "PIN")
						 : (kind[1] ? "W" : "R"));
}

static uint64_t sort_value(const struct duration_sum *sum, enum kvm_order order)
{
	const uint64_t values[] = {
		[ORDER_COUNT] = sum->count, [ORDER_MEAN] = sum->total / sum->count,
		[ORDER_TOTAL] = sum->total, [ORDER_LEAST] = sum->least,
		[ORDER_MOST] = sum->most,   [ORDER_P99] = sum->p99,
		[ORDER_NAME] = 0,
	};

	return values[order];
}

static int compare_rows(const void *first, const void *second, void *query)
{
	enum kvm_order order = ((const struct kvm_query *)query)->order;
	const struct kvm_row *a = first, *b = second;

	return COMPARE(a->is_idle, b->is_idle)
		       ?: COMPARE(sort_value(&b->sum, order), sort_value(&a->sum, order))
		       ?: strcmp(a->name, b->name);
}

static MUST_USE struct error *add_rows(struct kvm_summary *summary, const struct kvm_stat *stat,
				       struct kvm_tally *tally)
{
	for (uint32_t i = 0; i < tally->sums.list.count; i++) {
		const uint64_t *kind = keyset_key(&tally->sums.list.keys, i, SPAN_KEY_WORDS);
		const struct histogram *durations = &tally->sums.list.items[i].durations;
		struct kvm_row row = {
			.name = name_of(summary, stat, kind),
			.is_idle = summary->query->subject == KVM_EXITS &&
				   stat->events.is_halt.items[kind[0]],
			.sum = { .count = durations->count,
				 .total = durations->total,
				 .least = durations->least,
				 .most = durations->most,
				 .marked = tally->sums.list.items[i].marked,
				 .p99 = histogram_percentile(durations, 99) },
		};

		TRY_ALLOC(row.name && vec_push(&summary->rows, row));
		summary->count += row.sum.count;
		*(row.is_idle ? &summary->idle : &summary->overhead) += row.sum.total;
	}
	if (summary->rows.count)
		qsort_r(summary->rows.items, summary->rows.count, sizeof(struct kvm_row),
			compare_rows, (void *)summary->query);
	vec_for_each(exit, &tally->slow) {
		struct kvm_slow_row row = { name_of(summary, stat, exit->key), *exit };

		TRY_ALLOC(row.name && vec_push(&summary->slow, row));
	}
	return NULL;
}

static int compare_helpers(const struct kvm_worker *a, const struct kvm_worker *b)
{
	return COMPARE(a->is_vhost, b->is_vhost) ?: strcmp(a->name, b->name);
}

static int by_identity(const void *first, const void *second)
{
	const struct kvm_worker *a = first, *b = second;

	return COMPARE(a->owner, b->owner)
		       ?: COMPARE(b->is_vcpu, a->is_vcpu)
		       ?: (a->is_vcpu ? COMPARE(a->vcpu, b->vcpu) : compare_helpers(a, b))
		       ?: COMPARE(a->tid, b->tid);
}

static int busiest_first(const void *first, const void *second)
{
	const struct kvm_worker *a = first, *b = second;

	return COMPARE(a->is_vhost, b->is_vhost)
		       ?: COMPARE(b->times.of[USE_CPU], a->times.of[USE_CPU]) ?: compare_helpers(a, b);
}

static MUST_USE struct error *list_workers(struct kvm_summary *summary, const struct kvm_stat *stat)
{
	thread_table_for_each(struct kvm_thread, thread, &stat->tracker.threads) {
		struct kvm_worker worker = { .owner = kvm_thread_owner(&stat->tracker.threads,
								       thread),
					     .tid = thread->base.task.tid,
					     .name = thread->name,
					     .is_vcpu = thread->is_vcpu,
					     .is_vhost = thread->is_vhost,
					     .vcpu = thread->vcpu,
					     .threads = thread->count,
					     .times = thread->times };

		for (size_t use = 0; summary->is_interval && use < USE_KINDS; use++)
			worker.times.of[use] -= thread->times_before.of[use];

		bool is_past = summary->is_interval && thread->base.ended &&
			       !kvm_whole_time(&worker.times);
		summary->any_guest |= thread->is_vcpu && !is_past;
		if (thread->is_vcpu ? kvm_selects(summary->query, thread) && !is_past
				    : summary->knows_cpu_time && worker.times.of[USE_CPU])
			TRY_ALLOC(vec_push(&summary->workers, worker));
		if (!summary->is_interval && thread->base.in_span &&
		    kvm_selects(summary->query, thread))
			summary->unfinished++;
	}
	vec_sort(&summary->workers, by_identity);
	return NULL;
}

/* The workers up to `end` are of one process, its vCPUs first. */
static struct kvm_machine sum_machine(struct kvm_worker *worker, const struct kvm_worker *end)
{
	struct kvm_machine machine = { .pid = worker->owner,
				       .name = worker->name,
				       .vcpus = worker };

	for (; worker < end && worker->is_vcpu; worker++, machine.vcpu_count++)
		for (size_t use = 0; use < USE_KINDS; use++)
			machine.times.of[use] += worker->times.of[use];

	struct kvm_worker *helpers = worker;
	for (; worker < end; worker++) {
		uint64_t cpu = worker->times.of[USE_CPU];

		*(worker->is_vhost ? &machine.vhost_cpu : &machine.other_cpu) += cpu;
		if (machine.helper_count &&
		    !compare_helpers(&helpers[machine.helper_count - 1], worker)) {
			helpers[machine.helper_count - 1].times.of[USE_CPU] += cpu;
			helpers[machine.helper_count - 1].threads += worker->threads;
		} else {
			helpers[machine.helper_count++] = *worker;
		}
	}
	qsort(helpers, machine.helper_count, sizeof(*helpers), busiest_first);
	machine.helpers = helpers;
	return machine;
}

static MUST_USE struct error *add_machines(struct kvm_summary *summary, const struct kvm_stat *stat,
					   const struct pipeline *pipeline)
{
	const char *release = recording_text(pipeline_recording(pipeline), FEATURE_OSRELEASE);
	struct kvm_worker *workers = summary->workers.items;

	for (size_t first = 0, end = 0; first < summary->workers.count; first = end) {
		while (end < summary->workers.count && workers[end].owner == workers[first].owner)
			end++;
		if (!workers[first].is_vcpu)
			continue;

		struct kvm_machine machine = sum_machine(workers + first, workers + end);
		struct thread_snapshot snapshot;

		map_history_at(pipeline_maps(pipeline),
			       (struct task_id){ machine.pid, machine.pid }, stat->tracker.now,
			       &snapshot);
		machine.name = snapshot.comm ?: machine.name;
		machine.knows_vhost =
			summary->knows_cpu_time &&
			(machine.vhost_cpu ||
			 pipeline_counts(pipeline)->records.of_type[RECORD_SWITCH_CPU_WIDE] ||
			 vhost_works_in_owner(release));
		TRY_ALLOC(vec_push(&summary->machines, machine));
	}
	return NULL;
}

struct error *kvm_summary_make(struct kvm_stat *stat, const struct pipeline *pipeline,
			       bool of_interval, struct kvm_summary *out)
{
	struct kvm_tally *tally = &stat->tallies[of_interval ? TALLY_INTERVAL : TALLY_WHOLE];

	*out = (struct kvm_summary){
		.query = stat->query,
		.is_interval = of_interval,
		.duration = tally->start ? stat->tracker.now - tally->start : 0,
		.unfinished = tally->unfinished,
		.broken = tally->broken,
		.slow_count = tally->slow_count,
		.knows_exits_to_vmm = kvm_holds(&stat->events, KVM_GOES_TO_USER),
		.knows_vmm = kvm_knows_vmm(&stat->events),
		.knows_halts = kvm_knows_halts(&stat->events),
		.knows_spins = pipeline_arch(pipeline) != ARCH_ARM64 ||
			       kvm_holds(&stat->events, KVM_WAITS),
		.knows_cpu_time = stat->tracker.sees_switches,
	};
	TRY(add_rows(out, stat, tally));
	TRY(list_workers(out, stat));
	return add_machines(out, stat, pipeline);
}

void kvm_summary_explain(const struct kvm_summary *summary, const struct kvm_stat *stat,
			 struct notes *notes)
{
	if (summary->broken || stat->tracker.losses.any)
		notes_add(
			notes,
			"records are missing, so counts and CPU times are too low; exits seen but left out: %" PRIu64
			"\n%s",
			summary->broken,
			!stat->tracker.losses.any || stat->tracker.losses.complete
				? "No exit is timed across a gap, and a vCPU's time there counts as unknown."
				: "A vCPU that changed CPUs in a gap may have an exit timed too long. A report from a file avoids that.");
	if (summary->machines.count && (!summary->knows_vmm || !summary->knows_halts ||
					!summary->knows_spins || !summary->knows_cpu_time))
		notes_add(
			notes,
			"the account of the VMs is incomplete\nThe recording lacks the events that tell%s%s%s%s\n'tacho kvm stat record' records them.",
			summary->knows_vmm ? "" : "\n- the host kernel's time from the VMM's",
			summary->knows_halts
				? ""
				: "\n- a halt from the work around it, so all of its exit counts as halted",
			summary->knows_spins
				? ""
				: "\n- a spin on a lock (WFE) from a halt, so both count as idle",
			summary->knows_cpu_time
				? ""
				: "\n- the CPU time of other threads and vhost workers");
	vec_for_each(machine, &summary->machines)
		if (summary->knows_cpu_time && !machine->knows_vhost)
			notes_add(
				notes,
				"no vhost worker was seen, but before Linux 6.4 they are not the VMM's threads\n"
				"Record with -a, or with -p once the guest has started its devices.");
}

void kvm_summary_release(struct kvm_summary *summary)
{
	vec_release(&summary->rows);
	vec_release(&summary->slow);
	vec_release(&summary->machines);
	vec_release(&summary->workers);
	arena_release(&summary->arena);
}
