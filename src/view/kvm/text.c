/* Writes a summary of `kvm stat` as text. The table of exits is followed by perf's totals. */
#include <inttypes.h>

#include "view/format/wrap.h"
#include "view/kvm/tables.h"

enum { MOST_HELPERS_SHOWN = 8 };

static double microseconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / (double)NS_PER_US;
}

static double seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / (double)NS_PER_SECOND;
}

static void add_title(const struct kvm_summary *summary, struct buffer *out)
{
	const struct kvm_query *query = summary->query;

	buffer_text(out, query->pids.spans.count ? "Analyze events for pid(s) "
						 : "Analyze events for all VMs, ");
	vec_for_each(span, &query->pids.spans)
		buffer_printf(out, span->first == span->last ? "%u, " : "%u-%u, ", span->first,
			      span->last);
	if (query->vcpu == VCPU_UNKNOWN)
		buffer_text(out, "all VCPUs");
	else
		buffer_printf(out, "VCPU %" PRIu64, query->vcpu);
	buffer_printf(out, ", %s %.3f s:\n\n", summary->is_interval ? "the last" : "over",
		      seconds(summary->duration));
}

static void add_remarks(const struct kvm_summary *summary, struct buffer *out)
{
	if (summary->idle)
		buffer_printf(out,
			      "Of that, %.2fus is overhead. The rest is idle, and not in Time%%.\n",
			      microseconds(summary->overhead));
	if (summary->query->subject == KVM_PORTS || summary->query->subject == KVM_MSRS)
		buffer_printf(out, "%s, so its time here is only the way back.\n",
			      summary->query->subject == KVM_PORTS
				      ? "A read is traced once its data has come"
				      : "An access is traced once it is done");
	if (summary->unfinished)
		buffer_printf(out, "Left out, as no entry followed: %" PRIu64 ".\n",
			      summary->unfinished);
	if (summary->broken)
		buffer_printf(out, "Left out, as records are missing: %" PRIu64 ".\n",
			      summary->broken);
	if (summary->slow_count)
		buffer_printf(out, "\nLonger than %" PRIu64 "us: %" PRIu64 "%s\n",
			      summary->query->slow_us, summary->slow_count,
			      summary->slow_count > summary->slow.count ? ", of which the first are"
									: "");
	vec_for_each(slow, &summary->slow) {
		buffer_printf(out, "  at %.6f, VM %d, vCPU ", seconds(slow->exit.time),
			      slow->exit.pid);
		buffer_printf(out, slow->exit.vcpu == VCPU_UNKNOWN ? "?: " : "%" PRIu64 ": ",
			      slow->exit.vcpu);
		buffer_printable_text(out, slow->name);
		buffer_printf(out, " took %.2fus\n", microseconds(slow->exit.duration));
	}
}

static void add_helpers(const struct kvm_summary *summary, const struct kvm_machine *machine,
			bool vhost, struct buffer *out)
{
	uint64_t sum = vhost ? machine->vhost_cpu : machine->other_cpu;
	size_t count = 0;

	buffer_text(out, vhost ? "  CPU time of its vhost workers: "
			       : "  CPU time of its other threads: ");
	if (vhost ? !machine->knows_vhost : !summary->knows_cpu_time) {
		buffer_text(out, "unknown\n");
		return;
	}
	buffer_printf(out, "%.4fs, %.1f%% of a CPU\n", seconds(sum),
		      percent_of(sum, summary->duration));
	for (size_t i = 0; i < machine->helper_count; i++) {
		const struct kvm_worker *helper = &machine->helpers[i];

		if (helper->is_vhost != vhost || count++ >= MOST_HELPERS_SHOWN)
			continue;
		buffer_printf(out, "    %10.4fs  ", seconds(helper->times.of[USE_CPU]));
		buffer_printable_text(out, *helper->name ? helper->name : "(unnamed)");
		if (helper->threads > 1)
			buffer_printf(out, " (%" PRIu64 " threads)", helper->threads);
		buffer_char(out, '\n');
	}
	if (count > MOST_HELPERS_SHOWN)
		buffer_printf(out, "    and %zu more names\n", count - MOST_HELPERS_SHOWN);
}

static void add_machine(const struct kvm_summary *summary, const struct kvm_machine *machine,
			struct buffer *out)
{
	const uint64_t *time = machine->times.of;
	uint64_t host = kvm_host_time(&machine->times), awake = host + time[USE_GUEST];

	buffer_printf(out, "\nVM %d ", machine->pid);
	format_printable(out, "(%s):\n", machine->name);
	kvm_add_vcpus(summary, machine, (struct table){ .out = out });
	if (awake) {
		buffer_printf(out,
			      "  The host took %.1f%% of the time in which these were not halted",
			      percent_of(host, awake));
		if (summary->knows_cpu_time)
			buffer_printf(out, "; for %.1f%% of it they waited for a CPU",
				      percent_of(time[USE_PREEMPTED], awake));
		buffer_text(out, ".\n");
	}
	add_helpers(summary, machine, false, out);
	add_helpers(summary, machine, true, out);
}

void view_kvm_text(const struct kvm_summary *summary, struct buffer *out)
{
	add_title(summary, out);
	kvm_add_exits(summary, (struct table){ .out = out });
	buffer_printf(out, "\nTotal Samples:%" PRIu64 ", Total events handled time:%.2fus.\n",
		      summary->count, microseconds(summary->overhead + summary->idle));
	add_remarks(summary, out);
	vec_for_each(machine, &summary->machines)
		add_machine(summary, machine, out);
}
