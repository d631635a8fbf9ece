/*
 * The BPF programs of `trace`. They read what a system call's arguments point to, and send it ahead
 * of the call's sample: see abi/syscall_messages.h.
 *
 * The kernel runs a tracepoint's program for every task, whichever event it was attached to. So
 * each of these first asks whether the task is a target, and touches no other. And each returns
 * KEEP_SAMPLE, since anything else would take the sample from everybody who is tracing.
 */
#include "capture/bpf/syscalls.h"

#include "capture/bpf/syscall_files.bpf.h"

enum { KEEP_SAMPLE = 1 };
enum { MAP_HASH = 1, MAP_PERCPU_ARRAY = 6, MAP_CGROUP_ARRAY = 8, ALLOCATE_ON_DEMAND = 1 };
enum { MOST_THREADS = 1 << 17, MOST_TEXTS = 64, LONGEST_ADDRESS = 128 };

char program_license[] SEC("license") = "Dual MIT/GPL";

struct trace_event_raw_sys_enter {
	long id;
	unsigned long args[6];
} RELOCATED;

struct trace_event_raw_sys_exit {
	long ret;
} RELOCATED;

struct trace_event_raw_task_newtask {
	int pid;
} RELOCATED;

struct trace_event_raw_sched_process_exec {
	uint32_t
		__data_loc_filename; // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
	int old_pid;
} RELOCATED;

struct thread_info___abi {
	unsigned long flags;
	uint32_t status; /* only on x86 */
} RELOCATED;

struct task_struct___abi {
	struct thread_info___abi thread_info;
} RELOCATED;

struct bpf_pidns_info {
	uint32_t pid, tgid;
};

struct thread {
	uint64_t files[FILE_SLOTS]; /* the identities of those that were sent */
	uint64_t arguments[FETCHED_ARGUMENTS + 1];
	struct fetch_plan left; /* what is still to be read of the current call */
	int32_t number;
	bool is_32_bit;
};

#define BPF_MAP(name, kind, entries, value_type, flags) \
	struct {                                        \
		__uint(type, kind);                     \
		__uint(max_entries, entries);           \
		__uint(map_flags, flags);               \
		__uint(key_size, sizeof(uint32_t));     \
		__uint(value_size, sizeof(value_type)); \
	} name SEC(".maps")

BPF_MAP(settings, MAP_ARRAY, 1, struct fetch_settings, 0);
BPF_MAP(cgroup, MAP_CGROUP_ARRAY, 1, uint32_t, 0);
BPF_MAP(outputs, MAP_PERF_EVENT_ARRAY, 0, uint32_t, 0);
/* The first targets, by their ids as tacho sees them. Each moves to `threads` when it is met. */
BPF_MAP(seeds, MAP_HASH, MOST_THREADS, uint32_t, ALLOCATE_ON_DEMAND);
BPF_MAP(threads, MAP_HASH, MOST_THREADS, struct thread, ALLOCATE_ON_DEMAND);
BPF_MAP(blank, MAP_ARRAY, 1, struct thread, 0);
BPF_MAP(scratch, MAP_PERCPU_ARRAY, 1, struct outgoing, 0);

/* One run of a program. */
struct run {
	void *context;
	struct thread *thread;
	struct outgoing *out;
	int64_t result;
	uint64_t texts; /* the array that is being read */
	bool has_returned;
	bool is_full; /* the ring is: nothing more is sent, so the loss is told right before the
			 call */
};

static __always_inline void *only_entry(void *map)
{
	uint32_t first = 0;

	return bpf_map_lookup_elem(map, &first);
}

static __always_inline struct thread *add_thread(uint32_t tid)
{
	const struct thread *fresh = only_entry(&blank);

	return fresh && !bpf_map_update_elem(&threads, &tid, fresh, 0)
		       ? bpf_map_lookup_elem(&threads, &tid)
		       : 0;
}

