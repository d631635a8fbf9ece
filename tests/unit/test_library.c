/* libtacho's rules: options, mistakes, fork, and what it must leave alone. */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <tacho.h>

#include "base/text.h"
#include "support/unit.h"

#define OK(call) assert_ok((struct error *)(call))
#define FAILS(call, part) assert_fails((struct error *)(call), part)
#define SAMPLING(...)                                                                   \
	(&(struct tacho_sampler_options){ .size = sizeof(struct tacho_sampler_options), \
					  __VA_ARGS__ })

__attribute__((no_sanitize("address", "thread"))) static void cause_faults(size_t count)
{
	size_t page = (size_t)getpagesize();
	char *memory = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	while (count--) {
		*(volatile char *)memory = 1;
		madvise(memory, page, MADV_DONTNEED);
	}
	munmap(memory, page);
}

static size_t open_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	size_t count = 0;

	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

static char *scratch_path(void)
{
	return text_format("%s/library.data", getenv("TMPDIR") ?: "/tmp");
}

TEST(options_of_a_later_release_work_unless_they_are_set)
{
	struct {
		struct tacho_counters_options known;
		uint64_t later;
	} options = { { sizeof(options) } };
	struct tacho_counters *counters;

	OK(tacho_counters_open("page-faults", &options.known, &counters));
	tacho_counters_close(counters);
	options.later = 1;
	FAILS(tacho_counters_open("page-faults", &options.known, &counters), "does not know");
	assert_null(counters);
	options.known.size = 0;
	FAILS(tacho_counters_open("page-faults", &options.known, &counters), "sizeof");
}

TEST(the_structs_are_as_released)
{
	assert_int_equal(sizeof(struct tacho_count), 72);
	assert_int_equal(sizeof(struct tacho_frame), 48);
	assert_int_equal(sizeof(struct tacho_totals), 24);
	assert_int_equal(offsetof(struct tacho_sample, flags), 84);
	assert_int_equal(offsetof(struct tacho_sampler_options, save_as), 80);
}

TEST(mistakes_are_explained_and_leave_nothing_open)
{
	const struct {
		const char *events, *message;
		const struct tacho_sampler_options *options;
	} cases[] = {
		{ "page-fault", "page-faults" },
		{ "duration_time", "cannot be sampled" },
		{ "page-faults/call-graph=unwind/", "cannot unwind" },
		{ NULL, "not both", SAMPLING(.period = 1, .frequency = 1) },
		{ NULL, "power of two", SAMPLING(.ring_bytes = 100000) },
		{ NULL, "power of two", SAMPLING(.ring_bytes = 64) },
		{ NULL, "90 at most", SAMPLING(.fill_percent = 100) },
		{ NULL, "not a scope", SAMPLING(.scope = 7) },
		{ NULL, "not a way", SAMPLING(.delivery = 3) },
		{ NULL, "does not know", SAMPLING(.fields = 1 << 20) },
		{ NULL, "are for TACHO_BY_SIGNAL", SAMPLING(.signal_number = SIGPROF) },
		{ NULL, "no handler can", SAMPLING(.delivery = TACHO_BY_SIGNAL) },
		{ NULL, "one thread",
		  SAMPLING(.delivery = TACHO_BY_SIGNAL, .signal_number = SIGPROF,
			   .scope = TACHO_PROCESS) },
		{ NULL, "do not fit",
		  SAMPLING(.delivery = TACHO_BY_SIGNAL, .signal_number = SIGPROF,
			   .signal_every = 2000, .ring_bytes = 65536) },
		{ NULL, "plain file", SAMPLING(.save_as = "-") },
		{ NULL, "is empty", SAMPLING(.save_as = "") },
		{ NULL, "cannot create", SAMPLING(.save_as = "/nowhere/perf.data") },
	};
	size_t before = open_descriptors();
	struct tacho_recording *recording;
	struct tacho_counters *counters;
	struct tacho_sampler *sampler;

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		FAILS(tacho_sampler_open(cases[i].events, cases[i].options, &sampler),
		      cases[i].message);
	FAILS(tacho_counters_open(NULL, NULL, &counters), "event");
	FAILS(tacho_counters_open("page-faults,duration_time", NULL, &counters),
	      "not a kernel event");
	FAILS(tacho_recording_open("/nowhere", NULL, &recording), "/nowhere");
	FAILS(tacho_recording_open("README.md", NULL, &recording), "README.md");
	assert_int_equal(open_descriptors(), before);
}

