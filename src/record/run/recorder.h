/*
 * A recording from start to end. Call these in the order in which they stand, on the main thread:
 * the recorder takes over signals, and forks the command. state.h says which of its threads owns
 * what.
 */
#pragma once

#include "events/events.h"
#include "record/output/outcome.h"
#include "record/session/settings.h"

struct recorder;

/* Opens everything and starts nothing. The arguments outlive the recorder. */
MUST_USE struct error *recorder_new(const struct record_settings *settings,
				    struct event_list *events, struct notes *notes,
				    struct recorder **out);
/*
 * Records until the end, and leaves a whole file. From then on signals have their usual effect,
 * so an impatient second Ctrl-C costs only the symbols.
 */
MUST_USE struct error *recorder_run(struct recorder *recorder);
/* Adds build-ids and symbols to the file. The result lasts as long as the recorder. */
const struct outcome *recorder_finish(struct recorder *recorder);
/* Waits for the workload. Returns its exit status, or 128 plus the signal that interrupted. */
int recorder_wait(struct recorder *recorder);
void recorder_free(struct recorder *recorder);
DEFINE_AUTO(recorder)
