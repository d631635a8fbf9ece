#include "stream/stream.h"

#include "stream/call_events.h"
#include "stream/order.h"
#include "stream/read_ahead.h"
#include "stream/scan.h"
#include "stream/scan_step.h"

/* Room for the window in use, the one being read, and the rounds held back. */
#define MAPPED_BYTES (10 * MIB)
#define HELD_BYTES_LIMIT (1024 * MIB)
/* How long a sample waits for its deferred call chain, in bytes of later records. */
#define DEFERRED_BYTES_LIMIT (64 * MIB)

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
	scan_study_events(stream);
	while (!stream->described && !stream->ended && held_bytes(stream) <= HELD_BYTES_LIMIT)
		TRY(scan_bytes(stream, 1));
	if (!stream->described)
		TRY(scan_finish_description(stream));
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
