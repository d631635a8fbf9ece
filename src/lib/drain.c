/* From the rings to the caller, the journal and the file. A drain is async-signal-safe. */
#include <errno.h>

#include "base/text.h"
#include "lib/sampler.h"

enum { MOST_FRAMES = RECORD_MAX_SIZE / sizeof(uint64_t) + 2, USUAL_FRAMES = 128 };

static uint32_t branch_depth_here(const struct tacho_sampler *sampler)
{
	enum { USUAL_DEPTH = 32 };
	char line[16];
	uint64_t depth;

	vec_for_each(event, &sampler->list.events)
		if (event->attr.branch_sample_type & BRANCH_CALL_STACK &&
		    system_line(&sampler->system, line, sizeof(line),
				PMU_FOLDER "/%s/caps/branches", event->pmu ?: "cpu") &&
		    text_to_u64(line, &depth))
			return (uint32_t)depth;
	return USUAL_DEPTH;
}

struct error *drain_prepare(struct tacho_sampler *sampler)
{
	struct drain *drain = &sampler->drain;

	drain->positions = calloc(sampler->session.rings.all.count, sizeof(*drain->positions));
	drain->stack.arch = arch_of_host();
	drain->branch_depth = branch_depth_here(sampler);
	drain->joined = malloc(RECORD_MAX_SIZE);
	drain->addresses = malloc(MOST_FRAMES * sizeof(uint64_t));
	TRY_ALLOC(drain->positions && drain->joined && drain->addresses &&
		  vec_reserve(&drain->stack.entries, MOST_FRAMES));
	/* The drain's own page faults would be sampled as the program's. */
	explicit_bzero(drain->joined, USUAL_FRAMES * sizeof(struct stack_entry));
	explicit_bzero(drain->addresses, USUAL_FRAMES * sizeof(uint64_t));
	explicit_bzero(drain->stack.entries.items, USUAL_FRAMES * sizeof(struct stack_entry));
	return NULL;
}

void drain_release(struct drain *drain)
{
	free(drain->positions);
	free(drain->joined);
	free(drain->addresses);
	stack_release(&drain->stack);
}

/* The record at `position`, in one piece. A header is aligned, and so is never split. */
static struct bytes record_in(struct tacho_sampler *sampler, const struct ring *ring,
			      uint64_t position)
{
	const struct rings *rings = &sampler->session.rings;
	uint8_t *joined = sampler->drain.joined;
	struct bytes pieces[2];
	uint16_t size =
		load_u16(ring->data + (position & (rings->size - 1)) + RECORD_SIZE_AT, false);

	ring_bytes(rings, ring, position, MAX(size, RECORD_HEADER_SIZE), pieces);
	if (LIKELY(!pieces[1].size))
		return pieces[0];
	memcpy(joined, pieces[0].data, pieces[0].size);
	memcpy(joined + pieces[0].size, pieces[1].data, pieces[1].size);
	return (struct bytes){ joined, size };
}

static void journal_ring(struct tacho_sampler *sampler, const struct ring *ring, uint64_t *position)
{
	for (uint64_t head = ring_head(ring); *position < head;) {
		struct bytes bytes = record_in(sampler, ring, *position);
		struct record record = record_at(bytes.data, false);

		if (UNLIKELY(record.type != RECORD_SAMPLE) && sideband_tracker_follows(&record)) {
			journal_add(&sampler->journal, bytes);
			sampler->drain.leaf_callers = (struct leaf_callers){ 0 };
		}
		*position += bytes.size;
	}
}

static void read_stack(struct drain *drain, const struct stack_input *input)
{
	struct chain_top top;

	/* With room for any chain, and no snapshot to unwind by, this neither allocates nor fails.
	 */
	error_free(stack_read(&drain->stack, input, SIZE_MAX));
	if (!stack_chain_top(&drain->stack, input, &top))
		return;

	uint64_t caller = leaf_callers_find(&drain->leaf_callers, input->sample->pid, top);
	if (caller)
		stack_add_leaf_caller(&drain->stack, caller);
}

