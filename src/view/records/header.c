#include "view/records/header.h"

#include <inttypes.h>

#include "view/format/wall_clock.h"
#include "view/format/wrap.h"
#include "view/records/attr_text.h"
#include "view/records/event_listing.h"
#include "view/records/header_machine.h"

static bool add_events(const struct recording *recording, struct buffer *out)
{
	vec_for_each(event, &recording->events) {
		struct attr_labels labels = { recording_pmu_name(recording, event->attr.type) };

		if (event->attr.type == EVENT_TYPE_TRACEPOINT)
			labels.tracepoint = event->name;
		format_printable(out, "# event : name = %s, , ", event->name ? event->name : "");
		for (size_t i = 0; i < event->ids.count; i++)
			buffer_printf(out, "%s %" PRIu64, i ? "," : "id = {", event->ids.items[i]);
		buffer_text(out, event->ids.count ? " }, " : "");
		attr_text(&event->attr, labels, " = ", out);
		buffer_char(out, '\n');
	}
	return true;
}

static bool add_groups(const struct recording *recording, struct buffer *out)
{
	for (size_t i = 0; i < recording->events.count; i++) {
		if (recording->events.items[i].group_size > 1) {
			buffer_text(out, "# group: ");
			event_listing_group(recording, i, out);
		}
	}
	return true;
}

static void add_sample_times(struct cursor *in, struct buffer *out)
{
	uint64_t first = cursor_u64(in), last = cursor_u64(in);

	buffer_printf(out, "# time of first sample : %" PRIu64 ".%06" PRIu64 "\n",
		      first / NS_PER_SECOND, first % NS_PER_SECOND / NS_PER_US);
	buffer_printf(out, "# time of last sample : %" PRIu64 ".%06" PRIu64 "\n",
		      last / NS_PER_SECOND, last % NS_PER_SECOND / NS_PER_US);
	buffer_printf(out, "# sample duration : %10.3f ms\n", (double)(last - first) / NS_PER_MS);
}

/* The word is the clock's resolution in nanoseconds, and perf shows a thousand times that. */
static void add_clock_resolution(struct cursor *in, struct buffer *out)
{
	buffer_printf(out, "# clockid frequency: %" PRIu64 " MHz\n", cursor_u64(in) * 1000);
}

/* `info` is a bpf_prog_info whose pointers are offsets into `arrays`. */
static void add_bpf_program(struct cursor info, struct cursor arrays, struct buffer *out)
{
	enum { TAG_SIZE = 8, TAG_TO_NAME = 48, NAME_SIZE = 16, NAME_TO_COUNT = 24 };
	struct cursor addresses = arrays, sizes = arrays;

	cursor_skip(&info, sizeof(uint32_t));
	buffer_printf(out, "# bpf_prog_info %u: bpf_prog_", cursor_u32(&info));
	for (size_t i = 0; i < TAG_SIZE; i++)
		buffer_hex(out, cursor_u8(&info), 2, '0');
	cursor_skip(&info, TAG_TO_NAME);

	const char *name = (const char *)cursor_take(&info, NAME_SIZE);
	if (name && *name) {
		buffer_char(out, '_');
		buffer_printable(out, name, strnlen(name, NAME_SIZE));
	}
	cursor_skip(&info, NAME_TO_COUNT + 2 * sizeof(uint32_t));
	cursor_skip(&addresses, cursor_u64(&info));
	cursor_skip(&sizes, cursor_u64(&info));
	buffer_printf(out, " addr 0x%" PRIx64 " size %u\n", cursor_u64(&addresses),
		      cursor_u32(&sizes));
}

static void add_bpf_programs(struct cursor *in, struct buffer *out)
{
	uint32_t left = cursor_u32(in);

	if (!left)
		buffer_text(out, "# bpf_prog_info empty\n");
	for (; left && !in->overrun; left--) {
		uint32_t info_size = cursor_u32(in), arrays_size = cursor_u32(in);

		cursor_skip(in, sizeof(uint64_t));

		struct cursor info = cursor_split(in, info_size);
		add_bpf_program(info, cursor_split(in, arrays_size), out);
	}
}

