#include "record/session/calls.h"

#include "abi/off_cpu.h"
#include "events/probes.h"
#include "record/session/probe_cost.h"
#include "record/session/rounds.h"
#include "resolve/probe/call_points.h"
#include "timing/call_probes.h"

struct error *call_names_add(struct textset *names, const char *list)
{
	for (const char *at = list;; at++) {
		size_t length = probe_head_length(at);

		if (!length || (at[length] && at[length] != ','))
			return error_new(ERROR_USAGE,
					 "'%s' is not a list of functions or pairs of markers\n"
					 "For example: handle,libc:fsync,query__start..query__done",
					 list);
		TRY_ALLOC(textset_add(names, at, length) != KEY_NONE);
		if (!*(at += length))
			return NULL;
	}
}

/* The options on sampling do not concern these events. */
static MUST_USE struct error *add_event(struct record_plan *plan, struct event_list *list,
					const char *text)
{
	TRY(events_parse(list, text));
	TRY_ALLOC(vec_push(&plan->unwound_frames, 0));
	vec_last(&list->events).attr.period = 1;
	vec_last(&list->events).attr.sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME;
	return NULL;
}

static MUST_USE struct error *add_probe(struct record_plan *plan, struct event_list *list,
					const char *name, const struct call_points *points,
					unsigned roles)
{
	size_t count = 0;

	vec_for_each(point, &points->list)
		count += point->roles == roles;
	if (!count)
		return NULL;
	TRY(add_event(plan, list, "uprobe:FILE:FUNCTION"));

	struct event *event = &vec_last(&list->events);
	struct probe_point *next = arena_array(&list->arena, count, sizeof(*next));
	TRY_ALLOC(next && (event->name = call_event_name(&list->arena, roles, name)));
	event->attr.sample_type |= SAMPLE_REGS_USER;
	event->attr.user_regs = BIT(call_frame_register(arch_of_host())) |
				(points->is_go ? BIT(call_goroutine_register(arch_of_host())) : 0);
	event->probe->points = next;
	event->probe->point_count = count;
	vec_for_each(point, &points->list) {
		if (point->roles != roles)
			continue;
		*next = (struct probe_point){ .name = arena_text(&list->arena, point->file->path),
					      .offset = point->offset,
					      .semaphore = point->semaphore };
		TRY_ALLOC(next++->name);
	}
	return NULL;
}

static MUST_USE struct error *add_target(struct record_plan *plan, const struct plan_input *in,
					 struct program_files *files, const char *name)
{
	SCOPED(call_points) points = { 0 };
	struct error *error = call_points_find(files, name, &points);

	if (error)
		return error_context(error, "--calls %s", name);
	for (unsigned roles = 1; roles < CALL_ROLE_SETS; roles++)
		TRY(add_probe(plan, in->list, name, &points, roles));
	TRY_ALLOC(vec_push(&plan->calls.inlined_copies, (uint32_t)points.inlined_copies));
	if (points.inlined_copies)
		notes_add(in->notes,
			  "--calls %s leaves out inlined copies (%zu), which have no return", name,
			  points.inlined_copies);
	if (points.twin)
		notes_add(in->notes, "--calls %s also times %s, which has the same code", name,
			  points.twin);
	if (points.is_go)
		plan->calls.registers = BIT(call_goroutine_register(arch_of_host()));
	return NULL;
}

struct error *plan_add_calls(struct record_plan *plan, const struct plan_input *in)
{
	const struct record_settings *settings = in->settings;
	SCOPED(program_files) files = { 0 };
	size_t sampling_events = in->list->events.count;

	TRY(target_files_find(in->list->system, in->target, &files.known));
	vec_for_each(name, &settings->calls.texts)
		TRY(add_target(plan, in, &files, name->text));
	plan->calls.hit_cost =
		probe_cost_measure(in->list->system, vec_last(&in->list->events).attr);
	/* A sample belongs to a goroutine's call only if that goroutine ran. */
	for (size_t i = 0; i < sampling_events && plan->calls.registers; i++) {
		in->list->events.items[i].attr.sample_type |= SAMPLE_REGS_USER;
		in->list->events.items[i].attr.user_regs |= plan->calls.registers;
	}
	if (settings->sampling.off_cpu)
		return NULL;
	TRY(add_event(plan, in->list, "dummy:u"));
	vec_last(&in->list->events).attr.flags |= ATTR_CONTEXT_SWITCH;
	return NULL;
}

void describe_calls(const struct record_plan *plan, struct payloads *payloads)
{
	struct buffer *out = payloads_set(payloads, FEATURE_CALLS);

	buffer_u32(out, CALLS_FEATURE_VERSION);
	buffer_u32(out, plan->calls.hit_cost);
	vec_for_each(count, &plan->calls.inlined_copies)
		buffer_u32(out, *count);
}

uint64_t calls_mark_gap(const struct session *session, const struct ring *ring, uint64_t last_read,
			struct buffer *records)
{
	struct cursor in = records_in(records);
	struct record first;
	struct sample where;

	if (!ring->has_gap || !next_record(&in, &first))
		return 0;

	size_t event = session_event_of(session, &first);
	const struct sample_layout *layout = &session->layouts.items[event];
	if (first.type == RECORD_SAMPLE ? !sample_read(layout, &first, &where)
					: !sample_read_trailer(layout, &first, &where))
		return 0;

	struct record_trailer trailer = session_trailer(session, event);
	trailer.cpu = where.cpu;
	trailer.time = last_read;
	if (last_read)
		compose_switch(records, WATCH_MARK_TID, WATCH_MARK_TID, 0, trailer);
	trailer.time = where.time;
	compose_lost(records, 0, trailer);
	return where.time;
}
