/* An index of the vendors' tables. */
#include "fuzz.h"
#include "tables/index.h"
#include "tables/patterns.h"

static void walk(const struct tables_model *model, enum tables_kind kind)
{
	for (size_t i = 0; i < MIN(tables_count(model, kind), 256); i++) {
		struct tables_entry entry = tables_entry_at(model, kind, i);

		if (tables_named(model, kind, entry.name).end > tables_count(model, kind))
			abort();
		tables_entry_has_topic(&entry, entry.brief);
		pattern_fits_pmu(entry.pmu, entry.name);
		error_free(pattern_matches(entry.identifier, "43001", &(bool){ false }));
		error_free(tables_entry_scale(&entry, &(double){ 0 }, &(const char *){ NULL }));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const cpuids[] = { "GenuineIntel-6-8F-8", "0x00000000410fd0c0", "" };
	struct tables_index index;
	struct tables_model model;
	AUTO(error) *error = tables_index_read((struct bytes){ data, size }, &index);

	for (size_t i = 0; !error && i < COUNT_OF(cpuids); i++) {
		error = tables_index_model(&index, cpuids[i], &model);
		for (enum tables_kind kind = 0; !error && kind < TABLES_KINDS; kind++)
			walk(&model, kind);
	}
	return 0;
}
