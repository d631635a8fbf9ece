/*
 * What buildid-list, buildid-cache and archive share. The caller releases what is returned. The
 * functions keep no state, and are for the main thread.
 */
#pragma once

#include "analysis/pipeline/build_ids.h"
#include "cmd/cli/command.h"
#include "object/elf/file.h"

MUST_USE struct error *load_build_ids(struct invocation *invocation, const char *path, bool force,
				      enum build_id_choice choice, struct build_ids *out);
/* An ELF file without one is an error. */
MUST_USE struct error *open_identifiable(const char *path, struct elf_file **out);
/* "BUILDID PATH" */
void add_build_id_line(struct buffer *out, const struct build_id *id, const char *path);
/* Reads such a line. The path points into it, and may be empty. */
MUST_USE struct error *read_build_id_line(const char *line, struct build_id *id, const char **path);

struct buildid_list_settings {
	const char *input;
	bool with_hits, kernel, kernel_maps, force, verbose;
};

extern const struct option buildid_list_options[];

/* All of buildid-list, after its options have been parsed. */
MUST_USE struct error *buildid_list_run(const struct buildid_list_settings *settings,
					struct invocation *invocation);
