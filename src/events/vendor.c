#include "events/vendor.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>

#include "base/linkage.h"

#define FUNCTION(name) __typeof__(pfm_##name) *name

struct vendor {
	bool usable;
	FUNCTION(initialize);
	FUNCTION(get_os_event_encoding);
	FUNCTION(get_pmu_info);
	FUNCTION(get_event_info);
	FUNCTION(get_event_next);
	FUNCTION(get_event_attr_info);
};

/* The library has one state for the process, so threads must set it up in turn. */
static int initialize(const struct vendor *vendor)
{
	static pthread_mutex_t libpfm_lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&libpfm_lock);
	int result = vendor->initialize();
	pthread_mutex_unlock(&libpfm_lock);
	return result;
}

static bool load(struct vendor *vendor)
{
	void *library = optional_library_open("libpfm.so.4");

#define FIND(name) (vendor->name = (__typeof__(vendor->name))dlsym(library, "pfm_" #name))
	return library && FIND(initialize) && FIND(get_os_event_encoding) && FIND(get_pmu_info) &&
	       FIND(get_event_info) && FIND(get_event_next) && FIND(get_event_attr_info) &&
	       initialize(vendor) == PFM_SUCCESS;
#undef FIND
}

bool vendor_available(struct event_list *list)
{
	if (!list->vendor) {
		list->vendor = calloc(1, sizeof(*list->vendor));
		if (list->vendor)
			list->vendor->usable = load(list->vendor);
	}
	return list->vendor && list->vendor->usable;
}

bool vendor_encode(struct event_list *list, const char *name, struct event_attr *out)
{
	struct perf_event_attr attr = { 0 };
	pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };

	/* The library knows the kernel's generic events too, but those are not its to name. */
	if (!vendor_available(list) ||
	    list->vendor->get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
						&request) != PFM_SUCCESS ||
	    attr.type < EVENT_TYPE_RAW)
		return false;
	*out = (struct event_attr){
		.type = attr.type,
		.config = attr.config,
		.config1 = attr.config1,
		.config2 = attr.config2,
		/* The library has modifiers of its own, as in NAME:u:c=1. */
		.flags = (attr.exclude_user ? ATTR_EXCLUDE_USER | ATTR_EXCLUDE_HV : 0) |
			 (attr.exclude_kernel ? ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV : 0) |
			 (attr.exclude_host ? ATTR_EXCLUDE_HOST : 0),
	};
	return true;
}

static MUST_USE struct error *visit_event(const struct vendor *vendor, const char *pmu, int index,
					  vendor_visitor *visit, void *context)
{
	pfm_event_info_t info = { .size = sizeof(info) };

	if (vendor->get_event_info(index, PFM_OS_PERF_EVENT, &info) != PFM_SUCCESS)
		return NULL;

	struct vendor_event event = { .pmu = pmu, .name = info.name, .description = info.desc };
	for (int i = 0; i < info.nattrs; i++) {
		pfm_event_attr_info_t part = { .size = sizeof(part) };

		if (vendor->get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &part) !=
			    PFM_SUCCESS ||
		    part.type != PFM_ATTR_UMASK)
			continue;
		event.variant = part.name;
		event.description = part.desc;
		TRY(visit(context, &event));
	}
	return event.variant ? NULL : visit(context, &event);
}

struct error *vendor_for_each(struct event_list *list, vendor_visitor *visit, void *context)
{
	/* A newer library has more PMUs than the header's PFM_PMU_MAX. */
	enum { MOST_PMUS = 4096 };

	if (!vendor_available(list))
		return list->vendor ? NULL : error_no_memory();

	const struct vendor *vendor = list->vendor;
	for (int number = 0; number < MOST_PMUS; number++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (vendor->get_pmu_info((pfm_pmu_t)number, &pmu) != PFM_SUCCESS ||
		    !pmu.is_present || pmu.type == PFM_PMU_TYPE_OS_GENERIC)
			continue;
		for (int index = pmu.first_event; index >= 0; index = vendor->get_event_next(index))
			TRY(visit_event(vendor, pmu.name, index, visit, context));
	}
	return NULL;
}
