/*
 * BPF programs and their maps, put into the kernel by libbpf, which is loaded on first use. The
 * caller owns the result. Nothing is pinned, so the kernel frees it all with the last descriptor.
 * One thread loads it, and then any may use it. A build without libbpf's headers, or without clang,
 * has loader_absent.c in the place of loader.c.
 */
#pragma once

#include "base/error.h"

struct loaded_bpf;

enum bpf_purpose { BPF_FOR_STACKS, BPF_FOR_SYSCALLS };

/* The error says what is lacking, and then what to do. */
MUST_USE struct error *loaded_bpf_new(enum bpf_purpose purpose, struct loaded_bpf **out);
void loaded_bpf_free(struct loaded_bpf *bpf);
DEFINE_AUTO(loaded_bpf)

/* The program's descriptor, which stays the owner's. */
int loaded_bpf_program(const struct loaded_bpf *bpf);
/* The same where there are several. */
int loaded_bpf_program_named(const struct loaded_bpf *bpf, const char *name);
/* Sets an entry of the map of that name. */
MUST_USE struct error *loaded_bpf_set(const struct loaded_bpf *bpf, const char *map, uint32_t key,
				      const void *value);
