/*
 * How the vendors' tables name processors and PMUs. There is no state, so any thread may ask.
 *
 * An x86 processor is "VENDOR-FAMILY-MODEL-STEPPING", and a regular expression fits it with or
 * without the stepping. An Arm core is its MIDR register in hexadecimal, and another such number
 * fits it if it is of the same part, and not of a later revision.
 */
#pragma once

#include "base/error.h"

/* Refuses what is no regular expression, and the kinds whose cost has no bound. */
MUST_USE struct error *pattern_check(const char *pattern);
/* Whether the regular expression matches all of the text. */
MUST_USE struct error *pattern_matches(const char *pattern, const char *text, bool *out);
MUST_USE struct error *pattern_fits_processor(const char *pattern, const char *cpuid, bool *out);
/* "uncore_imc" fits "uncore_imc_0", and "hisi_sccl,l3c" fits "hisi_sccl1_l3c0". */
bool pattern_fits_pmu(const char *unit, const char *pmu);

/* The order of the index: as strcasecmp, whatever the locale. */
int tables_compare_names(const char *a, const char *b);
