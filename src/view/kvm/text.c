/* The table begins with perf's columns, and perf's line of totals follows it. */
#include <inttypes.h>

#include "view/kvm/stat.h"

enum { LEAST_NAME_WIDTH = 16, MOST_HELPERS_SHOWN = 8 };

static double microseconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / (double)NS_PER_US;
}

static double seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / (double)NS_PER_SECOND;
}

static void add_name(struct buffer *out, const char *name, size_t width)
{
	buffer_repeat(out, ' ', width - MIN(width, strlen(name)));
	buffer_printable_text(out, name);
}

static void add_vcpu_number(struct buffer *out, uint64_t vcpu, unsigned width)
{
	if (vcpu == VCPU_UNKNOWN)
		add_name(out, "?", width);
	else
		buffer_decimal(out, vcpu, width, ' ');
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

static void add_row(const struct kvm_summary *summary, const struct kvm_row *row, size_t width,
		    struct buffer *out)
{
	const struct duration_sum *sum = &row->sum;

	add_name(out, row->name, width);
	buffer_printf(out, " %9" PRIu64 " %7.2f%%", sum->count,
		      percent_of(sum->count, summary->count));
	if (row->is_idle)
		buffer_printf(out, " %7s", "idle");
	else
		buffer_printf(out, " %6.2f%%", percent_of(sum->total, summary->overhead));
	buffer_printf(out, " %8.2fus %10.2fus %9.2fus %9.2fus %12.2fus", microseconds(sum->least),
		      microseconds(sum->most), microseconds(sum->total) / (double)sum->count,
		      microseconds(sum->p99), microseconds(sum->total));
	if (summary->knows_exits_to_vmm)
		buffer_printf(out, " %8" PRIu64, sum->marked);
	buffer_char(out, '\n');
}

static void add_table(const struct kvm_summary *summary, struct buffer *out)
{
	static const char *const headings[] = { [KVM_EXITS] = "VM-EXIT",
						[KVM_MMIO] = "MMIO Access",
						[KVM_PORTS] = "IO Port Access",
						[KVM_MSRS] = "MSR Access" };
	size_t width = LEAST_NAME_WIDTH;

	vec_for_each(row, &summary->rows)
		width = MAX(width, strlen(row->name));
	add_name(out, headings[summary->query->subject], width);
	buffer_printf(out, " %9s %8s %7s %10s %12s %11s %11s %14s%s\n\n", "Samples", "Samples%",
		      "Time%", "Min Time", "Max Time", "Avg time", "p99", "Total",
		      summary->knows_exits_to_vmm ? "   To VMM" : "");
	vec_for_each(row, &summary->rows) {
		if (row->is_idle && row > summary->rows.items && !row[-1].is_idle)
			buffer_char(out, '\n');
		add_row(summary, row, width, out);
	}
	buffer_printf(out, "\nTotal Samples:%" PRIu64 ", Total events handled time:%.2fus.\n",
		      summary->count, microseconds(summary->overhead + summary->idle));
}

static void add_remarks(const struct kvm_summary *summary, struct buffer *out)
{
	if (summary->idle)
		buffer_printf(out,
			      "Of that, %.2fus is overhead. The rest is idle, and not in Time%%.\n",
			      microseconds(summary->overhead));
	if (summary->query->subject == KVM_PORTS || summary->query->subject == KVM_MSRS)
		buffer_text(
			out,
			summary->query->subject == KVM_PORTS
				? "A read is traced once its data has come, so its time here is only the way back.\n"
				: "An access is traced once it is done, so its time here is only the way back.\n");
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
		add_vcpu_number(out, slow->exit.vcpu, 0);
		buffer_text(out, ": ");
		buffer_printable_text(out, slow->name);
		buffer_printf(out, " took %.2fus\n", microseconds(slow->exit.duration));
	}
}

static void add_part(struct buffer *out, uint64_t part, uint64_t whole, bool known)
{
	if (known)
		buffer_printf(out, " %10.4fs %5.1f%%", seconds(part), percent_of(part, whole));
	else
		buffer_printf(out, " %18s", "unknown");
}

static void add_vcpu(const struct kvm_summary *summary, const struct kvm_machine *machine,
		     const struct kvm_worker *vcpu, struct buffer *out)
{
	const uint64_t *time = vcpu->times.of;
	uint64_t whole = kvm_whole_time(&vcpu->times);

	add_vcpu_number(out, vcpu->vcpu, 6);
	buffer_printf(out, " %8d", vcpu->tid);
	add_part(out, time[USE_GUEST], whole, true);
	add_part(out, summary->knows_vmm ? time[USE_KERNEL] : kvm_host_time(&vcpu->times), whole,
		 true);
	add_part(out, time[USE_VMM], whole, summary->knows_vmm);
	add_part(out, time[USE_HALTED], whole, true);
	if (machine->times.of[USE_UNKNOWN])
		add_part(out, time[USE_UNKNOWN], whole, true);
	buffer_char(out, '\n');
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

	buffer_printf(out, "\nVM %d (", machine->pid);
	buffer_printable_text(out, machine->name);
	buffer_printf(out, "):\n%6s %8s %18s %18s %18s %18s%s\n", "vCPU", "Thread", "Guest",
		      summary->knows_vmm ? "Host kernel" : "Host, with VMM", "VMM", "Halted",
		      time[USE_UNKNOWN] ? "            Unknown" : "");
	for (size_t i = 0; i < machine->vcpu_count; i++)
		add_vcpu(summary, machine, &machine->vcpus[i], out);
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
	add_table(summary, out);
	add_remarks(summary, out);
	vec_for_each(machine, &summary->machines)
		add_machine(summary, machine, out);
}
