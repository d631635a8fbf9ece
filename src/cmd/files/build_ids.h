/* What buildid-list, buildid-cache and archive share. */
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
