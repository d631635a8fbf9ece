#include "dynevent/registry.h"

#include <errno.h>
#include <fcntl.h>

#include "base/text.h"

static const char *kind_of(bool is_user)
{
	return is_user ? "uprobe" : "kprobe";
}

void dynevents_release(struct dynevents *events)
{
	vec_release(&events->all);
	arena_release(&events->arena);
}

struct error *dynevents_parse(struct dynevents *events, const char *text, bool is_user)
{
	char *rest = arena_text(&events->arena, text);

	TRY_ALLOC(rest);
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct dynevent event = { .is_user = is_user, .is_return = *line == 'r' };

		(void)strsep(&line, ":");
		event.group = strsep(&line, "/");
		event.name = strsep(&line, " ");
		if (!line)
			continue;

		size_t length = strcspn(line, " ");
		event.arguments = line + length;
		TRY_ALLOC(event.place = arena_copy(&events->arena, line, length));
		TRY_ALLOC(vec_push(&events->all, event));
	}
	return NULL;
}

bool dynevents_have(const struct dynevents *events, size_t count, const char *group,
		    const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (text_equal(events->all.items[i].name, name) &&
		    text_equal(events->all.items[i].group, group))
			return true;
	return false;
}

void dynevent_spell(const struct dynevent *event, struct buffer *out)
{
	buffer_printf(out, "%c:%s/%s %s%s", event->is_return ? 'r' : 'p', event->group, event->name,
		      event->place, event->arguments);
}

static MUST_USE struct error *read_kind(struct dynevent_registry *registry, bool is_user)
{
	SCOPED(buffer) text = { 0 };
	const char *folder = registry->tracefs.folder;
	int result = system_read(registry->system, &text, "%s/%s_events", folder, kind_of(is_user));

	if (result < 0 && result != -ENOENT)
		return tracefs_unreadable(folder, -result);

	const char *lines = buffer_as_text(&text);
	TRY_ALLOC(!text.failed);
	return dynevents_parse(&registry->defined, lines, is_user);
}

struct error *dynevent_registry_open(const struct system *system, struct dynevent_registry *out)
{
	out->system = system;
	TRY(tracefs_find(system, &out->tracefs));
	TRY(read_kind(out, false));
	return read_kind(out, true);
}

void dynevent_registry_release(struct dynevent_registry *registry)
{
	tracefs_release(&registry->tracefs);
	dynevents_release(&registry->defined);
}

/* An entry of the log is the complaint, the command, and a caret under the fault. */
static RETURNS_ERROR struct error *add_complaint(const struct dynevent_registry *registry,
						 const char *command, struct error *error)
{
	SCOPED(buffer) log = { 0 };
	const char *complaint = NULL;

	if (system_read(registry->system, &log, "%s/error_log", registry->tracefs.folder) < 0)
		return error;
	for (const char *at = buffer_as_text(&log); (at = strstr(at, " error: ")); at++)
		complaint = at + strlen(" error: ");
	if (!complaint || !strstr(complaint, command))
		return error;
	return error_explain(error, "The kernel says: %.*s.", (int)strcspn(complaint, "\n"),
			     complaint);
}

static MUST_USE struct error *send_line(const struct dynevent_registry *registry, bool is_user,
					struct buffer *line)
{
	const char *kind = kind_of(is_user), *folder = registry->tracefs.folder;
	/* Opening it with O_TRUNC would delete everybody's probes. */
	AUTO_CLOSE int fd =
		system_open(registry->system, O_WRONLY | O_APPEND, "%s/%s_events", folder, kind);

	if (fd == -ENOENT)
		return error_new(ERROR_UNSUPPORTED,
				 "this kernel has no %s events\nIt takes one built with "
				 "CONFIG_%cPROBE_EVENTS.",
				 kind, is_user ? 'U' : 'K');
	if (fd < 0)
		return error_explain(error_system(-fd, "cannot write %s/%s_events", folder, kind),
				     "Only root may define probes, and not while the kernel is "
				     "locked down.");
	buffer_char(line, '\n');
	TRY_ALLOC(!line->failed);
	if (write(fd, line->data, line->size) >= 0)
		return NULL;

	int code = errno;
	line->size--;

	const char *command = buffer_as_text(line);
	if (code == EBUSY)
		return error_new(ERROR_SYSTEM, "the event is in use\nEnd whatever records it.");
	if (code == EILSEQ)
		return error_new(ERROR_SYSTEM, "no instruction starts at the place of '%s'",
				 command);
	return add_complaint(registry, command,
			     error_system(code, "the kernel refused '%s'", command));
}

struct error *dynevent_registry_remove(const struct dynevent_registry *registry,
				       const struct dynevent *event)
{
	SCOPED(buffer) line = { 0 };

	buffer_printf(&line, "-:%s/%s", event->group, event->name);

	struct error *error = send_line(registry, event->is_user, &line);
	return error ? error_context(error, "cannot remove %s:%s", event->group, event->name)
		     : NULL;
}

static RETURNS_ERROR struct error *take_back(const struct dynevent_registry *registry,
					     const struct dynevents *events, size_t count,
					     struct error *error)
{
	for (size_t i = 0; i < count; i++) {
		const struct dynevent *event = &events->all.items[i];
		if (dynevents_have(events, i, event->group, event->name))
			continue;

		AUTO(error) *kept = dynevent_registry_remove(registry, event);
		if (kept)
			error = error_explain(error, "%s:%s was added, and is still there.",
					      event->group, event->name);
	}
	return error;
}

struct error *dynevent_registry_add(const struct dynevent_registry *registry,
				    const struct dynevents *events)
{
	for (size_t i = 0; i < events->all.count; i++) {
		SCOPED(buffer) line = { 0 };

		dynevent_spell(&events->all.items[i], &line);

		struct error *error = send_line(registry, events->all.items[i].is_user, &line);
		if (error)
			return take_back(registry, events, i, error);
	}
	return NULL;
}
