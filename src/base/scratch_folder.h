/*
 * A private folder under $TMPDIR. Releasing it removes all that is in it, and follows no link. A
 * zeroed one does not exist. One thread at a time may use it.
 */
#pragma once

#include "base/error.h"

struct scratch_folder {
	char *path;
};

MUST_USE struct error *scratch_folder_create(struct scratch_folder *folder);
void scratch_folder_release(struct scratch_folder *folder);
