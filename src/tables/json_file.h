/*
 * Reads one file of the tables with json-c, which is loaded on first use. Such a file is an array
 * of flat objects, or one flat object. The caller starts the struct zeroed and releases it; it owns
 * all texts, and is for one thread.
 */
#pragma once

#include "tables/source.h"

/* A number is given as its text. */
struct json_member {
	const char *key, *value;
};

struct json_record {
	const struct json_member *members;
	size_t count;
};

struct json_file {
	VEC(struct json_record) records;
	bool is_array;
	struct arena arena;
};

/* Appends the file's objects to `records`. */
MUST_USE struct error *json_file_read(const struct tables_file *file, struct json_file *out);
void json_file_release(struct json_file *file);
/* The member's value, or NULL. */
const char *json_record_get(const struct json_record *record, const char *key);
