/*
 * report's command line, for every command that reports on a recording. The command owns the
 * request, and uses it on the main thread.
 */
#pragma once

#include "cmd/common/output.h"
#include "cmd/report/profile.h"

enum calls_report { CALLS_NOT_ASKED, CALLS_SUMMARY, CALLS_EACH };

struct report_request {
	struct profile_request profile;
	struct header_request header;
	enum calls_report calls;
	bool vs_others;
	bool json, stats, dump, tasks, mmaps;
	bool thread_counts, raw_counts;
};

extern const struct option report_request_options[];
extern const char report_not_built[];

/* All of the command, after its options have been parsed. It is in report.c. */
MUST_USE struct error *report_request_run(struct report_request *request,
					  struct invocation *invocation);

DEFINE_RELEASE(report_request, profile_request, profile)