static void deliver_sample(struct tacho_sampler *sampler, const struct record *record)
{
	const struct session *session = &sampler->session;
	struct drain *drain = &sampler->drain;
	size_t index = session_event_of(session, record);
	const struct sample_layout *layout = &session->layouts.items[index];
	const struct event *event = &sampler->list.events.items[index];
	struct sample head;
	struct sample_tail tail;

	if (!sample_read(layout, record, &head) || !sample_read_tail(layout, record, &tail))
		return;
	file_series_note_time(&sampler->series, head.time);
	if (!sampler->options.on_sample)
		return;

	struct stack_input input = { .attr = &event->attr,
				     .sample = &head,
				     .tail = &tail,
				     .branch_depth = drain->branch_depth };
	read_stack(drain, &input);

	struct tacho_sample sample =
		sample_publish(&(struct read_sample){ .event_name = event->name,
						      .attr = &event->attr,
						      .head = &head,
						      .tail = &tail,
						      .stack = &drain->stack },
			       drain->addresses);
	sampler->options.on_sample(sampler->options.context, &sample);
}

/* Room is given back record by record, so that a slow callback costs as little as it can. */
static size_t deliver_ring(struct tacho_sampler *sampler, const struct ring *ring, uint64_t due)
{
	size_t count = 0;

	for (uint64_t position = ring->control->data_tail; position < due;) {
		struct bytes bytes = record_in(sampler, ring, position);
		struct record record = record_at(bytes.data, false);

		if (LIKELY(record.type == RECORD_SAMPLE)) {
			deliver_sample(sampler, &record);
			count++;
		} else {
			outcome_count_loss(&sampler->drain.losses, &record);
		}
		position += bytes.size;
		__atomic_store_n(&ring->control->data_tail, position, __ATOMIC_RELEASE);
	}
	return count;
}

static void save_ring(struct tacho_sampler *sampler, const struct ring *ring, uint64_t due,
		      bool ends_round)
{
	static const struct perf_event_header marker = { .type = RECORD_FINISHED_ROUND,

							 .size = sizeof(marker) };
	struct bytes pieces[3] = { [2] = { (const uint8_t *)&marker,
					   ends_round ? sizeof(marker) : 0 } };
	struct drain *drain = &sampler->drain;
	uint64_t tail = ring->control->data_tail;

	if (!drain->saving || drain->save_failure)
		return;
	ring_bytes(&sampler->session.rings, ring, tail, due - tail, pieces);
	drain->save_failure = writer_append(&sampler->series.writer, pieces, COUNT_OF(pieces));
}

/* A sample's mapping may be in another CPU's ring, so all are journalled before any delivery. */
static size_t make_round(struct tacho_sampler *sampler)
{
	const struct ring *rings = sampler->session.rings.all.items;
	struct ring_positions *positions = sampler->drain.positions;
	size_t count = 0, end = 0;

	wakeups_clear(&sampler->wakeups);
	for (size_t i = 0; i < sampler->session.rings.all.count; i++) {
		positions[i].due = ring_head(&rings[i]);
		end = positions[i].due != rings[i].control->data_tail ? i + 1 : end;
	}
	for (size_t i = 0; i < sampler->session.rings.all.count; i++)
		journal_ring(sampler, &rings[i], &positions[i].journalled);
	for (size_t i = 0; i < end; i++) {
		if (positions[i].due == rings[i].control->data_tail)
			continue;
		save_ring(sampler, &rings[i], positions[i].due, i + 1 == end);
		count += deliver_ring(sampler, &rings[i], positions[i].due);
	}
	sampler->drain.delivered += count;
	return count;
}

static bool try_lock(struct drain *drain)
{
	pthread_t nobody = 0;

	return atomic_compare_exchange_strong(&drain->holder, &nobody, pthread_self());
}

/* A call that finds a drain under way sets `wanted`, and that drain then goes round again. */
size_t tacho_sampler_drain(struct tacho_sampler *sampler)
{
	int former_errno = errno;
	size_t count = 0;

	if (!IS_USABLE(sampler))
		return 0;

	struct drain *drain = &sampler->drain;
	drain->wanted = true;
	while (drain->wanted && try_lock(drain)) {
		drain->wanted = false;
		count += make_round(sampler);
		drain->holder = 0;
	}
	errno = former_errno;
	return count;
}

struct error *drain_to_end(struct tacho_sampler *sampler, bool last)
{
	static const struct timespec pause = { .tv_nsec = 50 * NS_PER_US };
	struct drain *drain = &sampler->drain;

	if (pthread_equal(drain->holder, pthread_self()))
		return last ? error_new(ERROR_USAGE,
					"a sampler cannot be saved from its own callback")
			    : NULL;
	while (!try_lock(drain))
		nanosleep(&pause, NULL);
	make_round(sampler);
	drain->saving &= !last;
	drain->holder = 0;
	return NULL;
}
