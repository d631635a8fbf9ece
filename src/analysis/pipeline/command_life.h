/*
 * When the recorded command began and ended, as its sideband tells. It owns nothing, and one thread
 * gives it the records in time order.
 */
#pragma once

#include "perfdata/cpu_use.h"

struct command_life {
	bool expected; /* the recorder started a command */
	int32_t pid; /* 0: whichever is the first to exec */
	uint64_t start, last_exit;
	bool ended;
};

struct command_life command_life_begin(const struct recording *recording,
				       const struct cpu_use *use);
void command_life_follow(struct command_life *life, const struct record *record, uint64_t time);

/* In nanoseconds. 0 if there was no command, or the recording does not hold all of its life. */
static inline uint64_t command_life_length(const struct command_life *life)
{
	return life->ended && life->last_exit > life->start ? life->last_exit - life->start : 0;
}
