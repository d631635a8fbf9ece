#include "record/python/tally.h"

#include <inttypes.h>
#include <stdio.h>

#include "capture/bpf/python_layouts.h"
#include "record/python/interpreter.h"

void python_tally_add(struct python_tally *sum, const struct python_tally *more)
{
	sum->samples += more->samples;
	sum->unread += more->unread;
	sum->listed += more->listed;
	sum->unknown += more->unknown;
	if (more->unknown) {
		sum->unknown_version = more->unknown_version;
		sum->unknown_is_free_threaded = more->unknown_is_free_threaded;
	}
}

void python_tally_explain(const struct python_tally *tally, struct notes *notes)
{
	enum { WORTH_SAYING_PERCENT = 5, WORTH_SAYING_COUNT = 10 };
	char version[32] = "before 3.11";

	if (tally->unknown_version)
		snprintf(version, sizeof(version), "%u.%u", tally->unknown_version >> 24,
			 python_minor(tally->unknown_version));
	/* -X perf takes effect only after the interpreter has run some code of its own. */
	if (tally->unknown > 4 * tally->listed)
		notes_add(
			notes,
			"this %sPython %s shows only the interpreter's C functions\n"
			"Frames are read from the 64-bit releases of 3.%d to 3.%d that have a GIL.%s",
			tally->unknown_is_free_threaded ? "free-threaded " : "", version,
			OLDEST_PYTHON, NEWEST_PYTHON,
			python_minor(tally->unknown_version) > OLDEST_PYTHON
				? " Start it with -X perf."
				: "");
	if (tally->unread >= WORTH_SAYING_COUNT &&
	    tally->unread * 100 >= (tally->samples + tally->listed) * WORTH_SAYING_PERCENT)
		notes_add(notes,
			  "%" PRIu64 " of %" PRIu64 " samples in Python have no Python frames\n"
			  "Its C library is not glibc, or its memory is swapped out. "
			  "From 3.12, start it with -X perf.",
			  tally->unread, tally->samples);
}
