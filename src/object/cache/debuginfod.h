/*
 * Fetches files by build-id from the servers in $DEBUGINFOD_URLS. The client library is loaded when
 * the first file is wanted. Any thread may fetch, and they take turns; ask for the trouble, whose
 * text belongs to the client, once none is fetching.
 */
#pragma once

#include "abi/build_id.h"
#include "base/error.h"

struct debuginfod;

/* `progress` may be NULL. Returns NULL if no server is set up, or without memory. */
struct debuginfod *debuginfod_new(void (*progress)(const char *line));
void debuginfod_free(struct debuginfod *servers);

enum download { DOWNLOAD_DEBUG_FILE, DOWNLOAD_PROGRAM };

/*
 * The malloc'd path of the file in the client's cache, or NULL. All downloads share one time limit.
 * Thread-safe. `label` names the file in progress lines.
 */
char *debuginfod_fetch(struct debuginfod *servers, enum download what, const struct build_id *id,
		       const char *label);
/* A note on why a file that may exist was not fetched, or NULL. */
const char *debuginfod_trouble(const struct debuginfod *servers);
