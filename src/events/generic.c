#include "events/generic.h"

#include <strings.h>

#include "base/text.h"

const struct generic_event hardware_events[] = {
	{ "cycles", "cpu-cycles", "Core clock cycles, at whatever frequency the core runs" },
	{ "instructions", NULL, "Instructions retired" },
	{ "cache-references", NULL, "Accesses to a cache, usually the last level" },
	{ "cache-misses", NULL, "Misses in that cache" },
	{ "branches", "branch-instructions", "Branches retired" },
	{ "branch-misses", NULL, "Branches that were predicted wrongly" },
	{ "bus-cycles", NULL, "Cycles of the bus clock" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend",
	  "Cycles spent waiting for instructions" },
	{ "stalled-cycles-backend", "idle-cycles-backend",
	  "Cycles spent waiting for data or for an execution unit" },
	{ "ref-cycles", NULL, "Cycles at a fixed reference frequency" },
	{ NULL },
};

const struct generic_event software_events[] = {
	{ "cpu-clock", NULL, "Time on a CPU, by that CPU's timer" },
	{ "task-clock", NULL, "Time on a CPU, by the task's own clock" },
	{ "page-faults", "faults", "Page faults of either kind" },
	{ "context-switches", "cs", "Times that a task left its CPU" },
	{ "cpu-migrations", "migrations", "Times that a task moved to another CPU" },
	{ "minor-faults", NULL, "Page faults served from memory" },
	{ "major-faults", NULL, "Page faults that waited for storage" },
	{ "alignment-faults", NULL, "Unaligned accesses that the kernel completed" },
	{ "emulation-faults", NULL, "Instructions that the kernel emulated" },
	{ "dummy", NULL, "Counts nothing; carries records about tasks and maps" },
	{ "bpf-output", NULL, "Data written by BPF programs" },
	{ "cgroup-switches", NULL, "Switches to a task of another cgroup" },
	{ NULL },
};

const struct generic_event tool_events[] = {
	{ "duration_time", NULL, "Nanoseconds that passed" },
	{ "user_time", NULL, "Nanoseconds of CPU time in user space" },
	{ "system_time", NULL, "Nanoseconds of CPU time in the kernel" },
	{ NULL },
};

enum { LOAD = 1, STORE = 2, PREFETCH = 4, MOST_SPELLINGS = 6 };

/* The first spelling is the one shown. For an operation, the second is its plural. */
struct cache_word {
	const char *spellings[MOST_SPELLINGS];
	const char *meaning;
	unsigned operations;
};

static const struct cache_word caches[CACHES] = {
	{ { "L1-dcache", "l1-d", "l1d", "L1-data", "L1-d$" },
	  "the level 1 data cache",
	  LOAD | STORE | PREFETCH },
	{ { "L1-icache", "l1-i", "l1i", "L1-instruction", "L1-i$" },
	  "the level 1 instruction cache",
	  LOAD | PREFETCH },
	{ { "LLC", "L2" }, "the last-level cache", LOAD | STORE | PREFETCH },
	{ { "dTLB", "d-tlb", "Data-TLB" }, "the data TLB", LOAD | STORE | PREFETCH },
	{ { "iTLB", "i-tlb", "Instruction-TLB" }, "the instruction TLB", LOAD },
	{ { "branch", "branches", "bpu", "btb", "bpc" }, "the branch predictor", LOAD },
	{ { "node" }, "this node's memory", LOAD | STORE | PREFETCH },
};

static const struct cache_word operations[CACHE_OPERATIONS] = {
	{ { "load", "loads", "read" }, "Loads" },
	{ { "store", "stores", "write" }, "Stores" },
	{ { "prefetch", "prefetches", "speculative-read", "speculative-load" }, "Prefetches" },
};

static const struct cache_word results[CACHE_RESULTS] = {
	{ { "refs", "Reference", "ops", "access" }, "that reach" },
	{ { "misses", "miss" }, "that miss" },
};

