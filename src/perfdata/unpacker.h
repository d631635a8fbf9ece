/*
 * The one zstd stream that a file's compressed records carry, unpacked a little at a time. A record
 * lies in the unpacker's own buffer, and lasts until the next call. One thread at a time may use
 * it.
 */
#pragma once

#include "base/error.h"
#include "perfdata/framing.h"

struct unpacker;

/* NULL without memory. */
struct unpacker *unpacker_new(bool swapped);
void unpacker_free(struct unpacker *unpacker);

/* The record's bytes must last until unpacker_next has run dry. */
void unpacker_feed(struct unpacker *unpacker, const struct record *compressed);
/*
 * out->at is NULL when the next compressed record is needed. After an ERROR_DAMAGED the rest of
 * this one is dropped, and unpacking resumes with the first that starts a zstd frame.
 */
MUST_USE struct error *unpacker_next(struct unpacker *unpacker, struct framed_record *out);
/* Whether the bytes so far end in the middle of a record. */
bool unpacker_holds_part(const struct unpacker *unpacker);
