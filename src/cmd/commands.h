/*
 * All commands, in the order of `tacho --help`. To add one, define `const struct command
 * command_NAME` in a file of its own, and give it a row here. They are constants.
 */
#pragma once

#include "cmd/cli/command.h"

#define EACH_COMMAND(X)  \
	X(record)        \
	X(report)        \
	X(top)           \
	X(script)        \
	X(stat)          \
	X(topdown)       \
	X(list)          \
	X(tables)        \
	X(doctor)        \
	X(evlist)        \
	X(repair)        \
	X(mem)           \
	X(c2c)           \
	X(buildid_list)  \
	X(buildid_cache) \
	X(archive)       \
	X(inject)        \
	X(annotate)      \
	X(trace)         \
	X(kvm)           \
	X(lock)          \
	X(sched)         \
	X(probe)         \
	X(diff)          \
	X(flame)         \
	X(export)        \
	X(data)          \
	X(kallsyms)      \
	X(config)        \
	X(check)         \
	X(version)

#define DECLARE_COMMAND(name) extern const struct command command_##name;
#define ADDRESS_OF_COMMAND(name) &command_##name,

EACH_COMMAND(DECLARE_COMMAND)

static const struct command *const all_commands[] = { EACH_COMMAND(ADDRESS_OF_COMMAND) NULL };
