/*
 * Uses libtacho on work whose counts are known, and prints what it got as lines of NAME=VALUE.
 *
 *   use_library count|sample EVENTS [SETTING=VALUE...]
 *   use_library read FILE [SETTING=VALUE...]
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <locale.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <tacho.h>
#include <unistd.h>

enum { PAGES = 250, MOST_THREADS = 8, MOST_FRAMES = 128 };

static char **settings;
static char *memory;
static size_t page;
static struct tacho_sampler *volatile sampler;
static pthread_t main_thread;
static uint64_t in_memory, signals, wakeups, named, out_of_order, last_time;
static _Atomic uint64_t off_thread;
static struct tacho_sample kept;
static uint64_t kept_stack[MOST_FRAMES];

static const char *text(const char *name)
{
	for (char **word = settings; *word; word++)
		if (!strncmp(*word, name, strlen(name)) && (*word)[strlen(name)] == '=')
			return *word + strlen(name) + 1;
	return NULL;
}

static uint64_t number(const char *name)
{
	return text(name) ? strtoull(text(name), NULL, 0) : 0;
}

static void check(struct tacho_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "error %d, errno %d: %s\n", tacho_error_kind_of(error),
		tacho_error_errno(error), tacho_error_text(error));
	fflush(stdout);
	_exit(1);
}

__attribute__((noinline, no_sanitize("address", "thread"))) static void
touch_pages(volatile char *pages, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		pages[i * page] = 1;
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
}

__attribute__((noinline)) static void *cause_faults(void *pages)
{
	struct pollfd ready = { sampler && number("polls") ? tacho_sampler_fd(sampler) : -1,
				POLLIN };

	for (uint64_t left = number("faults"), step; left; left -= step) {
		step = left < PAGES ? left : PAGES;
		touch_pages(pages, step);
		madvise(pages, PAGES * page, MADV_DONTNEED);
		if (ready.fd >= 0 && poll(&ready, 1, 0) > 0) {
			wakeups++;
			tacho_sampler_drain(sampler);
		}
	}
	return NULL;
}

/* On arm64, a turn is two instructions. */
static void turn(uint64_t turns)
{
#ifdef __aarch64__
	if (turns)
		__asm__ volatile("1: subs %0, %0, #1\nb.ne 1b" : "+r"(turns) : : "cc", "memory");
#else
	while (turns--)
		__asm__ volatile("");
#endif
}

