/*
 * How a recording holds Python's frames. Before a function first appears in a call chain, an MMAP2
 * record gives it addresses that no process can have. The path is its name, "py::FUNCTION:FILE",
 * and the inode the line at which it starts. So the names are in every file and pipe that has the
 * samples, and other readers show them as the names of DSOs.
 */
#pragma once

#include "base/macros.h"

/* As in the maps that "python -X perf" writes. */
#define PYTHON_FRAME_PREFIX "py::"

#define PYTHON_FRAMES_START BIT(60)

enum { PYTHON_LINE_LIMIT = 1 << 20, PYTHON_FUNCTION_SIZE = 2 * PYTHON_LINE_LIMIT };

/* A line has two bytes, as the one before a return address is looked up. 0 is an unknown line. */
static inline uint64_t python_offset_of_line(int64_t line)
{
	return (line > 0 && line < PYTHON_LINE_LIMIT ? 2 * (uint64_t)line : 0) + 1;
}

static inline uint32_t python_line_at(uint64_t offset)
{
	return offset % PYTHON_FUNCTION_SIZE / 2;
}
