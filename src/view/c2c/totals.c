/* The totals of all accesses, and of those to shared lines. */
#include <inttypes.h>

#include "view/c2c/c2c.h"
#include "view/format/wrap.h"

enum { BANNER_WIDTH = 49, LABEL_WIDTH = 34, FIGURE_WIDTH = 10 };

struct coherence_total {
	const char *name, *label;
	uint64_t counters;
	uint64_t share_of; /* if not 0, it is a percentage of these */
};

#define LLC_HITS (COUNTED(LLC) | COUNTED(LOCAL_HITM))
#define LLC_MISSES \
	(COUNTED(LOCAL_DRAM) | COUNTED(REMOTE_DRAM) | COUNTED(REMOTE_HIT) | COUNTED(REMOTE_HITM))

static const struct coherence_total of_all[] = {
	{ "records", "Total records", COUNTED(RECORDS) },
	{ "locked", "Locked Load/Store Operations", COUNTED(LOCKED) },
	{ "loads", "Load Operations", COUNTED(LOADS) },
	{ "loads_uncacheable", "Loads - uncacheable", COUNTED(LOAD_UNCACHED) },
	{ "loads_io", "Loads - IO", COUNTED(LOAD_IO) },
	{ "loads_miss", "Loads - Miss", COUNTED(LOAD_MISS) },
	{ "loads_no_address", "Loads - no mapping", COUNTED(LOAD_NO_ADDRESS) },
	{ "fill_buffer_hits", "Load Fill Buffer Hit", COUNTED(FILL_BUFFER) },
	{ "l1_hits", "Load L1D hit", COUNTED(L1) },
	{ "l2_hits", "Load L2D hit", COUNTED(L2) },
	{ "llc_hits", "Load LLC hit", LLC_HITS },
	{ "local_hitm", "Load Local HITM", COUNTED(LOCAL_HITM) },
	{ "remote_hitm", "Load Remote HITM", COUNTED(REMOTE_HITM) },
	{ "remote_hits", "Load Remote HIT", COUNTED(REMOTE_HIT) },
	{ "local_dram", "Load Local DRAM", COUNTED(LOCAL_DRAM) },
	{ "remote_dram", "Load Remote DRAM", COUNTED(REMOTE_DRAM) },
	{ "exclusive", "Load MESI State Exclusive", COUNTED(EXCLUSIVE) },
	{ "shared", "Load MESI State Shared", COUNTED(SHARED) },
	{ "llc_misses", "Load LLC Misses", LLC_MISSES },
	{ "blocked_by_data", "Load access blocked by data", COUNTED(BLOCKED_BY_DATA) },
	{ "blocked_by_address", "Load access blocked by address", COUNTED(BLOCKED_BY_ADDRESS) },
	{ "local_peer", "Load HIT Local Peer", COUNTED(LOCAL_PEER) },
	{ "remote_peer", "Load HIT Remote Peer", COUNTED(REMOTE_PEER) },
	{ NULL, "LLC Misses to Local DRAM", COUNTED(LOCAL_DRAM), LLC_MISSES },
	{ NULL, "LLC Misses to Remote DRAM", COUNTED(REMOTE_DRAM), LLC_MISSES },
	{ NULL, "LLC Misses to Remote cache (HIT)", COUNTED(REMOTE_HIT), LLC_MISSES },
	{ NULL, "LLC Misses to Remote cache (HITM)", COUNTED(REMOTE_HITM), LLC_MISSES },
	{ "stores", "Store Operations", COUNTED(STORES) },
	{ "stores_uncacheable", "Store - uncacheable", COUNTED(STORE_UNCACHED) },
	{ "stores_no_address", "Store - no mapping", COUNTED(STORE_NO_ADDRESS) },
	{ "store_l1_hits", "Store L1D Hit", COUNTED(STORE_L1_HIT) },
	{ "store_l1_misses", "Store L1D Miss", COUNTED(STORE_L1_MISS) },
	{ "stores_no_level", "Store No available memory level", COUNTED(STORE_NO_LEVEL) },
	{ "unmapped", "No Page Map Rejects", COUNTED(UNMAPPED) },
	{ "unparsed", "Unable to parse data source", COUNTED(UNPARSED) },
	{ 0 },
};

