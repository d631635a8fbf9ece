/* A sampler's life: opening, starting and stopping, naming, saving. */
#include "lib/sampler.h"

#include <inttypes.h>

#include "record/output/embed_symbols.h"
#include "record/sideband/synthesize.h"

/* A child has neither the rings nor the threads, and must not touch the parent's file. */
static void forget_parents_parts(struct tacho_sampler *sampler)
{
	vec_for_each(ring, &sampler->session.rings.all)
		ring->control = NULL;
	sampler->mappings = (struct sideband_tracker){ 0 };
	sampler->namer = (struct frame_namer){ 0 };
}

static void tacho_sampler_free(struct tacho_sampler *sampler)
{
	bool in_child = !opener_is_here(&sampler->opener);

	if (in_child)
		forget_parents_parts(sampler);
	else
		opened_events_enable(&sampler->session.opened, NULL, false);
	wakeups_release(&sampler->wakeups, in_child);
	frame_namer_release(&sampler->namer);
	sideband_tracker_release(&sampler->mappings);
	cleanup_descriptor(&sampler->journal.fd);
	drain_release(&sampler->drain);
	file_series_release(&sampler->series);
	session_release(&sampler->session);
	event_list_release(&sampler->list);
	notes_release(&sampler->notes);
	buffer_release(&sampler->notes_text);
	opener_release(&sampler->opener);
	free((char *)sampler->options.save_as);
	free(sampler);
}
DEFINE_AUTO(tacho_sampler)

static MUST_USE struct error *take_existing(void *context, struct buffer *records)
{
	struct tacho_sampler *sampler = context;

	TRY_ALLOC(!records->failed);
	journal_add(&sampler->journal,
		    (struct bytes){ (const uint8_t *)records->data, records->size });
	if (sampler->options.save_as)
		TRY(writer_add(&sampler->series.writer, records->data, records->size));
	records->size = 0;
	return NULL;
}

static MUST_USE struct error *begin(struct tacho_sampler *sampler)
{
	const struct session *session = &sampler->session;
	struct writer *writer = &sampler->series.writer;

	TRY(journal_open(&sampler->journal));
	TRY(drain_prepare(sampler));
	if (sampler->options.save_as)
		TRY(file_series_open(&sampler->series, session));
	opened_event_enable(&session->opened, session->plan.sideband_event, true);
	TRY(synthesize_existing(session, take_existing, sampler, &sampler->notes));
	if (!sampler->options.save_as)
		return wakeups_open(sampler);
	TRY(writer_mark(writer, RECORD_FINISHED_INIT));
	TRY(writer_flush(writer));
	sampler->drain.saving = true;
	TRY(wakeups_open(sampler));
	return output_file_publish(&sampler->series.file);
}

struct tacho_error *tacho_sampler_open(const char *events,
				       const struct tacho_sampler_options *options,
				       struct tacho_sampler **out)
{
	struct tacho_sampler_options accepted = { 0 };

	TRY_PUBLIC(CHECK_GIVEN(out));
	*out = NULL;
	TRY_PUBLIC(options_accept(options, SIZE_THROUGH(struct tacho_sampler_options, save_as),
				  &accepted, sizeof(accepted)));

	AUTO(tacho_sampler) *sampler = calloc(1, sizeof(*sampler));
	TRY_PUBLIC_ALLOC(sampler);
	sampler->journal.fd = sampler->wakeups.poll_fd = sampler->wakeups.quit_fd = -1;
	sampler->options = accepted;
	TRY_PUBLIC_ALLOC(!accepted.save_as ||
			 (sampler->options.save_as = strdup(accepted.save_as)));
	sampler->system = embedded_system();
	sampler->namer.with_source = accepted.fields & TACHO_SOURCE;
	TRY_PUBLIC(opener_init(&sampler->opener));
	TRY_PUBLIC(sampler_open_session(sampler, events));
	TRY_PUBLIC(begin(sampler));
	*out = TAKE(sampler);
	return NULL;
}

struct tacho_error *tacho_sampler_start(struct tacho_sampler *sampler)
{
	TRY_PUBLIC(CHECK_HANDLE(sampler));
	if (sampler->saved)
		return published(
			error_new(ERROR_USAGE, "a sampler that has been saved cannot start again"));
	TRY_PUBLIC(wakeups_start(sampler));
	tacho_sampler_drain(sampler); /* sideband has been filling the rings meanwhile */
	session_enable(&sampler->session, true);
	return NULL;
}

static MUST_USE struct error *stop(struct tacho_sampler *sampler, bool for_good)
{
	TRY(CHECK_HANDLE(sampler));
	session_enable(&sampler->session, false);
	wakeups_stop(sampler);
	return drain_to_end(sampler, for_good);
}

struct tacho_error *tacho_sampler_stop(struct tacho_sampler *sampler)
{
	return published(stop(sampler, false));
}

int tacho_sampler_fd(const struct tacho_sampler *sampler)
{
	bool polled = IS_USABLE(sampler) && sampler->options.delivery == TACHO_BY_POLL;

	return polled ? sampler->wakeups.poll_fd : -1;
}