static void add_bpf_types(struct cursor *in, struct buffer *out)
{
	uint32_t left = cursor_u32(in);

	if (!left)
		buffer_text(out, "# btf info empty\n");
	for (; left && !in->overrun; left--) {
		buffer_printf(out, "# btf info of id %u\n", cursor_u32(in));
		cursor_skip(in, cursor_u32(in));
	}
}

static void add_compression(struct cursor *in, struct buffer *out)
{
	cursor_skip(in, sizeof(uint32_t));

	uint32_t method = cursor_u32(in), level = cursor_u32(in), ratio = cursor_u32(in);
	buffer_printf(out, "# compressed : %s, level = %u, ratio = %u\n",
		      method == 1 ? "Zstd" : "Unknown", level, ratio);
}

static bool add_reference_time(const struct recording *recording, struct buffer *out)
{
	static const char *const names[] = {
		[CLOCK_REALTIME] = "realtime",
		[CLOCK_MONOTONIC] = "monotonic",
		[CLOCK_MONOTONIC_RAW] = "monotonic_raw",
		[CLOCK_BOOTTIME] = "boottime",
		[CLOCK_TAI] = "tai",
	};
	struct wall_clock clock;

	if (!wall_clock_read(recording, &clock))
		return false;

	const char *name =
		clock.id < COUNT_OF(names) && names[clock.id] ? names[clock.id] : "unknown";
	buffer_printf(out, "# clockid: %s (%u)\n# reference time: ", name, clock.id);
	wall_clock_spell(&clock, clock.own_time, false, out);
	buffer_printf(out, " = %" PRIu64 ".%06" PRIu64 " (TOD) = %" PRIu64 ".%09" PRIu64 " (%s)\n",
		      clock.wall_time / NS_PER_SECOND, clock.wall_time % NS_PER_SECOND / NS_PER_US,
		      clock.own_time / NS_PER_SECOND, clock.own_time % NS_PER_SECOND, name);
	return true;
}

static const struct header_part {
	const char *name;
	header_part *add;
	header_summary *describe;
	const char *template; /* see template.h; it comes before what `add` writes */
	bool extended;
} parts[] = {
	[FEATURE_TRACING_DATA] = { .name = "TRACING_DATA" },
	[FEATURE_BUILD_ID] = { .name = "BUILD_ID" },
	[FEATURE_HOSTNAME] = { "HOSTNAME", .template = "# hostname : %s\n" },
	[FEATURE_OSRELEASE] = { "OSRELEASE", .template = "# os release : %s\n" },
	[FEATURE_VERSION] = { "VERSION", .template = "# perf version : %s\n" },
	[FEATURE_ARCH] = { "ARCH", .template = "# arch : %s\n" },
	[FEATURE_NRCPUS] = { "NRCPUS", .add = header_cpu_counts },
	[FEATURE_CPUDESC] = { "CPUDESC", .template = "# cpudesc : %s\n" },
	[FEATURE_CPUID] = { "CPUID", .template = "# cpuid : %s\n" },
	[FEATURE_TOTAL_MEM] = { "TOTAL_MEM", .template = "# total memory : %8 kB\n" },
	[FEATURE_CMDLINE] = { "CMDLINE", .template = "# cmdline : %(%s %)\n" },
	[FEATURE_EVENT_DESC] = { "EVENT_DESC", .describe = add_events },
	[FEATURE_CPU_TOPOLOGY] = { "CPU_TOPOLOGY", .describe = header_cpu_topology,
				   .extended = true },
	[FEATURE_NUMA_TOPOLOGY] = { "NUMA_TOPOLOGY", header_numa_topology, .extended = true },
	[FEATURE_BRANCH_STACK] = { "BRANCH_STACK",
				   .template = "# contains samples with branch stack\n" },
	[FEATURE_PMU_MAPPINGS] = { "PMU_MAPPINGS", header_pmu_mappings,
				   .template = "# pmu mappings: " },
	[FEATURE_GROUP_DESC] = { "GROUP_DESC", .describe = add_groups },
	[FEATURE_AUXTRACE] = { "AUXTRACE",
			       .template = "# contains AUX area data (e.g. instruction trace)\n" },
	[FEATURE_STAT] = { "STAT", .template = "# contains stat data\n" },
	[FEATURE_CACHE] = { "CACHE", header_caches, .template = "# CPU cache info:\n",
			    .extended = true },
	[FEATURE_SAMPLE_TIME] = { "SAMPLE_TIME", .add = add_sample_times },
	[FEATURE_MEM_TOPOLOGY] = { "MEM_TOPOLOGY", header_memory_topology, .extended = true },
	[FEATURE_CLOCKID] = { "CLOCKID", .add = add_clock_resolution },
	[FEATURE_DIR_FORMAT] = { "DIR_FORMAT", .template = "# directory data version : %8\n" },
	[FEATURE_BPF_PROG_INFO] = { "BPF_PROG_INFO", .add = add_bpf_programs },
	[FEATURE_BPF_BTF] = { "BPF_BTF", .add = add_bpf_types },
	[FEATURE_COMPRESSED] = { "COMPRESSED", .add = add_compression },
	[FEATURE_CPU_PMU_CAPS] = { "CPU_PMU_CAPS", header_capabilities, .template = "# cpu" },
	[FEATURE_CLOCK_DATA] = { "CLOCK_DATA", .describe = add_reference_time },
	[FEATURE_HYBRID_TOPOLOGY] = { "HYBRID_TOPOLOGY",
				      .template = "# hybrid cpu system:\n%(# %s cpu list : %s\n%)",
				      .extended = true },
	[FEATURE_PMU_CAPS] = { "PMU_CAPS", .add = header_pmu_capabilities },
	[FEATURE_CPU_DOMAIN_INFO] = { .name = "CPU_DOMAIN_INFO" },
	[FEATURE_E_MACHINE] = { "E_MACHINE", .template = "# e_machine : %4\n#   e_flags : %4\n" },
	[FEATURE_CLN_SIZE] = { "CLN_SIZE", .template = "# cacheline size: %4\n" },
};

