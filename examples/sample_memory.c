/*
 * Samples its own slow loads, or its page faults where the processor cannot sample loads. A signal
 * comes every 64 samples, so a small ring is enough however long the program runs.
 *
 *   cc -O2 -fno-omit-frame-pointer sample_memory.c $(pkg-config --cflags --libs tacho)
 *   ./a.out [RECORDING]
 */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <tacho.h>

enum { TABLE_BYTES = 32 << 20, QUARTERS = 4, LINE = 64 };

/* The callback runs in a signal handler: it only counts and copies. */
struct findings {
	uintptr_t table;
	uint64_t in_quarter[QUARTERS];
	struct tacho_sample slowest;
};

static struct tacho_sampler *volatile sampler;

static void on_signal(int number)
{
	(void)number;
	// NOLINTNEXTLINE(bugprone-signal-handler): it is made for this
	tacho_sampler_drain(sampler);
}

static void on_sample(void *context, const struct tacho_sample *sample)
{
	struct findings *findings = context;
	uint64_t offset = sample->address - findings->table;

	if (offset >= TABLE_BYTES)
		return;
	findings->in_quarter[offset / (TABLE_BYTES / QUARTERS)]++;
	if (sample->latency >= findings->slowest.latency) {
		findings->slowest = *sample;
		findings->slowest.depth = 0; /* the stack is gone when this returns */
	}
}

static void check(struct tacho_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "%s\n", tacho_error_text(error));
	tacho_error_free(error);
	exit(1);
}

static struct tacho_sampler *open_best(struct findings *findings, const char *recording)
{
	static const struct {
		const char *event;
		uint64_t period;
	} choices[] = {
		{ "mem-loads/ldlat=30/pp", 101 }, /* Intel; short for cpu/mem-loads,ldlat=30/pp */
		{ "ibs_op//", 20000 }, /* AMD */
		{ "page-faults", 1 },
	};
	struct tacho_sampler_options options = {
		.size = sizeof(options),
		.fields = TACHO_ADDRESS | TACHO_LATENCY | TACHO_DATA_SOURCE | TACHO_STACK,
		.ring_bytes = 64 << 10,
		.delivery = TACHO_BY_SIGNAL,
		.signal_number = SIGPROF,
		.signal_every = 64,
		.on_sample = on_sample,
		.context = findings,
		.save_as = recording,
	};
	struct tacho_sampler *opened = NULL;
	struct tacho_error *error = NULL;

	for (size_t i = 0; i < sizeof(choices) / sizeof(*choices) && !opened; i++) {
		tacho_error_free(error);
		options.period = choices[i].period;
		error = tacho_sampler_open(choices[i].event, &options, &opened);
		printf("%s %s\n", opened ? "sampling" : "cannot sample", choices[i].event);
	}
	check(error);
	return opened;
}

/* Visits every line once, in an order that no prefetcher follows. */
__attribute__((noinline)) static void wander(volatile char *table)
{
	for (size_t i = 0, line = 0; i < TABLE_BYTES / LINE; i++) {
		line = (line * 1664525 + 1013904223) % (TABLE_BYTES / LINE);
		table[line * LINE]++;
	}
}

static void show(const struct findings *findings)
{
	const struct tacho_frame *frames;
	struct tacho_totals totals;
	char source[64];
	size_t count;

	check(tacho_sampler_totals(sampler, &totals));
	printf("%" PRIu64 " samples, %" PRIu64 " lost\n", totals.delivered, totals.lost);
	for (int i = 0; i < QUARTERS; i++)
		printf("%8" PRIu64 " in quarter %d of the table\n", findings->in_quarter[i], i + 1);
	if (!findings->slowest.ip)
		return;
	check(tacho_sampler_name(sampler, &findings->slowest, &frames, &count));
	printf("one was in %s", frames[0].function ? frames[0].function : "unknown code");
	tacho_data_source_text(findings->slowest.data_source, source, sizeof(source));
	if (findings->slowest.latency)
		printf(", and took the longest: %" PRIu64 " cycles, %s", findings->slowest.latency,
		       source);
	printf("\n");
}

int main(int argc, char **argv)
{
	char *table =
		mmap(NULL, TABLE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
	struct findings findings = { .table = (uintptr_t)table };

	if (table == MAP_FAILED || sigaction(SIGPROF, &action, NULL))
		return 1;
	madvise(table, TABLE_BYTES, MADV_NOHUGEPAGE);
	sampler = open_best(&findings, argc > 1 ? argv[1] : NULL);
	check(tacho_sampler_start(sampler));
	wander(table);
	check(argc > 1 ? tacho_sampler_save(sampler) : tacho_sampler_stop(sampler));
	show(&findings);
	fputs(tacho_sampler_notes(sampler), stderr);

	struct tacho_sampler *closing = sampler;
	sampler = NULL;
	tacho_sampler_close(closing);
	return 0;
}
