/* The subcommands of `lock`, which are constants, and what they share on the main thread. */
#pragma once

#include "cmd/record/request.h"

extern const struct command command_lock_record, command_lock_contention, command_lock_report;

/* Adds the events of waits for the kernel's locks, and stacks unless some were asked for. */
MUST_USE struct error *lock_record_prepare(struct record_request *request);
