#include "view/records/dump_sample.h"

#include <inttypes.h>

#include "arch/registers.h"
#include "perfdata/branch.h"
#include "perfdata/data_source.h"
#include "view/format/wrap.h"
#include "view/records/hardware_fields.h"

enum { WORD = sizeof(uint64_t), BRANCH_SIZE = 3 * WORD };

static const struct {
	uint64_t value;
	const char *name;
} markers[] = {
	{ CONTEXT_HYPERVISOR, "HV" },
	{ CONTEXT_KERNEL, "KERNEL" },
	{ CONTEXT_USER, "USER" },
	{ CONTEXT_USER_DEFERRED, "USER_DEFERRED" },
	{ CONTEXT_GUEST, "GUEST" },
	{ CONTEXT_GUEST_KERNEL, "GUEST_KERNEL" },
	{ CONTEXT_GUEST_USER, "GUEST_USER" },
};

static void add_numbered_address(size_t number, uint64_t address, struct buffer *out)
{
	buffer_text(out, "..... ");
	buffer_decimal(out, number, 2, ' ');
	buffer_text(out, ": ");
	buffer_hex(out, address, 16, '0');
}

void dump_call_chain(struct cursor chain, struct buffer *out)
{
	for (size_t i = 0; cursor_left(&chain); i++) {
		uint64_t entry = cursor_u64(&chain);

		add_numbered_address(i, entry, out);
		for (size_t marker = 0; marker < COUNT_OF(markers); marker++)
			if (entry == markers[marker].value)
				format_printable(out, " (PERF_CONTEXT_%s)", markers[marker].name);
		buffer_char(out, '\n');
	}
}

static void add_branches(const struct event_attr *attr, struct cursor branches, struct buffer *out)
{
	bool calls = attr->branch_sample_type & BRANCH_CALL_STACK;

	buffer_printf(out, "... branch %s: nr:%zu\n", calls ? "callstack" : "stack",
		      cursor_left(&branches) / BRANCH_SIZE + (calls && cursor_left(&branches)));
	for (size_t i = 0; cursor_left(&branches); i++) {
		struct branch_entry branch = branch_read(&branches);
		uint64_t flags = branch.flags;

		if (calls && !i) {
			add_numbered_address(0, branch.to, out);
			buffer_char(out, '\n');
		}
		add_numbered_address(i + calls, branch.from, out);
		if (!calls)
			buffer_printf(out, " -> %016" PRIx64 " %u cycles %c%c%c%c 0 %s ", branch.to,
				      (uint16_t)(flags >> 4), " M"[flags & 1], " P"[flags >> 1 & 1],
				      " A"[flags >> 3 & 1], " T"[flags >> 2 & 1],
				      branch_type_name(flags));
		buffer_char(out, '\n');
	}
}

static void add_registers(const char *kind, enum arch arch, enum regs_abi abi, uint64_t mask,
			  struct cursor values, struct buffer *out)
{
	if (!cursor_left(&values))
		return;
	buffer_printf(out, "... %s regs: mask 0x%" PRIx64 " ABI %d-bit\n", kind, mask,
		      abi == REGS_ABI_32 ? 32 : 64);
	for (; mask; mask &= mask - 1) {
		const char *name = register_name(arch, (unsigned)__builtin_ctzll(mask));

		buffer_printf(out, ".... %-5s 0x%016" PRIx64 "\n", name ?: "unknown",
			      cursor_u64(&values));
	}
}

static void add_counters(uint64_t format, struct cursor in, struct buffer *out)
{
	uint64_t first = cursor_u64(&in), count = format & READ_GROUP ? first : 1;

	buffer_text(out, "... sample_read:\n");
	if (format & READ_TIME_ENABLED)
		buffer_printf(out, "...... time enabled %016" PRIx64 "\n", cursor_u64(&in));
	if (format & READ_TIME_RUNNING)
		buffer_printf(out, "...... time running %016" PRIx64 "\n", cursor_u64(&in));
	if (format & READ_GROUP)
		buffer_printf(out, ".... group nr %" PRIu64 "\n", count);
	for (; count && !in.overrun; count--) {
		uint64_t value = format & READ_GROUP ? cursor_u64(&in) : first;

		buffer_printf(out, "..... id %016" PRIx64 ", value %016" PRIx64,
			      format & READ_ID ? cursor_u64(&in) : 0, value);
		if (format & READ_LOST)
			buffer_printf(out, ", lost %" PRIu64, cursor_u64(&in));
		buffer_char(out, '\n');
	}
}

static void add_page_size(const char *kind, uint64_t size, struct buffer *out)
{
	buffer_printf(out, " .. %s page size: ", kind);
	page_size_text(size, out);
	buffer_char(out, '\n');
}

static void add_memory(uint64_t type, const struct sample_tail *tail, struct buffer *out)
{
	if (type & SAMPLE_WEIGHT_STRUCT)
		buffer_printf(out, "... weight: %u,0x%x,0x%x\n", (uint32_t)tail->weight,
			      (uint16_t)(tail->weight >> 32), (uint16_t)(tail->weight >> 48));
	else if (type & SAMPLE_WEIGHT)
		buffer_printf(out, "... weight: %" PRIu64 "\n", tail->weight);
	if (type & SAMPLE_DATA_SRC)
		buffer_printf(out, " . data_src: 0x%" PRIx64 "\n", tail->data_src);
	if (type & SAMPLE_PHYS_ADDR)
		buffer_printf(out, " .. phys_addr: 0x%" PRIx64 "\n", tail->phys_addr);
	if (type & SAMPLE_DATA_PAGE_SIZE)
		add_page_size("data", tail->data_page_size, out);
	if (type & SAMPLE_CODE_PAGE_SIZE)
		add_page_size("code", tail->code_page_size, out);
	if (type & SAMPLE_TRANSACTION)
		buffer_printf(out, "... transaction: %" PRIx64 "\n", tail->transaction);
}

void dump_sample(const struct recorded_event *event, enum arch arch, const struct record *record,
		 struct buffer *out)
{
	const struct event_attr *attr = &event->attr;
	struct sample sample;
	struct sample_tail tail;

	if (!sample_read(&event->layout, record, &sample) ||
	    !sample_read_tail(&event->layout, record, &tail)) {
		buffer_text(out, " (cut short)\n");
		return;
	}
	buffer_printf(out,
		      "(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64 " addr: %#" PRIx64 "\n",
		      record->misc, sample.pid, sample.tid, sample.ip, sample.period, sample.addr);
	if (attr->sample_type & SAMPLE_CALLCHAIN) {
		buffer_printf(out, "... FP chain: nr:%zu\n", cursor_left(&tail.callchain) / WORD);
		dump_call_chain(tail.callchain, out);
	}
	if (attr->sample_type & SAMPLE_BRANCH_STACK)
		add_branches(attr, tail.branches, out);
	add_registers("user", arch, tail.user_abi, attr->user_regs, tail.user_regs, out);
	add_registers("intr", arch, tail.intr_abi, attr->intr_regs, tail.intr_regs, out);
	if (attr->sample_type & SAMPLE_STACK_USER)
		buffer_printf(out, "... ustack: size %zu\n", cursor_left(&tail.user_stack));
	add_memory(attr->sample_type, &tail, out);
	if (attr->sample_type & SAMPLE_READ)
		add_counters(attr->read_format, tail.counters, out);
}
