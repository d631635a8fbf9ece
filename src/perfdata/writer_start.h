/*
 * Composes what comes before the records, in each form of recording. For writer.c, on the writer's
 * thread; the buffer is the caller's.
 */
#pragma once

#include "perfdata/writer.h"

/* The most that fits a padded record. */
enum { LARGEST_BODY = (RECORD_MAX_SIZE & ~7) - RECORD_HEADER_SIZE };

/* The header, and the records that describe the events and stand for the features. */
MUST_USE struct error *compose_pipe_start(struct written_events events,
					  const struct payloads *payloads, struct buffer *out);
/* What lies between a file's header and its records. `writer` learns where the parts are. */
void compose_file_tables(struct writer *writer, struct written_events events,
			 const struct payloads *payloads, struct buffer *out);
