#include "view/script/counts.h"

#include <inttypes.h>

static void add_round(struct script_counts *counts)
{
	const struct replay *replay = &counts->replay;

	if (!counts->any)
		buffer_printf(&counts->out, "%3s %8s %15s %15s %15s %15s EVENT\n", "CPU", "THREAD",
			      "VAL", "ENA", "RUN", "TIME");
	counts->any = true;
	vec_for_each(cell, &replay->readings) {
		buffer_printf(&counts->out,
			      "%3d %8d %15" PRIu64 " %15" PRIu64 " %15" PRIu64 " %15" PRIu64 " ",
			      cell->cpu, cell->tid, cell->latest.value, cell->latest.enabled,
			      cell->latest.running, replay->time);
		buffer_printable_text(&counts->out, replay->list.events.items[cell->event].name);
		buffer_char(&counts->out, '\n');
	}
}

struct error *script_counts_take(void *context, struct recording *recording,
				 const struct record *record)
{
	struct script_counts *counts = context;

	if (counts->is_other_kind)
		return NULL;
	counts->replay.recording = recording;
	counts->replay.grouping_chosen = true;

	struct error *error = replay_take(&counts->replay, record);
	/* Files of samples list threads too, and one vendor's perf has its own use for these types.
	 */
	if (error && error->kind == ERROR_DAMAGED && !counts->any) {
		counts->is_other_kind = true;
		error_free(error);
		return NULL;
	}
	if (error || record->type != RECORD_STAT_ROUND)
		return error;
	add_round(counts);
	return counts->holds_back ? NULL
				  : buffer_write(&counts->out, STDOUT_FILENO, "standard output");
}

void script_counts_release(struct script_counts *counts)
{
	replay_release(&counts->replay);
	buffer_release(&counts->out);
}
