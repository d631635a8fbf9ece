#include "events/memory.h"

#include <inttypes.h>

enum { USUAL_LATENCY = 30, IBS_LEAST_LATENCY = 128, IBS_MOST_LATENCY = 2048 };

static bool has_event(const struct system *system, const struct pmu *pmu, const char *name)
{
	return system_has(system, PMU_FOLDER "/%s/events/%s", pmu->name, name);
}

static void add_intel(const struct system *system, const struct pmu *pmu,
		      struct memory_request request, struct buffer *out)
{
	uint64_t latency = request.least_latency ? request.least_latency : USUAL_LATENCY;

	if (request.loads && has_event(system, pmu, "mem-loads")) {
		bool led = has_event(system, pmu, "mem-loads-aux");

		buffer_repeat(out, ',', out->size > 0);
		if (led)
			buffer_printf(out, "{%s/mem-loads-aux/,", pmu->name);
		buffer_printf(out, "%s/mem-loads,ldlat=%" PRIu64 "/%s", pmu->name, latency,
			      led ? "}:P" : "P");
	}
	if (request.stores && has_event(system, pmu, "mem-stores"))
		buffer_printf(out, "%s%s/mem-stores/P", out->size ? "," : "", pmu->name);
}

static MUST_USE struct error *add_ibs(const struct system *system, const struct pmu *pmu,
				      struct memory_request request, struct buffer *out,
				      struct notes *notes)
{
	uint64_t latency = request.least_latency;
	struct pmu_format format;

	if (latency && !system_number(system, 0, PMU_FOLDER "/%s/caps/ldlat", pmu->name))
		return error_new(ERROR_UNSUPPORTED,
				 "this processor's IBS cannot choose loads by their latency\n"
				 "Leave out --ldlat: the report shows each sample's latency.");
	if (latency && (latency < IBS_LEAST_LATENCY || latency > IBS_MOST_LATENCY))
		return error_new(ERROR_USAGE, "IBS takes an --ldlat from %d to %d",
				 IBS_LEAST_LATENCY, IBS_MOST_LATENCY);
	if (!latency && request.loads != request.stores)
		notes_add(notes,
			  "IBS samples operations of every kind, not only %s\n"
			  "The report tells loads from stores.",
			  request.loads ? "loads" : "stores");

	bool filters = request.one_level && pmu_format(system, pmu, "swfilt", &format);
	buffer_printf(out, "%s/%s", pmu->name, filters ? "swfilt=1" : "");
	if (latency)
		buffer_printf(out, "%sldlat=%" PRIu64, filters ? "," : "", latency);
	buffer_char(out, '/');
	return NULL;
}

struct error *memory_events(struct event_list *list, struct memory_request request,
			    struct buffer *out, struct notes *notes)
{
	struct pmus *pmus;

	TRY(events_pmus(list, &pmus));

	const struct pmu *ibs = pmus_find(pmus, "ibs_op");
	if (ibs)
		TRY(add_ibs(list->system, ibs, request, out, notes));
	vec_for_each(pmu, &pmus->all)
		if (pmu->core && !ibs)
			add_intel(list->system, pmu, request, out);
	TRY_ALLOC(!out->failed);
	return out->size ? NULL : error_new(ERROR_NOT_FOUND, "no PMU samples memory accesses");
}
