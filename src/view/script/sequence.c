#include "view/script/sequence.h"

struct error *leave_gap(struct gapped_text *out, enum script_gap_kind kind, uint64_t value,
			const char *path)
{
	TRY_ALLOC(vec_push(&out->gaps, (struct script_gap){ .at = out->text.size,
							    .kind = kind,
							    .value = value,
							    .path = path }));
	return NULL;
}

/* Records that the recorder made up have time 0, and are no base for others. */
static void fill_time(struct sequence *sequence, uint64_t time)
{
	uint64_t base = sequence->base_time ? sequence->base_time : time;

	spell_time(&sequence->seconds, time - MIN(base, time), sequence->options->nanoseconds,
		   &sequence->filled);
	sequence->base_time = sequence->options->delta_time && time ? time : base;
}

static void fill_cgroup(struct sequence *sequence, uint64_t id)
{
	const char **path = map_find(&sequence->cgroup_paths, MAP_KEY(id));

	buffer_printable_text(&sequence->filled, path ? *path : "unknown");
}

static MUST_USE struct error *learn_cgroup(struct sequence *sequence, uint64_t id, const char *path)
{
	const char *text = textset_intern(&sequence->paths, path, strlen(path));

	TRY_ALLOC(text && map_put(&sequence->cgroup_paths, MAP_KEY(id), text));
	return NULL;
}

static MUST_USE struct error *fill(struct sequence *sequence, const struct script_gap *gap)
{
	switch (gap->kind) {
	case GAP_TIME:
		fill_time(sequence, gap->value);
		break;
	case GAP_PADDING:
		sequence->widest_source = MAX(sequence->widest_source, gap->value);
		buffer_repeat(&sequence->filled, ' ', sequence->widest_source - gap->value);
		break;
	case GAP_CGROUP:
		fill_cgroup(sequence, gap->value);
		break;
	case GAP_NEW_CGROUP:
		return learn_cgroup(sequence, gap->value, gap->path);
	}
	return NULL;
}

struct error *sequence_write(struct sequence *sequence, struct gapped_text *slice, int fd)
{
	static const char name[] = "standard output";
	size_t copied = 0;

	if (!slice->gaps.count)
		return buffer_write(&slice->text, fd, name);
	TRY_ALLOC(!slice->text.failed);

	const char *text = buffer_as_text(&slice->text);
	vec_for_each(gap, &slice->gaps) {
		buffer_add(&sequence->filled, text + copied, gap->at - copied);
		copied = gap->at;
		TRY(fill(sequence, gap));
	}
	buffer_add(&sequence->filled, text + copied, slice->text.size - copied);
	slice->text.size = slice->gaps.count = 0;
	return buffer_write(&sequence->filled, fd, name);
}

void sequence_release(struct sequence *sequence)
{
	map_release(&sequence->cgroup_paths);
	textset_release(&sequence->paths);
	buffer_release(&sequence->filled);
}
