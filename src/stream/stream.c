#include "stream/stream.h"

#include "base/pages.h"
#include "stream/call_events.h"
#include "stream/copies.h"
#include "stream/event_names.h"
#include "stream/links.h"
#include "stream/order.h"
#include "stream/parallelism.h"
#include "stream/read_ahead.h"
#include "stream/sample_run.h"
#include "stream/scan_step.h"
#include "stream/waits.h"
#include "timing/thread_log.h"

#define WINDOW_BYTES (3 * MIB)
/* Room for the window in use, the one being read, and the rounds held back. */
#define MAPPED_BYTES (10 * MIB)
#define HELD_BYTES_LIMIT (1024 * MIB)
#define LARGE_LIST_BYTES (32 * MIB)
/* How long a sample waits for its deferred call chain, in bytes of later records. */
#define DEFERRED_BYTES_LIMIT (64 * MIB)
/* A pipe's writer may be live and slow. Its records are passed on after this much of their time. */
#define PIPE_PATIENCE (100 * NS_PER_MS)

enum window_stage { WINDOW_NOT_BEGUN, WINDOW_SCANNING, WINDOW_SCANNED, WINDOW_MADE };

struct stream {
	struct reader reader;
	struct stream_options options;
	struct stream_counts counts;
	struct record_refs changes, items, spare;
	struct copies copies;
	struct links links;
	struct waits waits;
	struct parallelism parallelism;
	struct thread_log thread_log;
	struct window windows[2];
	uint64_t window_count;
	enum window_stage stage; /* of the next window */
	uint64_t window_end; /* its time, once it is scanned */
	struct error *error_ahead;

	bool described; /* the first sample has come: the events are fixed */
	bool timed; /* every kernel record has a time */
	int sample_time_offset; /* in the record, if all events agree; else -1 */
	uint64_t newest, newest_by_last_round;
	uint64_t safe_time; /* nothing up to this time is still to come */
	uint64_t passed_time; /* windows have taken all up to this time */
	uint64_t abandoned_time; /* samples before this wait no longer for their chains */
	uint64_t bytes, bytes_at_window, sample_bytes;
	bool shuffled; /* some record so far came after a later one, or is a copy */
	bool holds_switches; /* the first items, in case parallelism is to be counted */
	bool hides_calls;
	bool overdue; /* the window is to end here, however small it is */
	bool ended;
};

static void study_events(struct stream *stream)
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

static MUST_USE struct error *finish_description(struct stream *stream)
{
	struct recording *recording = &stream->reader.recording;

	stream->described = true;
	if (!recording->events.count)
		return error_explain(error_new(ERROR_DAMAGED,
					       "%s is cut short or damaged: it describes no events",
					       recording->path),
				     "If a recorder was writing to the pipe, see what it said.");
	study_events(stream);
	recording_apply_features(recording);
	links_init(&stream->links, recording);
	TRY(name_unnamed_events(recording));
	stream->hides_calls = call_events_find(recording, stream->options.off_cpu != OFF_CPU_RAW);
	if (stream->timed && stream->options.off_cpu != OFF_CPU_RAW)
		TRY(wait_events_derive(recording, stream->options.off_cpu, &stream->waits.events));
	stream->holds_switches = !stream->options.all_records && !stream->waits.events.present;
	return NULL;
}

/* Until the first sample, any recording may turn out to hold waits. */
static bool may_hold_waits(const struct stream *stream)
{
	return stream->described ? stream->waits.events.present
				 : stream->options.off_cpu != OFF_CPU_RAW;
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
		TRY(finish_description(stream));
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
		study_events(stream);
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

/* Reads `bytes` more, or to the end. */
static MUST_USE struct error *scan(struct stream *stream, uint64_t bytes)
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
static MUST_USE struct error *scan_window(struct stream *stream)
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
		TRY(scan(stream, WINDOW_BYTES / PARTS));
	return NULL;
}

static size_t ref_bytes(const struct record_refs *items, const struct record_refs *changes)
{
	return (items->list.count + changes->list.count) * sizeof(struct record_ref);
}

/* The window in use counts too, or one that is as large as the limit would be followed by another.
 */
static size_t held_bytes(const struct stream *stream)
{
	const struct window *in_use =
		&stream->windows[(stream->window_count + 1) % COUNT_OF(stream->windows)];

	return copies_bytes(&stream->copies) + stream->links.waiting_bytes +
	       ref_bytes(&stream->items, &stream->changes) +
	       ref_bytes(&in_use->items, &in_use->changes);
}

/* The lists are passed round, so in time each would be as large as the largest window. */
static void drop_if_large(struct record_refs *refs)
{
	if (refs->list.capacity * sizeof(struct record_ref) > LARGE_LIST_BYTES)
		vec_release(&refs->list);
}

