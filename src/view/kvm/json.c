#include "view/format/json.h"
#include "view/kvm/stat.h"

enum { FORMAT_VERSION = 1, DECIMALS = 4, DEPTH_OF_VCPUS = 4 };

static void add_if_known(struct json *json, const char *key, uint64_t value, bool known)
{
	if (known)
		json_unsigned(json, key, value);
	else
		json_null(json, key);
}

static void add_row(struct json *json, const struct kvm_summary *summary, const struct kvm_row *row)
{
	const struct duration_sum *sum = &row->sum;

	json_object(json, NULL);
	json_text(json, "name", row->name);
	json_bool(json, "idle", row->is_idle);
	json_unsigned(json, "count", sum->count);
	json_real(json, "count_percent", percent_of(sum->count, summary->count), DECIMALS);
	if (row->is_idle)
		json_null(json, "time_percent");
	else
		json_real(json, "time_percent", percent_of(sum->total, summary->overhead),
			  DECIMALS);
	json_unsigned(json, "total_ns", sum->total);
	json_real(json, "mean_ns", (double)sum->total / (double)sum->count, 1);
	json_unsigned(json, "min_ns", sum->least);
	json_unsigned(json, "max_ns", sum->most);
	json_unsigned(json, "p99_ns", sum->p99);
	add_if_known(json, "to_vmm", sum->marked, summary->knows_exits_to_vmm);
	json_end_object(json);
}

static void add_slow_exits(struct json *json, const struct kvm_summary *summary)
{
	json_unsigned(json, "slow_count", summary->slow_count);
	json_array(json, "slow");
	vec_for_each(slow, &summary->slow) {
		json_object(json, NULL);
		json_text(json, "name", slow->name);
		json_signed(json, "pid", slow->exit.pid);
		add_if_known(json, "vcpu", slow->exit.vcpu, slow->exit.vcpu != VCPU_UNKNOWN);
		json_unsigned(json, "time_ns", slow->exit.time);
		json_unsigned(json, "duration_ns", slow->exit.duration);
		json_end_object(json);
	}
	json_end_array(json);
}

static void add_vcpu(struct json *json, const struct kvm_summary *summary,
		     const struct kvm_worker *vcpu)
{
	const uint64_t *time = vcpu->times.of;

	json_object(json, NULL);
	add_if_known(json, "vcpu", vcpu->vcpu, vcpu->vcpu != VCPU_UNKNOWN);
	json_signed(json, "tid", vcpu->tid);
	json_unsigned(json, "guest_ns", time[USE_GUEST]);
	json_unsigned(json, "host_ns", kvm_host_time(&vcpu->times));
	add_if_known(json, "host_kernel_ns", time[USE_KERNEL], summary->knows_vmm);
	add_if_known(json, "vmm_ns", time[USE_VMM], summary->knows_vmm);
	add_if_known(json, "preempted_ns", time[USE_PREEMPTED], summary->knows_cpu_time);
	json_unsigned(json, "halted_ns", time[USE_HALTED]);
	json_unsigned(json, "unknown_ns", time[USE_UNKNOWN]);
	json_end_object(json);
}

static void add_machine(struct json *json, const struct kvm_summary *summary,
			const struct kvm_machine *machine)
{
	json_object(json, NULL);
	json_signed(json, "pid", machine->pid);
	json_text(json, "name", machine->name);
	json_array(json, "vcpus");
	for (size_t i = 0; i < machine->vcpu_count; i++)
		add_vcpu(json, summary, &machine->vcpus[i]);
	json_end_array(json);
	add_if_known(json, "other_threads_cpu_ns", machine->other_cpu, summary->knows_cpu_time);
	add_if_known(json, "vhost_cpu_ns", machine->vhost_cpu, machine->knows_vhost);
	json_array(json, "threads");
	for (size_t i = 0; i < machine->helper_count; i++) {
		const struct kvm_worker *helper = &machine->helpers[i];

		json_object(json, NULL);
		json_text(json, "name", helper->name);
		json_bool(json, "vhost", helper->is_vhost);
		json_unsigned(json, "count", helper->threads);
		json_unsigned(json, "cpu_ns", helper->times.of[USE_CPU]);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void view_kvm_json(const struct kvm_summary *summary, uint64_t lost, const struct notes *notes,
		   bool one_line, struct buffer *out)
{
	struct json json = { .out = out, .open_depth = one_line ? 0 : DEPTH_OF_VCPUS };

	json_object(&json, NULL);
	json_unsigned(&json, "version", FORMAT_VERSION);
	json_text(&json, "event", kvm_subject_name(summary->query->subject));
	json_bool(&json, "interval", summary->is_interval);
	json_unsigned(&json, "duration_ns", summary->duration);
	json_unsigned(&json, "lost", lost);
	json_unsigned(&json, "without_entry", summary->unfinished);
	json_unsigned(&json, "across_gaps", summary->broken);
	json_array(&json, "rows");
	vec_for_each(row, &summary->rows)
		add_row(&json, summary, row);
	json_end_array(&json);
	if (summary->query->slow_us)
		add_slow_exits(&json, summary);
	json_array(&json, "vms");
	vec_for_each(machine, &summary->machines)
		add_machine(&json, summary, machine);
	json_end_array(&json);
	json_array(&json, "notes");
	vec_for_each(note, &notes->texts)
		json_text(&json, NULL, *note);
	json_end_array(&json);
	json_end_object(&json);
}