TEST(null_is_refused_or_does_nothing)
{
	const struct tacho_frame *frames;
	struct tacho_counters *counters;
	struct tacho_sampler *sampler;
	struct tacho_sample sample = { .depth = 1 };
	struct tacho_totals totals;
	struct tacho_count count;
	size_t depth;

	OK(tacho_counters_open("page-faults", NULL, &counters));
	OK(tacho_sampler_open("page-faults", NULL, &sampler));

	struct tacho_error *errors[] = {
		tacho_counters_open("page-faults", NULL, NULL),
		tacho_counters_start(NULL),
		tacho_counters_stop(NULL),
		tacho_counters_read(NULL, 0, &count),
		tacho_counters_read(counters, 0, NULL),
		tacho_sampler_open("page-faults", NULL, NULL),
		tacho_sampler_start(NULL),
		tacho_sampler_stop(NULL),
		tacho_sampler_save(NULL),
		tacho_sampler_totals(NULL, &totals),
		tacho_sampler_totals(sampler, NULL),
		tacho_sampler_name(NULL, &sample, &frames, &depth),
		tacho_sampler_name(sampler, NULL, &frames, &depth),
		tacho_sampler_name(sampler, &sample, &frames, &depth),
		tacho_sampler_name(sampler, &sample, NULL, &depth),
		tacho_sampler_name(sampler, &sample, &frames, NULL),
		tacho_recording_open("perf.data", NULL, NULL),
		tacho_recording_read(NULL, NULL, NULL),
	};
	for (size_t i = 0; i < COUNT_OF(errors); i++)
		FAILS(errors[i], "is NULL");
	assert_false(tacho_counters_size(NULL) || tacho_sampler_drain(NULL) ||
		     tacho_sampler_fd(NULL) != -1 || *tacho_counters_notes(NULL) ||
		     *tacho_sampler_notes(NULL) || *tacho_recording_notes(NULL) ||
		     *tacho_error_text(NULL) || tacho_error_kind_of(NULL) ||
		     tacho_error_errno(NULL));
	tacho_counters_close(counters);
	tacho_sampler_close(sampler);
}

TEST(calls_at_the_wrong_time_fail)
{
	struct tacho_counters *counters;
	struct tacho_sampler *sampler;
	struct tacho_count count;

	OK(tacho_counters_open("page-faults", NULL, &counters));
	FAILS(tacho_counters_read(counters, 1, &count), "no count 1");
	tacho_counters_close(counters);
	OK(tacho_sampler_open("page-faults",
			      SAMPLING(.delivery = TACHO_BY_SIGNAL, .signal_number = SIGUSR2),
			      &sampler));
	FAILS(tacho_sampler_start(sampler), "has no handler");
	FAILS(tacho_sampler_save(sampler), "save_as");
	assert_int_equal(tacho_sampler_fd(sampler), -1);
	tacho_sampler_close(sampler);
}

TEST(the_descriptor_is_ready_at_the_fill_level)
{
	enum { RING = 65536, SAMPLE_BYTES = 48, TENTH = RING / 10 / SAMPLE_BYTES };

	for (uint32_t tenths = 3; tenths <= 8; tenths += 5) {
		struct tacho_sampler *sampler;

		OK(tacho_sampler_open(
			"page-faults:u",
			SAMPLING(.period = 1, .ring_bytes = RING, .fill_percent = 10 * tenths),
			&sampler));

		struct pollfd ready = { tacho_sampler_fd(sampler), POLLIN };
		OK(tacho_sampler_start(sampler));
		cause_faults((tenths - 1) * TENTH);
		assert_int_equal(poll(&ready, 1, 0), 0);
		cause_faults(2 * TENTH);
		assert_int_equal(poll(&ready, 1, 60000), 1);
		assert_in_range(tacho_sampler_drain(sampler), (tenths + 1) * TENTH,
				(tenths + 2) * TENTH);
		assert_int_equal(poll(&ready, 1, 0), 0);
		tacho_sampler_close(sampler);
	}
}

static void stop_at_once(void *sampler, const struct tacho_sample *sample)
{
	(void)sample;
	assert_int_equal(tacho_sampler_drain(*(struct tacho_sampler **)sampler), 0);
	OK(tacho_sampler_stop(*(struct tacho_sampler **)sampler));
}

