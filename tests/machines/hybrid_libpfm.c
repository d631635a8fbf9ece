/*
 * Stands in for a libpfm4 that knows Alder Lake, which 4.13 does not. Like the real one, it answers
 * a name without a PMU for the first PMU that has it.
 */
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

enum { PERFORMANCE = 1, EFFICIENT, PMUS };

static const char *const names[PMUS] = { [PERFORMANCE] = "adl_glc", [EFFICIENT] = "adl_grt" };
static const uint32_t types[PMUS] = { [PERFORMANCE] = 4, [EFFICIENT] = 10 };
static const struct {
	int pmu;
	const char *name;
	uint64_t config;
} events[] = {
	{ PERFORMANCE, "br_inst_retired.near_call", 0x02c4 },
	{ PERFORMANCE, "mem_load_retired.l3_miss", 0x20d1 },
	{ EFFICIENT, "br_inst_retired.near_call", 0xf9c4 },
};

pfm_err_t pfm_initialize(void)
{
	return PFM_SUCCESS;
}

pfm_err_t pfm_get_os_event_encoding(const char *str, int dfl_plm, pfm_os_t os, void *args)
{
	struct perf_event_attr *attr = ((pfm_perf_encode_arg_t *)args)->attr;
	const char *colons = strstr(str, "::");

	(void)dfl_plm, (void)os;
	for (size_t i = 0; i < sizeof(events) / sizeof(*events); i++) {
		if (strcmp(colons ? colons + 2 : str, events[i].name) != 0 ||
		    (colons && strncmp(str, names[events[i].pmu], (size_t)(colons - str)) != 0))
			continue;
		attr->type = types[events[i].pmu];
		attr->config = events[i].config;
		return PFM_SUCCESS;
	}
	return PFM_ERR_NOTFOUND;
}

pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *output)
{
	if ((int)pmu != PERFORMANCE && (int)pmu != EFFICIENT)
		return PFM_ERR_NOTSUPP;
	*output = (pfm_pmu_info_t){
		.name = names[pmu], .type = PFM_PMU_TYPE_CORE, .first_event = -1, .is_present = 1
	};
	return PFM_SUCCESS;
}

/* It lists no events, so these are only looked up, and never called. */
int pfm_get_event_next(int idx)
{
	return idx;
}

pfm_err_t pfm_get_event_info(int idx, pfm_os_t os, pfm_event_info_t *output)
{
	(void)idx, (void)os, (void)output;
	return PFM_ERR_INVAL;
}

pfm_err_t pfm_get_event_attr_info(int eidx, int aidx, pfm_os_t os, pfm_event_attr_info_t *output)
{
	(void)eidx, (void)aidx, (void)os, (void)output;
	return PFM_ERR_INVAL;
}
