#include "record/run/triggers.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "explain/failure.h"

static MUST_USE struct error *prepare_trigger(struct event *event)
{
	if (event->tool || event->probe)
		return error_new(ERROR_UNSUPPORTED,
				 "%s cannot switch files\n"
				 "Name a tracepoint, such as one that 'tacho probe' has defined.",
				 event->name);
	if (!event->terms.period && (attr_is_clock(&event->attr) || event_needs_counter(event)))
		return error_new(ERROR_USAGE,
				 "%s happens too often to start a file each time\n"
				 "Give it a period, as in 'cycles/period=1000000000/'.",
				 event->name);
	event->attr.period = event->terms.period ?: 1;
	return NULL;
}

static MUST_USE struct error *ask_for_signal(int fd)
{
	if (fcntl(fd, F_SETOWN, getpid()) || fcntl(fd, F_SETSIG, SIGUSR2) ||
	    fcntl(fd, F_SETFL, O_ASYNC))
		return error_system(errno, "--switch-output-event: cannot watch the event");
	return NULL;
}

struct error *triggers_open(struct opened_events *out, const struct session *session,
			    struct notes *notes)
{
	struct event_list *list = session->settings->triggers;
	struct open_setup setup = { .enable_on_exec = true, .all_or_nothing = true };

	if (!list)
		return NULL;
	vec_for_each(event, &list->events)
		TRY(prepare_trigger(event));
	TRY(opened_events_open(out, list, &session->target, setup));
	TRY(explain_opened(out, "watched", notes));
	for (size_t i = 0; i < out->count; i++)
		vec_for_each(descriptor, &out->of[i].descriptors)
			TRY(ask_for_signal(descriptor->fd));
	if (session->target.kind != TARGET_COMMAND)
		opened_events_enable(out, NULL, true);
	return NULL;
}