TEST(a_callback_may_drain_and_stop)
{
	struct tacho_sampler *sampler;

	OK(tacho_sampler_open("page-faults:u",
			      SAMPLING(.period = 1, .on_sample = stop_at_once, .context = &sampler),
			      &sampler));
	OK(tacho_sampler_start(sampler));
	cause_faults(100);
	assert_true(tacho_sampler_drain(sampler) >= 100);
	cause_faults(100);
	assert_int_equal(tacho_sampler_drain(sampler), 0);
	tacho_sampler_close(sampler);
}

static int count_visit(void *count, const struct tacho_sample *sample,
		       const struct tacho_frame *frames, size_t depth)
{
	*(uint64_t *)count += depth == 1 && frames->address == sample->ip;
	return 0;
}

TEST(a_child_can_only_close_and_that_leaves_the_parent_alone)
{
	AUTO_FREE char *path = scratch_path();
	struct tacho_recording *recording;
	struct tacho_counters *counters;
	struct tacho_sampler *sampler;
	struct tacho_totals totals;
	struct tacho_count count;
	uint64_t saved = 0;
	int status;

	OK(tacho_counters_open("page-faults:u", NULL, &counters));
	OK(tacho_sampler_open("page-faults:u",
			      SAMPLING(.period = 1, .delivery = TACHO_BY_THREAD,
				       .ring_bytes = 512 * KIB, .save_as = path),
			      &sampler));
	OK(tacho_counters_start(counters));
	OK(tacho_sampler_start(sampler));
	cause_faults(10);

	pid_t child = fork();
	if (!child) {
		bool refused = tacho_counters_read(counters, 0, &count) &&
			       tacho_counters_stop(counters) && tacho_sampler_stop(sampler) &&
			       tacho_sampler_save(sampler) && !tacho_sampler_drain(sampler);

		tacho_counters_close(counters);
		tacho_sampler_close(sampler);
		execlp(refused ? "true" : "false", "child", NULL);
	}
	assert_true(waitpid(child, &status, 0) == child && !status);
	cause_faults(3000);
	OK(tacho_sampler_save(sampler));
	FAILS(tacho_sampler_start(sampler), "saved");
	OK(tacho_counters_read(counters, 0, &count));
	OK(tacho_sampler_totals(sampler, &totals));
	assert_true(count.value >= 3010 && totals.delivered >= 3010);
	tacho_counters_close(counters);
	tacho_sampler_close(sampler);

	OK(tacho_recording_open(path, NULL, &recording));
	OK(tacho_recording_read(recording, count_visit, &saved));
	FAILS(tacho_recording_read(recording, count_visit, &saved), "has been read");
	assert_int_equal(saved, totals.delivered);
	tacho_recording_close(recording);
}

TEST(handlers_and_limits_stay_as_they_are)
{
	AUTO_FREE char *path = scratch_path();
	struct sigaction before[NSIG] = { 0 }, after;
	struct tacho_counters *counters;
	struct tacho_sampler *sampler;
	struct rlimit usual, limit;
	size_t descriptors = open_descriptors();

	for (int number = 1; number < NSIG; number++)
		sigaction(number, NULL, &before[number]);
	OK(tacho_sampler_open("page-faults",
			      SAMPLING(.period = 1, .scope = TACHO_PROCESS, .save_as = path),
			      &sampler));
	OK(tacho_sampler_start(sampler));
	cause_faults(10);
	tacho_sampler_close(sampler);
	for (int number = 1; number < NSIG; number++)
		assert_true(sigaction(number, NULL, &after) ||
			    after.sa_handler == before[number].sa_handler);
	assert_int_equal(open_descriptors(), descriptors);

	getrlimit(RLIMIT_NOFILE, &usual);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ descriptors + 2, usual.rlim_max });
	FAILS(tacho_counters_open("faults,faults,faults,faults,faults,faults,faults,faults", NULL,
				  &counters),
	      "ulimit");
	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &usual);
	assert_int_equal(limit.rlim_cur, descriptors + 2);
}

RUN_TESTS(cmocka_unit_test(options_of_a_later_release_work_unless_they_are_set),
	  cmocka_unit_test(the_structs_are_as_released),
	  cmocka_unit_test(mistakes_are_explained_and_leave_nothing_open),
	  cmocka_unit_test(null_is_refused_or_does_nothing),
	  cmocka_unit_test(calls_at_the_wrong_time_fail),
	  cmocka_unit_test(the_descriptor_is_ready_at_the_fill_level),
	  cmocka_unit_test(a_callback_may_drain_and_stop),
	  cmocka_unit_test(a_child_can_only_close_and_that_leaves_the_parent_alone),
	  cmocka_unit_test(handlers_and_limits_stay_as_they_are))
