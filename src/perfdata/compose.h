/*
 * Makes records, in this machine's byte order. They are appended to the caller's buffer, which
 * shows any lack of memory. The functions keep no state, so any thread may call them.
 */
#pragma once

#include "base/buffer.h"
#include "perfdata/sample.h"
#include "perfdata/sideband.h"

/* Appends a header. Add the body, then give the result to record_end. */
size_t record_begin(struct buffer *out, enum record_type type, uint16_t misc);
/* Pads the record to a multiple of 8 bytes and fills in its size. It must fit 65,535 bytes. */
void record_end(struct buffer *out, size_t start);
/* A copy, padded. */
void compose_record(struct buffer *out, const struct record *record);
void record_add_misc(struct buffer *out, size_t start, uint16_t bits);
/* Text, a NUL, and zeros up to a multiple of 8 bytes. */
void write_padded_text(struct buffer *out, const char *text);

/*
 * The sample_id fields that end a record of a kernel type. `sample_type` is that of the event that
 * `id` names.
 */
struct record_trailer {
	uint64_t sample_type; /* 0 for an event without sample_id_all */
	uint64_t id, time;
	uint32_t cpu;
};

/* MMAP2, with the build-id if there is one and otherwise the inode. */
void compose_mmap(struct buffer *out, const struct mmap_record *map, struct record_trailer trailer);
void compose_comm(struct buffer *out, const struct comm_record *comm,
		  struct record_trailer trailer);
void compose_switch(struct buffer *out, int32_t pid, int32_t tid, uint16_t misc,
		    struct record_trailer trailer);

/* In the order of the record: net, uts, ipc, pid, user, mnt, cgroup. */
enum { NAMESPACE_KINDS = 7 };

struct namespace_id {
	uint64_t device, inode;
};

void compose_namespaces(struct buffer *out, int32_t pid, int32_t tid,
			const struct namespace_id ids[static NAMESPACE_KINDS],
			struct record_trailer trailer);
void compose_cgroup(struct buffer *out, uint64_t id, const char *path,
		    struct record_trailer trailer);
void compose_lost(struct buffer *out, uint64_t count, struct record_trailer trailer);
void compose_lost_samples(struct buffer *out, uint64_t count, struct record_trailer trailer);
