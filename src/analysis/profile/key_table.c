/*
 * Every sort key, as a row with its small functions above the table. To add one, add its row: -s,
 * -F, the JSON, diff, top, the help, the manual and completion all read it. keys.h explains the
 * members.
 */
#include <inttypes.h>

#include "analysis/pipeline/process_arguments.h"
#include "analysis/profile/cells.h"
#include "analysis/profile/sample_values.h"
#include "analysis/profile/trace_keys.h"
#include "analysis/profile/wait_keys.h"
#include "perfdata/data_source.h"

static uint64_t rising(uint64_t value)
{
	return value;
}

static uint64_t falling(uint64_t value)
{
	return ~value;
}

static void spell_number(uint64_t value, struct buffer *out)
{
	buffer_decimal(out, value, 0, ' ');
}

static void spell_number_or_dash(uint64_t value, struct buffer *out)
{
	if (value)
		spell_number(value, out);
	else
		buffer_char(out, '-');
}

/* Names are aligned, so an odd number can stand for a thread without one. */
static uint64_t comm_of(const struct sample_ctx *ctx)
{
	return (uintptr_t)ctx->snapshot->comm
		       ?: (uint64_t)(uint32_t)ctx->snapshot->task.tid << 1 | 1;
}

static void spell_comm(uint64_t value, struct buffer *out)
{
	if (value & 1)
		buffer_printf(out, ":%d", (int32_t)(value >> 1));
	else
		buffer_text(out, pointer_from_key(value));
}

/* An odd number stands for the name of a thread whose process's command line is not known. */
static uint64_t command_line_of(const struct sample_ctx *ctx)
{
	return (uintptr_t)sample_ctx_command_line(ctx) ?: (uintptr_t)ctx->snapshot->comm | 1;
}

static void spell_command_line(uint64_t value, struct buffer *out)
{
	buffer_text(out, value == 1 ? "[unknown]" : pointer_from_key(value & ~UINT64_C(1)));
	buffer_text(out, value & 1 ? ARGUMENTS_NOT_READ : "");
}

static MUST_USE struct error *prepare_command_line(struct sort_key *key, struct sort_keys *keys,
						   const struct recording *recording,
						   struct notes *notes)
{
	(void)key, (void)keys, (void)notes;
	return need_command_lines(recording);
}

static uint64_t thread_of(const struct sample_ctx *ctx)
{
	return (uint32_t)ctx->snapshot->task.tid;
}

static uint64_t process_of(const struct sample_ctx *ctx)
{
	return (uint32_t)ctx->snapshot->task.pid;
}

/* With the name that it had last. */
static void spell_task(const struct pipeline *pipeline, uint64_t value, struct buffer *out)
{
	int32_t id = (int32_t)value;
	struct thread_snapshot last;

	map_history_at(pipeline_maps(pipeline), (struct task_id){ id, id }, UINT64_MAX, &last);
	buffer_printf(out, "%7d:%s", id, snapshot_comm(&last).text);
}

static uint64_t cpu_of(const struct sample_ctx *ctx)
{
	return ctx->sample.cpu;
}

static void spell_cpu(uint64_t value, struct buffer *out)
{
	buffer_printf(out, "%.3d", (int32_t)value);
}

static uint64_t core_kind_of(const struct sample_ctx *ctx)
{
	return (uintptr_t)(ctx->event->hybrid.kind ?: "-");
}

static uint64_t parallelism_of(const struct sample_ctx *ctx)
{
	return ctx->parallelism;
}

static uint64_t time_of(const struct sample_ctx *ctx)
{
	return ctx->sample.time;
}

static uint64_t run_of(const struct sort_key *key, uint64_t time)
{
	return run_at(key->runs, time);
}

static MUST_USE struct error *prepare_run(struct sort_key *key, struct sort_keys *keys,
					  const struct recording *recording, struct notes *notes)
{
	(void)notes;
	return runs_read(recording, &keys->arena, &key->runs);
}

static uint64_t quantum_of(const struct sort_key *key, uint64_t time)
{
	return time - time % key->quantum;
}

static void spell_microseconds(uint64_t time, struct buffer *out)
{
	buffer_printf(out, "%" PRIu64 ".%06" PRIu64, time / NS_PER_SECOND,
		      time % NS_PER_SECOND / NS_PER_US);
}

static void spell_nanoseconds(uint64_t time, struct buffer *out)
{
	buffer_printf(out, "%" PRIu64 ".%09" PRIu64, time / NS_PER_SECOND, time % NS_PER_SECOND);
}

static MUST_USE struct error *prepare_time(struct sort_key *key, struct sort_keys *keys,
					   const struct recording *recording, struct notes *notes)
{
	(void)recording, (void)notes;
	key->quantum = keys->time_quantum ?: 100 * NS_PER_MS;

	bool nanoseconds = keys->nanoseconds || key->quantum % NS_PER_US;
	key->spell = nanoseconds ? spell_nanoseconds : spell_microseconds;
	key->least_width = nanoseconds ? 16 : 12;
	return NULL;
}

