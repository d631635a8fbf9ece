/*
 * What a recording is asked to be. Start from RECORD_DEFAULTS. The caller owns the settings and all
 * that they point to. They outlive the session, and its threads only read them.
 */
#pragma once

#include "abi/records.h"
#include "base/progress.h"
#include "base/textset.h"
#include "capture/target.h"
#include "object/kernel/guests.h"

enum call_graph_mode {
	CALL_GRAPH_NONE,
	CALL_GRAPH_BEST, /* plain -g: unwind where that is affordable, otherwise fp */
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_UNWIND,
	CALL_GRAPH_LBR,
};

struct call_graph {
	enum call_graph_mode mode;
	uint32_t stack_size; /* bytes copied for dwarf and unwind; 0 for the usual */
	uint16_t max_frames; /* 0 for the usual */
	bool named; /* tells "no" from no choice */
};

/* Reads "fp[,FRAMES]", "dwarf[,BYTES]", "unwind[,BYTES]", "lbr" or "no". */
MUST_USE struct error *call_graph_parse(const char *text, struct call_graph *out);
/* Adds the BRANCH_* bits of a list such as "any_call,u". */
MUST_USE struct error *branch_filter_parse(const char *text, uint64_t *bits);
/* Reads a list such as "ax,sp" into a mask. NULL means all registers. */
MUST_USE struct error *register_list_parse(const char *text, uint64_t *mask);

/* The name of the threads that write, with the pid: a filter can tell them by it. */
#define WRITING_THREAD_NAME "tacho-%d"

#define FREQUENCY_HIGHEST UINT64_MAX
#define CLOCK_OF_KERNEL (-1)

/* What each sample holds, and when one is taken. */
struct sampling {
	uint64_t frequency, period; /* 0 for the usual */
	bool strict_frequency;
	struct call_graph call_graph;
	bool user_callchains, kernel_callchains, all_user, all_kernel;
	uint64_t fields; /* SAMPLE_* bits beyond those that the events need */
	uint64_t branches, user_regs, intr_regs;
	bool running_time, thread_counts, switch_events, data_mmap, no_bpf;
	bool buildid_mmap;
	bool no_samples; /* the events only count */
	bool namespaces, cgroups; /* record those of each thread, and of each sample */
	bool no_data_mmap; /* not even for samples with addresses */
	bool off_cpu; /* needs a `clock` that the recorder can read too */
	int clock;
	enum kvm_side side; /* for events that do not say :G or :H */
	bool wants_guests; /* their samples are what the command is for */
};

enum { MAX_TOGGLES = 64 };

/* If `starts_off`, events go on and off in turn, at these nanoseconds after the start. */
struct delay {
	bool starts_off;
	uint64_t toggles[MAX_TOGGLES];
	size_t count;
};

/* When to go on in a new file. */
struct rotation {
	bool on_signal;
	uint64_t size, interval; /* bytes and nanoseconds, or 0 */
};

static inline bool rotation_wanted(const struct rotation *rotation)
{
	return rotation->on_signal || rotation->size || rotation->interval;
}

/* What is read from /proc and the cgroup hierarchy about the time before the recording. */
enum { SYNTHESIZE_TASKS = 1, SYNTHESIZE_MAPPINGS = 2, SYNTHESIZE_CGROUPS = 4, SYNTHESIZE_ALL = 7 };

struct argument_reader;
struct event_list;

struct record_settings {
	struct target_request target;
	struct sampling sampling;
	char **command; /* the workload, or NULL */
	bool no_runtime_flags; /* add none to it, and ask no JVM for names */
	uint64_t repeat; /* how often to run it, or 0; needs a sampling.clock of our choice */

	const struct argument_reader *argument_reader; /* whose events are in the list; or NULL */

	struct textset calls; /* what to time, as resolve/probe/call_points.h reads it */
	uint64_t snapshot_over; /* nanoseconds, or 0; needs a sampling.clock of our choice */

	struct delay delay;
	uint64_t duration; /* nanoseconds, or 0 */
	const char *control;

	uint64_t ring_size; /* bytes, a power of two; 0 to choose */
	uint32_t wake_bytes; /* how much in a ring wakes its reader; 0 to choose */
	bool one_ring; /* for a single thread without children: not one for each CPU */
	bool overwrite, no_buffering;
	uint64_t jobs; /* threads that drain, and that unwind; 0 to choose */
	uint64_t realtime_priority;
	uint64_t map_timeout_ms;
	unsigned unsynthesized; /* SYNTHESIZE_* bits to leave out */

	const char *output; /* the caller must set it */
	uint64_t compression, max_size, max_files;
	struct rotation rotation;
	struct event_list *triggers; /* each occurrence acts as SIGUSR2 does; or NULL */
	bool timestamp_filename;
	bool no_symbols, no_buildid, no_buildid_cache, buildid_all;
	const char *buildid_dir, *vmlinux;
	struct guest_files guest;
	char **command_line; /* for the header */
	bool no_command_lines; /* of processes */
	size_t secret_words; /* at the end of `command_line`: left out */

	/* Shows one line about the recording as it runs. Called from any thread. May be NULL. */
	void (*tell)(const char *line);
	struct progress *progress; /* for the work after the end; may be NULL */
};

static inline bool dates_files(const struct record_settings *settings)
{
	return settings->timestamp_filename || rotation_wanted(&settings->rotation);
}

/* Whether a finished file gets symbols or build-ids. */
static inline bool embeds_symbols(const struct record_settings *settings)
{
	return !settings->no_symbols || !settings->no_buildid;
}

#define RECORD_DEFAULTS                                                         \
	{                                                                       \
		.sampling = { .buildid_mmap = true, .clock = CLOCK_OF_KERNEL }, \
		.map_timeout_ms = 500                                           \
	}
