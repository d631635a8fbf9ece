/*
 * Every sort key, as a row with its small functions above the table. To add one, add its row: -s,
 * -F, the JSON, diff, top, the help, the manual and completion all read it. keys.h explains the
 * members.
 */
#include <ctype.h>
#include <inttypes.h>

#include "analysis/pipeline/process_arguments.h"
#include "analysis/pipeline/recorded_cgroups.h"
#include "analysis/profile/cells.h"
#include "analysis/profile/sample_values.h"
#include "analysis/profile/trace_keys.h"
#include "analysis/profile/type_keys.h"
#include "analysis/profile/wait_keys.h"
#include "perfdata/data_source.h"
#include "perfdata/topology.h"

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

static uint64_t call_speed_of(const struct sample_ctx *ctx)
{
	return (uintptr_t)call_speed_name(sample_ctx_call_speed(ctx));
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

static void spell_comm_without_numbers(uint64_t value, struct buffer *out)
{
	for (const char *at = value & 1 ? ":0" : pointer_from_key(value); *at; at++)
		if (!isdigit((unsigned char)*at))
			buffer_char(out, *at);
		else if (!isdigit((unsigned char)at[1]))
			buffer_text(out, "<N>");
}

static void spell_socket(const struct pipeline *pipeline, uint64_t cpu, struct buffer *out)
{
	struct topology topology = topology_read(pipeline_recording(pipeline));

	if (cpu < topology.cpu_count)
		buffer_printf(out, "%.3d", topology_position(&topology, (uint32_t)cpu).socket);
	else
		buffer_char(out, '-');
}

static uint64_t cgroup_of(const struct sample_ctx *ctx)
{
	return (uintptr_t)(sample_ctx_cgroup(ctx) ?: "N/A");
}

static uint64_t cgroup_namespace_of(const struct sample_ctx *ctx)
{
	return (uintptr_t)(sample_ctx_cgroup_namespace(ctx) ?: "0/0x0");
}

static MUST_USE struct error *prepare_cgroup_namespace(struct sort_key *key, struct sort_keys *keys,
						       const struct recording *recording,
						       struct notes *notes)
{
	(void)keys;
	vec_for_each(event, &recording->events)
		if (event->attr.flags & ATTR_NAMESPACES)
			return NULL;
	notes_add(notes,
		  "the sort key %s tells nothing: namespaces were not recorded\n"
		  "Record again with --namespaces.",
		  key->name);
	return NULL;
}

static uint64_t address_of(const struct sample_ctx *ctx)
{
	return ctx->sample.ip;
}

static void spell_address(uint64_t address, struct buffer *out)
{
	buffer_printf(out, "%#" PRIx64, address);
}

static uint64_t mapping_size_of(const struct sample_ctx *ctx)
{
	const struct mapping *mapping =
		addr_space_find(snapshot_space(ctx->snapshot, ctx->sample.mode), ctx->sample.ip);

	return mapping ? mapping->end - mapping->start : 0;
}

static void spell_size(uint64_t size, struct buffer *out)
{
	if (size)
		spell_number(size, out);
	else
		buffer_text(out, "unknown");
}

static uint32_t cell_of_symbol_size(struct cells *cells, struct call call)
{
	spell_size(call.resolved->symbol.size, &cells->scratch);
	return cell_of_scratch(cells, 0);
}

static uint64_t transaction_of(const struct sample_ctx *ctx)
{
	return ctx->tail.transaction;
}

/* Flags, and in the upper half the code of an explicit abort. */
static void spell_transaction(uint64_t value, struct buffer *out)
{
	enum { SYNCHRONOUS = 4, ASYNCHRONOUS = 8 };
	static const char *const flags[] = { "EL ",    "TX ",  "SYNC ",	     "ASYNC ",
					     "RETRY ", "CON ", "CAP-WRITE ", "CAP-READ " };

	for (size_t i = 0; i < COUNT_OF(flags); i++)
		buffer_text(out, value & BIT(i) ? flags[i] : "");
	if (value && !(value & (SYNCHRONOUS | ASYNCHRONOUS)))
		buffer_text(out, "NEITHER ");
	if (value >> 32)
		buffer_printf(out, ":%" PRIx64, value >> 32);
}

/* What several rows have in common. */
#define YIELDS .yields_to_field = true
#define AS_DSO .aspect = KEY_DSO, .cell = cell_of_dso
#define AS_SYMBOL .aspect = KEY_SYMBOL, .cell = cell_of_symbol
#define AS_OFFSET .aspect = KEY_SYMBOL_OFFSET, .cell = cell_of_symbol_offset
#define AS_LINE .aspect = KEY_SOURCE_LINE, .cell = cell_of_source_line
#define AS_TASK .aspect = KEY_TASK, .steady = true, .spell_from = spell_task, .rank = rising
#define AS_LATENCY .needs = SAMPLE_ANY_WEIGHT, .spell = spell_number, .rank = falling
#define AS_SUM AS_LATENCY, .summed = true
#define AS_CAUSE(of) .categories = (of), .spell = key_spell_text, .prepare = wait_key_prepare
#define AS_TYPE(function) \
	OF_CODE, YIELDS, .of_leaf = true, .cell = (function), .prepare = type_key_prepare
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

	{ "core_kind", "Kind of core", "the kind of core, on a hybrid processor", YIELDS,
	  .value = core_kind_of, .spell = key_spell_text },

	{ "waker", "Waker", "who ended a sleep; call graphs go on into its stack", YIELDS,
	  .aspect = KEY_WAKER, .text = waker_text, AS_CAUSE(OF_SLEEPS) },
	{ "waker_comm", "Waker", "the same, by name alone", YIELDS, .aspect = KEY_WAKER,
	  .text = waker_comm_text, AS_CAUSE(OF_SLEEPS) },
	{ "rival", "Rival", "who had the CPU while a thread could run", YIELDS, .text = rival_text,
	  AS_CAUSE(OF_RUN_QUEUES) },
	{ "futex", "Futex", "the address and operation of a wait in a futex", YIELDS,
	  .needs = SAMPLE_REGS_USER, .text = futex_text, .spell = key_spell_text },

	{ "parallelism", "Parallelism", "how many threads were on a CPU", YIELDS,
	  .aspect = KEY_PARALLELISM, .right_aligned = true, .value = parallelism_of,
	  .spell = spell_number, .rank = rising },
	{ "cmdline", "Command line", "the process's program and arguments", YIELDS,
	  .aspect = KEY_COMMAND_LINE, .value = command_line_of, .spell = spell_command_line,
	  .prepare = prepare_command_line },

	{ "comm_nodigit", "CommandNoDigit", "the thread's name, with <N> for each number", YIELDS,
	  .steady = true, .value = comm_of, .spell = spell_comm_without_numbers },
	{ "socket", "Socket", "the processor's socket", YIELDS, .needs = SAMPLE_CPU,
	  .right_aligned = true, .value = cpu_of, .spell_from = spell_socket },
	{ "cgroup", "Cgroup", "the path of the thread's cgroup", YIELDS, .needs = SAMPLE_CGROUP,
	  .value = cgroup_of, .spell = key_spell_text },
	{ "cgroup_id", "cgroup id (dev/inode)", "its cgroup namespace", YIELDS,
	  .value = cgroup_namespace_of, .spell = key_spell_text,
	  .prepare = prepare_cgroup_namespace },
	{ "addr", "Address", "the address at which the instruction ran", YIELDS, .of_leaf = true,
	  .least_width = 18, .value = address_of, .spell = spell_address, .rank = rising },
	{ "symbol_iaddr", "Code Symbol", "the same as symoff", OF_CODE, AS_OFFSET, YIELDS },
	{ "symbol_size", "Symbol size", "the bytes of the function", OF_CODE, YIELDS,
	  .right_aligned = true, .cell = cell_of_symbol_size },
	{ "dso_size", "DSO size", "the bytes of the mapping that holds it", YIELDS, .of_leaf = true,
	  .right_aligned = true, .value = mapping_size_of, .spell = spell_size, .rank = falling },
	{ "transaction", "Transaction", "why a transaction aborted", YIELDS,
	  .needs = SAMPLE_TRANSACTION, .least_width = 27, .value = transaction_of,
	  .spell = spell_transaction },
	{ "weight", "Weight", "local_weight, summed over the row", YIELDS, .least_width = 12,
	  .value = sample_ctx_weight, AS_SUM },
	{ "ins_lat", "INSTR Latency", "local_ins_lat, summed", YIELDS,
	  .value = sample_ctx_instruction_latency, AS_SUM },
	{ "p_stage_cyc", "Retire Latency", "local_p_stage_cyc, summed", YIELDS,
	  .value = sample_ctx_retire_latency, AS_SUM },
	{ "retire_lat", "Retire Latency", "the same", YIELDS, .value = sample_ctx_retire_latency,
	  AS_SUM },
	{ "call_speed", "Call speed", "slow, for a sample that --slower-than has kept",
	  .value = call_speed_of, .spell = key_spell_text },
	{ "type", "Data Type", "the type of the data that the instruction touches",
	  AS_TYPE(cell_of_type) },
	{ "typeoff", "Data Type Offset", "that type, and the member",
	  AS_TYPE(cell_of_type_offset) },
	{ "typecln", "Data Type Cacheline", "that type, and which 64 bytes of it",
	  AS_TYPE(cell_of_type_line) },
	{ 0 },
};