static void work(void)
{
	pthread_t threads[MOST_THREADS];
	uint64_t count = number("threads");
	void *plugin = text("plugin") ? dlopen(text("plugin"), RTLD_NOW) : NULL;

	for (uint64_t i = number("maps"); i; i--)
		munmap(mmap(NULL, page, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		       page);
	if (plugin) {
		((void (*)(char *))dlsym(plugin, "plugin_touches"))(memory);
		dlclose(plugin);
	}
	for (uint64_t i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, cause_faults, memory + (i + 1) * PAGES * page);
	cause_faults(memory);
	for (uint64_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void print_counts(struct tacho_counters *counters, const char *when, uint64_t turns)
{
	for (size_t i = 0; i < tacho_counters_size(counters); i++) {
		struct tacho_count before, count;

		check(tacho_counters_read(counters, i, &before));
		turn(turns);
		check(tacho_counters_read(counters, i, &count));
		printf("when=%s name=%s value=%" PRIu64 " raw=%" PRIu64 " enabled=%" PRIu64
		       " share=%g direct=%" PRIu64 " rise=%" PRIu64 " unit=%s scale=%g\n",
		       when, count.name, count.value, count.raw, count.enabled_ns, count.share,
		       count.direct, count.raw - before.raw, count.unit, count.scale);
	}
}

static void *print_from_afar(void *counters)
{
	print_counts(counters, "afar", 0);
	return NULL;
}

static void count(const char *events)
{
	struct tacho_counters_options options = { sizeof(options), number("scope") };
	struct tacho_counters *counters;
	pthread_t other;

	check(tacho_counters_open(events, &options, &counters));
	for (int round = 0; round < 2; round++) {
		work();
		check(tacho_counters_start(counters));
		work();
		turn(number("turns"));
		if (round && text("between")) {
			print_counts(counters, "running", number("between"));
			pthread_create(&other, NULL, print_from_afar, counters);
			pthread_join(other, NULL);
		}
		check(tacho_counters_stop(counters));
	}
	work();
	print_counts(counters, "stopped", 0);
	fputs(tacho_counters_notes(counters), stderr);
	tacho_counters_close(counters);
}

static void print_frames(const struct tacho_frame *frames, size_t count)
{
	printf("frames=");
	for (size_t i = 0; i < count; i++) {
		printf("%s%s", i ? ";" : "", frames[i].function ? frames[i].function : "?");
		if (frames[i].file)
			printf("@%s:%u%s", basename(frames[i].file), frames[i].line,
			       frames[i].inlined ? "*" : "");
	}
	printf(" offset=%" PRIu64 " object=%s\n", frames->offset,
	       frames->object ? frames->object : "?");
}

static void on_sample(void *names_now, const struct tacho_sample *sample)
{
	const struct tacho_frame *frames;
	size_t count;

	out_of_order += sample->time < last_time;
	last_time = sample->time;
	off_thread += !pthread_equal(pthread_self(), main_thread);
	if (sample->address - (uintptr_t)memory >= (MOST_THREADS + 1) * PAGES * page)
		return;
	if (!in_memory++ && sample->depth <= MOST_FRAMES) {
		kept = *sample;
		kept.stack = kept_stack;
		for (uint32_t i = 0; i < sample->depth; i++)
			kept_stack[i] = sample->stack[i];
	}
	if (!names_now)
		return;
	check(tacho_sampler_name(sampler, sample, &frames, &count));
	named += frames->function &&
		 !strncmp(frames->function, "touch_pages", strlen("touch_pages"));
}

static void on_signal(int signal_number)
{
	(void)signal_number;
	signals++;
	tacho_sampler_drain(sampler); // NOLINT(bugprone-signal-handler): it is made for this
}

static uint64_t faults_so_far(void)
{
	struct rusage usage;

	getrusage(number("scope") ? RUSAGE_SELF : RUSAGE_THREAD, &usage);
	return (uint64_t)(usage.ru_minflt + usage.ru_majflt);
}

static void sample(const char *events)
{
	struct tacho_sampler_options options = {
		sizeof(options),
		number("scope"),
		number("period"),
		number("frequency"),
		number("fields"),
		number("ring"),
		(uint32_t)number("delivery"),
		(uint32_t)number("fill"),
		(int32_t)number("signal"),
		(uint32_t)number("every"),
		on_sample,
		(void *)text("name"),
		text("save"),
	};
	const struct tacho_frame *frames;
	struct tacho_sampler *opened;
	struct tacho_totals totals;
	size_t count;

	signal(SIGUSR1, on_signal);
	signal(SIGXFSZ, SIG_IGN);
	check(tacho_sampler_open(*events ? events : NULL, &options, &opened));
	sampler = opened;

	uint64_t faults = faults_so_far();
	check(tacho_sampler_start(sampler));
	work();
	turn(number("turns"));
	for (int i = 0; options.delivery == TACHO_BY_THREAD && !off_thread && i < 60000; i++)
		usleep(1000);
	if (text("die"))
		raise(SIGKILL);
	check(tacho_sampler_stop(sampler));
	faults = faults_so_far() - faults;
	if (options.save_as)
		check(tacho_sampler_save(sampler));
	check(tacho_sampler_totals(sampler, &totals));
	printf("delivered=%" PRIu64 " lost=%" PRIu64 " faults=%" PRIu64 " in_memory=%" PRIu64
	       " off_thread=%" PRIu64 " signals=%" PRIu64 " wakeups=%" PRIu64 " named=%" PRIu64
	       " out_of_order=%" PRIu64 " ",
	       totals.delivered, totals.lost, faults, in_memory, off_thread, signals, wakeups,
	       named, out_of_order);
	check(tacho_sampler_name(sampler, &kept, &frames, &count));
	print_frames(frames, count);
	/* A test's way to change the machine while the sampler is open. */
	if (getenv("BEFORE_NOTES") && system(getenv("BEFORE_NOTES"))) // NOLINT(cert-env33-c)
		exit(2);
	fputs(tacho_sampler_notes(sampler), stderr);
	tacho_sampler_close(sampler);
}

static int print_sample(void *left, const struct tacho_sample *sample,
			const struct tacho_frame *frames, size_t count)
{
	char source[64];

	tacho_data_source_text(sample->data_source, source, sizeof(source));
	for (char *space; (space = strchr(source, ' '));)
		*space = '_';
	printf("event=%s time=%" PRIu64 " tid=%d period=%" PRIu64 " ip=%" PRIu64 " address=%" PRIu64
	       " latency=%" PRIu64 " source=%s depth=%u ",
	       sample->event, sample->time, sample->tid, sample->period, sample->ip,
	       sample->address, sample->latency, source, sample->depth);
	print_frames(frames, count);
	return !--*(uint64_t *)left;
}

static void read_recording(const char *path)
{
	struct tacho_recording_options options = { sizeof(options), number("fields") };
	struct tacho_recording *recording;
	uint64_t left = number("most");

	check(tacho_recording_open(path, &options, &recording));
	check(tacho_recording_read(recording, print_sample, &left));
	fputs(tacho_recording_notes(recording), stderr);
	tacho_recording_close(recording);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	settings = argv + 3;
	if (!setlocale(LC_NUMERIC, getenv("NUMBERS") ?: "C"))
		return 2;
	main_thread = pthread_self();
	page = (size_t)getpagesize();

	size_t size = (MOST_THREADS + 1) * PAGES * page;
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(memory, size, MADV_NOHUGEPAGE);
	(argv[1][0] == 'c' ? count : argv[1][0] == 's' ? sample : read_recording)(argv[2]);
	return 0;
}
