#include "stream/scan.h"

#include "base/pages.h"
#include "stream/call_events.h"
#include "stream/event_names.h"
#include "stream/sample_run.h"

/* A pipe's writer may be live and slow. Its records are passed on after this much of their time. */
#define PIPE_PATIENCE (100 * NS_PER_MS)

void scan_study_events(struct stream *stream)
{
	const struct recording *recording = &stream->reader.recording;

	stream->timed = recording->events.count;
	stream->sample_time_offset =
		stream->timed ? RECORD_HEADER_SIZE + recording->events.items[0].layout.time : -1;
	vec_for_each(event, &recording->events) {
		stream->timed &= event->attr.sample_type & SAMPLE_TIME &&
				 event->attr.flags & ATTR_SAMPLE_ID_ALL;
		if (RECORD_HEADER_SIZE + event->layout.time != stream->sample_time_offset)
			stream->sample_time_offset = -1;
	}
	if (!stream->timed)
		stream->sample_time_offset = -1;
}

struct error *scan_finish_description(struct stream *stream)
{
	struct recording *recording = &stream->reader.recording;

	stream->described = true;
	if (!recording->events.count)
		return error_explain(error_new(ERROR_DAMAGED,
					       "%s is cut short or damaged: it describes no events",
					       recording->path),
				     "If a recorder was writing to the pipe, see what it said.");
	scan_study_events(stream);
	recording_apply_features(recording);
	links_init(&stream->links, recording);
	TRY(name_unnamed_events(recording));
	stream->hides_calls = call_events_find(recording, stream->options.off_cpu != OFF_CPU_RAW);
	if (stream->timed && stream->options.off_cpu != OFF_CPU_RAW)
		TRY(wait_events_derive(recording, stream->options.off_cpu, &stream->waits.events));
	stream->holds_switches = !stream->options.all_records && !stream->waits.events.present;
	return NULL;
}

static bool may_count_parallelism(const struct stream *stream)
{
	return !stream->described || stream->parallelism.recording;
}

/* Time and thread of any kernel record. The time is 0 for one that takes effect at once. */
static struct sample locate(const struct stream *stream, const struct record *record)
{
	const struct recording *recording = &stream->reader.recording;
	uint32_t event = recording_event_of(recording, record);
	struct sample where = { 0 };

	if (event != KEY_NONE) {
		const struct sample_layout *layout = &recording->events.items[event].layout;

		if (record->type == RECORD_SAMPLE ? !sample_read(layout, record, &where)
						  : !sample_read_trailer(layout, record, &where))
			where.time = 0;
	}
	if (where.time == UINT64_MAX)
		where.time = 0;
	return where;
}

/* Few rounds make long lists, whose pages cost less by the batch than by the fault. */
enum { REFS_PER_BATCH = 16384 };

/* Room that is never used costs nothing, while a list that moves is paid for twice. */
static size_t room_to_reserve(const struct stream *stream, size_t count)
{
	enum { LONG_LIST = 3 * REFS_PER_BATCH };
	size_t usual_size = MAX(stream->bytes / stream->counts.total, 1);

	if (count != LONG_LIST || !reader_is_lasting(&stream->reader))
		return REFS_PER_BATCH;
	return REFS_PER_BATCH + MIN(cursor_left(&stream->reader.stored) / usual_size,
				    LARGE_LIST_BYTES / 2 / sizeof(struct record_ref));
}

static MUST_USE bool prepare_batch(const struct stream *stream, struct record_refs *held)
{
	if (!vec_reserve(&held->list, room_to_reserve(stream, held->list.count)))
		return false;
	pages_prepare(held->list.items + held->list.count,
		      REFS_PER_BATCH * sizeof(struct record_ref));
	return true;
}

static ALWAYS_INLINE MUST_USE struct error *hold(struct stream *stream,
						 const struct framed_record *framed, uint64_t time,
						 struct record_refs *held)
{
	struct record_ref ref = { time, framed->at };

