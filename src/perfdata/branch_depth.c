#include "perfdata/branch_depth.h"

#include "base/text.h"

enum { USUAL_DEPTH = 32, EARLY_DEPTH = 16 };

/* Reads one PMU's list. 0 if it does not say. */
static uint32_t depth_in(struct cursor *capabilities)
{
	uint64_t depth = 0;

	for (uint32_t left = cursor_u32(capabilities); left && !capabilities->overrun; left--) {
		const char *name = feature_text(capabilities), *value = feature_text(capabilities);

		if (text_equal(name, "branches") && !text_to_u64(value, &depth))
			depth = 0;
	}
	return (uint32_t)MIN(depth, UINT16_MAX);
}

static uint32_t stated_depth(const struct recording *recording, const char *pmu)
{
	struct cursor in = recording_feature(recording, FEATURE_PMU_CAPS);

	for (uint32_t left = cursor_u32(&in); left && !in.overrun; left--) {
		uint32_t depth = depth_in(&in);

		if (text_equal(feature_text(&in), pmu))
			return depth;
	}
	in = recording_feature(recording, FEATURE_CPU_PMU_CAPS);
	return depth_in(&in);
}

/* Recordings from before 2020 list no capabilities. Haswell and Broadwell had fewer records. */
static uint32_t depth_by_model(const char *cpuid)
{
	static const char family[] = "GenuineIntel,6,";
	static const char *const early[] = {
		"60,", "61,", "63,", "69,", "70,", "71,", "79,", "86,"
	};

	for (size_t i = 0; cpuid && text_starts(cpuid, family) && i < COUNT_OF(early); i++)
		if (text_starts(cpuid + strlen(family), early[i]))
			return EARLY_DEPTH;
	return USUAL_DEPTH;
}

uint32_t branch_depth_of(const struct recording *recording, const struct event_attr *attr)
{
	uint32_t depth = stated_depth(recording, recording_pmu_of(recording, attr) ?: "cpu");

	return depth ? depth : depth_by_model(recording_text(recording, FEATURE_CPUID));
}
