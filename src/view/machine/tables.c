#include "view/machine/tables.h"

#include "base/text.h"
#include "count/inventory.h"
#include "view/format/wrap.h"

static bool is_wanted(const struct tables_entry *entry, char *const *words)
{
	for (char *const *word = words; *word; word++)
		if (name_matches_word(entry->name, *word) || text_equal(entry->pmu, *word) ||
		    tables_entry_has_topic(entry, *word))
			return true;
	return !*words;
}

static void add_fact(const char *label, const char *text, struct buffer *out)
{
	if (*text)
		format_printable(out, "    %s: %s\n", label, text);
}

static void add_entry(const struct tables_part *part, enum tables_kind kind,
		      const struct tables_entry *entry, struct buffer *out)
{
	const char *pmu = *entry->pmu ? entry->pmu : part->core ? part->core->name : "cpu";

	format_printable(out, "%s%s\n", entry->name,
			 entry->flags & ENTRY_DEPRECATED ? " (deprecated)" : "");
	if (kind == TABLES_EVENTS) {
		format_printable(out, "    encoding: %s/%s/\n", pmu, entry->definition);
		add_fact("counters", entry->counters, out);
		add_fact("usual retirement latency", entry->latency, out);
	} else {
		add_fact("formula", entry->definition, out);
		add_fact("threshold", entry->threshold, out);
		add_fact("groups", entry->topics, out);
		add_fact("PMU", *entry->pmu || part->core ? pmu : "", out);
	}
	add_fact("scale", entry->scale, out);
	add_fact("identifier", entry->identifier, out);
}

size_t tables_text(const struct machine_tables *tables, char *const *words, struct buffer *out)
{
	size_t shown = 0;

	format_printable(out, "# %s, from %s\n", tables->installed.path,
			 tables->installed.index.source);
	vec_for_each(part, &tables->parts) {
		const struct tables_model *model = &part->model;

		/* Other chips' PMUs would only be in the way, unless they are asked for. */
		if (!*part->id.text && !*words)
			continue;
		if (*part->id.text)
			format_printable(out, "# %s: %s %s\n", part->id.text, model->folder,
					 model->version);
		for (enum tables_kind kind = TABLES_EVENTS; kind <= TABLES_METRICS; kind++) {
			for (size_t i = 0; i < tables_count(model, kind); i++) {
				struct tables_entry entry = tables_entry_at(model, kind, i);

				if (is_wanted(&entry, words) && ++shown)
					add_entry(part, kind, &entry, out);
			}
		}
	}
	return shown;
}