	if (UNLIKELY(!stream->timed))
		ref.time = stream->safe_time = stream->counts.total;
	else if (UNLIKELY(time < stream->passed_time) && time)
		stream->counts.late++;
	stream->shuffled |= ref.time < stream->newest;
	stream->newest = MAX(stream->newest, ref.time);
	if (UNLIKELY(!reader_is_lasting(&stream->reader))) {
		stream->shuffled = true;
		ref.at = copies_keep(&stream->copies, framed->at, framed->size, ref.time);
		TRY_ALLOC(ref.at);
	}
	TRY_ALLOC(vec_push(&held->list, ref));
	if (UNLIKELY(held->list.count % REFS_PER_BATCH == 0))
		TRY_ALLOC(prepare_batch(stream, held));
	return NULL;
}

static inline MUST_USE struct error *take_sample(struct stream *stream,
						 const struct framed_record *framed)
{
	bool swapped = stream->reader.recording.swapped;
	uint64_t time;

	if (UNLIKELY(!stream->described))
		TRY(scan_finish_description(stream));
	if (LIKELY(stream->sample_time_offset >= 0 &&
		   framed->size >= stream->sample_time_offset + sizeof(time))) {
		time = load_u64(framed->at + stream->sample_time_offset, swapped);
		time = time == UINT64_MAX ? 0 : time;
	} else {
		struct record record = record_at(framed->at, swapped);

		time = locate(stream, &record).time;
	}
	if (UNLIKELY(time - 1 < stream->counts.first_time - 1))
		stream->counts.first_time = time;
	stream->counts.last_time = MAX(stream->counts.last_time, time);
	stream->sample_bytes += framed->size;
	return hold(stream, framed, time, &stream->items);
}

static void count_losses(struct stream_counts *counts, const struct record *record, uint64_t time)
{
	struct cursor in = record->body;

	if (record->type == RECORD_LOST) {
		cursor_u64(&in);
		counts->lost_in_rings += cursor_u64(&in);
	} else if (record->misc & MISC_LOST_BY_FILTER) {
		counts->dropped_by_filter += cursor_u64(&in);
	} else {
		*(time ? &counts->dropped_by_hardware : &counts->lost_at_close) += cursor_u64(&in);
	}
}

static MUST_USE struct error *take_kernel_record(struct stream *stream,
						 const struct framed_record *framed,
						 const struct record *record)
{
	struct sample where = locate(stream, record);

	if (stream->options.logs_threads)
		TRY_ALLOC(thread_log_add(&stream->thread_log, record, &where));
	switch (record->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		stream->counts.maps_timed_out += !!(record->misc & MISC_MAPS_TIMED_OUT);
		FALLTHROUGH;
	case RECORD_COMM:
	case RECORD_FORK:
	case RECORD_KSYMBOL:
	case RECORD_CGROUP:
	case RECORD_NAMESPACES:
	case RECORD_READ:
		TRY(hold(stream, framed, where.time, &stream->changes));
		break;
	case RECORD_EXIT:
		if (stream->options.exits)
			TRY(hold(stream, framed, where.time, &stream->changes));
		break;
	case RECORD_LOST:
	case RECORD_LOST_SAMPLES:
		count_losses(&stream->counts, record, where.time);
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		if (stream->links.defers_chains || !stream->described)
			TRY(links_keep_chain(&stream->links, framed, record->body.swapped,
					     where.tid,
					     stream->timed ? where.time : stream->safe_time));
		break;
	default:
		break;
	}
	if (stream->options.all_records ||
	    (may_hold_waits(stream) && waits_depend_on(record->type)) ||
	    (may_count_parallelism(stream) && parallelism_depends_on(record->type)))
		return hold(stream, framed, where.time, &stream->items);
	stream->newest = MAX(stream->newest, stream->timed ? where.time : 0);
	return NULL;
}

/* Not with deferred chains: looking for those that are missing at every round would take long. */
static bool is_overdue(const struct stream *stream)
{
	return stream->reader.pipe && stream->options.ordered && !stream->links.defers_chains &&
	       stream->safe_time > stream->passed_time &&
	       stream->newest - stream->passed_time >= PIPE_PATIENCE;
}

