/*
 * Reads the header of a perf.data file, and the tables that it points to, for reader_open.c. The
 * file's bytes outlive the recording, which no other thread may use meanwhile.
 */
#pragma once

#include "base/notes.h"
#include "perfdata/recording.h"

/* Decides the byte order and the form from the first PIPE_HEADER_SIZE bytes, or fewer. */
MUST_USE struct error *file_header_identify(struct bytes start, struct recording *recording);

struct file_header_parts {
	struct bytes records;
	struct bytes preface; /* records that stand in for missing features: see PREFACE_MAGIC */
};

/* For the file form. `recording` goes on pointing into `file`. */
MUST_USE struct error *file_header_read(struct bytes file, struct recording *recording,
					struct notes *notes, struct file_header_parts *out);
