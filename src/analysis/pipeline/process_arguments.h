/*
 * Which command line each process had when. A fork passes its parent's on, and an exec ends it,
 * whether or not the recorder could read the new one.
 *
 * The pipeline owns it, and the texts in it. It changes between windows, and all workers read it.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "maps/task_values.h"

struct process_arguments {
	MAP(const char *) of_exec; /* by pid and time */
	struct task_values current; /* by pid */
	struct textset texts;
};

/* Adds to *damaged. Release the zeroed *arguments in any case. */
MUST_USE struct error *process_arguments_load(struct process_arguments *arguments,
					      const struct recording *recording, uint64_t *damaged);
/* For each record of the sideband, in time order. */
MUST_USE struct error *process_arguments_follow(struct process_arguments *arguments,
						const struct record *record, uint64_t time);
void process_arguments_release(struct process_arguments *arguments);

/* NULL if it is not known. Equal texts have one address. */
const char *process_arguments_at(const struct process_arguments *arguments, int32_t pid,
				 uint64_t time);
/* The same, of the sample's process. */
const char *sample_ctx_command_line(const struct sample_ctx *ctx);

/* What stands after a process's name, in place of its arguments. */
#define ARGUMENTS_NOT_READ " [arguments not read]"

/* Says why, if the recording has no command lines at all. */
MUST_USE struct error *need_command_lines(const struct recording *recording);
