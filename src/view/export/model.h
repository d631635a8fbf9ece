/*
 * The words that pictures and exports say about their model. These keep no state, so any thread may
 * call them.
 */
#pragma once

#include "analysis/export/model.h"

/* "gcc in perf.data". Printable. */
void export_model_title(const struct export_model *model, struct buffer *out);
/* A note, printable but for its line breaks. */
void export_model_note(const char *note, struct buffer *out);
/* Nanoseconds since 1970 for a time of the recording; 0 if nothing tells. */
uint64_t export_model_date(const struct export_model *model, uint64_t time);
/* Whether the threads have several names, which pictures then show as a level of their own. */
bool export_model_shows_commands(const struct export_model *model);
