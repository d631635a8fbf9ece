/*
 * The little that the BPF program needs to know of the kernel. Structs list only the members that
 * are read: libbpf finds their offsets in the running kernel's BTF, and drops the branches for the
 * other architecture. So one object file serves x86-64 and arm64.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): libbpf's headers use these
typedef uint8_t __u8;
typedef uint16_t __u16, __be16;
typedef uint32_t __u32, __be32, __wsum;
typedef unsigned long long __u64;
typedef int32_t __s32;
typedef long long __s64;
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#include <bpf/bpf_helpers.h>

#include <bpf/bpf_core_read.h>

enum { MAP_ARRAY = 2, MAP_PERF_EVENT_ARRAY = 4, MAP_LRU_HASH = 9 };
enum { NO_SPACE = 28 }; /* ENOSPC */
enum { SMALLEST_PAGE = 4096 };
#define OUTPUT_OF_THIS_CPU 0xffffffffULL

#define RELOCATED __attribute__((preserve_access_index))

struct mm_struct {
	unsigned long start_stack;
} RELOCATED;

struct vm_area_struct {
	unsigned long vm_start, vm_end;
} RELOCATED;

struct sched_info {
	unsigned long long run_delay;
} RELOCATED;

struct task_struct {
	struct mm_struct *mm;
	int pid, tgid; /* the ids of the thread and its process, in the first namespace */
	struct task_struct *group_leader;
	uint64_t start_time, self_exec_id; /* the latter counts execs */
	int *clear_child_tid;
	unsigned long sas_ss_sp, sas_ss_size; /* sigaltstack's */
	struct sched_info sched_info; /* with CONFIG_SCHED_INFO */
	unsigned in_iowait : 1;
} RELOCATED;

struct pt_regs {
	unsigned long sp;
} RELOCATED;

/* libbpf ignores a name's end from the three underscores on. */
struct pt_regs___x86 {
	unsigned long r14;
} RELOCATED;

struct pt_regs___arm64 {
	unsigned long long regs[31];
} RELOCATED;

struct thread_struct___x86 {
	unsigned long fsbase;
} RELOCATED;

struct task_struct___x86 {
	struct thread_struct___x86 thread;
} RELOCATED;

struct thread_struct___arm64 {
	struct {
		unsigned long tp_value;
	} uw;
} RELOCATED;

struct task_struct___arm64 {
	struct thread_struct___arm64 thread;
} RELOCATED;

static __always_inline bool is_x86(void)
{
	return bpf_core_field_exists(((struct pt_regs___x86 *)0)->r14);
}

/* As they were when the task last left user space. */
static __always_inline struct pt_regs *user_registers(struct task_struct *task)
{
	return (struct pt_regs *)bpf_task_pt_regs(task); // NOLINT(performance-no-int-to-ptr)
}

/* The address of the thread's local storage. */
static __always_inline uint64_t thread_pointer(struct task_struct *task)
{
	if (is_x86())
		return ((struct task_struct___x86 *)task)->thread.fsbase;
	return ((struct task_struct___arm64 *)task)->thread.uw.tp_value;
}

/* Fails for a page that is not in memory: a sample cannot wait for one. */
static __always_inline bool read_user(void *into, uint32_t size, uint64_t address)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	return !bpf_probe_read_user(into, size, (const void *)address);
}

enum { GO_ON, STOP }; /* what a loop's body returns */

/* One-to-one in either argument, so that a change of a single word always shows. */
static __always_inline uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}