/* Whether a task that is not in `threads` belongs there. It goes by ids and the cgroup alone. */
static __always_inline bool is_new_target(const struct fetch_settings *chosen, uint64_t ids)
{
	struct bpf_pidns_info seen = { .pid = (uint32_t)ids, .tgid = ids >> 32 };

	/* For a task of another namespace this gives zeros, which is nobody's id. */
	if (chosen->namespace_inode)
		bpf_get_ns_current_pid_tgid(chosen->namespace_device, chosen->namespace_inode,
					    &seen, sizeof(seen));
	if (chosen->scope == SCOPE_TARGETS)
		return bpf_map_lookup_elem(&seeds, &seen.pid) &&
		       !bpf_map_delete_elem(&seeds, &seen.pid);
	return chosen->scope != SCOPE_NOBODY && seen.tgid != chosen->own_pid;
}

/* NULL unless the running task is a target. `tid` is its id, or that which it had until now. */
static __always_inline struct thread *find_target(uint32_t tid)
{
	const struct fetch_settings *chosen = only_entry(&settings);

	if (!chosen ||
	    (chosen->scope == SCOPE_CGROUP && bpf_current_task_under_cgroup(&cgroup, 0) != 1))
		return 0;

	struct thread *thread = bpf_map_lookup_elem(&threads, &tid);
	if (thread || !is_new_target(chosen, bpf_get_current_pid_tgid()))
		return thread;
	return add_thread(tid);
}

static __always_inline uint32_t current_tid(void)
{
	return (uint32_t)bpf_get_current_pid_tgid();
}

static __always_inline bool is_32_bit_call(void)
{
	enum { X86_COMPAT_STATUS = 2, ARM64_32_BIT_FLAG = 1 << 22 };
	struct task_struct___abi *task = (void *)bpf_get_current_task_btf();

	if (is_x86())
		return task->thread_info.status & X86_COMPAT_STATUS;
	return task->thread_info.flags & ARM64_32_BIT_FLAG;
}

/* The message's flags, size and bytes are set. */
static __always_inline bool send(struct run *run, enum syscall_message_kind kind, uint32_t which)
{
	struct outgoing *out = run->out;
	uint64_t size = out->head.size;

	if (run->is_full || size > sizeof(out->bytes))
		return false;
	out->head.kind = kind;
	out->head.number = run->thread->number;
	out->head.which = (int32_t)which;
	run->is_full = bpf_perf_event_output(run->context, &outputs, OUTPUT_OF_THIS_CPU, out,
					     sizeof(out->head) + size);
	return !run->is_full;
}

static __always_inline void send_file(struct run *run, uint32_t fd)
{
	if ((int32_t)fd < 0)
		return;

	struct file *file = file_of(fd);
	uint64_t identity = file_identity(fd, file), *sent = &run->thread->files[fd % FILE_SLOTS];
	if (*sent == identity)
		return;
	describe_file(run->out, file);
	if (send(run, SYSCALL_MESSAGE_FILE, fd))
		*sent = identity;
}

/* Its length with the NUL, for which some kernels give 0 if it is empty; or minus an errno value.
 */
static __always_inline long read_user_text(char *into, uint32_t size, uint64_t address)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	return bpf_probe_read_user_str(into, size, (const void *)address) ?: 1;
}

/* These fill the message, and return false if the memory could not be read. */
static __always_inline bool fetch_bytes(struct outgoing *out, uint64_t address, uint64_t size,
					uint64_t most)
{
	uint64_t taken = size < most ? size : most;

	barrier_var(taken);
	out->head.size = (uint16_t)taken;
	out->head.flags = size > most ? SYSCALL_MESSAGE_CUT : 0;
	return taken <= LONGEST_TEXT && read_user(out->bytes, (uint32_t)taken, address);
}

static __always_inline bool fetch_text(struct outgoing *out, uint64_t address)
{
	long length = read_user_text(out->bytes, LONGEST_TEXT + 1, address);

	out->head.size = (uint16_t)(length - 1);
	out->head.flags = length > LONGEST_TEXT ? SYSCALL_MESSAGE_CUT : 0;
	return length > 0;
}

