/*
 * The full-screen view of `c2c report`: the shared lines, the rows of one, and the totals. It takes
 * over the terminal until the user quits, on the calling thread, and only borrows the lines.
 */
#pragma once

#include "view/c2c/c2c.h"

MUST_USE struct error *line_browser_run(const struct shared_lines *lines, struct c2c_style style);