static void add_feature(const struct recording *recording, enum feature feature, bool extended,
			struct buffer *out)
{
	const struct header_part *part = &parts[feature];
	struct cursor in = recording_feature(recording, feature);
	size_t start = out->size;

	if (part->extended && !extended) {
		buffer_printf(out, "# %s info available, use -I to display\n", part->name);
		return;
	}
	add_template(out, part->template ?: "", &in);
	if (part->add)
		part->add(&in, out);
	else if (part->describe)
		in.overrun = !part->describe(recording, out);
	if (in.overrun) {
		out->size = start;
		buffer_printf(out, "# %s is damaged, or of an unknown version\n", part->name);
	}
}

static void add_container(const struct recording *recording, struct buffer *out)
{
	time_t made = recording->modified.tv_sec ? recording->modified.tv_sec : time(NULL);
	char date[64] = "";
	struct tm local;

	if (localtime_r(&made, &local))
		strftime(date, sizeof(date), "%a %b %e %T %Y", &local);
	buffer_printf(out,
		      "# ========\n# captured on    : %s\n# header version : 1\n"
		      "# data offset    : %" PRIu64 "\n# data size      : %" PRIu64 "\n"
		      "# feat offset    : %" PRIu64 "\n",
		      date, recording->data_offset, recording->data_size,
		      recording->data_offset + recording->data_size);
}

struct error *view_header(const struct recording *recording, bool extended, struct buffer *out)
{
	static const char closing[] = "# ========\n#\n";

	add_container(recording, out);
	if (recording->pipe_form)
		buffer_text(out, closing);
	for (enum feature feature = 1; feature < COUNT_OF(parts); feature++)
		if (recording_has(recording, feature))
			add_feature(recording, feature, extended, out);
	if (!recording->pipe_form) {
		buffer_text(out, "# missing features: ");
		for (enum feature feature = 1; feature < COUNT_OF(parts); feature++)
			if (!recording_has(recording, feature))
				buffer_printf(out, "%s ", parts[feature].name);
		buffer_printf(out, "\n%s", closing);
	}
	TRY_ALLOC(!out->failed);
	return NULL;
}
