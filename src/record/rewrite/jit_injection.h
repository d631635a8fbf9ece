/*
 * Turns a recording's jitdumps into what perf can read: an ELF file for each piece of code, and a
 * record that maps it at the moment it was made. The caller owns the struct, and one thread uses
 * it.
 */
#pragma once

#include "base/map.h"
#include "base/notes.h"
#include "object/jit/code.h"
#include "perfdata/compose.h"

struct jit_dump {
	char *path;
	int32_t pid;
	uint64_t mapped_at;
};

struct jit_mapping {
	uint64_t time;
	struct mmap_record map;
};

/* A zeroed one is empty. */
struct jit_injection {
	MAP(struct jit_dump) dumps; /* by pid and the hash of the path */
	struct keyset pids, file_names;
	VEC(struct jit_mapping) mappings; /* after loading, by time */
	size_t added; /* how many of those have been composed */
	struct buffer build_ids; /* the files' entries for the feature */
	struct arena arena;
};

/* Finds the dumps that the recording maps, and writes jitted-PID-INDEX.so beside each. */
MUST_USE struct error *jit_injection_load(struct jit_injection *injection, const char *path,
					  bool force, struct notes *notes);
/* Whether to leave the map out: it is a dump, or would hide generated code. */
bool jit_injection_replaces(const struct jit_injection *injection, const struct mmap_record *map);
/* Appends the records for all code made by `trailer.time` that has none yet. */
void jit_injection_compose(struct jit_injection *injection, struct record_trailer trailer,
			   struct buffer *out);
void jit_injection_release(struct jit_injection *injection);
