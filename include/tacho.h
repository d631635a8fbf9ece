/*
 * libtacho: count and sample events in the calling program, and read recordings.
 *
 * Link with `pkg-config --cflags --libs tacho`. Events are written as for `tacho stat -e`.
 * The library never prints, exits, installs a signal handler or changes a limit.
 *
 * Later releases keep all of this, in source and in binary. They may add functions, enumerators,
 * and fields at the end of the options and of struct tacho_sample. The other structs never change.
 * Zero an options struct, then set its `size` to its sizeof. Zero is every field's default, and
 * NULL stands for all the defaults.
 *
 * A failed opening leaves a NULL handle. A call with one fails, or does nothing if it cannot fail.
 *
 * Threads: handles share nothing. Each may be used by any thread, one at a time, except where a
 * function says otherwise. A callback must return: no exception, longjmp or cancellation.
 *
 * Signals: only tacho_sampler_drain may be called in a signal handler.
 *
 * Fork: a handle belongs to the process that opened it. A child can only close its copy, which
 * leaves the parent's alone; other calls fail. Descriptors are closed on exec.
 */
#ifndef TACHO_H
#define TACHO_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library's release, such as "0.1.0". */
const char *tacho_version(void);

/* --- Errors --- */

/* A function that returns an error gives NULL for success. The caller frees the others. */
struct tacho_error;

enum tacho_error_kind {
	TACHO_ERROR_NONE = 0, /* the kind of NULL */
	TACHO_ERROR_NO_MEMORY = 1,
	TACHO_ERROR_SYSTEM = 2, /* a system call failed */
	TACHO_ERROR_USAGE = 3, /* a wrong argument, or a call at the wrong time */
	TACHO_ERROR_UNAVAILABLE = 4, /* not on this machine, or not for this user */
	TACHO_ERROR_DAMAGED = 5 /* a recording breaks its format */
};

enum tacho_error_kind tacho_error_kind_of(const struct tacho_error *error);
/*
 * A line for what happened, then lines for why and what to do. It lasts as long as the error, and
 * may quote an argument or a file without escaping it.
 */
const char *tacho_error_text(const struct tacho_error *error);
/* The errno value behind the error, or 0. */
int tacho_error_errno(const struct tacho_error *error);
void tacho_error_free(struct tacho_error *error);

/* --- Counters --- */

enum tacho_scope {
	TACHO_THREAD = 0, /* the thread that opens the handle */
	TACHO_PROCESS = 1 /* all threads, and the threads and processes that they start later */
};

struct tacho_counters;

struct tacho_counters_options {
	size_t size;
	uint64_t scope; /* an enum tacho_scope */
};

/* What one event has counted since the last start. The texts last as long as the handle. */
struct tacho_count {
	uint64_t value; /* `raw`, scaled up to the whole time if the event had to share a counter */
	uint64_t raw;
	uint64_t enabled_ns, running_ns;
	double share; /* running over enabled. 1: `value` is exact. 0: nothing is known */
	const char *name;
	const char *unit; /* of value * scale, such as "Joules"; or "" */
	double scale;
	uint64_t direct; /* 1 if it was read without a system call */
};

/* Opens a list such as "cycles,instructions" or "{cycles,instructions}:u", all or none, stopped. */
struct tacho_error *tacho_counters_open(const char *events,
					const struct tacho_counters_options *options,
					struct tacho_counters **out);
/* How many counts there are: one for each event, in the order written. */
size_t tacho_counters_size(const struct tacho_counters *counters);
/* Counts from zero. */
struct tacho_error *tacho_counters_start(struct tacho_counters *counters);
struct tacho_error *tacho_counters_stop(struct tacho_counters *counters);
/*
 * While counting, or after. Where the processor and the kernel allow it, a thread reads its own
 * running hardware counter without a system call.
 */
struct tacho_error *tacho_counters_read(struct tacho_counters *counters, size_t index,
					struct tacho_count *out);