static __always_inline bool read_pointer(const struct run *run, uint64_t *into, uint64_t address)
{
	*into = 0;
	return read_user(into, run->thread->is_32_bit ? 4 : 8, address);
}

static long add_text(uint32_t index, struct run *run)
{
	struct outgoing *out = run->out;
	uint64_t address, size = out->head.size;

	if (!read_pointer(run, &address, run->texts + index * (run->thread->is_32_bit ? 4ULL : 8)))
		return STOP;
	if (!address)
		out->head.flags = 0;
	if (!address || size >= LONGEST_TEXT)
		return STOP;

	long length = read_user_text(out->bytes + size, LONGEST_TEXT, address);
	if (length <= 0 || length == LONGEST_TEXT)
		return STOP;
	out->head.size = (uint16_t)(size + length);
	return GO_ON;
}

static __always_inline bool fetch_texts(struct run *run, uint64_t address)
{
	run->texts = address;
	run->out->head.size = 0;
	run->out->head.flags = SYSCALL_MESSAGE_CUT;
	bpf_loop(MOST_TEXTS + 1, add_text, run, 0);
	return run->out->head.size || !run->out->head.flags;
}

static __always_inline bool fetch_address(struct run *run, uint64_t address, uint64_t length_at)
{
	uint32_t length = 0;

	return (!address || read_user(&length, sizeof(length), length_at)) &&
	       fetch_bytes(run->out, address, length, LONGEST_ADDRESS);
}

/* A struct msghdr begins with an address and its length. */
static __always_inline bool fetch_message_address(struct run *run, uint64_t header)
{
	uint64_t address;

	return read_pointer(run, &address, header) && address &&
	       fetch_address(run, address, header + (run->thread->is_32_bit ? 4 : 8));
}

static __always_inline bool fetch(struct run *run, enum fetch what, uint64_t value, uint64_t next)
{
	switch (what) {
	case FETCH_TEXT:
		return fetch_text(run->out, value);
	case FETCH_TEXTS:
		return fetch_texts(run, value);
	case FETCH_ADDRESS:
		return fetch_bytes(run->out, value, (uint32_t)next, LONGEST_ADDRESS);
	case FETCH_NEW_TEXT:
		return fetch_bytes(run->out, value, run->result, LONGEST_TEXT);
	case FETCH_PEER:
		return fetch_address(run, value, next);
	case FETCH_FD_PAIR:
		return fetch_bytes(run->out, value, 2 * sizeof(int), 2 * sizeof(int));
	default:
		return fetch_message_address(run, value);
	}
}

/* A page that was not in memory at the entry is there at the exit, since the call has read it. */
static long send_argument(uint32_t index, struct run *run)
{
	struct thread *thread = run->thread;
	uint64_t at = index;

	barrier_var(at);
	if (at >= FETCHED_ARGUMENTS)
		return STOP;

	enum fetch what = thread->left.arguments[at];
	uint64_t value = thread->arguments[at];
	if (!what || (what >= FETCH_NEW_TEXT && (!run->has_returned || run->result < 0)))
		return GO_ON;
	if (what == FETCH_FILE) {
		send_file(run, (uint32_t)value);
	} else if (value) {
		if (!fetch(run, what, value, thread->arguments[at + 1]))
			return GO_ON;
		send(run, SYSCALL_MESSAGE_BYTES, index);
	}
	thread->left.arguments[at] = FETCH_NOTHING;
	return GO_ON;
}

/* Calls that never come back to the same memory leave nothing to be read later. */
static __always_inline void end_call(struct thread *thread)
{
	thread->left = (struct fetch_plan){ 0 };
}

int tacho_enter(struct trace_event_raw_sys_enter *event);
int tacho_exit(struct trace_event_raw_sys_exit *event);
int tacho_birth(struct trace_event_raw_task_newtask *event);
int tacho_exec(struct trace_event_raw_sched_process_exec *event);
int tacho_end(void *event);

