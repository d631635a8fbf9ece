#include "count/builtin_metrics.h"

/* task-clock is in milliseconds, and stands for cpu-clock where whole CPUs are measured. */
#define RATE(name, unit, event, what)                                     \
	{                                                                 \
		name, NULL, "Default", unit, event " * 1e3 / task-clock", \
			what " per second of CPU time", 1, true           \
	}
#define SHARE(name, group, part, whole, description)                                 \
	{                                                                            \
		name, NULL, group, "%", part " * 100 / " whole, description, 1, true \
	}
#define TOPDOWN(name, formula, what, leader)                                                    \
	{                                                                                       \
		name, NULL, "TopdownL1", "%", formula, "Pipeline slots " what, 1, false, leader \
	}
#define TOPDOWN_PART(name, whole, formula, what)                                               \
	{                                                                                      \
		name, NULL, "TopdownL2", "%", formula OF_ALL_SLOTS, "Pipeline slots " what, 1, \
			false, "slots", whole, true                                            \
	}
#define EXTRA(name, group, unit, formula, description)           \
	{                                                        \
		name, NULL, group, unit, formula, description, 1 \
	}

#define OF_ALL_SLOTS \
	" * 100 / (topdown-retiring + topdown-bad-spec + topdown-fe-bound + topdown-be-bound)"
#define OF_TOTAL_SLOTS " * 100 / topdown-total-slots"

#define RETIRING "that did useful work"
#define BAD_SPECULATION "lost to wrong guesses"
#define FRONTEND "that waited for instructions"
#define BACKEND "that waited for data or an execution unit"

