#include "os/counter_page.h"

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <sys/mman.h>

#if defined(__x86_64__)

enum { READS_REGISTERS = true };

static inline uint64_t read_clock(void)
{
	return __builtin_ia32_rdtsc();
}

static inline uint64_t read_register(uint32_t number)
{
	uint32_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number) : "memory");
	return (uint64_t)high << 32 | low;
}

#elif defined(__aarch64__)

enum { READS_REGISTERS = true };

#define READ_NAMED(name)                                                       \
	({                                                                     \
		uint64_t value_;                                               \
		__asm__ volatile("mrs %0, " name : "=r"(value_) : : "memory"); \
		value_;                                                        \
	})

static inline uint64_t read_clock(void)
{
	__asm__ volatile("isb" : : : "memory");
	return READ_NAMED("cntvct_el0");
}

/* The register is part of the instruction, and user space may not use the selector. */
static inline uint64_t read_register(uint32_t number)
{
	enum { CYCLES = 31 };

#define ONE(n)  \
	case n: \
		return READ_NAMED("pmevcntr" #n "_el0");
#define TEN(tens)    \
	ONE(tens##0) \
	ONE(tens##1) \
	ONE(tens##2) \
	ONE(tens##3) ONE(tens##4) ONE(tens##5) ONE(tens##6) ONE(tens##7) ONE(tens##8) ONE(tens##9)
	switch (number) {
		TEN()
		TEN(1)
		TEN(2)
		ONE(30)
	case CYCLES:
		return READ_NAMED("pmccntr_el0");
	default:
		return READ_NAMED(
			"s3_3_c9_c4_0"); /* PMICNTR_EL0, the fixed counter of instructions */
	}
}

#else

enum { READS_REGISTERS = false };

static inline uint64_t read_clock(void)
{
	return 0;
}

static inline uint64_t read_register(uint32_t number)
{
	return number;
}

#endif

/*
 * On x86, top-down events are fractions that are packed into one register, and the kernel zeroes
 * that and the counter of slots whenever it reads them. No other processor's numbers go so high.
 */
static inline bool register_holds_count(uint32_t number)
{
	enum { FIXED = 1 << 30, SLOTS = FIXED | 3, FRACTIONS = 1 << 29 };

	return number != SLOTS && !(number & FRACTIONS);
}

void counter_page_request(const struct system *system, const struct pmus *pmus,
			  struct event_attr *attr)
{
	const struct pmu *own = pmus_find_type(pmus, attr->type);
	struct pmu_format format;

	/* With several kinds of core, Arm allows it only to a thread that is pinned to one. */
	if ((own && !own->core) || pmus->cores > 1)
		return;
	vec_for_each(pmu, &pmus->all)
		if (pmu->core && pmu_format(system, pmu, "rdpmc", &format) && format.word == 1)
			attr->config1 |= format.mask;
}

struct perf_event_mmap_page *counter_page_map(const struct system *system, int fd)
{
	void *page = NULL;

	if (READS_REGISTERS &&
	    system->map_event(system, fd, (size_t)getpagesize(), false, &page) < 0)
		return NULL;
	return page;
}

void counter_page_unmap(struct perf_event_mmap_page *page)
{
	if (page)
		munmap(page, (size_t)getpagesize());
}

/* The nanoseconds since the kernel stored the page's times. */
static inline uint64_t time_since(const volatile struct perf_event_mmap_page *page)
{
	uint64_t cycles = read_clock();

	if (page->cap_user_time_short)
		cycles = page->time_cycles + ((cycles - page->time_cycles) & page->time_mask);
	return page->time_offset +
	       (uint64_t)((unsigned __int128)cycles * page->time_mult >> page->time_shift);
}

bool counter_page_read(const volatile struct perf_event_mmap_page *page, struct counter_totals *out)
{
	uint32_t version;

	do {
		version = page->lock;
		atomic_signal_fence(memory_order_seq_cst);

		/* Without the clock the times would be stale, and with them the scaling. */
		uint32_t index = page->index;
		if (!index || !page->cap_user_rdpmc || !page->cap_user_time ||
		    !register_holds_count(index - 1))
			return false;

		uint64_t since = time_since(page);
		unsigned spare_bits = (64 - page->pmc_width) % 64;
		int64_t count = (int64_t)(read_register(index - 1) << spare_bits) >> spare_bits;
		*out = (struct counter_totals){ .value = (uint64_t)page->offset + (uint64_t)count,
						.enabled = page->time_enabled + since,
						.running = page->time_running + since };
		atomic_signal_fence(memory_order_seq_cst);
	} while (page->lock != version);
	return true;
}
