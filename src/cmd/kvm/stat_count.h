/* kvm stat without a subcommand: `stat`, with the counters kept to guests or to their host. */
#pragma once

#include "cmd/cli/command.h"

/* Messages have the name and the subcommands of `self`. */
MUST_USE struct error *kvm_stat_count(const struct command *self, struct invocation *invocation);
