#include "view/machine/list.h"

#include "view/format/color.h"
#include "view/format/json.h"
#include "view/format/wrap.h"

enum { KIND_COLUMN = 53 };

static const char *const kind_names[ITEM_KINDS] = {
	[CATALOG_HARDWARE] = "Hardware event",
	[CATALOG_SOFTWARE] = "Software event",
	[CATALOG_TOOL] = "Tool event",
	[CATALOG_CACHE] = "Hardware cache event",
	[CATALOG_PMU] = "Kernel PMU event",
	[CATALOG_VENDOR] = "Vendor event",
	[CATALOG_TRACEPOINT] = "Tracepoint event",
	[ITEM_METRIC] = "Metric",
	[ITEM_METRIC_GROUP] = "Metric group",
	[ITEM_FORM] = "Event descriptor",
};

static void add_title(const struct inventory_item *item, bool colored, struct buffer *out)
{
	size_t start = out->size;
	enum color color = item->availability == DOES_NOT_OPEN ? COLOR_DIM : COLOR_BOLD;

	buffer_text(out, "  ");
	start += color_begin(out, colored, color);
	buffer_printable_text(out, item->entry.name);
	start += color_end(out, colored, color);
	if (item->entry.alias)
		format_printable(out, " OR %s", item->entry.alias);

	size_t used = out->size - start;
	buffer_repeat(out, ' ', used < KIND_COLUMN ? KIND_COLUMN - used : 1);
	buffer_printf(out, "[%s", kind_names[item->kind]);
	if (item->kind == ITEM_METRIC && item->entry.pmu)
		format_printable(out, " of %s", item->entry.pmu);
	if (item->entry.core)
		format_printable(out, ", on %s", item->entry.core);
	if (item->entry.deprecated)
		buffer_text(out, ", deprecated");
	buffer_text(out, item->availability == DOES_NOT_OPEN ? "] not available here\n" : "]\n");
}

void list_text(const struct inventory *inventory, struct list_style style, struct buffer *out)
{
	vec_for_each(item, &inventory->items) {
		if (item != inventory->items.items && item[-1].kind != item->kind)
			buffer_char(out, '\n');
		add_title(item, style.colored, out);
		if (style.long_descriptions && item->entry.details)
			wrap_text(out, "       ", item->entry.details);
		else if (style.descriptions && item->entry.description)
			wrap_text(out, "       ", item->entry.description);
		if (style.encodings && item->entry.encoding)
			wrap_text(out, "       ", item->entry.encoding);
		if (style.encodings && item->entry.threshold)
			wrap_text(out, "       threshold: ", item->entry.threshold);
	}
}

static void add_if_known(struct json *json, const char *key, const char *text)
{
	if (text)
		json_text(json, key, text);
}

void list_json(const struct inventory *inventory, struct buffer *out)
{
	/* Some programs read it line by line, so it has perf's layout. */
	struct json json = { .out = out, .open_depth = 2, .tab_indent = true };

	json_array(&json, NULL);
	vec_for_each(item, &inventory->items) {
		const struct catalog_entry *entry = &item->entry;
		bool metric = item->kind == ITEM_METRIC;

		if (item->kind == ITEM_FORM || item->kind == ITEM_METRIC_GROUP)
			continue;
		json_object(&json, NULL);
		add_if_known(&json, metric ? "MetricGroup" : "Unit", entry->pmu);
		json_text(&json, metric ? "MetricName" : "EventName", entry->name);
		add_if_known(&json, metric ? "MetricAlias" : "EventAlias", entry->alias);
		add_if_known(&json, "EventType", metric ? NULL : kind_names[item->kind]);
		add_if_known(&json, "BriefDescription", entry->description);
		add_if_known(&json, metric ? "MetricExpr" : "Encoding", entry->encoding);
		add_if_known(&json, "Unit", metric ? entry->core : NULL);
		add_if_known(&json, "Topic", metric ? NULL : entry->topic);
		add_if_known(&json, "PublicDescription", entry->details);
		add_if_known(&json, "MetricThreshold", entry->threshold);
		add_if_known(&json, "ScaleUnit", entry->scale);
		add_if_known(&json, "Deprecated", entry->deprecated ? "1" : NULL);
		if (item->availability != NOT_TRIED)
			json_bool(&json, "Available", item->availability == OPENS);
		json_end_object(&json);
	}
	json_end_array(&json);
}

void list_names(const struct inventory *inventory, struct buffer *out)
{
	size_t start = out->size;

	vec_for_each(item, &inventory->items) {
		const char *names[] = { item->entry.name,
					item->kind == CATALOG_PMU ? NULL : item->entry.alias };

		if (item->kind == ITEM_FORM || item->availability == DOES_NOT_OPEN)
			continue;
		for (size_t i = 0; i < COUNT_OF(names) && names[i]; i++) {
			buffer_repeat(out, ' ', out->size > start);
			buffer_printable_text(out, names[i]);
		}
	}
	buffer_char(out, '\n');
}
