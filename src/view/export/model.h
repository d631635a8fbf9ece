/* A finished stack set, with all that its pictures and exports say about it. */
#pragma once

#include "analysis/export/stack_set.h"

struct export_model {
	struct stack_set set;
	const struct pipeline *pipeline; /* of the profile that is not the base */
	const char
		*base_path; /* NULL unless two are compared; then the base's event is the first */
	double base_scale; /* its periods times this compare with the other's */
	struct buffer overview; /* printable lines */
	const struct notes *notes;
};

static inline void export_model_release(struct export_model *model)
{
	stack_set_release(&model->set);
	buffer_release(&model->overview);
}

/* "gcc in perf.data". Printable. */
void export_model_title(const struct export_model *model, struct buffer *out);
/* A note, printable but for its line breaks. */
void export_model_note(const char *note, struct buffer *out);
/* Nanoseconds since 1970 for a time of the recording; 0 if nothing tells. */
uint64_t export_model_date(const struct export_model *model, uint64_t time);
/* Whether the threads have several names, which pictures then show as a level of their own. */
bool export_model_shows_commands(const struct export_model *model);
