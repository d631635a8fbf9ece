/*
 * script --per-event-dump: a file for each event's samples, beside the recording. The command owns
 * a zeroed one, and uses it on the main thread. No file has its name before it is whole.
 */
#pragma once

#include "base/textset.h"
#include "cmd/cli/destination.h"
#include "view/script/script.h"

struct dump_file {
	struct destination destination;
	struct event_dump dump;
};

struct event_dumps {
	struct textset paths; /* events of one name share a file */
	VEC(struct dump_file) files; /* beside the paths */
	VEC(struct event_dump *) of_event;
};

MUST_USE struct error *event_dumps_open(struct event_dumps *dumps, const char *input_path,
					const struct recording *recording);
/* Writes what is left, and says what each file holds. */
MUST_USE struct error *event_dumps_commit(struct event_dumps *dumps);
void event_dumps_release(struct event_dumps *dumps);
