#include "timing/categories.h"

const struct time_category_names time_categories[TIME_CATEGORIES] = {
	[TIME_SAMPLED] = { .key = "sampled" },
	[TIME_UNSAMPLED] = { "[unsampled]", "unsampled" },
	[TIME_BLOCKED] = { "[blocked]", "blocked" },
	[TIME_PREEMPTED] = { "[preempted]", "preempted" },
	[TIME_ALREADY_WAITING] = { "[already waiting]", "already_waiting" },
	[TIME_RUNNABLE] = { "[runnable]", "runnable" },
	[TIME_UNINTERRUPTIBLE] = { .frame = "[uninterruptible]" },
	[TIME_DISK] = { .frame = "[disk]" },
};
