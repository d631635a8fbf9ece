#include "record/session/session.h"

#include <errno.h>

#include "analysis/pipeline/off_cpu.h"
#include "capture/argument_reader.h"
#include "capture/lifeline.h"
#include "capture/probe_heirs.h"
#include "explain/failure.h"
#include "os/process_tree.h"
#include "record/session/trim.h"
#include "resolve/probe/events.h"

enum { ATTACH_PASSES = 4, LEAST_LARGE_COPIES = 8 };

static int64_t namespace_offset(const struct system *system, int clock)
{
	const char *name = clock == CLOCK_BOOTTIME ? "boottime" : "monotonic";
	SCOPED(buffer) file = { 0 };
	char *rest;

	if (clock == CLOCK_REALTIME || clock == CLOCK_TAI ||
	    system_read(system, &file, "/proc/self/timens_offsets"))
		return 0;

	const char *line = strstr(buffer_as_text(&file), name);
	if (!line)
		return 0;

	int64_t seconds = strtoll(line + strlen(name), &rest, 10);
	return seconds * (int64_t)NS_PER_SECOND + strtoll(rest, NULL, 10);
}

struct error *session_init(struct session *session, const struct record_settings *settings,
			   struct event_list *events)
{
	*session = (struct session){ .settings = settings, .list = events };
	if (settings->sampling.off_cpu || settings->calls.texts.count)
		session->clock_offset = namespace_offset(events->system, settings->sampling.clock);
	TRY(target_resolve(events->system, &settings->target, &session->target));
	/* Mappings are read in /proc. A target of threads has been checked already. */
	return session->target.kind == TARGET_CPUS ? check_own_proc() : NULL;
}

void session_close(struct session *session)
{
	stack_copier_close(&session->copier);
	rings_release(&session->rings);
	opened_events_release(&session->opened);
}

void session_release(struct session *session)
{
	session_close(session);
	stack_copier_release(&session->copier);
	free(TAKE(session->sizer));
	record_plan_release(&session->plan);
	target_release(&session->target);
	map_release(&session->sources);
	vec_release(&session->layouts);
	vec_release(&session->written);
}

/* Samples go nowhere until the rings are there, but counts would include that time. */
static bool can_start_at_once(const struct session *session)
{
	vec_for_each(event, &session->list->events)
		if (event->attr.sample_type & SAMPLE_READ)
			return false;
	return session->target.kind == TARGET_THREADS && !session->settings->delay.starts_off;
}

static MUST_USE struct error *open_events(struct session *session)
{
	struct open_setup setup = {
		.per_cpu = !session->settings->one_ring,
		.enable_on_exec = !session->settings->delay.starts_off,
		.start_at_once = can_start_at_once(session),
		.all_or_nothing = true,
		.extras = session->plan.extras.items,
	};

	/* Even if the others wait, the command's mappings must be seen from its first moment. */
	if (session->target.kind == TARGET_COMMAND)
		session->list->events.items[session->plan.sideband_event].attr.flags |=
			ATTR_ENABLE_ON_EXEC;
	return opened_events_open(&session->opened, session->list, &session->target, setup);
}

/* NULL if every event has opened. */
static const struct open_failure *first_failure(const struct session *session)
{
	for (size_t i = 0; i < session->opened.count; i++)
		if (session->opened.of[i].failure.code)
			return &session->opened.of[i].failure;
	return NULL;
}

/* Before Linux 6.12, counts cannot be read into the samples of inherited events. */
static MUST_USE struct error *retry_without_inheritance(struct session *session,
							struct notes *notes)
{
	const struct open_failure *failure = first_failure(session);

	if (!failure || !session->target.inherit || failure->code != EINVAL || failure->in_filter ||
	    !(failure->attr.sample_type & SAMPLE_READ))
		return NULL;
	opened_events_release(&session->opened);
	session->target.inherit = false;
	vec_for_each(event, &session->list->events)
		event->attr.flags &= ~ATTR_INHERIT;
	TRY(open_events(session));
	if (!first_failure(session))
		notes_add(
			notes,
			"new threads and child processes are left out\n"
			"Before Linux 6.12 the kernel cannot follow them with :S. Use -a, or leave :S out.");
	return NULL;
}

