/*
 * Namesakes are functions of one DSO that would read alike: overloads, static functions of several
 * files, and instances of a generic one. Only those that meet in one profile get longer names, so
 * that all others read as in perf. This is for the thread that makes the cells, once they are all
 * made.
 */
#pragma once

#include "analysis/profile/cells.h"

/* Adds to each namesake's text its parameters, or failing that its address; and to any, its twins.
 */
MUST_USE struct error *cells_tell_apart(struct cells *cells);
