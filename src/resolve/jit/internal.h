/*
 * The kind of code that a runtime generates, and lists in a jitdump or a perf map. A process has
 * one DSO for its own mappings, and one for those that it inherited. The state owns its
 * descriptors. Any thread may load the lists, once; everything else changes on the registry's
 * thread.
 */
#pragma once

#include <pthread.h>

#include "object/jit/code.h"
#include "os/process_view.h"
#include "resolve/common/kind.h"
#include "resolve/jit/dso.h"

extern const struct dso_ops jit_dso_ops;
/* What `explain` says when the runtime listed nothing. */
extern const char jit_advice[];

/* Why the names that a process's lists gave may be wrong. */
enum jit_doubt {
	DOUBT_AMBIGUOUS, /* the map has several names for an address that was asked about */
	DOUBT_UNCLOCKED, /* the dump has several names for one, and times that may be off */
	DOUBT_DAMAGED,
	DOUBT_WRITTEN_LATER,
	DOUBT_OTHER_MACHINE,
	JIT_DOUBTS,
};

struct jit_dso {
	int32_t own_pid; /* in its pid namespace; 0 if unknown */
	int folder_fd, map_fd, dump_fd; /* held, or -1 */
	bool own_tmp; /* its /tmp is not ours */
	struct mapped_by dump;
	uint64_t dump_time, dump_inode;
	int64_t ended_at; /* when its process was first missed, or 0 */
	bool is_new; /* it began to generate code during a live recording */

	pthread_t reader; /* loads long lists once their process has ended */
	bool has_reader;

	struct once loaded;
	uint64_t loaded_bytes; /* the size of its files at that time, in a live recording */
	struct jit_code listed, dumped;
	VEC(uint64_t) dumped_offsets;
	bool map_unreadable; /* it is there, but could not be opened */
	atomic_bool doubts[JIT_DOUBTS], gave_names;
};

static inline struct jit_dso *jit_of(const struct dso *dso)
{
	assert(dso->ops == &jit_dso_ops);
	return dso->state;
}

static inline struct dso_key jit_key(int32_t pid, bool inherited)
{
	return (struct dso_key){
		.kind = DSO_JIT, .path = "", .pid = (uint32_t)pid, .inherited = inherited
	};
}

/* dso.c */
bool mmap_is_anonymous(const struct mmap_record *record);
bool mmap_is_jitdump(const struct mmap_record *record);
/* The state, with its lists loaded. */
struct jit_dso *jit_loaded(struct dso *dso);
/* Whether the recording holds names that the lists gave to addresses in this range. */
MUST_USE struct error *jit_stores_names_in(struct dso *dso, uint64_t start, uint64_t end,
					   bool *out);
/* Lists that have grown since they were loaded will be loaded again. Their symbols end. */
void jit_forget_if_grown(struct dso *dso);

/* files.c */
MUST_USE struct error *jit_watch(struct dso *dso);
MUST_USE struct error *jit_note_dump(struct dso *dso, const struct mmap_record *record,
				     uint64_t time);
/* Neither is an error if the process has no such file. */
MUST_USE struct error *jit_read_map(struct dso *dso);
MUST_USE struct error *jit_read_dump(const struct dso *dso, struct jit_code *code);
uint64_t jit_size_of_files(const struct dso *dso);
/* Waits for the reader, and gives the descriptors back to the budget. */
void jit_close(struct dso *dso);