/*
 * What went on although it is not as asked, with the cause and the cure; or "". The text lasts
 * until the next call. Samplers and recordings have the same.
 */
const char *tacho_counters_notes(struct tacho_counters *counters);
void tacho_counters_close(struct tacho_counters *counters);

/* --- Samples and frames --- */

enum tacho_sample_flag {
	TACHO_IN_KERNEL = 1, /* `ip` is the kernel's */
	TACHO_STACK_CUT = 2 /* outer frames are known to be missing */
};

/* It lasts until the callback returns. What was not sampled is 0; pid, tid and cpu are then -1. */
struct tacho_sample {
	const char *event; /* lasts as long as the handle */
	uint64_t time; /* in nanoseconds; a sampler's are of CLOCK_MONOTONIC */
	uint64_t period; /* how many events it stands for */
	uint64_t ip;
	uint64_t address; /* of the data */
	uint64_t latency; /* in cycles */
	uint64_t data_source; /* union perf_mem_data_src, of <linux/perf_event.h> */
	const uint64_t *stack; /* innermost first */
	uint32_t depth, kernel_depth; /* the first kernel_depth addresses are the kernel's */
	int32_t pid, tid, cpu;
	uint32_t flags; /* of enum tacho_sample_flag */
};

/* The texts last as long as the handle. They come from files: escape them before showing them. */
struct tacho_frame {
	uint64_t address;
	const char *function; /* demangled; NULL if unknown */
	uint64_t offset; /* into the function that holds the code */
	const char *object; /* the path of the program or library; NULL if unknown */
	const char *file; /* with TACHO_SOURCE; NULL if unknown */
	uint32_t line;
	uint32_t inlined; /* 1 if this call was inlined into the next frame */
};

enum tacho_field {
	TACHO_ADDRESS = 1,
	TACHO_LATENCY = 2,
	TACHO_DATA_SOURCE = 4,
	TACHO_STACK = 8, /* by frame pointers */
	TACHO_SOURCE = 16 /* frames have files, lines and inlined calls, from debug information */
};

/* Spells a data source, as in "LOAD L2 hit". It cuts the text and returns as snprintf does. */
size_t tacho_data_source_text(uint64_t data_source, char *out, size_t size);

/* --- Samplers --- */

struct tacho_sampler;

/* In each of the three ways, the samples go to `on_sample`. Its calls never overlap. */
enum tacho_delivery {
	/* Poll tacho_sampler_fd. When it is readable, call tacho_sampler_drain. */
	TACHO_BY_POLL = 0,
	/* A thread of the library drains. It blocks all signals but those that it causes itself. */
	TACHO_BY_THREAD = 1,
	/*
	 * The sampled thread gets a signal, and the program's handler calls tacho_sampler_drain.
	 * Only for TACHO_THREAD.
	 */
	TACHO_BY_SIGNAL = 2
};

struct tacho_sampler_options {
	size_t size;
	uint64_t scope; /* an enum tacho_scope */
	uint64_t period; /* a sample every so many events; or else */
	uint64_t frequency; /* so many a second. With neither, as `tacho record` does */
	uint64_t fields; /* of enum tacho_field */
	/* A power of two; by default 256 KiB or more. TACHO_PROCESS has a ring for each CPU. */
	uint64_t ring_bytes;
	uint32_t delivery; /* an enum tacho_delivery */
	/* By poll or thread: deliver when the ring is this full, 1 to 90; by default 50. */
	uint32_t fill_percent;
	/* By signal: which one, and after how many samples; by default, as many as surely fit. */
	int32_t signal_number;
	uint32_t signal_every;
	void (*on_sample)(void *context, const struct tacho_sample *sample); /* may be NULL */
	void *context;
	/* A file to record the samples in as well. One that is in the way becomes NAME.old. */
	const char *save_as;
};

