#include "view/machine/doctor.h"

#include "base/linkage.h"
#include "base/text.h"
#include "view/format/json.h"
#include "view/format/wrap.h"

static void add_machine(const struct checkup *checkup, struct buffer *out)
{
	const struct machine_facts *facts = &checkup->facts;

	format_printable(out, "Linux %s", checkup->kernel);
	if (facts->hypervisor)
		buffer_printf(out, ", %s guest", facts->hypervisor->name);
	if (facts->in_container)
		buffer_text(out, ", in a container");
	buffer_text(out, facts->privileged ? ", privileged" : ", not privileged");
	if (facts->paranoid != PARANOID_UNKNOWN)
		buffer_printf(out, ", kernel.perf_event_paranoid=%d", facts->paranoid);
	buffer_text(out, linkage_is_static() ? "\n" STATIC_BUILD_LACKS "\n\n" : "\n\n");
}

static bool alike(const struct checkup_finding *a, const struct checkup_finding *b)
{
	return a->works == b->works && (a->works || (text_equal(a->cause.why, b->cause.why) &&
						     text_equal(a->cause.cure, b->cause.cure)));
}

/* The findings like the one at `first` make one paragraph. */
static void add_paragraph(const struct checkup *checkup, size_t first, struct buffer *out)
{
	const struct checkup_finding *finding = &checkup->findings[first];
	SCOPED(buffer) titles = { 0 };

	for (size_t i = 0; i < checkup->count; i++) {
		if (!alike(finding, &checkup->findings[i]))
			continue;
		if (i < first)
			return;
		buffer_printf(&titles, "%s%s", titles.size ? "; " : "", checkup->findings[i].title);
	}
	out->failed |= titles.failed;
	buffer_repeat(out, '\n', !finding->works);
	wrap_text(out, finding->works ? "works  " : "no     ", buffer_as_text(&titles));
	if (!finding->works) {
		wrap_text(out, "  why  ", finding->cause.why);
		wrap_text(out, "  fix  ", finding->cause.cure);
	}
}

void doctor_text(const struct checkup *checkup, struct buffer *out)
{
	add_machine(checkup, out);
	for (size_t i = 0; i < checkup->count; i++)
		if (checkup->findings[i].works)
			add_paragraph(checkup, i, out);
	for (size_t i = 0; i < checkup->count; i++)
		if (!checkup->findings[i].works)
			add_paragraph(checkup, i, out);
}

void doctor_json(const struct checkup *checkup, struct buffer *out)
{
	const struct machine_facts *facts = &checkup->facts;
	struct json json = { .out = out, .open_depth = 2 };

	json_object(&json, NULL);
	json_text(&json, "kernel", checkup->kernel);
	json_text(&json, "hypervisor", facts->hypervisor ? facts->hypervisor->name : NULL);
	json_bool(&json, "container", facts->in_container);
	json_bool(&json, "privileged", facts->privileged);
	if (facts->paranoid == PARANOID_UNKNOWN)
		json_null(&json, "perf_event_paranoid");
	else
		json_signed(&json, "perf_event_paranoid", facts->paranoid);
	json_array(&json, "checks");
	for (size_t i = 0; i < checkup->count; i++) {
		const struct checkup_finding *finding = &checkup->findings[i];

		json_object(&json, NULL);
		json_text(&json, "name", finding->name);
		json_text(&json, "title", finding->title);
		json_text(&json, "needed_by", finding->use);
		json_bool(&json, "works", finding->works);
		json_text(&json, "why", finding->works ? NULL : finding->cause.why);
		json_text(&json, "fix", finding->works ? NULL : finding->cause.cure);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}
