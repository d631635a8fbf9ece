#include "count/counter_fit.h"

#include "base/text.h"
#include "events/topdown.h"
#include "explain/facts.h"
#include "os/processor.h"

enum { USUAL_COUNTERS = 4, FIRST_FIXED = 32, ALL_COUNTERS = 64, REF_CYCLES = 9 };

/* Intel's numbers for them. Arm has only the one for cycles. */
enum { FIXED_INSTRUCTIONS, FIXED_CYCLES, FIXED_REF_CYCLES, FIXED_LAST = 6 };

/* How long a group of an event that needs a general counter may be. */
static unsigned count_counters(const struct system *system, const struct pmu *pmu)
{
	enum { ORDINARY_EVENT = 0xc5 }; /* every core takes it, on any general counter */
	struct event_scope scope = THIS_THREAD;
	int descriptors[FIRST_FIXED];
	unsigned count = 0;

	for (; count < COUNT_OF(descriptors); count++) {
		struct event_attr attr = {
			.type = pmu->type,
			.size = ATTR_SIZE_PORTABLE,
			.config = ORDINARY_EVENT,
			/* Arm's driver checks only the events that are on, or will be. */
			.flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_EXCLUDE_GUEST |
				 (count ? 0 : ATTR_DISABLED | ATTR_ENABLE_ON_EXEC),
		};

		if ((descriptors[count] = system->open_event(system, &attr, scope)) < 0)
			break;
		scope.group_fd = descriptors[0];
	}
	for (unsigned i = count; i-- > 0;)
		close(descriptors[i]);
	return count;
}

struct pmu_capacity pmu_capacity_of(const struct event_list *list, const struct pmu *pmu)
{
	struct pmu_capacity capacity = { .general = BIT(USUAL_COUNTERS) - 1, .core = pmu->core };

	if (!pmu->core)
		return capacity;

	struct processor_id id = processor_id(list->system, 0);
	capacity.general = BIT(count_counters(list->system, pmu) ?: USUAL_COUNTERS) - 1;
	capacity.fixed = text_starts(id.text, "GenuineIntel") ? FIXED_OF_INTEL
			 : text_starts(id.text, "0x")	      ? FIXED_OF_ARM
							      : FIXED_NONE;
	if (kernel_setting(list->system, "nmi_watchdog", 0) > 0)
		capacity.watchdog = counter_need_of(
			&capacity, &(struct event){ .attr = { .type = EVENT_TYPE_HARDWARE } });
	return capacity;
}

static uint64_t fixed_counter(uint64_t number)
{
	return BIT(FIRST_FIXED + number);
}

static uint64_t core_counters(const struct pmu_capacity *capacity, const struct event_attr *attr,
			      uint64_t general)
{
	enum { INTEL_CYCLES = 0x3c, INTEL_INSTRUCTIONS = 0xc0, ARM_CYCLES = 0x11 };
	bool generic = attr->type == EVENT_TYPE_HARDWARE, intel = capacity->fixed == FIXED_OF_INTEL;
	uint64_t code = generic ? (uint32_t)attr->config : attr->config;

	if (attr->type == EVENT_TYPE_CACHE || capacity->fixed == FIXED_NONE)
		return general;
	if (intel && !generic)
		code &= ~INTEL_ANY_THREAD;
	if (code == (generic ? HARDWARE_CYCLES : intel ? INTEL_CYCLES : ARM_CYCLES))
		return general | fixed_counter(FIXED_CYCLES);
	if (!intel)
		return general;
	if (code == (generic ? HARDWARE_INSTRUCTIONS : INTEL_INSTRUCTIONS))
		return general | fixed_counter(FIXED_INSTRUCTIONS);
	if (generic)
		return code == REF_CYCLES ? fixed_counter(FIXED_REF_CYCLES) : general;
	/* Event 0 stands for a fixed counter, whose number is the mask less one. */
	if (code && !(uint8_t)code && code >> 8 <= FIXED_LAST + 1)
		return fixed_counter((code >> 8) - 1);
	return attr_is_topdown_metric(attr) ? 0 : general;
}

struct counter_need counter_need_of(const struct pmu_capacity *capacity, const struct event *event)
{
	enum { BOX_FIXED_COUNTER = 0xff, OFFCORE = 0x100, BOX_FILTER };
	const struct event_attr *attr = &event->attr;
	struct counter_need need = { .filter = attr->config1, .filter_registers = 1 };

	if (!capacity->core) {
		need.counters = attr->config == BOX_FIXED_COUNTER ? fixed_counter(0)
								  : event->counters ?: capacity->general;
		need.filter_kind = attr->config1 ? BOX_FILTER : 0;
		return need;
	}
	need.counters = core_counters(capacity, attr,
				      (event->counters & capacity->general) ?: capacity->general);
	if (attr->config1 && capacity->fixed == FIXED_OF_INTEL) {
		need.filter_kind =
			code_is_offcore((uint8_t)attr->config) ? OFFCORE : (uint8_t)attr->config;
		need.filter_registers += need.filter_kind == OFFCORE;
	}
	return need;
}

static bool filters_suffice(const struct counter_need *needs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t values = 0;

		for (size_t other = 0; needs[i].filter_kind && other < count; other++) {
			size_t first = 0;

			while (needs[first].filter_kind != needs[other].filter_kind ||
			       needs[first].filter != needs[other].filter)
				first++;
			values +=
				first == other && needs[other].filter_kind == needs[i].filter_kind;
		}
		if (values > needs[i].filter_registers)
			return false;
	}
	return true;
}

struct counter_matching {
	uint64_t
		holders[ALL_COUNTERS]; /* the counters that each one's event could use; 0 if free */
	uint64_t tried;
};

/* Finds the event a counter, moving others to make room. */
static bool seat(struct counter_matching *matching, uint64_t counters)
{
	for (uint64_t left; (left = counters & ~matching->tried);) {
		int counter = __builtin_ctzll(left);

		matching->tried |= BIT(counter);
		if (!matching->holders[counter] || seat(matching, matching->holders[counter])) {
			matching->holders[counter] = counters;
			return true;
		}
	}
	return false;
}

bool counters_suffice(const struct pmu_capacity *capacity, const struct counter_need *needs,
		      size_t count)
{
	struct counter_matching matching = { 0 };

	for (size_t i = 0; i <= count; i++) {
		uint64_t counters = i < count ? needs[i].counters : capacity->watchdog.counters;

		matching.tried = 0;
		if (counters && !seat(&matching, counters))
			return false;
	}
	return filters_suffice(needs, count);
}