/* Tracepoints need more privilege than the other events of --off-cpu, and more descriptors. */
static MUST_USE struct error *retry_without_causes(struct session *session, struct notes *notes)
{
	const struct opened_events *opened = &session->opened;
	size_t failed = 0;

	while (failed < opened->count && !opened->of[failed].failure.code)
		failed++;
	if (failed == opened->count || !plan_tells_cause(&session->plan, session->list, failed))
		return NULL;

	AUTO(error) *why = explain_opened(opened, "sampled", notes);
	opened_events_release(&session->opened);
	plan_drop_causes(&session->plan, session->list, why, notes);
	return open_events(session);
}

/* A thread that is born before its parent has the events inherits nothing: look again. */
static MUST_USE struct error *catch_late_threads(struct session *session)
{
	struct target *target = &session->target;

	for (unsigned pass = 1; pass < ATTACH_PASSES; pass++) {
		size_t known = target->threads.ids.count;

		TRY(target_add_new_threads(session->list->system, target));
		if (target->threads.ids.count == known || first_failure(session))
			break;
		session->has_late_threads = target->inherit;
		TRY(opened_events_extend(&session->opened));
	}
	return NULL;
}

static bool is_dummy(const struct session *session, size_t event)
{
	return session->plan.has_dummy && event == session->plan.sideband_event;
}

static MUST_USE struct error *check_events(struct session *session, struct notes *notes)
{
	bool any = false;

	TRY(explain_opened(&session->opened, "sampled", notes));
	for (size_t i = 0; i < session->opened.count; i++)
		any |= session->opened.of[i].descriptors.count && !is_dummy(session, i);
	if (session->settings->sampling.off_cpu &&
	    session->list->events.items[session->plan.switch_event].attr.flags &
		    ATTR_EXCLUDE_KERNEL)
		notes_add(notes, WAITS_PER_THREAD_NOTE);
	if (session->plan.cause_events && session->target.kind != TARGET_CPUS &&
	    !plan_copies_by_bpf(&session->plan, session->list, session->plan.switch_event))
		notes_add(
			notes,
			"after a wake-up by a timer or another process, a wait for a CPU may count as sleep\n"
			"Telling them apart takes the BPF program: record as root, without --call-graph.");
	if (!any)
		return error_new(ERROR_UNSUPPORTED, "none of the events exists on the chosen CPUs\n"
						    "Choose other CPUs with -C.");
	return NULL;
}

static MUST_USE struct error *index_sources(struct session *session)
{
	for (size_t i = 0; i < session->opened.count; i++) {
		vec_for_each(descriptor, &session->opened.of[i].descriptors) {
			uint64_t id = descriptor_id(session->list->system, descriptor);
			struct record_source source = { (uint32_t)i, descriptor->cpu };

			TRY_ALLOC(map_find_or_put(&session->sources, MAP_KEY(id), source));
		}
	}
	return NULL;
}

static MUST_USE struct error *index_events(struct session *session)
{
	const struct event_list *list = session->list;
	uint32_t source = 0;

	TRY(index_sources(session));
	for (size_t i = 0; i < list->events.count; i++) {
		const struct event *event = &list->events.items[i];
		struct sample_layout *layout = vec_add(&session->layouts);
		struct written_event *written = vec_add(&session->written);

		TRY_ALLOC(layout && written);
		sample_layout_init(layout, &event->attr);
		*written = (struct written_event){
			.attr = plan_written_attr(&session->plan, list, i),
			.name = event->name,
			.ids = keyset_key(&session->sources.keys, source, 1),
			.members = event->leader == i ? events_group_size(list, i) : 0,
			.group_name = event->group_name,
		};
		for (; source < session->sources.count && session->sources.items[source].event == i;
		     source++)
			written->id_count++;
	}
	return NULL;
}

/* A thread that was born during the attach may have inherited only one of the two sizes. */
static MUST_USE struct error *start_sizer(struct session *session)
{
	struct copy_sizes sizes = session->plan.copy_sizes;

	if (!sizes.large || session->has_late_threads ||
	    session->rings.size < (size_t)LEAST_LARGE_COPIES * sizes.large)
		return NULL;
	TRY_ALLOC(session->sizer = calloc(1, sizeof(*session->sizer)));
	session->sizer->is_large = sizes.starts_large;
	return NULL;
}

static MUST_USE struct error *start_copier(struct session *session)
{
	size_t first = 0;

	while (first < session->opened.count &&
	       !plan_copies_by_bpf(&session->plan, session->list, first))
		first++;
	if (first == session->opened.count)
		return NULL;
	session->first_copied = first;
	vec_for_each(ring, &session->rings.all)
		TRY(stack_copier_add_ring(&session->copier,
					  &session->list->events.items[session->first_copied].attr,
					  ring->cpu, ring->writers.items[0]));
	return stack_copier_start(&session->copier, session->rings.size);
}