/* parents.h replaces it once the stacks are named. */
static uint64_t no_parent(const struct sample_ctx *ctx)
{
	(void)ctx;
	return (uintptr_t)NO_PARENT;
}

/* The lower bit says that it was mispredicted, and the higher that it was predicted. */
static void spell_mispredicted(uint64_t bits, struct buffer *out)
{
	buffer_text(out, bits & 2 ? "N" : bits ? "Y" : "N/A");
}

static void spell_in_transaction(uint64_t bit, struct buffer *out)
{
	buffer_char(out, bit ? 'T' : '.');
}

static void spell_aborted(uint64_t bit, struct buffer *out)
{
	buffer_char(out, bit ? 'A' : '.');
}

static uint64_t data_address_of(const struct sample_ctx *ctx)
{
	return ctx->sample.addr;
}

static uint64_t cache_line_of(const struct sample_ctx *ctx)
{
	return ctx->sample.addr & ~UINT64_C(63);
}

static void spell_physical_address(uint64_t address, struct buffer *out)
{
	buffer_printf(out, "[.] %#.16" PRIx64, address);
}

/* What several rows have in common. */
#define AS_DSO .aspect = KEY_DSO, .cell = cell_of_dso
#define AS_SYMBOL .aspect = KEY_SYMBOL, .cell = cell_of_symbol
#define AS_OFFSET .aspect = KEY_SYMBOL_OFFSET, .cell = cell_of_symbol_offset
#define AS_LINE .aspect = KEY_SOURCE_LINE, .cell = cell_of_source_line
#define AS_TASK .aspect = KEY_TASK, .steady = true, .spell_from = spell_task, .rank = rising
#define AS_LATENCY .needs = SAMPLE_ANY_WEIGHT, .spell = spell_number, .rank = falling
#define AS_CAUSE(of) .categories = (of), .spell = key_spell_text, .prepare = wait_key_prepare
#define BRANCH_SOURCE OF_BRANCH_SOURCE, .needs = SAMPLE_BRANCH_STACK
#define BRANCH_TARGET OF_BRANCH_TARGET, .needs = SAMPLE_BRANCH_STACK
#define BRANCH_FLAGS(mask) .needs = SAMPLE_BRANCH_STACK, .branch_flags = (mask)
#define DATA_SOURCE .needs = SAMPLE_DATA_SRC, .value = sample_ctx_data_source

