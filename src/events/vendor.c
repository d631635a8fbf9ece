#include "events/vendor.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>

#include "base/linkage.h"
#include "base/text.h"
#include "events/tables.h"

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

/* Steps *number on to the library's next PMU that this machine has. Start it at 0. */
static bool next_pmu(const struct vendor *vendor, int *number, pfm_pmu_info_t *out)
{
	/* A newer library has more PMUs than the header's PFM_PMU_MAX. */
	enum { MOST_PMUS = 4096 };

	while (++*number < MOST_PMUS) {
		*out = (pfm_pmu_info_t){ .size = sizeof(*out) };
		if (vendor->get_pmu_info((pfm_pmu_t)*number, out) == PFM_SUCCESS &&
		    out->is_present && out->type != PFM_PMU_TYPE_OS_GENERIC)
			return true;
	}
	return false;
}

bool vendor_knows_processor(struct event_list *list)
{
	pfm_pmu_info_t pmu;

	/* Every Intel core has the few architectural events. */
	for (int number = 0; vendor_available(list) && next_pmu(list->vendor, &number, &pmu);)
		if (pmu.type == PFM_PMU_TYPE_CORE && pmu.pmu != PFM_PMU_INTEL_X86_ARCH)
			return true;
	return false;
}

struct error *vendor_explain_unknown(struct event_list *list, struct error *error)
{
	if (list->only_asking || tables_know_processor(list))
		return error;
	if (!vendor_available(list))
		error = error_explain(
			error,
			"The processor maker's own names need its tables, or libpfm4, "
			"which could not be loaded.\n%s",
			optional_library_cure("libpfm4"));
	else if (!vendor_knows_processor(list))
		error = error_explain(error, VENDOR_TOO_OLD "\n" VENDOR_TOO_OLD_CURE);
	return tables_explain_unknown(list, error);
}

/* The library answers for the first of its PMUs that knows the name. */
static bool ask(const struct vendor *vendor, const char *name, struct event_attr *out)
{
	/* Without a size, the library fills only the fields before config2. */
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };

	/* The library knows the kernel's generic events too, but those are not its to name. */
	if (vendor->get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request) !=
		    PFM_SUCCESS ||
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

const struct event_attr *vendor_encoding_for(const struct vendor_encodings *encodings,
					     uint32_t type)
{
	vec_for_each(attr, &encodings->attrs)
		if (attr->type == type)
			return attr;
	return NULL;
}

/* Each kind of core and each uncore box is a PMU of its own to the library. */
static MUST_USE struct error *ask_each_pmu(const struct vendor *vendor, const char *name,
					   struct vendor_encodings *out)
{
	pfm_pmu_info_t pmu;

	for (int number = 0; next_pmu(vendor, &number, &pmu);) {
		AUTO_FREE char *qualified = text_format("%s::%s", pmu.name, name);
		struct event_attr attr;

		TRY_ALLOC(qualified);
		if (ask(vendor, qualified, &attr) && !vendor_encoding_for(out, attr.type))
			TRY_ALLOC(vec_push(&out->attrs, attr));
	}
	return NULL;
}

/* The boxes of a unit are alike, and the kernel may have more of them than the library lists. */
static MUST_USE struct error *add_other_boxes(const struct pmus *pmus, struct vendor_encodings *out)
{
	enum { FIXED_COUNTER = 0xff }; /* which only a unit's first box may have */
	struct event_attr attr = out->attrs.items[0];
	const struct pmu *known = pmus_find_type(pmus, attr.type);

	if (!known || known->core || attr.config == FIXED_COUNTER)
		return NULL;
	vec_for_each(pmu, &pmus->all) {
		attr.type = pmu->type;
		if (pmu_same_kind(pmu, known) && !vendor_encoding_for(out, pmu->type))
			TRY_ALLOC(vec_push(&out->attrs, attr));
	}
	return NULL;
}

struct error *vendor_encode(struct event_list *list, const char *name, struct vendor_encodings *out)
{
	struct event_attr preferred;
	struct pmus *pmus;

	if (list->only_asking || !vendor_available(list))
		return NULL;
	if (ask(list->vendor, name, &preferred))
		TRY_ALLOC(vec_push(&out->attrs, preferred));
	if (strstr(name, "::")) /* the user chose one of the library's PMUs */
		return NULL;
	TRY(ask_each_pmu(list->vendor, name, out));
	TRY(events_pmus(list, &pmus));
	return out->attrs.count ? add_other_boxes(pmus, out) : NULL;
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
	pfm_pmu_info_t pmu;

	if (!vendor_available(list))
		return list->vendor ? NULL : error_no_memory();

	const struct vendor *vendor = list->vendor;
	for (int number = 0; next_pmu(vendor, &number, &pmu);)
		for (int index = pmu.first_event; index >= 0; index = vendor->get_event_next(index))
			TRY(visit_event(vendor, pmu.name, index, visit, context));
	return NULL;
}
