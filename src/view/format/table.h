/*
 * Tables. One descriptor gives a column as aligned text, as separated values and in JSON, so a
 * command supplies only a list of columns and an array of rows of any type.
 *
 * A table allocates nothing and only borrows what it points to. It is for one thread at a time.
 */
#pragma once

#include <math.h>
#include <stddef.h>

#include "view/format/color.h"
#include "view/format/json.h"

enum table_kind {
	TABLE_ABSENT, /* does not apply: a blank cell, and no member in JSON */
	TABLE_UNKNOWN, /* the column's `missing` text, and null in JSON */
	TABLE_TEXT, /* may be untrusted */
	TABLE_UNSIGNED,
	TABLE_SIGNED,
	TABLE_REAL,
	TABLE_BOOL,
};

struct table_value {
	enum table_kind kind;
	enum color color;
	union {
		const char *text; /* NULL is unknown */
		uint64_t count; /* also of TABLE_BOOL */
		int64_t integer;
		double real; /* NaN is unknown */
	};
};

#define TABLE_VALUE(of_kind, ...) ((struct table_value){ .kind = TABLE_##of_kind, __VA_ARGS__ })

/* Only aligned text is divided and has the suffix: programs get the number as it is. */
struct table_unit {
	const char *suffix;
	double divisor;
	unsigned decimals, json_decimals;
};

/* Of a percentage, and of nanoseconds that people see as microseconds. */
extern const struct table_unit table_percent, table_microseconds;

/* What a column's functions are asked about. */
struct table_cell {
	const void *row;
	const void *context; /* the table's */
	size_t argument; /* the column's */
	struct table_value value; /* for `spell` */
};

/* A `spell` for nanoseconds: "1.25 ms". */
void table_spell_duration(const struct table_cell *cell, struct buffer *out);
void add_duration(struct buffer *out, uint64_t nanoseconds);

struct table_column {
	const char *name; /* its key in JSON; NULL leaves it out there */
	const char *title; /* NULL leaves it out of both kinds of text */
	unsigned
		width; /* in a text's characters, or the bytes that `spell` wrote; nothing is cut */
	bool left; /* aligned to the left, not to the right */
	bool fits; /* table_fit widens it to its longest cell */
	bool hidden; /* in all three forms */
	const char *gap; /* in front of it in aligned text, if not the table's */

	/* Where the value comes from: a getter, a member of the row (TABLE_FIELD), or `text`. */
	struct table_value (*get)(const struct table_cell *cell);
	enum table_kind type;
	size_t argument;
	const char *text;
	bool absent, unknown; /* in every row, whatever the source */

	const struct table_unit *unit; /* a real number needs one, or else `spell` */
	const char *missing;
	/* Writes a known value's text in place of the usual. It must write printable text. */
	void (*spell)(const struct table_cell *cell, struct buffer *out);
	bool verbatim; /* the separator is not escaped, where perf does not escape it */
};

/* Among a column's initialisers: it shows that member of each row. */
#define TABLE_FIELD(row_type, member) \
	.argument = offsetof(row_type, member),                                             \
	.type = _Generic(((row_type *)0)->member, const char *: TABLE_TEXT, bool: TABLE_BOOL, \
		uint64_t: TABLE_UNSIGNED, int32_t: TABLE_SIGNED, double: TABLE_REAL)

/* How a text that holds the separator is kept in one piece. */
enum table_escape {
	ESCAPE_QUOTES, /* as CSV readers expect */
	ESCAPE_DOTS, /* as in perf's report: the separator's first character becomes '.' */
};

struct table {
	struct buffer *out;
	struct json *json; /* if set, the table is JSON; it must write to `out` */
	const char *separator; /* else, if set, it is separated values; else aligned text */
	bool spaced; /* a blank follows each separator */
	enum table_escape escape;

	struct table_column *columns;
	size_t column_count;
	const void *context;

	const char *title_margin; /* begins the titles, such as "# " */
	const char *margin, *gap; /* of aligned text: begins a row; one blank unless set */
	bool colored, untitled;
	bool underlined; /* as by perf: dots, and then a line with only '#' */
};

/* For columns in an array, and the context that their functions get. */
#define table_set_columns(table, array, their_context)                        \
	((table)->columns = (array), (table)->column_count = COUNT_OF(array), \
	 (table)->context = (their_context))

struct table_rows {
	const void *items;
	size_t count, item_size;
};

#define TABLE_ROWS(first, number) \
	((struct table_rows){ .items = (first), .count = (number), .item_size = sizeof(*(first)) })
#define TABLE_ROWS_OF(vec) TABLE_ROWS((vec)->items, (vec)->count)

/* A whole table: the fitted titles and rows, or in JSON the array `key` of objects. */
void table_add(struct table *table, const char *key, struct table_rows rows);
/* The same for a long one: `out` goes to `fd` whenever it is full. `name` is for an error. */
MUST_USE struct error *table_write(struct table *table, const char *key, struct table_rows rows,
				   int fd, const char *name);

/* The steps of those, for rows that come one by one or have other output between them. */
void table_fit(struct table *table, struct table_rows rows);
void table_add_titles(const struct table *table);
void table_add_row(const struct table *table, const void *row); /* NULL: the titles, as a row */

/* The steps of a row, which may hold other output too. The row NULL has the titles. */
void table_begin_row(const struct table *table);
/* Returns the offset in `out` at which the text ends, not counting the padding behind it. */
size_t table_add_cells(const struct table *table, const void *row);
void table_end_row(const struct table *table);
/* One cell, without padding or escapes. The column need not be one of the table's. */
void table_add_cell(const struct table *table, const struct table_column *column, const void *row);

/* Escapes the separator in what `out` holds from `start` on. */
void escape_separator(struct buffer *out, size_t start, const char *separator,
		      enum table_escape escape);
