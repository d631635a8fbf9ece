/*
 * Decodes the sideband: the records that say which programs ran and what they had mapped. Texts
 * point into the record. The functions keep no state, so any thread may call them.
 */
#pragma once

#include "abi/build_id.h"
#include "perfdata/record.h"

struct mmap_record {
	int32_t pid, tid;
	uint64_t start, length, file_offset;
	/* A record carries a build-id, or the inode, or (the old MMAP) neither. */
	struct build_id build_id;
	uint32_t device_major, device_minor;
	uint64_t inode, inode_generation;
	uint32_t protection, flags;
	enum cpu_mode mode;
	bool executable;
	const char *path;
};

struct comm_record {
	int32_t pid, tid;
	bool exec;
	const char *name;
};

/* FORK and EXIT. */
struct task_record {
	int32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

struct ksymbol_record {
	uint64_t address;
	uint32_t length;
	uint16_t kind;
	bool removed;
	const char *name;
};

/* Each returns false for a record that is too short. */
MUST_USE bool mmap_record_read(const struct record *record, struct mmap_record *out);
MUST_USE bool comm_record_read(const struct record *record, struct comm_record *out);
MUST_USE bool task_record_read(const struct record *record, struct task_record *out);
MUST_USE bool ksymbol_record_read(const struct record *record, struct ksymbol_record *out);

/* A BUILD_ID record, or one entry of the feature of that name. */
struct build_id_record {
	int32_t pid;
	enum cpu_mode mode;
	struct build_id build_id;
	const char *path;
};

MUST_USE bool build_id_record_read(const struct record *record, struct build_id_record *out);
/* The feature's next entry, as a record. False at its end; at damage, `in` overruns too. */
MUST_USE bool build_id_feature_next(struct cursor *in, struct record *out);