SEC("tracepoint")
int tacho_enter(struct trace_event_raw_sys_enter *event)
{
	struct thread *thread = find_target(current_tid());

	if (!thread)
		return KEEP_SAMPLE;

	const struct fetch_settings *chosen = only_entry(&settings);
	struct run run = { .context = event, .thread = thread, .out = only_entry(&scratch) };
	uint64_t number = event->id;

	end_call(thread);
	if (!chosen || !run.out || number >= PLANNED_NUMBERS)
		return KEEP_SAMPLE;
	thread->number = (int32_t)number;
	thread->is_32_bit = is_32_bit_call();
	if (thread->is_32_bit) {
		run.out->head.size = run.out->head.flags = 0;
		send(&run, SYSCALL_MESSAGE_32_BIT, 0);
		thread->left = chosen->plans[PLANNED_NUMBERS + number];
	} else {
		thread->left = chosen->plans[number];
	}
	if (!thread->left.is_wanted)
		return KEEP_SAMPLE;
	bpf_probe_read_kernel(thread->arguments, sizeof(event->args), event->args);
	bpf_loop(FETCHED_ARGUMENTS, send_argument, &run, 0);
	return KEEP_SAMPLE;
}

SEC("tracepoint")
int tacho_exit(struct trace_event_raw_sys_exit *event)
{
	struct thread *thread = find_target(current_tid());

	if (!thread || !thread->left.is_wanted)
		return KEEP_SAMPLE;

	struct run run = { .context = event,
			   .thread = thread,
			   .out = only_entry(&scratch),
			   .result = event->ret,
			   .has_returned = true };
	if (!run.out)
		return KEEP_SAMPLE;
	bpf_loop(FETCHED_ARGUMENTS, send_argument, &run, 0);
	if (thread->left.returns_file && run.result >= 0) {
		describe_file(run.out, file_of((uint32_t)run.result));
		send(&run, SYSCALL_MESSAGE_RESULT, (uint32_t)run.result);
	}
	end_call(thread);
	return KEEP_SAMPLE;
}

SEC("tracepoint")
int tacho_birth(struct trace_event_raw_task_newtask *event)
{
	const struct fetch_settings *chosen = only_entry(&settings);

	if (chosen && chosen->scope == SCOPE_TARGETS && chosen->inherits &&
	    find_target(current_tid()))
		add_thread(event->pid);
	return KEEP_SAMPLE;
}

SEC("tracepoint")
int tacho_exec(struct trace_event_raw_sched_process_exec *event)
{
	/* A thread that is not its process's first takes that one's id. */
	uint32_t former = event->old_pid, tid = current_tid();
	struct thread *thread = find_target(former);

	if (!thread)
		return KEEP_SAMPLE;

	struct run run = { .context = event, .thread = thread, .out = only_entry(&scratch) };
	if (run.out && thread->left.arguments[0] == FETCH_TEXT) {
		const char *path = (char *)event + (uint16_t)event->__data_loc_filename;
		long length = bpf_probe_read_kernel_str(run.out->bytes, LONGEST_TEXT, path);

		run.out->head.flags = 0;
		run.out->head.size = (uint16_t)(length - 1);
		send(&run, SYSCALL_MESSAGE_BYTES, 0);
	}
	end_call(thread);
	if (former != tid) {
		bpf_map_delete_elem(&threads, &former);
		add_thread(tid);
	}
	return KEEP_SAMPLE;
}

/* The next holder of the id must not be taken for a target. */
SEC("tracepoint")
int tacho_end(void *event)
{
	const struct fetch_settings *chosen = only_entry(&settings);
	uint32_t tid = current_tid();

	(void)event;
	if (bpf_map_lookup_elem(&threads, &tid))
		bpf_map_delete_elem(&threads, &tid);
	else if (chosen)
		is_new_target(chosen, bpf_get_current_pid_tgid()); /* uses up its seed */
	return KEEP_SAMPLE;
}
