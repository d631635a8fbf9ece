/* Writes a summary of `kvm stat` as JSON. */
#include "view/kvm/tables.h"

enum { FORMAT_VERSION = 1, DEPTH_OF_VCPUS = 4 };

static void add_slow_exits(struct json *json, const struct kvm_summary *summary)
{
	json_unsigned(json, "slow_count", summary->slow_count);
	json_array(json, "slow");
	vec_for_each(slow, &summary->slow) {
		json_object(json, NULL);
		json_text(json, "name", slow->name);
		json_signed(json, "pid", slow->exit.pid);
		json_optional(json, "vcpu", slow->exit.vcpu, slow->exit.vcpu != VCPU_UNKNOWN);
		json_unsigned(json, "time_ns", slow->exit.time);
		json_unsigned(json, "duration_ns", slow->exit.duration);
		json_end_object(json);
	}
	json_end_array(json);
}

static void add_machine(struct json *json, const struct kvm_summary *summary,
			const struct kvm_machine *machine)
{
	json_object(json, NULL);
	json_signed(json, "pid", machine->pid);
	json_text(json, "name", machine->name);
	kvm_add_vcpus(summary, machine, (struct table){ .out = json->out, .json = json });
	json_optional(json, "other_threads_cpu_ns", machine->other_cpu, summary->knows_cpu_time);
	json_optional(json, "vhost_cpu_ns", machine->vhost_cpu, machine->knows_vhost);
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
	kvm_add_exits(summary, (struct table){ .out = out, .json = &json });
	if (summary->query->slow_us)
		add_slow_exits(&json, summary);
	json_array(&json, "vms");
	vec_for_each(machine, &summary->machines)
		add_machine(&json, summary, machine);
	json_end_array(&json);
	json_notes(&json, notes);
	json_end_object(&json);
}
