#include "analysis/diff/gate.h"

#include <math.h>

#define HARMLESS_LOSS_PERCENT 1.0

static MUST_USE struct error *check_whole(const struct compared_file *file, double threshold)
{
	const char *flaw = !file->has_samples ? "has no samples"
			   : file->unfinished ? "is incomplete"
			   : file->damaged    ? "is damaged"
			   : file->lost_percent > fmax(threshold, HARMLESS_LOSS_PERCENT)
				   ? "lost enough samples to hide a regression"
				   : NULL;

	return flaw ? error_new(ERROR_UNSUPPORTED,
				"--fail-above cannot judge by %s, which %s\nRecord it again.",
				file->path, flaw)
		    : NULL;
}

/* Any status will do that all runs have: grep ends with 1 when it finds nothing. */
static MUST_USE struct error *check_statuses(const struct comparison *comparison,
					     const char *option)
{
	const struct compared_file *first = NULL;

	vec_for_each(file, &comparison->files)
		for (size_t run = 0; run < file->runs.count; run++) {
			first = first ? first : file;
			if (file->runs.items[run].status != first->runs.items->status)
				return error_new(
					ERROR_UNSUPPORTED,
					"%s cannot judge runs that ended differently: with status %u in %s, and %u in %s\n"
					"A run that failed may have done less work. Mend it, and record again.",
					option, first->runs.items->status, first->path,
					file->runs.items[run].status, file->path);
		}
	return NULL;
}

static MUST_USE struct error *check_costs(const struct comparison *comparison, double threshold)
{
	vec_for_each(file, &comparison->files)
		TRY(check_whole(file, threshold));
	if (!comparison_has_rows(comparison) || comparison->unlike_events)
		return error_new(ERROR_UNSUPPORTED, "--fail-above has no costs to judge by");
	return check_statuses(comparison, "--fail-above");
}

struct error *gate_check_evidence(const struct comparison *comparison, struct gate gate)
{
	if (gate.cost >= 0)
		TRY(check_costs(comparison, gate.cost));
	if (gate.elapsed < 0)
		return NULL;
	if (!comparison->elapsed.event)
		return error_new(
			ERROR_UNSUPPORTED,
			"--fail-elapsed-above has no elapsed time to judge by\n"
			"Each recording must hold a command from its start to its end, and --time must be left out.");
	return check_statuses(comparison, "--fail-elapsed-above");
}

static bool note_regression(const struct comparison *comparison, const struct compared_row *row,
			    const char *name, double threshold, struct notes *notes)
{
	for (size_t side = 1; side < comparison->side_count; side++) {
		const struct cost_change *change = &row->changes[side];
		double percent = 100 * (change->after / change->before - 1);

		if (change->verdict != SLOWER || percent <= threshold)
			continue;
		if (isfinite(percent))
			notes_add(notes, "%s is %.1f%% slower, which is above %g%%", name, percent,
				  threshold);
		else
			notes_add(notes, "%s is a new cost, which counts as above %g%%", name,
				  threshold);
		return true;
	}
	return false;
}

static bool finds_cost(const struct comparison *comparison, double threshold, struct notes *notes)
{
	vec_for_each(table, &comparison->tables) {
		vec_for_each(row, &table->rows.list)
			if (note_regression(comparison, row,
					    row->cells[comparison->key_count - 1]->text, threshold,
					    notes))
				return true;
		if (note_regression(comparison, &table->total, "the total", threshold, notes))
			return true;
	}
	return false;
}

bool gate_finds_regression(const struct comparison *comparison, struct gate gate,
			   struct notes *notes)
{
	return (gate.cost >= 0 && finds_cost(comparison, gate.cost, notes)) ||
	       (gate.elapsed >= 0 && note_regression(comparison, &comparison->elapsed.total,
						     "the elapsed time", gate.elapsed, notes));
}
