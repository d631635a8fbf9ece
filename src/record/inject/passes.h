/*
 * The changes that `inject` makes. Each is a pass: it reads a recording once to learn what it
 * needs, and again to copy it with its edits. So the input must be a file, and several passes go
 * through scratch files. No state outlasts a call, and the caller owns the output.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "record/rewrite/rewrite.h"

struct known_build_id {
	const char *path;
	struct build_id id;
};

struct build_id_wishes {
	bool of_all; /* and not only of the objects that were hit */
	bool in_mappings; /* too; the mappings of objects that are left out go as well */
	VEC(struct known_build_id) known; /* they come before what is recorded or found */
};

struct pass {
	struct rewrite_request request;
	const struct output_file *output;
	struct pipeline *pipeline; /* over the input: ordered, with one worker, and not yet run */
	const struct build_id_wishes *build_ids;
	bool verbose; /* adds a note on what it did */
};

typedef MUST_USE struct error *pass_runner(const struct pass *pass);

/* Call chains in the place of copies of the stack. */
pass_runner chain_pass_run;
/* Each sched_stat_* sample becomes the sched_switch before it, with its time and its period. */
pass_runner sleep_pass_run;
pass_runner build_id_pass_run;
/* Made-up addresses in the place of the real ones. It needs call chains, not stacks. */
pass_runner address_pass_run;

static inline MUST_USE struct error *pass_copy(const struct pass *pass,
					       const struct record_editor *editor)
{
	struct rewrite_request request = pass->request;
	struct rewrite_result result;

	request.editor = editor;
	return rewrite(&request, pass->output, &result);
}
