#include "view/records/header_machine.h"

#include <inttypes.h>

#include "perfdata/data_source.h"
#include "perfdata/topology.h"
#include "view/format/wrap.h"

void header_cpu_counts(struct cursor *in, struct buffer *out)
{
	uint32_t available = cursor_u32(in), online = cursor_u32(in);

	buffer_printf(out, "# nrcpus online : %u\n# nrcpus avail : %u\n", online, available);
}

bool header_cpu_topology(const struct recording *recording, struct buffer *out)
{
	struct topology topology = topology_read(recording);

	add_template(out, "%(# sibling sockets : %s\n%)", &topology.socket_siblings);
	if (topology.has_dies)
		add_template(out, "%(# sibling dies    : %s\n%)", &topology.die_siblings);
	add_template(out, "%(# sibling threads : %s\n%)", &topology.thread_siblings);
	if (!topology.cpu_count)
		buffer_text(out, "# Core ID and Socket ID information is not available\n");
	for (uint32_t cpu = 0; cpu < topology.cpu_count; cpu++) {
		struct cpu_position at = topology_position(&topology, cpu);

		buffer_printf(out, "# CPU %u: Core ID %d, ", cpu, at.core);
		if (topology.has_dies)
			buffer_printf(out, "Die ID %d, ", at.die);
		buffer_printf(out, "Socket ID %d\n", at.socket);
	}
	return !topology.damaged;
}

void header_numa_topology(struct cursor *in, struct buffer *out)
{
	for (uint32_t left = cursor_u32(in); left && !in->overrun; left--) {
		struct topology_node node = topology_next_node(in);

		buffer_printf(out,
			      "# node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64
			      " kB\n# node%u cpu list : ",
			      node.number, node.total_kib, node.free_kib, node.number);
		format_printable(out, "%s\n", node.cpus);
	}
}

void header_pmu_mappings(struct cursor *in, struct buffer *out)
{
	const char *before = "";

	for (uint32_t left = cursor_u32(in); left && !in->overrun; left--) {
		uint32_t type = cursor_u32(in);

		format_printable(out, "%s%s = ", before, feature_text(in));
		buffer_decimal(out, type, 0, ' ');
		before = ", ";
	}
	buffer_text(out, *before ? "\n" : "not available\n");
}

void header_caches(struct cursor *in, struct buffer *out)
{
	if (cursor_u32(in) != 1)
		cursor_fail(in);
	for (uint32_t left = cursor_u32(in); left && !in->overrun; left--) {
		buffer_printf(out, "#  L%u ", cursor_u32(in));
		cursor_skip(in, 3 * sizeof(uint32_t));
		pad_text(out, feature_text(in), -15);
		buffer_char(out, ' ');
		pad_text(out, feature_text(in), 8);
		add_template(out, " [%s]\n", in);
	}
}

/* "0-23,32" */
static void add_bit_ranges(struct cursor *in, struct buffer *out)
{
	uint64_t count = cursor_u64(in), word = 0, first = 0;
	struct cursor words = cursor_split_array(in, count / 64 + !!(count % 64), sizeof(word));
	const char *before = "";
	bool inside = false;

	for (uint64_t bit = 0; !in->overrun && bit <= count; bit++) {
		word = bit % 64 ? word >> 1 : cursor_u64(&words);

		bool set = bit < count && word & 1;
		if (set && !inside) {
			buffer_printf(out, "%s%" PRIu64, before, bit);
			first = bit;
			before = ",";
		} else if (!set && inside && bit - 1 > first) {
			buffer_printf(out, "-%" PRIu64, bit - 1);
		}
		inside = set;
	}
}

static uint64_t count_bits(struct cursor in)
{
	uint64_t set = 0;

	for (uint64_t bits = cursor_u64(&in); bits && !in.overrun; bits -= MIN(bits, 64))
		set += (uint64_t)__builtin_popcountll(cursor_u64(&in));
	return set;
}

void header_memory_topology(struct cursor *in, struct buffer *out)
{
	uint64_t version = cursor_u64(in), block_size = cursor_u64(in), nodes = cursor_u64(in);

	if (version != 1)
		cursor_fail(in);
	buffer_printf(out, "# memory nodes (nr %" PRIu64 ", block size 0x%" PRIx64 "):\n", nodes,
		      block_size);
	for (; nodes && !in->overrun; nodes--) {
		uint64_t node = cursor_u64(in);

		cursor_skip(in, sizeof(uint64_t));
		buffer_printf(out, "#  %3" PRIu64 " [", node);
		page_size_text(count_bits(*in) * block_size, out);
		buffer_text(out, "]: ");
		add_bit_ranges(in, out);
		buffer_char(out, '\n');
	}
}

void header_capabilities(struct cursor *in, struct buffer *out)
{
	const char *before = "";

	buffer_text(out, " pmu capabilities: ");
	for (uint32_t left = cursor_u32(in); left && !in->overrun; left--) {
		buffer_text(out, before);
		add_template(out, "%s=%s", in);
		before = ", ";
	}
	buffer_text(out, *before ? "\n" : "not available\n");
}

void header_pmu_capabilities(struct cursor *in, struct buffer *out)
{
	SCOPED(buffer) list = { 0 };

	for (uint32_t left = cursor_u32(in); left && !in->overrun; left--) {
		list.size = 0;
		header_capabilities(in, &list);
		add_template(out, "# %s", in);
		buffer_add(out, list.data, list.size);
	}
	out->failed |= list.failed;
}
