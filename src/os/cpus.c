#include "os/cpus.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/ranges.h"
#include "base/text.h"

struct error *cpus_parse(const char *text, struct cpus *out)
{
	SCOPED(ranges) all = { 0 };
	AUTO(error) *error = ranges_parse(&all, text, MAX_CPUS - 1);

	TRY_ALLOC(!error || error->kind != ERROR_NO_MEMORY);
	if (error || !all.spans.count)
		return error_explain(error_new(ERROR_USAGE, "'%s' is not a list of CPUs", text),
				     "Write numbers below %d and rising ranges, such as 0-3,8.",
				     MAX_CPUS);
	out->numbers.count = 0;
	vec_for_each(span, &all.spans)
		for (uint32_t cpu = span->first; cpu <= span->last; cpu++)
			TRY_ALLOC(vec_push(&out->numbers, (int)cpu));
	return NULL;
}

struct error *cpus_online(const struct system *system, struct cpus *out)
{
	char line[4096];

	if (system_line(system, line, sizeof(line), CPU_FOLDER "/online"))
		return cpus_parse(line, out);

	/* Some containers have no sysfs. */
	long count = sysconf(_SC_NPROCESSORS_ONLN);
	AUTO_FREE char *range = text_format("0-%ld", MAX(count, 1) - 1);
	TRY_ALLOC(range);
	return cpus_parse(range, out);
}

static int compare_cpus(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

bool cpus_has(const struct cpus *cpus, int cpu)
{
	return cpus->numbers.count &&
	       bsearch(&cpu, cpus->numbers.items, cpus->numbers.count, sizeof(cpu), compare_cpus);
}

void cpus_spell(const struct cpus *cpus, struct buffer *out)
{
	const int *numbers = cpus->numbers.items;

	for (size_t first = 0, last = 0; first < cpus->numbers.count; first = ++last) {
		while (last + 1 < cpus->numbers.count && numbers[last + 1] == numbers[last] + 1)
			last++;
		buffer_printf(out, "%s%d", first ? "," : "", numbers[first]);
		if (last > first)
			buffer_printf(out, "-%d", numbers[last]);
	}
}

/* The kernel removes this folder when the CPU goes, and does not reuse its inode number. */
uint64_t cpu_incarnation(const struct system *system, int cpu)
{
	AUTO_CLOSE int fd = system_open(system, O_PATH, CPU_FOLDER "/cpu%d/topology", cpu);
	struct stat status;

	return fd < 0 || fstat(fd, &status) ? 0 : status.st_ino;
}

void cpus_explain_missed(const struct cpus *missed, struct notes *notes)
{
	SCOPED(buffer) list = { 0 };

	if (!missed->numbers.count)
		return;
	cpus_spell(missed, &list);
	notes_add(
		notes,
		"what ran on CPU%s %s is missing from when %s came online, after the start\n"
		"Events do not reach a CPU that is added, or that returns, as after a suspend. Measure again.",
		missed->numbers.count > 1 ? "s" : "", buffer_as_text(&list),
		missed->numbers.count > 1 ? "they" : "it");
}

static int topology_id(const struct system *system, int cpu, const char *file)
{
	int64_t id = system_number(system, 0, CPU_FOLDER "/cpu%d/topology/%s", cpu, file);

	return id < 0 || id > INT32_MAX ? 0 : (int)id;
}

struct cpu_position cpu_position(const struct system *system, int cpu)
{
	return (struct cpu_position){
		.socket = topology_id(system, cpu, "physical_package_id"),
		.die = topology_id(system, cpu, "die_id"),
		.core = topology_id(system, cpu, "core_id"),
	};
}

int cpu_cluster(const struct system *system, int cpu)
{
	return topology_id(system, cpu, "cluster_id");
}

struct cpu_cache cpu_cache(const struct system *system, int cpu, int level)
{
	struct cpu_cache best = { 0 };
	char list[4096];

	for (int index = 0;
	     system_line(system, list, sizeof(list), CACHE_FOLDER "/shared_cpu_list", cpu, index);
	     index++)
		cpu_cache_offer(
			&best, level,
			(struct cpu_cache){
				(int)system_number(system, 0, CACHE_FOLDER "/level", cpu, index),
				(int)strtol(list, NULL, 10) });
	return best;
}

int cpu_node(const struct system *system, int cpu)
{
	SCOPED(listing) entries = { 0 };
	uint64_t node;

	system_list(system, &entries, CPU_FOLDER "/cpu%d", cpu);
	vec_for_each(name, &entries.names)
		if (text_starts(*name, "node") && text_to_u64(*name + strlen("node"), &node) &&
		    node <= INT32_MAX)
			return (int)node;
	return 0;
}