/* `sample` may be an older program's copy: it has no field after `flags`. */
static MUST_USE struct error *name_frames(struct tacho_sampler *sampler,
					  const struct tacho_sample *sample)
{
	struct frame_namer *namer = &sampler->namer;
	struct thread_snapshot snapshot;

	TRY(journal_catch_up(sampler, &sampler->mappings, &sampler->mappings_read));
	map_history_at(sampler->mappings.tracker.maps, (struct task_id){ sample->pid, sample->tid },
		       sample->time, &snapshot);
	namer->frames.count = 0;
	if (!sample->depth)
		return frame_namer_add(namer, &snapshot, sample->time,
				       (struct stack_entry){ .address = sample->ip,
							     .mode = sample->flags & TACHO_IN_KERNEL
									     ? MODE_KERNEL
									     : MODE_USER });
	for (uint32_t i = 0; i < sample->depth; i++)
		TRY(frame_namer_add(
			namer, &snapshot, sample->time,
			(struct stack_entry){ .address = sample->stack[i],
					      .mode = i < sample->kernel_depth ? MODE_KERNEL
									       : MODE_USER,
					      .is_return = i && i != sample->kernel_depth }));
	return NULL;
}

struct tacho_error *tacho_sampler_name(struct tacho_sampler *sampler,
				       const struct tacho_sample *sample,
				       const struct tacho_frame **frames, size_t *count)
{
	TRY_PUBLIC(CHECK_GIVEN(frames));
	TRY_PUBLIC(CHECK_GIVEN(count));
	*frames = NULL;
	*count = 0;
	TRY_PUBLIC(CHECK_HANDLE(sampler));
	TRY_PUBLIC(CHECK_GIVEN(sample));
	if (sample->depth)
		TRY_PUBLIC(CHECK_GIVEN(sample->stack));
	TRY_PUBLIC(name_frames(sampler, sample));
	*frames = sampler->namer.frames.items;
	*count = sampler->namer.frames.count;
	return NULL;
}

static bool counts_losses(const struct tacho_sampler *sampler)
{
	return sampler->list.events.items[0].attr.read_format & READ_LOST;
}

static struct tacho_totals totals_of(const struct tacho_sampler *sampler)
{
	const struct drain *drain = &sampler->drain;
	struct tacho_totals totals = { .delivered = drain->delivered,
				       .lost = drain->losses.dropped_by_hardware,
				       .throttled = drain->losses.throttles };

	for (size_t i = 0; i < sampler->list.events.count; i++)
		if (i != sampler->session.plan.sideband_event)
			totals.lost += session_lost(&sampler->session, i);
	totals.lost += counts_losses(sampler) ? 0 : drain->losses.lost_by_records;
	return totals;
}

struct tacho_error *tacho_sampler_totals(struct tacho_sampler *sampler, struct tacho_totals *out)
{
	TRY_PUBLIC(CHECK_GIVEN(out));
	*out = (struct tacho_totals){ 0 };
	TRY_PUBLIC(CHECK_HANDLE(sampler));
	*out = totals_of(sampler);
	return NULL;
}

struct tacho_error *tacho_sampler_save(struct tacho_sampler *sampler)
{
	uint64_t lost;

	TRY_PUBLIC(CHECK_HANDLE(sampler));

	const char *path = sampler->options.save_as;
	if (!path)
		return published(error_new(
			ERROR_USAGE, "the samples were not kept\nOpen the sampler with save_as."));
	if (sampler->saved)
		return published(error_new(ERROR_USAGE, "%s has been saved already", path));
	TRY_PUBLIC(stop(sampler, true));
	sampler->saved = true;
	if (sampler->drain.save_failure)
		return published(error_explain(
			error_system(sampler->drain.save_failure, "cannot write %s", path),
			"What reached it before that can be reported."));
	TRY_PUBLIC(file_series_add_losses(&sampler->series, &lost));
	TRY_PUBLIC(file_series_finish(&sampler->series));

	/* A fresh tracker: the one that has named samples may have read a JIT's map too early. */
	SCOPED(sideband_tracker) sideband = { 0 };
	TRY_PUBLIC(journal_catch_up(sampler, &sideband, &(uint64_t){ 0 }));
	embed_symbols(&sampler->series.writer, file_series_path(&sampler->series), &sideband, NULL,
		      &sampler->notes);
	file_series_close(&sampler->series, &sampler->notes);
	return NULL;
}

static void explain_run(const struct tacho_sampler *sampler, struct notes *notes)
{
	struct tacho_totals totals = totals_of(sampler);
	uint64_t unknown = session_lost(&sampler->session, sampler->session.plan.sideband_event) +
			   sampler->journal.dropped;

	if (totals.lost)
		notes_add(
			notes,
			"%" PRIu64
			" samples were lost\nDrain sooner, raise ring_bytes, or sample less often.",
			totals.lost);
	if (!counts_losses(sampler))
		notes_add(
			notes,
			"the count of lost samples is not exact\n"
			"Before Linux 6.0 it misses the last losses, and includes other records.");
	if (unknown)
		notes_add(
			notes,
			"%" PRIu64
			" records of mappings and threads were lost, so names may be missing or wrong\n"
			"Drain sooner, also while the sampler is stopped, or raise ring_bytes.",
			unknown);
	if (sampler->options.scope == TACHO_PROCESS)
		target_explain_missed(&sampler->system, &sampler->session.target, notes);
	outcome_explain(&(struct outcome){ .throttles = totals.throttled }, notes);
	if (sampler->mappings.tracker.dsos)
		dsos_explain(sampler->mappings.tracker.dsos, notes);
}

const char *tacho_sampler_notes(struct tacho_sampler *sampler)
{
	if (!sampler)
		return "";

	SCOPED(notes) notes = { 0 };
	notes_add_all(&notes, &sampler->notes);
	if (opener_is_here(&sampler->opener))
		explain_run(sampler, &notes);
	return notes_as_text(&notes, &sampler->notes_text);
}

void tacho_sampler_close(struct tacho_sampler *sampler)
{
	if (!sampler)
		return;
	if (!sampler->saved)
		tacho_error_free((sampler->options.save_as ? tacho_sampler_save
							   : tacho_sampler_stop)(sampler));
	tacho_sampler_free(sampler);
}
