/* Describes this machine in header features: its names, processors, memory, topology and PMUs. */
#include <stdio.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "base/textset.h"
#include "os/cpus.h"
#include "os/pmus.h"
#include "os/processor.h"
#include "perfdata/describe.h"
#include "perfdata/topology.h"

#define NODE_FOLDER "/sys/devices/system/node"

enum { LINE_SIZE = 4 * KIB };

/* A list whose length is known only at its end. */
struct counted_list {
	struct buffer items;
	uint32_t count;
};

DEFINE_RELEASE(counted_list, buffer, items)

static void write_counted(struct buffer *out, const struct counted_list *list)
{
	buffer_u32(out, list->count);
	buffer_add(out, list->items.data, list->items.size);
	out->failed |= list->items.failed;
}

static void set_text(struct payloads *payloads, enum feature feature, const char *text)
{
	if (*text)
		write_feature_text(payloads_set(payloads, feature), text);
}

static void set_counted(struct payloads *payloads, enum feature feature,
			const struct counted_list *list)
{
	if (list->count)
		write_counted(payloads_set(payloads, feature), list);
}

static void describe_processor(const struct system *system, struct payloads *payloads)
{
	struct cpuinfo info;
	const char *head = info.text;
	char id[4 * sizeof(struct proc_value)];

	cpuinfo_read(system, &info);
	set_text(payloads, FEATURE_CPUDESC, proc_field(head, "model name").text);
	if (*proc_field(head, "vendor_id").text)
		snprintf(id, sizeof(id), "%s,%s,%s,%s", proc_field(head, "vendor_id").text,
			 proc_field(head, "cpu family").text, proc_field(head, "model").text,
			 proc_field(head, "stepping").text);
	else
		system_line(system, id, sizeof(id),
			    CPU_FOLDER "/cpu0/regs/identification/midr_el1");
	set_text(payloads, FEATURE_CPUID, id);
}

static uint64_t kilobytes(struct buffer *meminfo, const char *label)
{
	return strtoull(proc_field(buffer_as_text(meminfo), label).text, NULL, 10);
}

static void describe_memory(const struct system *system, struct payloads *payloads)
{
	SCOPED(buffer) meminfo = { 0 };
	SCOPED(listing) folders = { 0 };
	SCOPED(counted_list) nodes = { 0 };
	char cpus[LINE_SIZE];
	uint64_t node;

	if (!system_read(system, &meminfo, "/proc/meminfo"))
		buffer_u64(payloads_set(payloads, FEATURE_TOTAL_MEM),
			   kilobytes(&meminfo, "MemTotal"));
	system_list(system, &folders, NODE_FOLDER);
	vec_for_each(name, &folders.names) {
		meminfo.size = 0;
		if (!text_starts(*name, "node") || !text_to_u64(*name + strlen("node"), &node) ||
		    system_read(system, &meminfo, NODE_FOLDER "/%s/meminfo", *name))
			continue;
		system_line(system, cpus, sizeof(cpus), NODE_FOLDER "/%s/cpulist", *name);
		buffer_u32(&nodes.items, (uint32_t)node);
		buffer_u64(&nodes.items, kilobytes(&meminfo, "MemTotal"));
		buffer_u64(&nodes.items, kilobytes(&meminfo, "MemFree"));
		write_feature_text(&nodes.items, cpus);
		nodes.count++;
	}
	set_counted(payloads, FEATURE_NUMA_TOPOLOGY, &nodes);
}

/* The distinct contents of one topology file over all CPUs. */
static void write_siblings(const struct system *system, const struct cpus *cpus, const char *file,
			   struct buffer *out)
{
	SCOPED(textset) lists = { 0 };
	char line[LINE_SIZE];

	vec_for_each(cpu, &cpus->numbers)
		if (system_line(system, line, sizeof(line), CPU_FOLDER "/cpu%d/topology/%s", *cpu,
				file))
			out->failed |= !textset_intern(&lists, line, strlen(line));
	buffer_u32(out, (uint32_t)lists.texts.count);
	vec_for_each(list, &lists.texts)
		write_feature_text(out, list->text);
}

static MUST_USE struct error *describe_topology(const struct system *system,
						struct payloads *payloads)
{
	SCOPED(cpus) online = { 0 };
	SCOPED(cpus) present = { 0 };
	SCOPED(buffer) dies = { 0 };
	char line[LINE_SIZE];

	TRY(cpus_online(system, &online));
	/* Some containers have no sysfs. */
	if (system_line(system, line, sizeof(line), CPU_FOLDER "/present"))
		TRY(cpus_parse(line, &present));

	const struct cpus *all = present.numbers.count ? &present : &online;
	int available = all->numbers.count ? vec_last(&all->numbers) + 1 : 0;
	struct buffer *out = payloads_set(payloads, FEATURE_NRCPUS);
	buffer_u32(out, (uint32_t)available);
	buffer_u32(out, (uint32_t)online.numbers.count);

