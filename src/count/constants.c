#include "count/constants.h"

#include <math.h>
#include <strings.h>

#include "base/keyset.h"
#include "base/text.h"
#include "os/pmus.h"
#include "os/processor.h"

/* How many words of a CPU's position tell such units apart. */
enum topology_unit { UNIT_PACKAGE = 1, UNIT_DIE, UNIT_CORE, UNIT_THREAD };

bool smt_is_on(const struct system *system)
{
	return system_number(system, 0, CPU_FOLDER "/smt/active") > 0;
}

static void position_key(const struct system *system, int cpu, uint64_t key[static UNIT_THREAD])
{
	struct cpu_position at = cpu_position(system, cpu);

	key[0] = (uint64_t)at.socket;
	key[1] = (uint64_t)at.die;
	key[2] = (uint64_t)at.core;
	key[3] = (uint64_t)cpu;
}

static MUST_USE struct error *add_units(const struct system *system, const struct cpus *cpus,
					enum topology_unit unit, struct keyset *units)
{
	uint64_t key[UNIT_THREAD];

	vec_for_each(cpu, &cpus->numbers) {
		position_key(system, *cpu, key);
		TRY_ALLOC(keyset_add(units, key, unit) != KEY_NONE);
	}
	return NULL;
}

static MUST_USE struct error *count_online(const struct system *system, enum topology_unit unit,
					   double *out)
{
	SCOPED(cpus) online = { 0 };
	SCOPED(keyset) units = { 0 };

	TRY(cpus_online(system, &online));
	TRY(add_units(system, &online, unit, &units));
	*out = units.count;
	return NULL;
}

static MUST_USE struct error *count_present(const struct system *system, double *out)
{
	SCOPED(cpus) present = { 0 };
	char line[4096];

	if (!system_line(system, line, sizeof(line), CPU_FOLDER "/present"))
		return NULL;
	TRY(cpus_parse(line, &present));
	*out = (double)present.numbers.count;
	return NULL;
}

static bool is_on_cpus(const struct target *target)
{
	return target && target->kind == TARGET_CPUS;
}

/* Whether each count takes in all the threads of its cores. */
static MUST_USE struct error *covers_cores(const struct constant_setting *setting, double *out)
{
	const struct target *target = setting->target;
	SCOPED(cpus) online = { 0 };
	SCOPED(keyset) cores = { 0 };
	uint64_t key[UNIT_THREAD];

	*out = !smt_is_on(setting->system);
	if (*out || !is_on_cpus(target) || target->cgroups.count || setting->by_cpu)
		return NULL;
	TRY(cpus_online(setting->system, &online));
	TRY(add_units(setting->system, &target->cpus, UNIT_CORE, &cores));
	vec_for_each(cpu, &online.numbers) {
		if (cpus_has(&target->cpus, *cpu))
			continue;
		position_key(setting->system, *cpu, key);
		if (keyset_find(&cores, key, UNIT_CORE) != KEY_NONE)
			return NULL;
	}
	*out = 1;
	return NULL;
}

/* How many operations an Arm core can start in a cycle. */
static double slots_of(const struct constant_setting *setting)
{
	char line[32];
	uint64_t slots;

	if (setting->core_pmu &&
	    system_line(setting->system, line, sizeof(line), PMU_FOLDER "/%s/caps/slots",
			setting->core_pmu) &&
	    text_to_u64(line, &slots) && slots)
		return (double)slots;
	return NAN;
}

struct error *constant_value(const struct constant_setting *setting, const char *name, double *out)
{
	static const char *const counted[] = { [UNIT_PACKAGE] = "num_packages",
					       [UNIT_DIE] = "num_dies",
					       [UNIT_CORE] = "num_cores",
					       [UNIT_THREAD] = "num_cpus_online" };
	const struct system *system = setting->system;

	*out = NAN;
	for (enum topology_unit unit = UNIT_PACKAGE; unit <= UNIT_THREAD; unit++)
		if (!strcasecmp(name, counted[unit]))
			return count_online(system, unit, out);
	if (!strcasecmp(name, "num_cpus"))
		return count_present(system, out);
	if (!strcasecmp(name, "core_wide"))
		return covers_cores(setting, out);
	if (!strcasecmp(name, "smt_on"))
		*out = smt_is_on(system);
	else if (!strcasecmp(name, "target_cpu"))
		*out = is_on_cpus(setting->target);
	else if (!strcasecmp(name, "has_pmem"))
		*out = system_has(system, "/sys/firmware/acpi/tables/NFIT");
	else if (!strcasecmp(name, "slots"))
		*out = slots_of(setting);
	else if (!strcasecmp(name, "system_tsc_freq"))
		*out = processor_tsc_frequency(system) ?: NAN;
	return NULL;
}
