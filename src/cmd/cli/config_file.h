/*
 * perf's configuration files: "[section]" lines, and "name = value" lines under them. A config owns
 * its texts, and a zeroed one is empty. One thread at a time may use it.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/notes.h"
#include "base/textset.h"

struct config_entry {
	const char *key; /* "section.name" */
	const char *value;
	const char *path; /* of the file that set it last */
	size_t start, end, line_end; /* in that file: of "name = value", and of its last line */
};

struct config {
	VEC(struct config_entry) entries; /* one for each key, by its number in `keys` */
	struct textset keys;
	struct arena arena;
	struct notes flaws; /* the files and lines that were passed over */
};

enum config_scope { CONFIG_ALL, CONFIG_USER, CONFIG_SYSTEM };

/* The file that a change goes to; malloc'd. */
MUST_USE struct error *config_path(enum config_scope scope, char **out);
/* Reads the system's file and then the user's, or only $PERF_CONFIG. Only memory can fail it. */
MUST_USE struct error *config_load(struct config *config, enum config_scope scope);
/* A file that is not there is empty. One of another user, root apart, is refused. */
MUST_USE struct error *config_read_file(const char *path, struct buffer *out);
MUST_USE struct error *config_parse(struct config *config, const char *path, struct bytes text);
void config_release(struct config *config);

/* NULL if it is not set. */
const struct config_entry *config_find(const struct config *config, const char *key);
/* Puts a key as it was typed into the form that entries have. */
MUST_USE struct error *config_key_normalise(char *key);
/* Changes or adds one line of a file's text. Comments and all other lines stay as they are. */
MUST_USE struct error *config_edit(struct buffer *text, const char *key, const char *value);
