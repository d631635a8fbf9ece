/*
 * Reading a counter from its register, with a made-up control page. The real rdpmc and rdtsc run,
 * but fault, and a handler plays the processor.
 */
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/prctl.h>

#include "os/counter_page.h"
#include "support/unit.h"

#if defined(__x86_64__)

enum { RDTSC = 0x31, FIXED = 1 << 30, FRACTIONS = 1 << 29 };

static struct perf_event_mmap_page page;
static struct processor {
	uint64_t clock, counter;
	const struct perf_event_mmap_page *next_page; /* what the kernel writes during a reading */
	uint32_t asked_for, reads;
} processor;

static void play_processor(int number, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	bool is_clock = ((const uint8_t *)registers[REG_RIP])[1] == RDTSC;
	uint64_t value = is_clock ? processor.clock : processor.counter;

	(void)number, (void)info;
	if (!is_clock) {
		processor.asked_for = (uint32_t)registers[REG_RCX];
		if (!processor.reads++ && processor.next_page)
			page = *processor.next_page;
	}
	registers[REG_RAX] = (uint32_t)value;
	registers[REG_RDX] = (greg_t)(value >> 32);
	registers[REG_RIP] += 2;
}

static bool read_on(struct processor played, struct counter_totals *out)
{
	struct sigaction ours = { .sa_sigaction = play_processor, .sa_flags = SA_SIGINFO }, former;

	processor = played;
	if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV))
		skip();
	sigaction(SIGSEGV, &ours, &former);

	bool direct = counter_page_read(&page, out);
	prctl(PR_SET_TSC, PR_TSC_ENABLE);
	sigaction(SIGSEGV, &former, NULL);
	return direct;
}

/* No processor has this register, so it faults even where rdpmc is allowed. A cycle is 0.5 ns. */
static struct perf_event_mmap_page usual_page(void)
{
	return (struct perf_event_mmap_page){
		.lock = 2,
		.index = 1001,
		.offset = 5000,
		.time_enabled = 900,
		.time_running = 300,
		.cap_user_rdpmc = 1,
		.cap_user_time = 1,
		.pmc_width = 48,
		.time_shift = 31,
		.time_mult = 1 << 30,
		.time_offset = -(1ULL << 59),
	};
}

TEST(the_register_is_signed_and_the_times_go_on)
{
	struct counter_totals got;

	page = usual_page();
	assert_true(read_on((struct processor){ (1ULL << 60) + 80, (1ULL << 48) - 700 }, &got));
	assert_int_equal(processor.asked_for, 1000);
	assert_int_equal(got.value, 4300);
	assert_int_equal(got.enabled, 940);
	assert_int_equal(got.running, 340);
	assert_true(read_on((struct processor){ .counter = 1ULL << 40 }, &got));
	assert_int_equal(got.value, 5000 + (1ULL << 40));
	page.pmc_width = 64;
	assert_true(read_on((struct processor){ .counter = 1ULL << 47 }, &got));
	assert_int_equal(got.value, 5000 + (1ULL << 47));
}

TEST(a_short_clock_may_wrap)
{
	struct counter_totals got;

	page = usual_page();
	page.cap_user_time_short = 1;
	page.time_cycles = (1ULL << 60) - 10;
	page.time_mask = UINT32_MAX;
	assert_true(read_on((struct processor){ .clock = 80 }, &got));
	assert_int_equal(got.enabled, 940);
}

TEST(a_reading_starts_over_if_the_page_changes)
{
	struct perf_event_mmap_page next = usual_page();
	struct counter_totals got;

	page = next;
	next.lock += 2;
	next.index = FIXED | 2001;
	next.offset = 6000;
	assert_true(read_on((struct processor){ .counter = 7, .next_page = &next }, &got));
	assert_int_equal(processor.reads, 2);
	assert_int_equal(processor.asked_for, FIXED | 2000);
	assert_int_equal(got.value, 6007);

	page = usual_page();
	next.index = 0;
	assert_false(read_on((struct processor){ .next_page = &next }, &got));
}

TEST(all_else_is_left_to_the_kernel)
{
	struct perf_event_mmap_page pages[] = { usual_page(), usual_page(), usual_page(),
						usual_page(), usual_page() };
	struct counter_totals got;

	pages[0].index = 0;
	pages[1].cap_user_rdpmc = 0;
	pages[2].cap_user_time = 0;
	pages[3].index = FRACTIONS + 1;
	pages[4].index = (FIXED | 3) + 1;
	for (size_t i = 0; i < COUNT_OF(pages); i++) {
		page = pages[i];
		assert_false(read_on((struct processor){ 0 }, &got));
		assert_int_equal(processor.reads, 0);
	}
}

RUN_TESTS(cmocka_unit_test(the_register_is_signed_and_the_times_go_on),
	  cmocka_unit_test(a_short_clock_may_wrap),
	  cmocka_unit_test(a_reading_starts_over_if_the_page_changes),
	  cmocka_unit_test(all_else_is_left_to_the_kernel))

#else

TEST(an_event_without_a_register_is_left_to_the_kernel)
{
	struct counter_totals got;

	assert_false(counter_page_read(&(struct perf_event_mmap_page){ 0 }, &got));
}

RUN_TESTS(cmocka_unit_test(an_event_without_a_register_is_left_to_the_kernel))

#endif