struct tacho_totals {
	uint64_t delivered;
	uint64_t lost; /* samples that were taken, and dropped by a full ring or by the hardware */
	uint64_t throttled; /* times that the kernel paused sampling, for an unknown number */
};

/* Opens it stopped. With NULL for `events` it samples cycles, or else cpu-clock. */
struct tacho_error *tacho_sampler_open(const char *events,
				       const struct tacho_sampler_options *options,
				       struct tacho_sampler **out);
/* By signal, this fails unless a handler is installed. */
struct tacho_error *tacho_sampler_start(struct tacho_sampler *sampler);
/*
 * Waits for a drain that is under way, so hold no lock that `on_sample` takes, and then delivers
 * what is left on the calling thread. The sampler may be started again.
 */
struct tacho_error *tacho_sampler_stop(struct tacho_sampler *sampler);
/*
 * For TACHO_BY_POLL; otherwise -1. Do not read or close it. It may tell of a filling only once, to
 * the first that looks, and epoll_ctl looks too: so drain after adding it to a set or re-arming it.
 */
int tacho_sampler_fd(const struct tacho_sampler *sampler);
/*
 * Delivers the samples that wait, on the calling thread, and returns how many. Each CPU's are in
 * time order. Any thread may call it at any time before the close; if a drain is under way, that
 * one does the work. It is async-signal-safe if `on_sample` is, and leaves errno alone.
 */
size_t tacho_sampler_drain(struct tacho_sampler *sampler);
/*
 * Names the stack of a sample, or its ip if `depth` is 0, by what was mapped at its time. Call it
 * in `on_sample` (but not in a signal handler), or later on a copy, whose `stack` must be a copy
 * too. Another thread may meanwhile start, stop, drain or take the totals, but not ask for names or
 * notes. The array lasts until the next call.
 */
struct tacho_error *tacho_sampler_name(struct tacho_sampler *sampler,
				       const struct tacho_sample *sample,
				       const struct tacho_frame **frames, size_t *count);
/* Since the opening. After a stop, delivered + lost is the number of samples taken. */
struct tacho_error *tacho_sampler_totals(struct tacho_sampler *sampler, struct tacho_totals *out);
/*
 * Stops for good, and completes the file of `save_as` with the names of what was sampled. Before
 * that, the file holds all that was drained, and can be read even if the program is killed.
 */
struct tacho_error *tacho_sampler_save(struct tacho_sampler *sampler);
const char *tacho_sampler_notes(struct tacho_sampler *sampler);
/*
 * Stops and saves if that has not been done, and tells no error. Not from `on_sample`. No drain may
 * come after it, so first make a signal handler forget the sampler.
 */
void tacho_sampler_close(struct tacho_sampler *sampler);

/* --- Recordings --- */

struct tacho_recording;

struct tacho_recording_options {
	size_t size;
	uint64_t fields; /* TACHO_SOURCE or 0. A sample has all else that was recorded */
	uint64_t any_owner; /* 1: read a file that belongs to neither this user nor root */
};

/* Any perf.data that `tacho report` reads. "-" is standard input. */
struct tacho_error *tacho_recording_open(const char *path,
					 const struct tacho_recording_options *options,
					 struct tacho_recording **out);
/*
 * Calls `visit` on the calling thread for each sample, in time order, until it returns nonzero.
 * The frames are the sample's stack, innermost first, or else its ip: there is at least one. A
 * handle is read once.
 */
struct tacho_error *
tacho_recording_read(struct tacho_recording *recording,
		     int (*visit)(void *context, const struct tacho_sample *sample,
				  const struct tacho_frame *frames, size_t count),
		     void *context);
/* After the reading, these tell of losses, damage, cut stacks and missing names. */
const char *tacho_recording_notes(struct tacho_recording *recording);
/* Not from `visit`: return nonzero there, and close after the reading. */
void tacho_recording_close(struct tacho_recording *recording);

#ifdef __cplusplus
}
#endif

#endif
