/*
 * The one DSO of a recording's Python functions, which abi/python_frames.h describes. They lie end
 * to end in it, in order of arrival. These are for the registry's thread.
 */
#pragma once

#include "resolve/common/kind.h"

extern const struct dso_ops python_dso_ops;

/* Adds the record's function to the mapping's DSO, unless that has it, and sets the bias. */
MUST_USE struct error *python_dso_place(const struct mmap_record *record, struct mapping *mapping);