/* Takes a word and the dash after it. Returns its index, or -1. */
static int take_word(const char **at, const struct cache_word *words, int count)
{
	for (int i = 0; i < count; i++) {
		for (const char *const *spelling = words[i].spellings; *spelling; spelling++) {
			size_t length = strlen(*spelling);

			if (strncasecmp(*at, *spelling, length) != 0)
				continue;

			const char *end = *at + length;
			if (!end[0] || (end[0] == '-' && end[1])) {
				*at = end + (end[0] == '-');
				return i;
			}
		}
	}
	return -1;
}

struct cache_event {
	const struct cache_word *cache, *operation, *result;
};

static bool decode_cache(uint64_t config, struct cache_event *out)
{
	uint64_t cache = config & 0xff, operation = config >> 8 & 0xff, result = config >> 16;

	if (cache >= CACHES || operation >= CACHE_OPERATIONS || result >= CACHE_RESULTS)
		return false;
	*out = (struct cache_event){ .cache = &caches[cache],
				     .operation = &operations[operation],
				     .result = &results[result] };
	return caches[cache].operations & BIT(operation);
}

static bool find_cache(const char *name, struct event_attr *attr)
{
	int cache = take_word(&name, caches, CACHES);
	int operation = take_word(&name, operations, CACHE_OPERATIONS);
	int result = take_word(&name, results, CACHE_RESULTS);
	struct cache_event decoded;

	if (operation < 0)
		operation = take_word(&name, operations, CACHE_OPERATIONS);
	if (cache < 0 || *name)
		return false;

	uint64_t config = cache_config((unsigned)cache, (unsigned)MAX(operation, 0),
				       (unsigned)MAX(result, 0));
	if (!decode_cache(config, &decoded))
		return false;
	attr->type = EVENT_TYPE_CACHE;
	attr->config = config;
	return true;
}

bool cache_name(uint64_t config, struct buffer *out)
{
	struct cache_event event;

	if (!decode_cache(config, &event))
		return false;

	bool misses = event.result != results;
	buffer_printf(out, "%s-%s%s", event.cache->spellings[0],
		      event.operation->spellings[misses ? 0 : 1], misses ? "-misses" : "");
	return true;
}

bool cache_description(uint64_t config, struct buffer *out)
{
	struct cache_event event;

	if (!decode_cache(config, &event))
		return false;
	buffer_printf(out, "%s %s %s", event.operation->meaning, event.result->meaning,
		      event.cache->meaning);
	return true;
}

static int find_in(const struct generic_event *table, const char *name)
{
	for (int i = 0; table[i].name; i++)
		if (strcasecmp(table[i].name, name) == 0 ||
		    (table[i].alias && strcasecmp(table[i].alias, name) == 0))
			return i;
	return -1;
}

bool generic_find(const char *name, struct event *event)
{
	int hardware = find_in(hardware_events, name), software = find_in(software_events, name);
	int tool = find_in(tool_events, name);

	if (hardware >= 0) {
		event->attr.type = EVENT_TYPE_HARDWARE;
		event->attr.config = (uint64_t)hardware;
	} else if (software >= 0) {
		event->attr.type = EVENT_TYPE_SOFTWARE;
		event->attr.config = (uint64_t)software;
	} else if (tool >= 0) {
		event->attr.type = EVENT_TYPE_SOFTWARE;
		event->attr.config = SOFTWARE_DUMMY;
		event->tool = (enum event_tool)(tool + 1);
	} else {
		return find_cache(name, &event->attr);
	}
	return true;
}

bool raw_config(const char *name, uint64_t *out)
{
	if (name[0] != 'r')
		return false;

	const char *digits = name + (text_starts(name, "r0x") ? strlen("r0x") : 1);
	size_t count = strspn(digits, "0123456789abcdefABCDEF");
	if (!count || count > 16 || digits[count])
		return false;
	*out = strtoull(digits, NULL, 16);
	return true;
}
