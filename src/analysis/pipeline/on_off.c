#include "analysis/pipeline/on_off.h"

#include "base/text.h"

/* One event may do both, by turns. */
enum { SWITCHES_ON = 1, SWITCHES_OFF = 2 };

/* An event may be named without its modifiers or terms: "page-faults" for "page-faults:u". */
static bool is_called(const struct recorded_event *event, const char *name)
{
	if (!text_starts(event->name, name))
		return event->hybrid.plain_name && text_equal(event->hybrid.plain_name, name);

	char next = event->name[strlen(name)];
	return !next || next == '/' || (next == ':' && event->attr.type != EVENT_TYPE_TRACEPOINT);
}

static MUST_USE struct error *give_role(struct on_off *on_off, const char *name, uint8_t role)
{
	const struct recording *recording = on_off->recording;
	bool found = !name;

	for (size_t i = 0; name && i < recording->events.count; i++)
		if (is_called(&recording->events.items[i], name)) {
			on_off->roles.items[i] |= role;
			found = true;
		}
	if (found)
		return NULL;
	return error_new(
		ERROR_NOT_FOUND,
		"switch-%s event not found (%s)\n"
		"It must be one of those given with -e. 'tacho evlist' lists a recording's.",
		role == SWITCHES_ON ? "on" : "off", name);
}

struct error *on_off_begin(struct on_off *on_off, const struct filter *filter,
			   const struct recording *recording)
{
	*on_off = (struct on_off){ .recording = recording,
				   .is_off = filter->switch_on,
				   .shows_switch_events = filter->shows_switch_events,
				   .was_on = !filter->switch_on };
	while (on_off->roles.count < recording->events.count)
		TRY_ALLOC(vec_add(&on_off->roles));
	TRY(give_role(on_off, filter->switch_on, SWITCHES_ON));
	return give_role(on_off, filter->switch_off, SWITCHES_OFF);
}

static uint8_t role_of(const struct on_off *on_off, const struct window *window, size_t item)
{
	if (window->timed.count && window->timed.items[item].category != TIME_SAMPLED)
		return 0;

	struct record record =
		record_at(window->items.list.items[item].at, on_off->recording->swapped);
	uint32_t event = record.type == RECORD_SAMPLE
				 ? recording_event_of(on_off->recording, &record)
				 : KEY_NONE;
	return event == KEY_NONE ? 0 : on_off->roles.items[event];
}

struct error *on_off_mark(struct on_off *on_off, const struct window *window)
{
	size_t count = on_off->recording ? window->items.list.count : 0;

	TRY_ALLOC(!count || vec_reserve(&on_off->item_is_off, count));
	for (size_t i = 0; i < count; i++) {
		bool switches =
			role_of(on_off, window, i) & (on_off->is_off ? SWITCHES_ON : SWITCHES_OFF);

		on_off->item_is_off.items[i] =
			switches ? !on_off->shows_switch_events : on_off->is_off;
		on_off->is_off ^= switches;
		on_off->was_on |= switches;
	}
	return NULL;
}

void on_off_release(struct on_off *on_off)
{
	vec_release(&on_off->roles);
	vec_release(&on_off->item_is_off);
}
