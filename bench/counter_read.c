/*
 * The cost of reading one counter: by libtacho, by PAPI, and by a bare read(2).
 *
 *   counter_read [READS]
 *
 * It counts instructions, or page faults on a machine without hardware counters. The three take
 * turns, and each one's best round is shown.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <tacho.h>
#include <time.h>
#include <unistd.h>
#ifndef WITHOUT_PAPI
#include <papi.h>
#endif

enum { ROUNDS = 25 };

struct readers {
	struct tacho_counters *counters;
	int fd, papi_set;
	struct tacho_count count;
};

static bool read_bare(struct readers *readers)
{
	uint64_t words[3];

	return read(readers->fd, words, sizeof(words)) == sizeof(words);
}

static bool read_tacho(struct readers *readers)
{
	return !tacho_counters_read(readers->counters, 0, &readers->count);
}

#ifdef WITHOUT_PAPI
static const char *open_papi(struct readers *readers, bool hardware)
{
	(void)readers, (void)hardware;
	return "built without it";
}

static bool read_papi(struct readers *readers)
{
	return !readers;
}
#else
/* Returns why it failed, or NULL. */
static const char *open_papi(struct readers *readers, bool hardware)
{
	int code = PAPI_library_init(PAPI_VER_CURRENT);

	readers->papi_set = PAPI_NULL;
	if (code != PAPI_VER_CURRENT || (code = PAPI_create_eventset(&readers->papi_set)) ||
	    (code = PAPI_add_named_event(readers->papi_set,
					 hardware ? "perf::INSTRUCTIONS" : "perf::PAGE-FAULTS")) ||
	    (code = PAPI_start(readers->papi_set)))
		return PAPI_strerror(code);
	return NULL;
}

static bool read_papi(struct readers *readers)
{
	long long value;

	return PAPI_read(readers->papi_set, &value) == PAPI_OK;
}
#endif

static int open_bare(bool hardware)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = hardware ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
		.config = hardware ? PERF_COUNT_HW_INSTRUCTIONS : PERF_COUNT_SW_PAGE_FAULTS,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

static double nanoseconds_each(bool (*read_once)(struct readers *), struct readers *readers,
			       long reads)
{
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long i = 0; i < reads; i++)
		if (!read_once(readers))
			errx(1, "a read failed");
	clock_gettime(CLOCK_MONOTONIC, &end);
	return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
	       (double)reads;
}

int main(int argc, char **argv)
{
	struct {
		const char *name;
		bool (*read_once)(struct readers *);
		double best;
	} ways[] = { { "read(2)", read_bare, 1e9 },
		     { "libtacho", read_tacho, 1e9 },
		     { "PAPI", read_papi, 1e9 } };
	long reads = argc > 1 ? strtol(argv[1], NULL, 0) : 20000;
	struct readers readers = { .fd = open_bare(true) };
	bool hardware = readers.fd >= 0;

	if (reads < 1)
		errx(2, "usage: counter_read [READS]");
	if (!hardware && (readers.fd = open_bare(false)) < 0)
		err(1, "perf_event_open");

	struct tacho_error *error = tacho_counters_open(
		hardware ? "instructions:u" : "page-faults:u", NULL, &readers.counters);
	if (error || (error = tacho_counters_start(readers.counters)))
		errx(1, "%s", tacho_error_text(error));

	const char *no_papi = open_papi(&readers, hardware);
	size_t count = no_papi ? 2 : 3;
	for (size_t turn = 0; turn < ROUNDS * count; turn++) {
		double each = nanoseconds_each(ways[turn % count].read_once, &readers, reads);

		if (each < ways[turn % count].best)
			ways[turn % count].best = each;
	}
	printf("%s, which libtacho reads %s\n", readers.count.name,
	       readers.count.direct ? "from its register" : "by a system call");
	for (size_t i = 0; i < count; i++)
		printf("%-9s %7.1f ns  %5.2f times a bare read\n", ways[i].name, ways[i].best,
		       ways[i].best / ways[0].best);
	if (no_papi)
		printf("PAPI      cannot count it: %s\n", no_papi);
	tacho_counters_close(readers.counters);
	return 0;
}