/* Frees what only the window before the last one needed. */
static void recycle(struct stream *stream, struct window *window)
{
	copies_drop_before(&stream->copies, stream->window_count - 1);
	drop_if_large(&window->items);
	drop_if_large(&window->changes);
	drop_if_large(&stream->spare);
}

/* The time up to which the next window may go. */
static uint64_t reachable_time(struct stream *stream)
{
	if (stream->ended && (!stream->reader.feed || stream->reader.feed->closed))
		return UINT64_MAX;
	if (held_bytes(stream) > HELD_BYTES_LIMIT) {
		stream->counts.gave_up_order = true;
		return stream->safe_time = stream->newest;
	}
	if (!stream->links.defers_chains || stream->safe_time <= stream->passed_time)
		return stream->safe_time;
	if (stream->bytes - stream->bytes_at_window > DEFERRED_BYTES_LIMIT)
		stream->abandoned_time = stream->safe_time;

	uint64_t waiting =
		links_oldest_waiting(&stream->links, &stream->reader.recording, &stream->items,
				     MAX(stream->abandoned_time, stream->passed_time + 1));
	return MIN(stream->safe_time, waiting - 1);
}

void stream_count_parallelism(struct stream *stream)
{
	if (!stream->parallelism.recording)
		parallelism_init(&stream->parallelism, &stream->reader.recording);
}

static void keep_only_samples(struct stream *stream)
{
	size_t kept = 0;

	vec_for_each(ref, &stream->items.list)
		if (record_at(ref->at, stream->reader.recording.swapped).type == RECORD_SAMPLE)
			stream->items.list.items[kept++] = *ref;
	stream->items.list.count = kept;
}

static struct window *newest_window(struct stream *stream)
{
	return &stream->windows[stream->window_count % COUNT_OF(stream->windows)];
}

static void begin_window(struct stream *stream)
{
	stream->window_count++;
	if (stream->holds_switches && !stream->parallelism.recording)
		keep_only_samples(stream);
	stream->holds_switches = false;
	recycle(stream, newest_window(stream));
	stream->ended &= !stream->reader.feed;
	stream->stage = WINDOW_SCANNING;
}

static void seek_window_end(struct stream *stream)
{
	stream->window_end = reachable_time(stream);
	if (stream->window_end > stream->passed_time || stream->ended ||
	    held_bytes(stream) > HELD_BYTES_LIMIT)
		stream->stage = WINDOW_SCANNED;
}

/* Until the window has an end, or `stop` bytes of the recording have been read. */
static MUST_USE struct error *find_window_end(struct stream *stream, uint64_t stop)
{
	if (stream->stage == WINDOW_NOT_BEGUN)
		begin_window(stream);
	while (stream->stage == WINDOW_SCANNING && stream->bytes < stop) {
		TRY(scan_window(stream));
		reader_release_behind(&stream->reader, MAPPED_BYTES);
		seek_window_end(stream);
	}
	return NULL;
}

static bool is_as_stored(const struct stream *stream)
{
	return !stream->shuffled && !stream->reader.several_files && !may_hold_waits(stream);
}

static MUST_USE struct error *make_window(struct stream *stream)
{
	struct window *window = newest_window(stream);
	bool linked = links_wanted(&stream->links);
	bool counts = stream->parallelism.recording, all_records = stream->options.all_records;
	uint64_t time = stream->window_end;

	TRY_ALLOC(order_take_until(&stream->changes, time, &window->changes) &&
		  order_by_time(&window->changes, &stream->spare));
	TRY_ALLOC(stream->shuffled ? order_take_until(&stream->items, time, &window->items)
				   : order_cut_at(&stream->items, time, &window->items));
	if (stream->shuffled &&
	    (stream->options.ordered || linked || counts || may_hold_waits(stream)))
		TRY_ALLOC(order_by_time(&window->items, &stream->spare));
	window->as_stored = is_as_stored(stream);
	window->last = stream->ended;
	if (stream->hides_calls)
		call_events_drop(&stream->reader.recording, &window->items);
	if (may_hold_waits(stream))
		TRY(waits_make(&stream->waits, window, &stream->spare, all_records || counts));
	if (counts)
		TRY(parallelism_count(&stream->parallelism, window, all_records));
	if (linked)
		TRY(links_make(&stream->links, &stream->reader.recording, window, time));
	stream->counts.without_user_chain = stream->links.chains_missed;
	copies_pass(&stream->copies, stream->window_count, time);
	stream->passed_time = time;
	stream->bytes_at_window = stream->bytes;
	window->item_bytes =
		MAX(stream->sample_bytes / MAX(stream->counts.of_type[RECORD_SAMPLE], 1),
		    RECORD_HEADER_SIZE);
	stream->stage = WINDOW_MADE;
	return NULL;
}

void stream_read_ahead(struct stream *stream, uint64_t bytes)
{
	if (!stream->reader.files.count || stream->error_ahead)
		return;
	stream->error_ahead = stream->stage == WINDOW_SCANNED
				      ? make_window(stream)
				      : find_window_end(stream, stream->bytes + bytes);
}