const struct metric_definition builtin_metrics[] = {
	{ "CPUs_utilized", NULL, "Default", "CPUs", "task-clock * 1e6 / duration_time",
	  "CPUs in use, on average", 2, true },
	RATE("cs_per_second", "cs/sec", "context-switches", "Context switches"),
	RATE("migrations_per_second", "migrations/sec", "cpu-migrations", "Moves to another CPU"),
	RATE("page_faults_per_second", "faults/sec", "page-faults", "Page faults"),
	{ "cycles_frequency", "GHz", "Default", "GHz", "cycles / 1e6 / task-clock",
	  "Cycles per nanosecond of CPU time", 2, true },
	{ "insn_per_cycle", "IPC", "Default", "instructions", "instructions / cycles",
	  "Instructions per cycle", 2, true },
	{ "cycles_per_insn", "CPI", "Default", "cycles", "1 / instructions * cycles",
	  "Cycles per instruction", 2, true },
	{ "branch_frequency", NULL, "Default", "M/sec", "branches / 1e3 / task-clock",
	  "Millions of branches per second of CPU time", 1, true },
	SHARE("branch_miss_rate", "Default", "branch-misses", "branches",
	      "Branches that were predicted wrongly"),
	SHARE("frontend_cycles_idle", "Default", "stalled-cycles-frontend", "cycles",
	      "Cycles " FRONTEND),
	SHARE("backend_cycles_idle", "Default", "stalled-cycles-backend", "cycles",
	      "Cycles " BACKEND),
	SHARE("cache_miss_rate", "Cache", "cache-misses", "cache-references",
	      "Cache references that missed"),
	SHARE("l1d_miss_rate", "Cache", "L1-dcache-load-misses", "L1-dcache-loads",
	      "Loads that missed the level 1 data cache"),
	SHARE("llc_miss_rate", "Cache", "LLC-load-misses", "LLC-loads",
	      "Loads that reached the last-level cache and missed it"),
	SHARE("l1i_miss_rate", "Cache", "L1-icache-load-misses", "L1-icache-loads",
	      "Fetches that missed the level 1 instruction cache"),
	SHARE("l1_prefetch_miss_rate", "Cache", "L1-dcache-prefetch-misses", "L1-dcache-prefetches",
	      "Prefetches that missed the level 1 data cache"),
	SHARE("dtlb_miss_rate", "TLB", "dTLB-load-misses", "dTLB-loads",
	      "Loads that missed the data TLB"),
	SHARE("itlb_miss_rate", "TLB", "iTLB-load-misses", "iTLB-loads",
	      "Fetches that missed the instruction TLB"),

	TOPDOWN("tma_retiring", "topdown-retiring" OF_ALL_SLOTS, RETIRING, "slots"),
	TOPDOWN("tma_retiring", "topdown-slots-retired" OF_TOTAL_SLOTS, RETIRING, NULL),
	TOPDOWN("tma_bad_speculation", "topdown-bad-spec" OF_ALL_SLOTS, BAD_SPECULATION, "slots"),
	TOPDOWN("tma_bad_speculation",
		"(topdown-recovery-bubbles + topdown-slots-issued - topdown-slots-retired)" OF_TOTAL_SLOTS,
		BAD_SPECULATION, NULL),
	TOPDOWN("tma_frontend_bound", "topdown-fe-bound" OF_ALL_SLOTS, FRONTEND, "slots"),
	TOPDOWN("tma_frontend_bound", "topdown-fetch-bubbles" OF_TOTAL_SLOTS, FRONTEND, NULL),
	TOPDOWN("tma_backend_bound", "topdown-be-bound" OF_ALL_SLOTS, BACKEND, "slots"),
	TOPDOWN("tma_backend_bound",
		"(topdown-total-slots - topdown-fetch-bubbles - topdown-slots-issued - "
		"topdown-recovery-bubbles)" OF_TOTAL_SLOTS,
		BACKEND, NULL),
	TOPDOWN_PART("tma_heavy_operations", "tma_retiring", "topdown-heavy-ops",
		     "that ran instructions of several operations"),
	TOPDOWN_PART("tma_light_operations", "tma_retiring",
		     "max(topdown-retiring - topdown-heavy-ops, 0)",
		     "that ran instructions of one operation"),
	TOPDOWN_PART("tma_branch_mispredicts", "tma_bad_speculation", "topdown-br-mispredict",
		     "lost to mispredicted branches"),
	TOPDOWN_PART("tma_machine_clears", "tma_bad_speculation",
		     "max(topdown-bad-spec - topdown-br-mispredict, 0)",
		     "lost to other flushes of the pipeline"),
	TOPDOWN_PART("tma_fetch_latency", "tma_frontend_bound", "topdown-fetch-lat",
		     "of cycles in which no instruction came"),
	TOPDOWN_PART("tma_fetch_bandwidth", "tma_frontend_bound",
		     "max(topdown-fe-bound - topdown-fetch-lat, 0)",
		     "left empty because too few instructions came"),
	TOPDOWN_PART("tma_memory_bound", "tma_backend_bound", "topdown-mem-bound",
		     "that waited for loads or stores"),
	TOPDOWN_PART("tma_core_bound", "tma_backend_bound",
		     "max(topdown-be-bound - topdown-mem-bound, 0)",
		     "that waited for an execution unit"),

	EXTRA("smi_cycles", "smi", "%", "(aperf - cycles) * 100 / aperf if smi > 0 else 0",
	      "Cycles that the firmware took, under --smi-cost"),
	EXTRA("smi_num", "smi", "SMI#", "smi", "System management interrupts"),
	EXTRA("tsx_transactional_cycles", "transaction", "%", "cycles-t * 100 / cycles",
	      "Cycles inside transactions"),
	EXTRA("tsx_aborted_cycles", "transaction", "%",
	      "max(cycles-t - cycles-ct, 0) * 100 / cycles",
	      "Cycles inside transactions that were aborted"),
	EXTRA("tsx_cycles_per_transaction", "transaction", "cycles / transaction",
	      "1 / tx-start * cycles-t", "The length of a transaction"),
	EXTRA("tsx_cycles_per_elision", "transaction", "cycles / elision",
	      "1 / el-start * cycles-t", "Cycles inside transactions for each elided lock"),
	{ NULL },
};
