/* Our own definitions against the installed kernel headers, as far as those go. */
#include "support/unit.h"

#include <linux/perf_event.h>
#include <string.h>

#include "abi/attr.h"
#include "abi/records.h"

#define SAME_PLACE(ours, theirs)                            \
	assert_int_equal(offsetof(struct event_attr, ours), \
			 offsetof(struct perf_event_attr, theirs))
#define SAME_FLAG(ours, theirs) \
	assert_int_equal(ours, flags_of(&(struct perf_event_attr){ .theirs = 1 }))
#define SAME_NUMBER(name) assert_int_equal(name, PERF_##name)

static uint64_t flags_of(const struct perf_event_attr *attr)
{
	uint64_t flags;

	memcpy(&flags, (const char *)attr + offsetof(struct event_attr, flags), sizeof(flags));
	return flags;
}

TEST(the_attribute_is_laid_out_as_the_kernels)
{
	SAME_PLACE(period, sample_period);
	SAME_PLACE(wakeup, wakeup_events);
	SAME_PLACE(config2, bp_len);
	SAME_PLACE(user_regs, sample_regs_user);
	SAME_PLACE(clockid, clockid);
	SAME_PLACE(max_stack, sample_max_stack);
	SAME_PLACE(sig_data, sig_data);
	SAME_FLAG(ATTR_EXCLUDE_KERNEL, exclude_kernel);
	SAME_FLAG(ATTR_WATERMARK, watermark);
	SAME_FLAG(BIT(ATTR_PRECISE_SHIFT), precise_ip);
	SAME_FLAG(ATTR_SAMPLE_ID_ALL, sample_id_all);
	SAME_FLAG(ATTR_WRITE_BACKWARD, write_backward);
	SAME_FLAG(ATTR_BUILD_ID, build_id);
	SAME_FLAG(ATTR_SIGTRAP, sigtrap);
}

TEST(the_numbers_are_the_kernels)
{
	SAME_NUMBER(SAMPLE_PERIOD);
	SAME_NUMBER(SAMPLE_IDENTIFIER);
	SAME_NUMBER(SAMPLE_WEIGHT_STRUCT);
	SAME_NUMBER(RECORD_SAMPLE);
	SAME_NUMBER(RECORD_TEXT_POKE);
	SAME_NUMBER(CONTEXT_USER);
	SAME_NUMBER(CONTEXT_GUEST_KERNEL);
	assert_int_equal(BRANCH_HW_INDEX, PERF_SAMPLE_BRANCH_HW_INDEX);
	assert_int_equal(SOFTWARE_DUMMY, PERF_COUNT_SW_DUMMY);
}

RUN_TESTS(cmocka_unit_test(the_attribute_is_laid_out_as_the_kernels),
	  cmocka_unit_test(the_numbers_are_the_kernels))
