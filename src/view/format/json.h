/*
 * Writes JSON. It places the commas, and makes a valid string of any bytes. Each value takes a
 * `key`: its name inside an object, and NULL anywhere else. A writer borrows its buffer and owns
 * nothing; it is for one thread at a time.
 */
#pragma once

#include "base/buffer.h"
#include "base/notes.h"

/* Only `out` must be set. The buffer may be written out and emptied at any point. */
struct json {
	struct buffer *out;
	/* Containers up to this deep put each item on its own line; 0 gives one line in all. */
	unsigned open_depth;
	bool tab_indent; /* none for the outermost items, and tabs within, as in perf list */
	bool spaced_colon; /* `"key" : 1`, as perf stat writes it */

	unsigned depth;
	bool needs_comma;
};

/* A newline follows the end of the outermost value. */
void json_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* NULL is null. A byte that is not UTF-8 becomes U+FFFD. */
void json_text(struct json *json, const char *key, const char *text);
void json_bytes(struct json *json, const char *key, const char *text, size_t length);
void json_unsigned(struct json *json, const char *key, uint64_t value);
void json_signed(struct json *json, const char *key, int64_t value);
/* What is not finite is null. */
void json_real(struct json *json, const char *key, double value, unsigned decimals);
/* `value` divided by ten to the power of `decimals`, exactly and fast. */
void json_scaled(struct json *json, const char *key, uint64_t value, unsigned decimals);
/* A string such as "0x7f12", since readers round numbers above 2^53. */
void json_address(struct json *json, const char *key, uint64_t value);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
/* The number if it is known, and else null. */
void json_optional(struct json *json, const char *key, uint64_t value, bool known);
/* The array "notes". */
void json_notes(struct json *json, const struct notes *notes);