static MUST_USE struct error *scan_one_step(void *stream)
{
	return scan_window(stream);
}

static MUST_USE struct error *scan_with_help(struct stream *stream, struct pool *pool)
{
	struct scan_step step = { .reader = &stream->reader,
				  .held = &stream->items,
				  .kept_bytes = MAPPED_BYTES - 2 * WINDOW_BYTES,
				  .context = stream,
				  .scan = scan_one_step };
	uint64_t bytes = stream->bytes, samples = stream->counts.of_type[RECORD_SAMPLE];

	TRY(find_window_end(stream, stream->bytes + 1));
	while (stream->stage == WINDOW_SCANNING) {
		step.bytes = stream->bytes - bytes;
		step.refs = stream->counts.of_type[RECORD_SAMPLE] - samples;
		bytes += step.bytes;
		samples += step.refs;
		TRY(scan_step_run(&step, pool));
		seek_window_end(stream);
	}
	return NULL;
}

struct scanned_part stream_scan_ahead(struct stream *stream, struct pool *pool)
{
	const struct reader *reader = &stream->reader;
	const struct stream_counts *counts = &stream->counts;

	if (reader->files.count != 1 || stream->error_ahead)
		return (struct scanned_part){ 0 };
	stream->error_ahead = scan_with_help(stream, pool);
	return (struct scanned_part){
		.bytes = reader->unpacker || stream->error_ahead
				 ? 0
				 : reader->files.items[0].records.size -
					   cursor_left(&reader->stored),
		.tells_of_loss = counts->of_type[RECORD_LOST] || counts->dropped_by_filter ||
				 counts->dropped_by_hardware || counts->lost_at_close,
	};
}

struct error *stream_next(struct stream *stream, const struct window **out)
{
	TRY(TAKE(stream->error_ahead));
	TRY(find_window_end(stream, UINT64_MAX));
	if (stream->stage == WINDOW_SCANNED)
		TRY(make_window(stream));
	stream->stage = WINDOW_NOT_BEGUN;
	*out = newest_window(stream);
	return NULL;
}

void stream_forget(const struct stream *stream, const struct record_ref *items, size_t count)
{
	uintptr_t first = UINTPTR_MAX, last = 0;
	/* Of items that still stand as they do in one file, the first and the last tell enough. */
	size_t step = is_as_stored(stream) && count > 1 ? count - 1 : 1;

	for (size_t i = 0; i < count; i += step) {
		first = MIN(first, (uintptr_t)items[i].at);
		last = MAX(last, (uintptr_t)items[i].at);
	}
	if (count)
		reader_release_again(&stream->reader, first, last);
}

struct error *stream_open(const char *path, struct stream_options options, struct notes *notes,
			  struct stream **out)
{
	AUTO(stream) *stream = calloc(1, sizeof(*stream));

	TRY_ALLOC(stream);
	stream->options = options;
	waits_init(&stream->waits, &stream->reader.recording, &stream->counts);
	TRY(options.feed ? reader_open_feed(&stream->reader, options.feed, notes)
			 : reader_open(&stream->reader, path, options.force, notes));
	study_events(stream);
	while (!stream->described && !stream->ended && held_bytes(stream) <= HELD_BYTES_LIMIT)
		TRY(scan(stream, 1));
	if (!stream->described)
		TRY(finish_description(stream));
	*out = TAKE(stream);
	return NULL;
}

void stream_free(struct stream *stream)
{
	for (size_t i = 0; i < COUNT_OF(stream->windows); i++) {
		vec_release(&stream->windows[i].changes.list);
		vec_release(&stream->windows[i].items.list);
		vec_release(&stream->windows[i].links);
		vec_release(&stream->windows[i].readings);
		waits_clear(&stream->windows[i]);
		vec_release(&stream->windows[i].timed);
		vec_release(&stream->windows[i].parallelism);
	}
	vec_release(&stream->changes.list);
	vec_release(&stream->items.list);
	vec_release(&stream->spare.list);
	copies_release(&stream->copies);
	links_release(&stream->links);
	waits_release(&stream->waits);
	parallelism_release(&stream->parallelism);
	thread_log_release(&stream->thread_log);
	reader_release(&stream->reader);
	error_free(stream->error_ahead);
	free(stream);
}

struct thread_log *stream_thread_log(struct stream *stream)
{
	return &stream->thread_log;
}

struct recording *stream_recording(struct stream *stream)
{
	return &stream->reader.recording;
}

const struct stream_counts *stream_counts(const struct stream *stream)
{
	return &stream->counts;
}

double stream_share_of(const struct stream *stream, uint64_t samples)
{
	uint64_t scanned = stream->counts.of_type[RECORD_SAMPLE];

	return reader_share(&stream->reader) * percent_of(MIN(samples, scanned), scanned) / 100;
}
