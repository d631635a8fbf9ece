#include "perfdata/runs.h"

enum { RUNS_VERSION = 1, RUN_BYTES = 24 };

void describe_runs(struct command_runs runs, struct payloads *payloads)
{
	struct buffer *out = payloads_set(payloads, FEATURE_RUNS);

	buffer_u32(out, RUNS_VERSION);
	buffer_u32(out, (uint32_t)runs.count);
	for (size_t i = 0; i < runs.count; i++) {
		buffer_u64(out, runs.items[i].start);
		buffer_u64(out, runs.items[i].end);
		buffer_u32(out, runs.items[i].status);
		buffer_u32(out, 0);
	}
}

static MUST_USE struct error *damaged(const struct recording *recording)
{
	return error_explain(
		error_new(ERROR_DAMAGED, "the list of runs in %s is damaged", recording->path),
		"'tacho report' still shows all its samples together.");
}

struct error *runs_read(const struct recording *recording, struct arena *arena,
			struct command_runs *out)
{
	struct cursor in = recording_feature(recording, FEATURE_RUNS);
	uint32_t version = cursor_u32(&in), count = cursor_u32(&in);

	*out = (struct command_runs){ 0 };
	if (!recording_has(recording, FEATURE_RUNS))
		return NULL;
	if (version > RUNS_VERSION)
		return error_new(ERROR_UNSUPPORTED, "the list of runs in %s needs a newer tacho",
				 recording->path);
	if (in.overrun || count > cursor_left(&in) / RUN_BYTES)
		return damaged(recording);

	struct command_run *runs = arena_array(arena, (size_t)count + 1, sizeof(*runs));
	TRY_ALLOC(runs);
	for (size_t i = 0; i < count; i++) {
		runs[i].start = cursor_u64(&in);
		runs[i].end = cursor_u64(&in);
		runs[i].status = cursor_u32(&in);
		cursor_u32(&in);
		if (runs[i].end < runs[i].start || (i && runs[i].start < runs[i - 1].end))
			return damaged(recording);
	}
	*out = (struct command_runs){ runs, count };
	return NULL;
}
