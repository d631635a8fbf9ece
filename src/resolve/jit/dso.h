/*
 * Code that a runtime generates may change at one address, so an address and a time together give
 * its offset. Any thread may make the dso_* calls; the dsos_* calls belong to the registry's
 * thread.
 */
#pragma once

#include "resolve/common/dso.h"

/* For a mapping that is `generated`: the ancestor that made the code, or else `dso`. */
struct dso *dso_generator(struct dso *dso, uint64_t address, uint64_t *time);
/* For a mapping that is `generated`: the offset that stands for the code at `address` at `time`. */
uint64_t dso_generated_offset(struct dso *dso, uint64_t address, uint64_t time);
/* Whether the runtime named the code at such an offset. */
bool dso_lists(struct dso *dso, uint64_t offset);

/* For a live origin: call some ten times a second, to get hold of the maps that JITs write. */
void dsos_poll(struct dsos *dsos);
/* For a live origin: makes way for the code that JITs have added. Their former symbols end. */
void dsos_reread_jits(struct dsos *dsos);
