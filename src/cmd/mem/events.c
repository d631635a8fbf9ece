/* The events of `mem record` and `c2c record`. */
#include "cmd/mem/mem.h"
#include "cmd/record/request.h"
#include "events/memory.h"
#include "explain/checkup.h"

struct error *mem_spell_events(struct record_request *record, enum mem_type type,
			       uint64_t least_latency, struct notes *notes, struct buffer *out)
{
	struct event_list *list = &record->events;
	struct memory_request request = { .loads = type != MEM_STORES,
					  .stores = type != MEM_LOADS,
					  .least_latency = least_latency };
	struct machine_facts facts = facts_gather(list->system);

	request.one_level = record->settings.sampling.all_user ||
			    record->settings.sampling.all_kernel ||
			    (!facts.privileged && facts.paranoid > 1);

	AUTO(error) *error = memory_events(list, request, out, notes);
	if (!error || error->kind != ERROR_NOT_FOUND)
		return TAKE(error);

	struct cause cause = cause_of_no_memory_events(list->system);
	return error_new(ERROR_UNSUPPORTED, "loads and stores cannot be sampled here\n%s\n%s",
			 cause.why, cause.cure);
}

struct error *mem_add_events(struct record_request *record, enum mem_type type,
			     uint64_t least_latency, struct notes *notes)
{
	SCOPED(buffer) text = { 0 };

	TRY(refuse_if(least_latency && type == MEM_STORES,
		      "--ldlat is for loads, and only stores were asked for"));
	TRY(mem_spell_events(record, type, least_latency, notes, &text));
	return events_parse(&record->events, buffer_as_text(&text));
}
