#include "os/pmus.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <strings.h>

#include "base/text.h"

/* A list that cannot be read counts as empty. */
static MUST_USE struct error *read_cpus(const struct system *system, struct pmu *pmu,
					const char *file, bool *exists)
{
	char line[4096];

	*exists = system_line(system, line, sizeof(line), PMU_FOLDER "/%s/%s", pmu->name, file);

	AUTO(error) *error = *exists ? cpus_parse(line, &pmu->cpus) : NULL;
	TRY_ALLOC(!error || error->kind != ERROR_NO_MEMORY);
	return NULL;
}

static MUST_USE struct error *add_pmu(const struct system *system, struct pmus *pmus,
				      const char *name)
{
	int64_t type = system_number(system, -1, PMU_FOLDER "/%s/type", name);

	if (type < 0 || type > UINT32_MAX)
		return NULL;

	struct pmu *pmu = vec_add(&pmus->all);
	TRY_ALLOC(pmu);
	*pmu = (struct pmu){ .name = name, .type = (uint32_t)type };

	bool has_cpus, has_mask = false;
	TRY(read_cpus(system, pmu, "cpus", &has_cpus));
	if (!has_cpus)
		TRY(read_cpus(system, pmu, "cpumask", &has_mask));
	if (has_cpus)
		pmu->core = pmu->cpus.numbers.count > 0; /* they may all be offline */
	else if (has_mask)
		pmu->cpu_wide = !text_starts(name, "arm_spe");
	else
		pmu->core = text_equal(name, "cpu");
	pmus->cores += pmu->core;
	return NULL;
}

struct error *pmus_read(const struct system *system, struct pmus *out)
{
	TRY_ALLOC(system_list(system, &out->names, PMU_FOLDER) != -ENOMEM);
	vec_for_each(name, &out->names.names)
		TRY(add_pmu(system, out, *name));
	return NULL;
}

void pmus_release(struct pmus *pmus)
{
	vec_for_each(pmu, &pmus->all) {
		cpus_release(&pmu->cpus);
		listing_release(&pmu->aliases);
	}
	vec_release(&pmus->all);
	listing_release(&pmus->names);
}

struct pmu *pmus_find(const struct pmus *pmus, const char *name)
{
	vec_for_each(pmu, &pmus->all)
		if (text_equal(pmu->name, name))
			return pmu;
	return NULL;
}

struct pmu *pmus_find_type(const struct pmus *pmus, uint32_t type)
{
	vec_for_each(pmu, &pmus->all)
		if (pmu->type == type)
			return pmu;
	return NULL;
}

size_t pmu_stem_length(const struct pmu *pmu)
{
	const char *last = strrchr(pmu->name, '_');

	if (pmu->core || !last || !isdigit((unsigned char)last[1]) ||
	    last[1 + strspn(last + 1, "0123456789abcdef")])
		return strlen(pmu->name);
	return (size_t)(last - pmu->name);
}

bool pmu_same_kind(const struct pmu *a, const struct pmu *b)
{
	size_t stem = pmu_stem_length(a);

	if (a->core || b->core)
		return a->core == b->core;
	return stem == pmu_stem_length(b) && strncmp(a->name, b->name, stem) == 0;
}

bool pmu_writes_trace(const struct pmu *pmu)
{
	static const char *const tracers[] = { "intel_pt", "intel_bts", "arm_spe", "cs_etm",
					       "hisi_ptt" };

	for (size_t i = 0; i < COUNT_OF(tracers); i++)
		if (text_starts(pmu->name, tracers[i]))
			return true;
	return false;
}

bool pmu_ignores_precision(const struct pmu *pmu)
{
	return pmu->core && (text_starts(pmu->name, "armv") || text_starts(pmu->name, "apple_"));
}

bool pmu_is_ibs(const struct pmu *pmu)
{
	return text_starts(pmu->name, "ibs_");
}

const struct pmu *pmus_find_server(const struct pmus *pmus, const struct event_attr *attr)
{
	bool generic = attr->type == EVENT_TYPE_HARDWARE || attr->type == EVENT_TYPE_CACHE;
	uint32_t type = generic ? (uint32_t)(attr->config >> CONFIG_PMU_SHIFT) : attr->type;
	const struct pmu *server = pmus_find_type(pmus, type), *ibs = pmus_find(pmus, "ibs_op");

	vec_for_each(pmu, &pmus->all)
		if (!server && pmu->core && (generic || type == EVENT_TYPE_RAW))
			server = pmu;
	return server && server->core && ibs && attr_precision(attr) ? ibs : server;
}

static bool name_matches(const char *name, size_t stem, const char *typed)
{
	return (strlen(typed) == stem && strncmp(name, typed, stem) == 0) ||
	       fnmatch(typed, name, 0) == 0;
}

bool pmu_matches(const struct pmu *pmu, const char *typed)
{
	size_t stem = pmu_stem_length(pmu), prefix = strlen("uncore_");

	if (pmu->core && text_equal(typed, "cpu"))
		return true;
	/* Newer kernels number Arm's core PMU: armv8_pmuv3_0. */
	if (pmu->core && text_starts(pmu->name, typed) &&
	    text_equal(pmu->name + strlen(typed), "_0"))
		return true;
	return name_matches(pmu->name, stem, typed) ||
	       (stem > prefix && text_starts(pmu->name, "uncore_") &&
		name_matches(pmu->name + prefix, stem - prefix, typed));
}

static bool describes_an_alias(const char *file)
{
	return text_ends(file, ".scale") || text_ends(file, ".unit") ||
	       text_ends(file, ".per-pkg") || text_ends(file, ".snapshot");
}

struct error *pmu_read_aliases(const struct system *system, struct pmu *pmu)
{
	size_t kept = 0;

	if (pmu->aliases_read)
		return NULL;
	pmu->aliases_read = true;
	TRY_ALLOC(system_list(system, &pmu->aliases, PMU_FOLDER "/%s/events", pmu->name) !=
		  -ENOMEM);
	vec_for_each(file, &pmu->aliases.names)
		if (!describes_an_alias(*file))
			pmu->aliases.names.items[kept++] = *file;
	pmu->aliases.names.count = kept;
	return NULL;
}

struct error *pmu_find_alias(const struct system *system, struct pmu *pmu, const char *typed,
			     const char **out)
{
	*out = NULL;
	TRY(pmu_read_aliases(system, pmu));
	vec_for_each(alias, &pmu->aliases.names)
		if (strcasecmp(*alias, typed) == 0)
			*out = *alias;
	return NULL;
}

/* The file holds text such as "config1:0-7,32". */
bool pmu_format(const struct system *system, const struct pmu *pmu, const char *term,
		struct pmu_format *out)
{
	char line[256], *at = line + strlen("config");

	if (!system_line(system, line, sizeof(line), PMU_FOLDER "/%s/format/%s", pmu->name, term) ||
	    !text_starts(line, "config"))
		return false;
	*out = (struct pmu_format){ 0 };
	if (*at >= '1' && *at < '0' + CONFIG_WORDS)
		out->word = (unsigned)(*at++ - '0');
	if (*at != ':')
		return false;
	do {
		unsigned long first = strtoul(at + 1, &at, 10);
		unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;

		if (first > last || last > 63)
			return false;
		out->mask |= (UINT64_MAX >> (63 - last)) & (UINT64_MAX << first);
	} while (*at == ',');
	return !*at;
}
