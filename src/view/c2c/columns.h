/*
 * The columns of the two tables of `c2c report`. A layout borrows the lines and the style, must not
 * move, and is for one thread.
 */
#pragma once

#include "view/c2c/c2c.h"

enum { C2C_MOST_COLUMNS = 40 };

struct c2c_layout {
	struct table table;
	const struct shared_lines *lines;
	const struct c2c_style *style; /* only for rows */
	const struct shared_line *line; /* the one whose rows are written */
	struct table_column columns[C2C_MOST_COLUMNS];
	const char *above[C2C_MOST_COLUMNS]; /* an upper title, which neighbours may share */
};

/* These fill in the rest of a layout that has the table's output, the lines and the style. */
void c2c_layout_of_lines(struct c2c_layout *layout);
void c2c_layout_of_rows(struct c2c_layout *layout);
/* Once the columns are fitted. */
void c2c_layout_add_titles(const struct c2c_layout *layout);
