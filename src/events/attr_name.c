#include "events/attr_name.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>

#include "events/generic.h"

static const char *name_at(const struct generic_event *table, uint64_t config, const char *unknown)
{
	for (uint64_t i = 0; table[i].name; i++)
		if (i == config)
			return table[i].name;
	return unknown;
}

static void add_modifiers(const struct event_attr *attr, struct buffer *out)
{
	const uint64_t levels = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_USER | ATTR_EXCLUDE_HV;
	const uint64_t sides = ATTR_EXCLUDE_HOST | ATTR_EXCLUDE_GUEST;
	static const struct {
		char letter;
		uint64_t excluded_by;
	} letters[] = {
		{ 'k', ATTR_EXCLUDE_KERNEL }, { 'u', ATTR_EXCLUDE_USER },
		{ 'h', ATTR_EXCLUDE_HV },     { 'p', 0 },
		{ 'H', ATTR_EXCLUDE_HOST },   { 'G', ATTR_EXCLUDE_GUEST },
	};
	size_t start = out->size;

	buffer_char(out, ':');
	for (size_t i = 0; i < COUNT_OF(letters); i++) {
		uint64_t flag = letters[i].excluded_by, family = flag & levels ? levels : sides;

		if (!flag)
			buffer_repeat(out, 'p', attr_precision(attr));
		else if ((attr->flags & family) && !(attr->flags & flag))
			buffer_char(out, letters[i].letter);
	}
	if (out->size == start + 1)
		out->size = start;
}

void attr_name(const struct event_attr *attr, struct buffer *out)
{
	uint64_t generic = (uint32_t)attr->config;
	uint32_t access = attr->breakpoint_type;

	switch (attr->type) {
	case EVENT_TYPE_HARDWARE:
		buffer_printf(out, attr->config >> CONFIG_PMU_SHIFT ? "cpu/%s/" : "%s",
			      name_at(hardware_events, generic, "unknown-hardware"));
		break;
	case EVENT_TYPE_SOFTWARE:
		buffer_text(out, name_at(software_events, attr->config, "unknown-software"));
		break;
	case EVENT_TYPE_CACHE:
		if (!cache_name(generic, out))
			buffer_text(out, "invalid-cache");
		break;
	case EVENT_TYPE_RAW:
		buffer_printf(out, "raw 0x%" PRIx64, attr->config);
		break;
	case EVENT_TYPE_BREAKPOINT:
		buffer_printf(out, "mem:0x%" PRIx64 ":%s%s%s", attr->config1,
			      access & HW_BREAKPOINT_R ? "r" : "",
			      access & HW_BREAKPOINT_W ? "w" : "",
			      access & HW_BREAKPOINT_X ? "x" : "");
		break;
	case EVENT_TYPE_TRACEPOINT:
		buffer_text(out, "unknown tracepoint");
		return;
	default:
		buffer_printf(out, "unknown event PMU=%" PRIu32 " config=0x%" PRIx64, attr->type,
			      attr->config);
		return;
	}
	add_modifiers(attr, out);
}
