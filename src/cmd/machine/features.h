/*
 * What this build can do, under the names by which scripts ask perf. A feature is on if what perf
 * uses the library for works here, with or without that library. All is constant.
 */
#pragma once

#include <stdbool.h>

enum feature_need { FEATURE_IS_ON, FEATURE_IS_OFF, FEATURE_NEEDS_LIBRARY, FEATURE_NEEDS_PROGRAM };

struct build_feature {
	char name[24], macro[40];
	enum feature_need need;
	char needed[20];
};

/* Ends with a row without a name. */
extern const struct build_feature build_features[];

/* By name or macro, in either case. NULL if there is none. */
const struct build_feature *build_feature_named(const char *name);
bool build_feature_is_on(const struct build_feature *feature);