const struct sort_key sort_key_table[] = {
	{ "comm", "Command", "the thread's name", .aspect = KEY_COMM, .steady = true,
	  .value = comm_of, .spell = spell_comm },
	{ "pid", "    Pid:Command", "the thread, as in perf", .value = thread_of, AS_TASK },
	{ "tid", "    Tid:Command", "the thread", .value = thread_of, AS_TASK },
	{ "tgid", "   Tgid:Command", "the process", .value = process_of, AS_TASK },
	{ "dso", "Shared Object", "the program or library", OF_CODE, AS_DSO },
	{ "symbol", "Symbol", "the function", OF_CODE, AS_SYMBOL },
	{ "symoff", "Symbol Offset", "the function, and the offset in it", OF_CODE, AS_OFFSET },
	{ "cpu", "CPU", "the processor", .needs = SAMPLE_CPU, .value = cpu_of, .spell = spell_cpu,
	  .rank = rising },
	{ "run", "Run", "the run of 'record --repeat'", .value = time_of, .bucket = run_of,
	  .spell = spell_number_or_dash, .rank = rising, .prepare = prepare_run },
	{ "srcline", "Source:Line", "the source line", OF_CODE, AS_LINE },
	{ "srcfile", "Source File", "the source file", OF_CODE, KEY_SOURCE_FILE,
	  .cell = cell_of_source_file },
	{ "trace", "Trace output", "a tracepoint's text", .aspect = KEY_TRACE, .needs = SAMPLE_RAW,
	  .text = trace_key_text, .spell = key_spell_text, .prepare = trace_key_prepare },
	{ "parent", "Parent symbol", "the caller that matches --parent", .aspect = KEY_PARENT,
	  .needs = SAMPLE_CALLCHAIN, .steady = true, .value = no_parent, .spell = key_spell_text },
	{ "time", "Time", "the time, in steps of --time-quantum", .needs = SAMPLE_TIME,
	  .value = time_of, .bucket = quantum_of, .rank = rising, .prepare = prepare_time },
	{ "local_weight", "Local Weight", "the latency of a memory access",
	  .value = sample_ctx_weight, AS_LATENCY },
	{ "local_ins_lat", "Local INSTR Latency", "the latency of the instruction",
	  .value = sample_ctx_instruction_latency, AS_LATENCY },
	{ "local_p_stage_cyc", "Local Retire Latency", "the latency of retiring it",
	  .value = sample_ctx_retire_latency, AS_LATENCY },
	{ "local_retire_lat", "Local Retire Latency", "the same",
	  .value = sample_ctx_retire_latency, AS_LATENCY },
	{ "code_page_size", "Code Page Size", "the size of the code's page",
	  .needs = SAMPLE_CODE_PAGE_SIZE, .value = sample_ctx_code_page_size,
	  .spell = page_size_text, .rank = rising },

	{ "dso_from", "Source Shared Object", "the file that a branch left", BRANCH_SOURCE,
	  AS_DSO },
	{ "dso_to", "Target Shared Object", "the file that it went to", BRANCH_TARGET, AS_DSO },
	{ "symbol_from", "Source Symbol", "the function that it left", BRANCH_SOURCE, AS_SYMBOL },
	{ "symbol_to", "Target Symbol", "the one that it went to", BRANCH_TARGET, AS_SYMBOL },
	{ "addr_from", "Source Address", "the address that it left", BRANCH_SOURCE, AS_OFFSET },
	{ "addr_to", "Target Address", "the one that it went to", BRANCH_TARGET, AS_OFFSET },
	{ "srcline_from", "From Source:Line", "the line that it left", BRANCH_SOURCE, AS_LINE },
	{ "srcline_to", "To Source:Line", "the one that it went to", BRANCH_TARGET, AS_LINE },
	{ "mispredict", "Branch Mispredicted", "whether it was mispredicted", BRANCH_FLAGS(0x3),
	  .spell = spell_mispredicted },
	{ "in_tx", "Branch in transaction", "whether it was in a transaction", BRANCH_FLAGS(0x4),
	  .spell = spell_in_transaction },
	{ "abort", "Transaction abort", "whether it aborted one", BRANCH_FLAGS(0x8),
	  .spell = spell_aborted },
	{ "cycles", "Basic Block Cycles", "the cycles since the branch before",
	  BRANCH_FLAGS(0xffff0), .spell = spell_number_or_dash, .rank = falling },

	{ "symbol_daddr", "Data Symbol", "the variable that a memory access touched", OF_DATA,
	  .needs = SAMPLE_ADDR, .value = data_address_of, AS_OFFSET },
	{ "dso_daddr", "Data Object", "the file or memory that holds it", OF_DATA,
	  .needs = SAMPLE_ADDR, .value = data_address_of, AS_DSO },
	{ "dcacheline", "Data Cacheline", "its cache line", OF_DATA, .needs = SAMPLE_ADDR,
	  .value = cache_line_of, .cell = cell_of_symbol_offset },
	{ "mem", "Memory access", "the level that served the access", DATA_SOURCE,
	  .spell = data_source_level, .least_width = 39 },
	{ "snoop", "Snoop", "what other caches said", DATA_SOURCE, .spell = data_source_snoop,
	  .least_width = 12 },
	{ "tlb", "TLB access", "what the TLB said", DATA_SOURCE, .spell = data_source_tlb,
	  .least_width = 22 },
	{ "locked", "Locked", "whether it was locked", DATA_SOURCE, .spell = data_source_lock },
	{ "blocked", "Blocked", "what held it up", DATA_SOURCE, .spell = data_source_blocked,
	  .least_width = 10 },
	{ "phys_daddr", "Data Physical Address", "its physical address", .needs = SAMPLE_PHYS_ADDR,
	  .value = sample_ctx_physical_address, .spell = spell_physical_address },
	{ "data_page_size", "Data Page Size", "the size of its page",
	  .needs = SAMPLE_DATA_PAGE_SIZE, .value = sample_ctx_data_page_size,
	  .spell = page_size_text, .rank = rising },

	{ "core_kind", "Kind of core", "the kind of core, on a hybrid processor",
	  .value = core_kind_of, .spell = key_spell_text },

	{ "waker", "Waker", "who ended a sleep; call graphs go on into its stack",
	  .aspect = KEY_WAKER, .text = waker_text, AS_CAUSE(OF_SLEEPS) },
	{ "waker_comm", "Waker", "the same, by name alone", .aspect = KEY_WAKER,
	  .text = waker_comm_text, AS_CAUSE(OF_SLEEPS) },
	{ "rival", "Rival", "who had the CPU while a thread could run", .text = rival_text,
	  AS_CAUSE(OF_RUN_QUEUES) },
	{ "futex", "Futex", "the address and operation of a wait in a futex",
	  .needs = SAMPLE_REGS_USER, .text = futex_text, .spell = key_spell_text },

	{ "parallelism", "Parallelism", "how many threads were on a CPU", .aspect = KEY_PARALLELISM,
	  .right_aligned = true, .value = parallelism_of, .spell = spell_number, .rank = rising },
	{ "cmdline", "Command line", "the process's program and arguments",
	  .aspect = KEY_COMMAND_LINE, .value = command_line_of, .spell = spell_command_line,
	  .prepare = prepare_command_line },
	{ 0 },
};