struct error *session_open(struct session *session, struct notes *notes)
{
	struct rings *rings = &session->rings;
	struct plan_input input = { .settings = session->settings,
				    .target = &session->target,
				    .list = session->list,
				    .copier = &session->copier,
				    .notes = notes };

	TRY(probe_events_resolve(session->list, &session->target, notes));
	TRY(plan_make(&session->plan, &input));
	TRY(open_events(session));
	TRY(retry_without_inheritance(session, notes));
	TRY(retry_without_causes(session, notes));
	TRY(catch_late_threads(session));
	TRY(check_events(session, notes));
	TRY(rings_open(rings, &session->opened, session->plan.ring_size,
		       session->plan.least_ring_size));
	if (rings->map_failure)
		return explain_map(session->list->system, rings->map_failure, rings->size,
				   rings->all.count);
	rings->never_pauses = session->settings->calls.texts.count;
	TRY(probe_heirs_start(&session->opened, true));
	trim_when_draining(session);
	TRY(start_sizer(session));
	TRY(start_copier(session));
	if (session->settings->argument_reader)
		TRY(argument_reader_start(session->settings->argument_reader, &session->opened));
	return index_events(session);
}

void session_enable(const struct session *session, bool on)
{
	for (size_t i = 0; i < session->opened.count; i++)
		if (session->list->events.items[i].leader == i && !is_dummy(session, i))
			opened_event_enable(&session->opened, i, on);
}

void session_adapt(const struct session *session)
{
	if (session->sizer)
		copy_sizer_adapt(session->sizer, &session->opened);
}

uint32_t session_source_of(const struct session *session, const struct record *record)
{
	if (!(session->layouts.items[0].type & SAMPLE_IDENTIFIER) ||
	    cursor_left(&record->body) < sizeof(uint64_t))
		return 0;

	uint64_t id = load_u64(record->type == RECORD_SAMPLE ? record->body.at
							     : record->body.end - sizeof(id),
			       false);
	uint32_t number = keyset_find(&session->sources.keys, &id, 1);
	return number == KEY_NONE ? 0 : number;
}

struct record_trailer session_trailer(const struct session *session, size_t event)
{
	const struct written_event *written = &session->written.items[event];

	return (struct record_trailer){ .sample_type = written->attr.sample_type,
					.id = written->id_count ? written->ids[0] : 0 };
}

uint64_t session_lost(const struct session *session, size_t event)
{
	struct counter_reading reading;
	uint64_t lost = event == session->first_copied ? stack_copier_lost(&session->copier) : 0;

	vec_for_each(descriptor, &session->opened.of[event].descriptors)
		if (opened_event_read(&session->opened, event, descriptor, &reading))
			lost += reading.lost;
	return lost;
}

uint64_t session_compose_losses(const struct session *session, struct buffer *out)
{
	uint64_t all = 0;

	for (size_t i = 0; i < session->opened.count; i++) {
		uint64_t lost = session_lost(session, i);

		if (lost)
			compose_lost_samples(out, lost, session_trailer(session, i));
		all += lost;
	}
	return all;
}

bool session_samples(const struct session *session, uint64_t fields)
{
	vec_for_each(event, &session->written)
		if ((event->attr.sample_type & fields) == fields)
			return true;
	return false;
}

void session_start(const struct session *session)
{
	bool on_exec = session->target.kind == TARGET_COMMAND;

	if (session->opened.setup.start_at_once)
		return;

	if (session->plan.has_dummy && !on_exec)
		opened_event_enable(&session->opened, session->plan.sideband_event, true);
	if (session->settings->delay.starts_off)
		return;
	for (size_t i = 0; i < session->opened.count; i++)
		if (session->list->events.items[i].leader == i &&
		    !(session->list->events.items[i].attr.flags & ATTR_ENABLE_ON_EXEC))
			opened_event_enable(&session->opened, i, true);
}

void session_explain_hangup(const struct session *session, struct notes *notes)
{
	const struct thread_list *threads = &session->target.threads;

	if (threads->ids.count && task_runs_on(session->list->system, threads->ids.items[0].tid))
		notes_add(
			notes,
			"sampling stopped at the exec of a set-user-ID or unreadable program\n" UNTRACEABLE_CURE);
}