	out = payloads_set(payloads, FEATURE_CPU_TOPOLOGY);
	write_siblings(system, &online, "core_siblings_list", out);
	write_siblings(system, &online, "thread_siblings_list", out);
	for (int cpu = 0; cpu < available; cpu++) {
		struct cpu_position position = cpu_position(system, cpu);

		buffer_u32(out, (uint32_t)position.core);
		buffer_u32(out, (uint32_t)position.socket);
		buffer_u32(&dies, (uint32_t)position.die);
	}
	write_siblings(system, &online, "die_cpus_list", out);
	buffer_add(out, dies.data, dies.size);
	return dies.failed ? error_no_memory() : NULL;
}

static void list_capabilities(const struct system *system, const char *pmu,
			      struct counted_list *out)
{
	SCOPED(listing) files = { 0 };
	char value[LINE_SIZE];

	system_list(system, &files, PMU_FOLDER "/%s/caps", pmu);
	vec_for_each(name, &files.names) {
		if (!system_line(system, value, sizeof(value), PMU_FOLDER "/%s/caps/%s", pmu,
				 *name))
			continue;
		write_feature_text(&out->items, *name);
		write_feature_text(&out->items, value);
		out->count++;
	}
}

static void describe_pmus(const struct system *system, struct payloads *payloads)
{
	SCOPED(listing) pmus = { 0 };
	SCOPED(counted_list) types = { 0 };
	SCOPED(counted_list) capable = { 0 };
	SCOPED(counted_list) cores = { 0 };
	char cpus[LINE_SIZE];

	system_list(system, &pmus, PMU_FOLDER);
	vec_for_each(name, &pmus.names) {
		SCOPED(counted_list) capabilities = { 0 };
		int64_t type = system_number(system, -1, PMU_FOLDER "/%s/type", *name);

		if (type < 0)
			continue;
		buffer_u32(&types.items, (uint32_t)type);
		write_feature_text(&types.items, *name);
		types.count++;
		list_capabilities(system, *name, &capabilities);
		if (text_equal(*name, "cpu")) {
			set_counted(payloads, FEATURE_CPU_PMU_CAPS, &capabilities);
		} else if (capabilities.count) {
			write_counted(&capable.items, &capabilities);
			write_feature_text(&capable.items, *name);
			capable.count++;
		}
		if (system_line(system, cpus, sizeof(cpus), PMU_FOLDER "/%s/cpus", *name)) {
			write_feature_text(&cores.items, *name);
			write_feature_text(&cores.items, cpus);
			cores.count++;
		}
	}
	set_counted(payloads, FEATURE_PMU_MAPPINGS, &types);
	set_counted(payloads, FEATURE_PMU_CAPS, &capable);
	if (cores.count > 1)
		set_counted(payloads, FEATURE_HYBRID_TOPOLOGY, &cores);
}

struct error *describe_machine(const struct system *system, struct payloads *payloads)
{
	struct utsname names;

	if (!uname(&names)) {
		set_text(payloads, FEATURE_HOSTNAME, names.nodename);
		set_text(payloads, FEATURE_OSRELEASE, names.release);
		set_text(payloads, FEATURE_ARCH, names.machine);
	}
	set_text(payloads, FEATURE_VERSION, "tacho " TACHO_VERSION);
	describe_processor(system, payloads);
	describe_memory(system, payloads);
	describe_pmus(system, payloads);
	return describe_topology(system, payloads);
}

static void write_cache(const struct system *system, int cpu, int index, struct buffer *out)
{
	static const char *const numbers[] = { "level", "coherency_line_size", "number_of_sets",
					       "ways_of_associativity" };
	static const char *const texts[] = { "type", "size", "shared_cpu_list" };
	char line[LINE_SIZE];

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		buffer_u32(out, (uint32_t)system_number(system, 0, CACHE_FOLDER "/%s", cpu, index,
							numbers[i]));
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		system_line(system, line, sizeof(line), CACHE_FOLDER "/%s", cpu, index, texts[i]);
		write_feature_text(out, line);
	}
}

/* A cache that several CPUs share is listed once, under the first. */
static void list_caches(const struct system *system, int cpu, struct counted_list *out)
{
	char list[LINE_SIZE];

	for (int index = 0;
	     system_line(system, list, sizeof(list), CACHE_FOLDER "/shared_cpu_list", cpu, index);
	     index++)
		if (strtol(list, NULL, 10) == cpu) {
			write_cache(system, cpu, index, &out->items);
			out->count++;
		}
}

struct error *describe_sharing(const struct system *system, struct payloads *payloads)
{
	SCOPED(cpus) online = { 0 };
	SCOPED(counted_list) caches = { 0 };

	TRY(cpus_online(system, &online));

	struct buffer *out = payloads_set(payloads, FEATURE_CLUSTERS);
	buffer_u32(out, CLUSTERS_VERSION);
	buffer_u32(out, (uint32_t)vec_last(&online.numbers) + 1);
	for (int cpu = 0; cpu <= vec_last(&online.numbers); cpu++) {
		buffer_u32(out, (uint32_t)cpu_cluster(system, cpu));
		list_caches(system, cpu, &caches);
	}
	if (caches.count) {
		out = payloads_set(payloads, FEATURE_CACHE);
		buffer_u32(out, CACHES_VERSION);
		write_counted(out, &caches);
	}
	return NULL;
}
