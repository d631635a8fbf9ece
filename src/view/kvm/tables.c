#include "view/kvm/tables.h"

#define EXIT(member) TABLE_FIELD(struct kvm_row, member)
#define TIME(member) EXIT(sum.member), .unit = &table_microseconds
#define USE(use) TABLE_FIELD(struct kvm_worker, times.of[use]), .spell = spell_use

static struct table_value count_share(const struct table_cell *cell)
{
	const struct kvm_summary *summary = cell->context;
	const struct kvm_row *row = cell->row;

	return TABLE_VALUE(REAL, .real = percent_of(row->sum.count, summary->count));
}

static struct table_value time_share(const struct table_cell *cell)
{
	const struct kvm_summary *summary = cell->context;
	const struct kvm_row *row = cell->row;

	return TABLE_VALUE(
		REAL, .real = row->is_idle ? NAN : percent_of(row->sum.total, summary->overhead));
}

/* The argument is the unit, in nanoseconds. */
static struct table_value mean_time(const struct table_cell *cell)
{
	const struct kvm_row *row = cell->row;

	return TABLE_VALUE(REAL, .real = (double)row->sum.total / (double)cell->argument /
					 (double)row->sum.count);
}

/* The text begins with perf's columns. JSON has the total and the mean in another place. */
void kvm_add_exits(const struct kvm_summary *summary, struct table table)
{
	static const char *const subjects[] = { [KVM_EXITS] = "VM-EXIT",
						[KVM_MMIO] = "MMIO Access",
						[KVM_PORTS] = "IO Port Access",
						[KVM_MSRS] = "MSR Access" };
	static const struct table_unit mean = { .suffix = "us", .decimals = 2, .json_decimals = 1 };
	bool knows_vmm = summary->knows_exits_to_vmm;
	struct table_column columns[] = {
		{ "name", subjects[summary->query->subject], 16, EXIT(name), .fits = true },
		{ "idle", EXIT(is_idle) },
		{ "count", "Samples", 9, EXIT(sum.count) },
		{ "count_percent", "Samples%", 8, .get = count_share, .unit = &table_percent },
		{ "time_percent", "Time%", 7, .get = time_share, .unit = &table_percent,
		  .missing = "idle" },
		{ "total_ns", TIME(total) },
		{ "mean_ns", .get = mean_time, .argument = 1, .unit = &mean },
		{ "min_ns", "Min Time", 10, TIME(least) },
		{ "max_ns", "Max Time", 12, TIME(most) },
		{ NULL, "Avg time", 11, .get = mean_time, .argument = NS_PER_US, .unit = &mean },
		{ "p99_ns", "p99", 11, TIME(p99) },
		{ NULL, "Total", 14, TIME(total) },
		{ "to_vmm", knows_vmm ? "To VMM" : NULL, 8, EXIT(sum.marked),
		  .unknown = !knows_vmm },
	};

	table_set_columns(&table, columns, summary);
	if (table.json) {
		table_add(&table, "rows", TABLE_ROWS_OF(&summary->rows));
		return;
	}
	table_fit(&table, TABLE_ROWS_OF(&summary->rows));
	table_add_titles(&table);
	buffer_char(table.out, '\n');
	vec_for_each(row, &summary->rows) {
		if (row->is_idle && row > summary->rows.items && !row[-1].is_idle)
			buffer_char(table.out, '\n');
		table_add_row(&table, row);
	}
}

static struct table_value vcpu_number(const struct table_cell *cell)
{
	uint64_t vcpu = ((const struct kvm_worker *)cell->row)->vcpu;

	return vcpu == VCPU_UNKNOWN ? TABLE_VALUE(UNKNOWN) : TABLE_VALUE(UNSIGNED, .count = vcpu);
}

static struct table_value host_time(const struct table_cell *cell)
{
	const struct kvm_worker *vcpu = cell->row;

	return TABLE_VALUE(UNSIGNED, .count = kvm_host_time(&vcpu->times));
}

static void spell_use(const struct table_cell *cell, struct buffer *out)
{
	const struct kvm_worker *vcpu = cell->row;

	buffer_printf(out, "%10.4fs %5.1f%%", (double)cell->value.count / NS_PER_SECOND,
		      percent_of(cell->value.count, kvm_whole_time(&vcpu->times)));
}

void kvm_add_vcpus(const struct kvm_summary *summary, const struct kvm_machine *machine,
		   struct table table)
{
	bool split = summary->knows_vmm;
	struct table_column columns[] = {
		{ "vcpu", "vCPU", 6, .get = vcpu_number, .missing = "?" },
		{ "tid", "Thread", 8, TABLE_FIELD(struct kvm_worker, tid) },
		{ "guest_ns", "Guest", 18, USE(USE_GUEST) },
		{ "host_ns", split ? NULL : "Host, with VMM", 18, .get = host_time,
		  .spell = spell_use },
		{ "host_kernel_ns", split ? "Host kernel" : NULL, 18, USE(USE_KERNEL),
		  .unknown = !split },
		{ "vmm_ns", "VMM", 18, USE(USE_VMM), .unknown = !split, .missing = "unknown" },
		{ "preempted_ns", USE(USE_PREEMPTED), .unknown = !summary->knows_cpu_time },
		{ "halted_ns", "Halted", 18, USE(USE_HALTED) },
		{ "unknown_ns", machine->times.of[USE_UNKNOWN] ? "Unknown" : NULL, 18,
		  USE(USE_UNKNOWN) },
	};

	table_set_columns(&table, columns, summary);
	table_add(&table, "vcpus", TABLE_ROWS(machine->vcpus, machine->vcpu_count));
}