static const struct coherence_total of_shared[] = {
	{ "loads", "Load HITs on shared lines", COUNTED(LOADS) },
	{ "fill_buffer_hits", "Fill Buffer Hits on shared lines", COUNTED(FILL_BUFFER) },
	{ "l1_hits", "L1D hits on shared lines", COUNTED(L1) },
	{ "l2_hits", "L2D hits on shared lines", COUNTED(L2) },
	{ "llc_hits", "LLC hits on shared lines", LLC_HITS },
	{ "peer_hits", "Load hits on peer cache or nodes", COUNTED_PEER },
	{ "locked", "Locked Access on shared lines", COUNTED(LOCKED) },
	{ "blocked", "Blocked Access on shared lines",
	  COUNTED(BLOCKED_BY_DATA) | COUNTED(BLOCKED_BY_ADDRESS) },
	{ "stores", "Store HITs on shared lines", COUNTED(STORES) },
	{ "store_l1_hits", "Store L1D hits on shared lines", COUNTED(STORE_L1_HIT) },
	{ "stores_no_level", "Store No available memory level", COUNTED(STORE_NO_LEVEL) },
	{ "hitm_and_stores", "Total Merged records", COUNTED_HITM | COUNTED(STORES) },
	{ 0 },
};

void c2c_add_banner(const char *title, struct buffer *out)
{
	buffer_repeat(out, '=', BANNER_WIDTH);
	buffer_printf(out, "\n%*s\n", (int)(BANNER_WIDTH + strlen(title)) / 2, title);
	buffer_repeat(out, '=', BANNER_WIDTH);
	buffer_char(out, '\n');
}

static void add_label(const char *label, struct buffer *out)
{
	buffer_printf(out, "  %-*s%s", LABEL_WIDTH, label, ": ");
}

static void add_list(const struct coherence_total *list, const struct coherence_counts *counts,
		     struct buffer *out)
{
	for (const struct coherence_total *total = list; total->label; total++) {
		uint64_t sum = coherence_sum(counts, total->counters);

		add_label(total->label, out);
		if (total->share_of)
			buffer_printf(out, "%*.1f%%", FIGURE_WIDTH,
				      percent_of(sum, coherence_sum(counts, total->share_of)));
		else
			buffer_decimal(out, sum, FIGURE_WIDTH, ' ');
		buffer_char(out, '\n');
	}
	buffer_char(out, '\n');
}

const char *c2c_order_name(const struct sharing_query *query)
{
	return query->contended == COUNTED_PEER		  ? "Peer Snoop"
	       : query->contended == COUNTED(LOCAL_HITM)  ? "Local HITMs"
	       : query->contended == COUNTED(REMOTE_HITM) ? "Remote HITMs"
							  : "Total HITMs";
}

static void add_details(const struct shared_lines *lines, struct buffer *out)
{
	unsigned by = lines->query->accesses.coalesce;

	vec_for_each(event, &lines->recording->events) {
		add_label(event == lines->recording->events.items ? "Events" : "", out);
		format_printable(out, "%s\n", event->name);
	}
	add_label("Cachelines sort on", out);
	buffer_printf(out, "%s\n", c2c_order_name(lines->query));
	add_label("Cacheline data grouping", out);
	buffer_printf(out, "offset%s%s%s%s\n", by & COALESCE_PID ? ",pid" : "",
		      by & COALESCE_TID ? ",tid" : "", by & COALESCE_IADDR ? ",iaddr" : "",
		      by & COALESCE_DSO ? ",dso" : "");
}

void c2c_add_totals(const struct shared_lines *lines, struct buffer *out)
{
	c2c_add_banner("Trace Event Information", out);
	add_list(of_all, &lines->all, out);
	c2c_add_banner("Global Shared Cache Line Event Information", out);
	add_label("Total Shared Cache Lines", out);
	buffer_printf(out, "%*" PRIu64 "\n", FIGURE_WIDTH, lines->shared_count);
	add_list(of_shared, &lines->shared, out);
	c2c_add_banner("c2c details", out);
	add_details(lines, out);
}

static void add_members(const struct coherence_total *list, const struct coherence_counts *counts,
			struct json *json)
{
	for (const struct coherence_total *total = list; total->label; total++)
		if (total->name)
			json_unsigned(json, total->name, coherence_sum(counts, total->counters));
}

void c2c_add_json_totals(const struct shared_lines *lines, struct json *json)
{
	json_array(json, "events");
	vec_for_each(event, &lines->recording->events)
		json_text(json, NULL, event->name);
	json_end_array(json);
	json_unsigned(json, "line_size", lines->query->line_size);
	json_object(json, "totals");
	add_members(of_all, &lines->all, json);
	json_end_object(json);
	json_object(json, "shared");
	json_unsigned(json, "lines", lines->shared_count);
	add_members(of_shared, &lines->shared, json);
	json_end_object(json);
}
