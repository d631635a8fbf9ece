/*
 * Dynamic events: the kprobes and uprobes that are defined in tracefs, where they outlast the
 * program that defined them. This is the only code that writes there. A list owns its texts, and a
 * zeroed one is empty. One thread at a time may use it.
 */
#pragma once

#include "os/tracefs.h"

/* One line of kprobe_events or uprobe_events. The places of one event share its name. */
struct dynevent {
	bool is_user, is_return;
	const char *group, *name;
	const char *place; /* "PATH:0xOFFSET", or "[MODULE:]SYMBOL[+OFFSET]" */
	const char *arguments; /* each after a space */
};

struct dynevents {
	VEC(struct dynevent) all;
	struct arena arena;
};

void dynevents_release(struct dynevents *events);
/* Adds the lines of one of the two files. */
MUST_USE struct error *dynevents_parse(struct dynevents *events, const char *text, bool is_user);
/* Whether one of the first `count` has the name. */
bool dynevents_have(const struct dynevents *events, size_t count, const char *group,
		    const char *name);
/* As the kernel takes it, without a newline. */
void dynevent_spell(const struct dynevent *event, struct buffer *out);

struct dynevent_registry {
	const struct system *system;
	struct tracefs tracefs;
	struct dynevents defined; /* when it was opened */
};

MUST_USE struct error *dynevent_registry_open(const struct system *system,
					      struct dynevent_registry *out);
void dynevent_registry_release(struct dynevent_registry *registry);
/* Defines all of them or none. No event of their names may exist yet. */
MUST_USE struct error *dynevent_registry_add(const struct dynevent_registry *registry,
					     const struct dynevents *events);
/* Removes the event, with all its places. */
MUST_USE struct error *dynevent_registry_remove(const struct dynevent_registry *registry,
						const struct dynevent *event);