static MUST_USE struct error *take_other(struct stream *stream, const struct framed_record *framed)
{
	struct recording *recording = &stream->reader.recording;
	struct record record = record_of(framed, recording->swapped);

	if (framed->type == RECORD_ANDROID_TRACING_DATA && !stream->described)
		return recording_absorb(recording, &record, framed->payload);
	if (!record_type_name(framed->type)) {
		stream->counts.unknown++;
		return NULL;
	}
	stream->counts.of_type[framed->type]++;
	if (framed->type < RECORD_ATTR)
		return take_kernel_record(stream, framed, &record);
	if (stream->options.take_own && !stream->described)
		TRY(stream->options.take_own(stream->options.context, recording, &record));
	stream->counts.trace_bytes += framed->type == RECORD_AUXTRACE ? framed->payload.size : 0;
	if (framed->type == RECORD_BUILD_ID)
		return hold(stream, framed, 0, &stream->changes);
	if (framed->type == RECORD_FINISHED_ROUND) {
		if (stream->timed && !stream->reader.several_files)
			stream->safe_time = MAX(stream->safe_time, stream->newest_by_last_round);
		stream->newest_by_last_round = stream->newest;
		stream->overdue = is_overdue(stream);
		return stream->options.all_records
			       ? hold(stream, framed, stream->newest, &stream->items)
			       : NULL;
	}
	if (stream->described)
		return NULL;
	TRY(recording_absorb(recording, &record, framed->payload));
	/* The first event shows whether the records that follow have times. */
	if (framed->type == RECORD_ATTR && recording->events.count == 1)
		scan_study_events(stream);
	return NULL;
}

/* After a sample, takes those that follow it, until `stop` bytes of the recording have been read.
 */
static void take_sample_run(struct stream *stream, uint64_t stop)
{
	struct stream_counts *counts = &stream->counts;
	struct cursor *in = &stream->reader.stored;
	struct record_refs *held = &stream->items;

	if (stream->sample_time_offset < 0 || in->swapped || !reader_is_lasting(&stream->reader) ||
	    !counts->first_time || stream->bytes >= stop)
		return;

	struct sample_run run = { .time_offset = (size_t)stream->sample_time_offset,
				  .least_time = MAX(stream->passed_time, 1),
				  .newest = stream->newest,
				  .first_time = counts->first_time,
				  .last_time = counts->last_time,
				  .shuffled = stream->shuffled };
	/* The last of a batch goes the usual way, which prepares the next. */
	size_t room = MIN(held->list.capacity - held->list.count,
			  REFS_PER_BATCH - 1 - held->list.count % REFS_PER_BATCH);
	size_t left = cursor_left(in),
	       count = sample_run_take(&run, in, stop - stream->bytes,
				       held->list.items + held->list.count, room);

	held->list.count += count;
	stream->bytes += left - cursor_left(in);
	stream->sample_bytes += left - cursor_left(in);
	stream->newest = run.newest;
	stream->shuffled = run.shuffled;
	counts->total += count;
	counts->of_type[RECORD_SAMPLE] += count;
	counts->first_time = run.first_time;
	counts->last_time = run.last_time;
}

struct error *scan_bytes(struct stream *stream, uint64_t bytes)
{
	for (uint64_t stop = stream->bytes + bytes; stream->bytes < stop;) {
		struct framed_record framed;

		TRY(reader_next(&stream->reader, &framed));
		if (UNLIKELY(!framed.at)) {
			stream->ended = true;
			break;
		}
		stream->bytes += framed.size;
		stream->counts.total++;
		if (LIKELY(framed.type == RECORD_SAMPLE)) {
			stream->counts.of_type[RECORD_SAMPLE]++;
			TRY(take_sample(stream, &framed));
			take_sample_run(stream, stop);
		} else {
			TRY(take_other(stream, &framed));
			if (stream->overdue)
				break;
		}
	}
	return NULL;
}

/* Small samples fill a window early, so that they are still in the cache when they are visited. */
struct error *scan_window(struct stream *stream)
{
	enum { WINDOW_SAMPLES = 12288, PARTS = 12 };
	/* Whoever wants order takes turns, which needs more slices to keep all workers busy. */
	uint64_t enough = stream->options.ordered
				  ? UINT64_MAX
				  : stream->counts.of_type[RECORD_SAMPLE] + WINDOW_SAMPLES;

	stream->overdue = false;
	for (int i = 0; i < PARTS && !stream->ended && !stream->overdue &&
			stream->counts.of_type[RECORD_SAMPLE] < enough;
	     i++)
		TRY(scan_bytes(stream, WINDOW_BYTES / PARTS));
	return NULL;
}
